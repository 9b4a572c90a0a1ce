// Searches the values of one facet.

import { filterOf } from "./filter.js";
import { paramsOf } from "./params.js";
import { FACET_VALUES } from "./survey.js";

/** @import { State } from "../state.js" */
/** @import { Session } from "./session.js" */

/**
 * The values of a facet that contain a text, counted like its other values.
 * @param {Session} session
 * @param {State} wanted
 * @param {string} field
 * @param {string} text
 * @param {AbortSignal} signal
 */
export async function findValues(session, wanted, field, text, signal) {
  const state = session.usable(wanted);
  const counting = { facets: [field], facet_query: text, facet_limit: FACET_VALUES, limit: 0 };
  const filter = filterOf(state, session, field);
  const { facets } = await session.search({ ...paramsOf(state, session), ...counting, filter }, signal);
  return facets?.[field] ?? [];
}
