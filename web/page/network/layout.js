// Places a viewer's network in rings. The people form a tree, in which everyone's parent is in
// the ring inside theirs. Each subtree has a wedge to itself, so its lines never cross another's.

import { unpack } from "../../scorer.js";

/** @import { FriendList, Pool, WeightedFriends } from "../../scorer.js" */

/**
 * @typedef {object} Person
 * @property {number} node
 * @property {number} hop 0 for the viewer, 1 for a friend, 2 for a friend's friend, 3 for the rest.
 * @property {number} parent The position in the layout of their parent in the tree.
 * @property {number} angle In radians.
 * @property {number} radius From 0 at the viewer to 1 at the picture's edge.
 * @property {number[]} scores Before the first round and after each; 0 while outside the pool.
 * @property {number[]} dots The radius of their dot for each score.
 */

/**
 * @typedef {object} Layout
 * @property {Person[]} people The viewer first, and a parent before their children.
 * @property {[number, number][]} bands The inner and outer radius of each hop's ring.
 * @property {number[][]} counts At each step of `scores`, how many of the pool are at each hop.
 * @property {Map<number, WeightedFriends>} ties By node, the lists that were read and have weights.
 * @property {number} heaviest The largest weight of a tie in the tree.
 */

const TURN = 2 * Math.PI;
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const SMOOTHING_PASSES = 12;
/** The radius left clear around the viewer, and the space between two rings. */
const CLEARING = 0.24;
const GAP = 0.055;
/** Dots fill at most this share of a ring, and none has a larger radius than this. */
const MOST_INK = 0.26;
const LARGEST_DOT = 0.032;

/**
 * @param {number} viewer
 * @param {Pool[]} pools The pool after each round.
 * @param {Map<number, FriendList>} lists The friend lists that the scorer read.
 * @returns {Layout}
 */
export function layOut(viewer, pools, lists) {
  /** @param {number} node */
  const friendsOf = (node) => unpack(lists.get(node) ?? []).friends;
  const people = growTree(viewer, scoresByNode(viewer, pools), friendsOf);
  const rings = Array.from({ length: people[people.length - 1].hop + 1 }, (_, hop) => people.filter((person) => person.hop === hop));
  const bands = shareRadius(rings);
  shareAngles(people);
  rings.forEach((ring, hop) => fillBand(ring, bands[hop]));
  sizeDots(rings, bands);
  const counts = people[0].scores.map((_, step) => rings.map((ring) => sum(ring, (person) => Math.sign(person.scores[step]))));
  const ties = new Map([...lists].map(([node, list]) => /** @type {const} */ ([node, unpack(list)])).filter(([, { weights }]) => weights.length > 0));
  const heaviest = people.reduce((most, { node, parent }) => Math.max(most, weightOf(ties, people[parent].node, node)), 1);
  return { people, bands, counts, ties, heaviest };
}

/**
 * How strong the tie between two nodes is, from 0 for a weight of 1 or an unknown one, to 1 for the
 * tree's heaviest. Weights span several orders of magnitude, hence the logarithm.
 * @param {Layout} layout
 * @param {number} from
 * @param {number} to
 */
export function strengthOf({ ties, heaviest }, from, to) {
  return heaviest === 1 ? 0 : Math.min(1, Math.log(weightOf(ties, from, to)) / Math.log(heaviest));
}

/**
 * @param {Layout["ties"]} ties
 * @param {number} from
 * @param {number} to
 */
function weightOf(ties, from, to) {
  const list = ties.get(from);
  return list?.weights[list.friends.indexOf(to)] ?? 1;
}

/**
 * @param {number} viewer
 * @param {Pool[]} pools
 */
function scoresByNode(viewer, pools) {
  /** @returns {number[]} */
  const zeros = () => new Array(pools.length + 1).fill(0);
  const byNode = new Map([[viewer, zeros()]]);
  pools.forEach((pool, round) => {
    pool.nodes.forEach((node, i) => {
      const scores = byNode.get(node) ?? zeros();
      scores[round + 1] = pool.scores[i];
      byNode.set(node, scores);
    });
  });
  return byNode;
}

/**
 * Gives each person as a parent the acquaintance who has the fewest friends. That is the most telling
 * tie and, unlike the scores, stays the same while alpha moves.
 * @param {number} viewer
 * @param {Map<number, number[]>} scores
 * @param {(node: number) => Uint32Array | number[]} friendsOf
 */
function growTree(viewer, scores, friendsOf) {
  /** @type {Person[]} */
  const people = [];
  const unplaced = new Map(scores);
  /** @type {(node: number, hop: number, parent: number) => void} */
  const place = (node, hop, parent) => {
    const scores = unplaced.get(node);
    if (!scores) return;
    unplaced.delete(node);
    people.push({ node, hop, parent, angle: 0, radius: 0, scores, dots: [] });
  };

  place(viewer, 0, 0);
  for (const friend of orderFriends([...friendsOf(viewer)], viewer, friendsOf)) place(friend, 1, 0);
  for (const hop of [2, 3]) {
    const parents = [...people.keys()].filter((i) => people[i].hop === hop - 1);
    parents.sort((a, b) => friendsOf(people[a].node).length - friendsOf(people[b].node).length);
    for (const parent of parents) {
      for (const node of friendsOf(people[parent].node)) place(node, hop, parent);
    }
  }
  // A plug-in may score people to whom no list in the pool leads.
  for (const node of unplaced.keys()) place(node, 3, 0);
  return people;
}

