// Finds a search's hits in a layout, and the paths that lead to them from the viewer.

/** @import { Connection } from "../../client.js" */
/** @import { Place } from "./canvas.js" */
/** @import { Layout, Person } from "./layout.js" */

/** @typedef {{id: string, label: string, graph?: Connection}} Hit */

/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {string} label
 * @property {number} hop
 * @property {number} round The scorer's round that first reaches the hit.
 * @property {number} score In the final pool, or 0.
 * @property {Place} place
 * @property {Place[][]} paths The most direct first.
 */

/**
 * Leaves out the viewer, and hits that have no connection to them.
 * @param {Hit[]} hits
 * @param {Layout} layout
 * @param {ReadonlyMap<string, number | null>} nodes By id.
 * @returns {Mark[]}
 */
export function markHits(hits, { people, bands }, nodes) {
  const [viewer] = people;
  const rounds = viewer.scores.length - 1;
  const byNode = new Map(people.map((person) => [person.node, person]));
  /** @param {string} id */
  const find = (id) => byNode.get(nodes.get(id) ?? -1);
  /** @type {(person: Person) => Person[]} */
  const pathTo = (person) => (person === viewer ? [viewer] : [...pathTo(people[person.parent]), person]);

  return hits.flatMap(({ id, label, graph }, rank) => {
    const person = find(id);
    if (person === viewer) return [];
    const via = graph?.hops === 2 ? graph.via.flatMap((friend) => find(friend) ?? []) : [];
    const first = person?.scores.findIndex((score) => score > 0) ?? -1;
    const mark = { id, label, round: first < 0 ? rounds : first, score: person?.scores[rounds] ?? 0 };

    if (via.length > 0) {
      // The scorer may have cut a friend's friend, or never read the list that names them.
      const [inner, outer] = bands[2] ?? [0.97, 1];
      const place = person?.hop === 2 ? person : { angle: via[0].angle + 0.02 * (rank % 10), radius: outer - ((outer - inner) * (rank % 4)) / 4 };
      const friends = new Set(person?.hop === 2 ? [people[person.parent], ...via] : via);
      return { ...mark, hop: 2, place, paths: [...friends].map((friend) => [viewer, friend, place]) };
    }
    if (!person) return [];
    const path = pathTo(person);
    return { ...mark, hop: person.hop, place: person, paths: path.length === person.hop + 1 ? [path] : [] };
  });
}
