// Works out the arrows beside the hits.

import { firstPlace } from "./state.js";

/** @import { Answer, Ranking } from "./requests/answer.js" */
/** @import { Scored } from "./score.js" */

/**
 * @typedef {object} Move
 * @property {number} by places gained, or lost if negative
 * @property {boolean} [atLeast]
 * @property {"viewer" | "sliders"} cause
 */

/**
 * Side by side, an arrow in either column shows what having a viewer does to a hit.
 * Otherwise it shows what the sliders did.
 * @param {Answer} answer
 * @param {Scored[]} entries the answer's hits, in the order to show
 * @returns {{hits: (Move | undefined)[], baseline: (Move | undefined)[]}}
 */
export function movesOf({ state, result, comparison }, entries) {
  const ids = entries.map(({ hit }) => hit.id);
  if (!comparison) {
    const gains = ids.map((id, i) => result.hits.findIndex((hit) => hit.id === id) - i);
    return { hits: gains.map((by) => (by ? { by, cause: "sliders" } : undefined)), baseline: [] };
  }
  const first = firstPlace(state);
  const baseline = comparison.hits.map(({ id }, i) => {
    // The sliders may have moved a hit on this page from the place that the server gave it.
    const place = ids.includes(id) ? first + ids.indexOf(id) : undefined;
    const move = gain(first + i, place ?? comparison.withViewer.places.get(id), comparison.withViewer);
    return move && { ...move, by: -move.by };
  });
  const hits = ids.map((id, i) => {
    const beside = comparison.hits.findIndex((hit) => hit.id === id);
    return gain(first + i, beside >= 0 ? first + beside : comparison.without.places.get(id), comparison.without);
  });
  return { hits, baseline };
}

/**
 * How much higher a hit stands than in another ranking, of which only the top may be known.
 * @param {number} place
 * @param {number | undefined} otherPlace
 * @param {Ranking} other
 * @returns {Move | undefined}
 */
function gain(place, otherPlace, { places, whole }) {
  if (otherPlace !== undefined) return { by: otherPlace - place, cause: "viewer" };
  if (whole || place > places.size) return undefined;
  return { by: places.size + 1 - place, atLeast: true, cause: "viewer" };
}