/**
 * Orders friends around a circle so that those who know the same people sit together. Each pass
 * draws every friend towards those they share someone with, then spaces them evenly again.
 * @param {number[]} friends
 * @param {number} viewer
 * @param {(node: number) => Uint32Array | number[]} friendsOf
 */
function orderFriends(friends, viewer, friendsOf) {
  /** For each person, how many of the friends know them, and those friends' mean position. @type {Map<number, {x: number, y: number, count: number}>} */
  const contacts = new Map();
  const seats = friends.map((node) => ({
    node,
    angle: 0,
    shared: [node, ...friendsOf(node)].filter((other) => other !== viewer).map((other) => {
      const contact = contacts.get(other) ?? { x: 0, y: 0, count: 0 };
      contacts.set(other, contact);
      contact.count++;
      return contact;
    }),
  }));
  for (const seat of seats) seat.shared = seat.shared.filter((contact) => contact.count > 1);

  for (let pass = 0; pass < SMOOTHING_PASSES; pass++) {
    for (const contact of contacts.values()) contact.x = contact.y = 0;
    seats.forEach((seat, i) => {
      seat.angle = (i / seats.length - 0.5) * TURN;
      const [x, y] = [Math.cos(seat.angle), Math.sin(seat.angle)];
      for (const contact of seat.shared) {
        contact.x += x / contact.count;
        contact.y += y / contact.count;
      }
    });
    for (const seat of seats) {
      if (seat.shared.length === 0) continue;
      seat.angle = Math.atan2(sum(seat.shared, (m) => m.y), sum(seat.shared, (m) => m.x));
    }
    seats.sort((a, b) => a.angle - b.angle);
  }
  return seats.map((seat) => seat.node);
}

/**
 * Gives a fuller ring a wider band.
 * @param {Person[][]} rings
 * @returns {[number, number][]}
 */
function shareRadius([, ...rings]) {
  /** @param {Person[]} ring */
  const weight = (ring) => (ring.length + 1) ** 0.25;
  const unit = (0.98 - CLEARING - GAP * (rings.length - 1)) / sum(rings, weight);
  /** @type {[number, number][]} */
  const bands = [[0, 0]];
  let inner = CLEARING;
  for (const ring of rings) {
    bands.push([inner, inner + unit * weight(ring)]);
    inner += unit * weight(ring) + GAP;
  }
  return bands;
}

/**
 * Divides each person's wedge among their children. A large subtree gets more room, though less
 * than in proportion, so that a small one can still be seen.
 * @param {Person[]} people
 */
function shareAngles(people) {
  const wedges = people.map(() => ({ size: 1, weight: 0, childWeights: 0, next: -TURN / 4, width: TURN }));
  for (let i = people.length - 1; i > 0; i--) {
    const [own, parent] = [wedges[i], wedges[people[i].parent]];
    own.weight = (own.size + 2) ** 0.55;
    parent.childWeights += own.weight;
    parent.size += own.size;
  }
  for (let i = 1; i < people.length; i++) {
    const [own, parent] = [wedges[i], wedges[people[i].parent]];
    const width = (parent.width * own.weight) / parent.childWeights;
    people[i].angle = parent.next + width / 2;
    own.width = Math.min(width * 0.86, TURN / 3);
    own.next = people[i].angle - own.width / 2;
    parent.next += width;
  }
}

/**
 * Staggers a ring's people across its band by the golden ratio, which keeps neighbours in angle
 * apart. A few people need no staggering, and sit on the band's middle line.
 * @param {Person[]} ring
 * @param {[number, number]} band
 */
function fillBand(ring, [inner, outer]) {
  const depth = (outer - inner) * Math.min(1, ring.length / 80);
  ring.sort((a, b) => a.angle - b.angle);
  ring.forEach((person, i) => {
    person.radius = (inner + outer) / 2 + depth * (((i * GOLDEN) % 1) - 0.5);
  });
}

/**
 * Sizes all dots on one scale, the largest that no ring is too full for. Scores span several orders
 * of magnitude, hence the cube root.
 * @param {Person[][]} rings
 * @param {[number, number][]} bands
 */
function sizeDots(rings, bands) {
  /** @param {Person} person */
  const largest = (person) => Math.cbrt(Math.max(1, ...person.scores));
  let scale = Infinity;
  for (let hop = 1; hop < rings.length; hop++) {
    const [inner, outer] = bands[hop];
    scale = Math.min(scale, Math.sqrt((MOST_INK * (outer ** 2 - inner ** 2)) / sum(rings[hop], (person) => largest(person) ** 2)));
    for (const person of rings[hop]) scale = Math.min(scale, LARGEST_DOT / largest(person));
  }
  for (const person of rings.slice(1).flat()) person.dots = person.scores.map((score) => scale * Math.cbrt(score));
}

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
