// Applies the sliders to an answer's hits, as a server with those settings would.

import { scored } from "./score.js";

/** @import { Description, Hit } from "../client.js" */
/** @import { Answer } from "./requests/answer.js" */
/** @import { Scored } from "./score.js" */
/** @import { State } from "./state.js" */

/**
 * The sliders' settings that differ from the index's own. A URL may also hold ones that do not.
 * @param {State} state
 * @param {Description} index
 */
export const tuningOf = ({ alpha, weight }, index) => ({
  alpha: alpha === index.graph?.alpha ? undefined : alpha,
  weight: weight === index.weights?.graph ? undefined : weight,
});

/**
 * Whether the hits are in an order other than by score, which the sliders leave alone.
 * @param {Answer} answer
 */
export const keepsOrder = ({ state, mayKnow }) => Boolean(state.sort) || mayKnow === "shown";

/**
 * @param {Answer} answer
 * @param {number} [weight] in place of the index's graph weight
 * @param {(id: string) => number} [closenessOf] from a pool with another alpha
 * @returns {Scored[]}
 */
export function rerank(answer, weight, closenessOf) {
  const { weights } = answer.index;
  const tuned = weights && { ...weights, graph: weight ?? weights.graph };
  const entries = answer.result.hits.map((hit) => {
    if (!closenessOf || hit.id === answer.viewer) return scored(hit, tuned);
    const closeness = closenessOf(hit.id);
    return scored({ ...hit, graph: connectionAt(hit, closeness) }, tuned, closeness);
  });
  if ((weight === undefined && !closenessOf) || keepsOrder(answer)) return entries;
  return entries.sort((a, b) => (b.score ?? 0) - (a.score ?? 0) || compareBytes(a.hit.id, b.hit.id));
}

/**
 * The first two degrees come from the graph. The wider circle is the rest of the pool, which depends on alpha.
 * @param {Hit} hit
 * @param {number} closeness
 * @returns {Hit["graph"]}
 */
function connectionAt({ graph }, closeness) {
  if (graph && graph.hops < 3) return graph;
  return closeness > 0 ? { hops: 3, mutual: 0, via: [] } : undefined;
}

/**
 * Orders ids as the server does, by their UTF-8. JavaScript's own order differs past U+FFFF.
 * @param {string} a
 * @param {string} b
 */
function compareBytes(a, b) {
  const [x, y] = [a, b].map((id) => new TextEncoder().encode(id));
  const at = x.findIndex((byte, i) => byte !== y[i]);
  return at < 0 || at >= y.length ? x.length - y.length : x[at] - y[at];
}
