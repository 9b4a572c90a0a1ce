// Looks at an index's values once, to learn which fields are worth offering as filters.

import { hasCode } from "../errors.js";

/** @import { Field } from "../../client.js" */
/** @import { Session } from "./session.js" */

/** The most values that a facet lists. An int field with more gets only a range. */
export const FACET_VALUES = 50;
/** So few values can be taken in at a glance. */
const HANDFUL = 12;

/**
 * A field with its controls. A finder searches the values of a long facet.
 * @typedef {Field & {facet: boolean, range: boolean, finder?: boolean}} Refinement
 */

/**
 * The fields that can narrow a search. A keyword that merely identifies documents is not among them.
 * @param {Session} session
 * @returns {Promise<Refinement[]>}
 */
export async function survey(session) {
  const fields = await Promise.all(
    session.index.fields.map(async (field) => ({ ...field, ...(await controlsFor(session, field)) })),
  );
  return fields.filter((field) => field.facet || field.range);
}

/**
 * @param {Session} session
 * @param {Field} field
 */
async function controlsFor(session, { name, type }) {
  if (type !== "keyword" && type !== "int") {
    return { facet: type === "bool", range: type === "float" || type === "time" };
  }
  try {
    const { facets } = await session.search({ facets: [name], facet_limit: FACET_VALUES + 1, limit: 0 });
    const values = facets?.[name] ?? [];
    const many = values.length > HANDFUL;
    const repeats = !many || values[values.length >> 1].count > 1;
    if (type === "keyword") return { facet: repeats, range: false, finder: many };
    const facet = values.length <= FACET_VALUES && values.some(({ count }) => count > 1) && repeats;
    return { facet, range: many || !facet };
  } catch (error) {
    if (hasCode(error, "limit_exceeded")) return { facet: false, range: type === "int" };
    throw error;
  }
}
