// Finds a search's hits in a layout, and the paths that lead to them from the viewer.

import { strengthOf } from "./layout.js";

/** @import { Connection } from "../../client.js" */
/** @import { Chain } from "../views/chain.js" */
/** @import { Place } from "./canvas.js" */
/** @import { Layout, Person } from "./layout.js" */

/** @typedef {{id: string, label: string, graph?: Connection}} Hit */
/** @typedef {Place & {node: number}} Stop Someone on a path, whom the layout may lack. */
/** @typedef {Place & {strength: number}} Step A place on a path, with the strength of the tie that leads to it. */

/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {string} label
 * @property {number} hop
 * @property {number} round The scorer's round that first reaches the hit.
 * @property {number} score In the final pool, or 0.
 * @property {Place} place
 * @property {Step[][]} paths The most direct first.
 */

/** How far round from the person before them someone is put whom the layout lacks, in radians. */
const ASIDE = 0.3;
/** Steps of this angle never come back to the same place. */
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Makes the marks of one layout. */
export class Marker {
  #layout;
  #nodes;
  #viewer;
  #byNode;

  /**
   * @param {Layout} layout
   * @param {ReadonlyMap<string, number | null>} nodes By id.
   */
  constructor(layout, nodes) {
    this.#layout = layout;
    this.#nodes = nodes;
    this.#viewer = layout.people[0];
    this.#byNode = new Map(layout.people.map((person) => [person.node, person]));
  }

  /**
   * Leaves out the viewer, and hits that have no connection to them.
   * @param {Hit[]} hits
   * @returns {Mark[]}
   */
  hits(hits) {
    const { people } = this.#layout;
    const viewer = this.#viewer;
    /** @type {(person: Person) => Person[]} */
    const pathTo = (person) => (person === viewer ? [viewer] : [...pathTo(people[person.parent]), person]);

    return hits.flatMap(({ id, label, graph }, rank) => {
      const person = this.#find(id);
      if (person === viewer) return [];
      const mark = this.#mark(id, label);

      // The first two degrees come from the graph, so the scorer may have cut such a hit or never reached them.
      if (graph?.hops === 1) {
        const place = person?.hop === 1 ? person : this.#spare(id, 1, rank);
        return { ...mark, hop: 1, place, paths: [this.#steps([viewer, place])] };
      }
      if (graph?.hops === 2) {
        // A mutual friend who has no document is not in via.
        const via = graph.via.flatMap((friend) => this.#find(friend) ?? []);
        const place = person?.hop === 2 ? person : this.#spare(id, 2, rank, via.at(0));
        const friends = new Set(person?.hop === 2 ? [people[person.parent], ...via] : via);
        return { ...mark, hop: 2, place, paths: [...friends].map((friend) => this.#steps([viewer, friend, place])) };
      }
      if (!person) return [];
      const path = pathTo(person);
      return { ...mark, hop: person.hop, place: person, paths: path.length === person.hop + 1 ? [this.#steps(path)] : [] };
    });
  }

  /**
   * Makes up a place for a hit that the layout does not have in its ring. The rank keeps such hits apart.
   * @param {string} id
   * @param {number} hop
   * @param {number} rank
   * @param {Place} [friend] a mutual friend, beside whose angle the hit is put
   * @returns {Stop}
   */
  #spare(id, hop, rank, friend) {
    const [inner, outer] = this.#layout.bands[hop] ?? [0.97, 1];
    const angle = friend ? friend.angle + 0.02 * (rank % 10) : GOLDEN_ANGLE * rank;
    return { node: this.#node(id), angle, radius: outer - ((outer - inner) * (rank % 4)) / 4 };
  }

  /**
   * Marks everyone in a chain, each with the tie that leads to them. A chain may leave the pool.
   * @param {Chain} chain
   * @param {Mark[]} hits which keep their places
   * @returns {Mark[]}
   */
  chain(chain, hits) {
    /** @type {Stop} */
    let before = this.#viewer;
    return chain.map(({ id, label }, i) => {
      const hop = i + 1;
      const spare = { angle: before.angle + ASIDE, radius: this.#layout.bands[hop]?.[1] ?? 1 };
      const { angle, radius } = hits.find((hit) => hit.id === id)?.place ?? this.#find(id) ?? spare;
      const place = { node: this.#node(id), angle, radius };
      const path = this.#steps([before, place]);
      before = place;
      return { ...this.#mark(id, label), hop: Math.min(hop, 3), place, paths: [path] };
    });
  }

  /**
   * @param {string} id
   * @param {string} label
   */
  #mark(id, label) {
    const rounds = this.#viewer.scores.length - 1;
    const scores = this.#find(id)?.scores ?? [];
    const first = scores.findIndex((score) => score > 0);
    return { id, label, round: first < 0 ? rounds : first, score: scores[rounds] ?? 0 };
  }

  /**
   * @param {Stop[]} stops
   * @returns {Step[]}
   */
  #steps(stops) {
    return stops.map(({ node, angle, radius }, i) => {
      const strength = i === 0 ? 0 : strengthOf(this.#layout, stops[i - 1].node, node);
      return { angle, radius, strength };
    });
  }

  /** @param {string} id */
  #node(id) {
    return this.#nodes.get(id) ?? -1;
  }

  /** @param {string} id */
  #find(id) {
    return this.#byNode.get(this.#node(id));
  }
}
