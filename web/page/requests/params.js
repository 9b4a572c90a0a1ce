// Turns a state into the parameters of a search.

import { filterOf } from "./filter.js";

/** @import { SearchParams } from "../../client.js" */
/** @import { State } from "../state.js" */
/** @import { Session } from "./session.js" */

/**
 * What all the searches for one state have in common.
 * @param {State} state
 * @param {Session} session
 * @returns {SearchParams}
 */
export function paramsOf(state, session) {
  const { q, viewer, sort } = state;
  return {
    q,
    viewer,
    filter: filterOf(state, session),
    sort: sort ? [sort] : undefined,
    near: isByDistance(state, session) ? session.viewers.placeOf(viewer) : undefined,
  };
}

/**
 * @param {State} state
 * @param {Session} session
 */
export const isByDistance = ({ near, sort }, session) => Boolean(near) || sort === session.nearestFirst;
