// The ranking formula, taken apart so that the page can draw it and try other settings.

import { graphPart } from "../scorer.js";

/** @import { Hit, Weights } from "../client.js" */

export const PARTS = /** @type {const} */ (["words", "standing", "closeness", "boost"]);

/** @typedef {Record<typeof PARTS[number], number>} Parts they add up to the score */
/** @typedef {{hit: Hit, score?: number, parts?: Parts}} Scored */

/**
 * Scores a hit under the given weights. One without an explanation gets no score.
 * @param {Hit} hit
 * @param {Weights | undefined} weights
 * @param {number} [closeness] in place of the one that the server found
 * @returns {Scored}
 */
export function scored(hit, weights, closeness) {
  const { explain } = hit;
  if (!explain || !weights) return { hit };
  const graph = closeness === undefined ? explain.graph : graphPart(closeness);
  const quality = 1 - weights.text * (1 - explain.text);
  const parts = {
    words: quality + weights.exact * explain.exact,
    standing: quality * weights.static * explain.static,
    closeness: quality * weights.graph * graph,
    boost: quality * explain.boost,
  };
  // The sum of the parts could round otherwise than the server's formula, and so break a tie.
  const score = quality * (1 + weights.static * explain.static + weights.graph * graph + explain.boost) + weights.exact * explain.exact;
  return { hit, parts, score };
}
