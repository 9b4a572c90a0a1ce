// The ranking formula, taken apart so that the page can draw it and try other settings.

import { graphPart } from "../scorer.js";

/** @import { Explanation, Hit, Weights } from "../client.js" */

export const PARTS = /** @type {const} */ (["words", "standing", "closeness", "boost"]);

/** @typedef {Record<typeof PARTS[number], number>} Parts they add up to the score */
/** @typedef {{hit: Hit, score?: number, parts?: Parts}} Scored */

/**
 * @param {Explanation} explain
 * @param {Weights} weights
 * @returns {Parts}
 */
function split(explain, weights) {
  const quality = 1 - weights.text * (1 - explain.text);
  return {
    words: quality + weights.exact * explain.exact,
    standing: quality * weights.static * explain.static,
    closeness: quality * weights.graph * explain.graph,
    boost: quality * explain.boost,
  };
}

/**
 * Scores a hit under the given weights. One without an explanation gets no score.
 * @param {Hit} hit
 * @param {Weights | undefined} weights
 * @param {number} [closeness] in place of the one that the server found
 * @returns {Scored}
 */
export function scored(hit, weights, closeness) {
  if (!hit.explain || !weights) return { hit };
  const graph = closeness === undefined ? hit.explain.graph : graphPart(closeness);
  const parts = split({ ...hit.explain, graph }, weights);
  return { hit, parts, score: PARTS.reduce((sum, part) => sum + parts[part], 0) };
}
