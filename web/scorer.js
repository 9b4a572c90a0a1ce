// Runs a tsute scorer, the built-in one or a plug-in, over friend lists that the caller supplies.
// docs/reference/javascript.md shows its use, and docs/reference/scorer.md the ABI of which this is the host's side.

import { inertWASI } from "./scorer-wasi.js";

/** @import { Client } from "./client.js" */

/** @typedef {{alpha: number, keep: number[], max_fanout: number}} Settings As in an index's `graph`. */

/** @typedef {{nodes: Uint32Array, scores: Uint32Array}} Pool Parallel arrays. Nodes ascend. */

/** @typedef {Uint32Array | number[]} Friends Ascending nodes. */

/** @typedef {{friends: Friends, weights: Uint16Array | number[]}} WeightedFriends Parallel arrays. */

/** @typedef {Friends | WeightedFriends | number} FriendList Someone's friends or, if they are not wanted, their count. */

/**
 * @callback FetchLists
 * @param {Uint32Array} nodes
 * @param {number} longest Of a longer list, the count will do.
 * @returns {FriendList[] | Promise<FriendList[]>} One for each node, empty for an unknown one.
 */

const ABI_VERSION = 2;
/** The first version of the ABI whose lists may have weights. */
const WEIGHTS_SINCE = 2;
/** Set in a list's first word, beside its length, when weights follow the friends. */
const WEIGHTED = 2 ** 31;
const MAX_WORD = 2 ** 32 - 1;
const MAX_WEIGHT = 65_535;
const MAX_CUTS = 2;
const MAX_ROUNDS = 8;
const MAX_LISTS = 500_000;
const MAX_POOL = 200_000;
const BATCH_WORDS = 16 << 10;
const NODES_PER_REQUEST = 1000;
/** On Lambda each request takes an instance, and an account may have as few as 10. */
const REQUESTS_AT_ONCE = 2;
const POINTS_PER_CLOSENESS = 2 ** 22;

/** The scorer trapped, broke the ABI or passed a limit. */
export class ScorerError extends Error {
  name = "ScorerError";
}

/**
 * Yields the viewer's pool after each round. The last one is what the server ranks by.
 * @param {WebAssembly.Module} module
 * @param {number} viewer A node number.
 * @param {Settings} settings
 * @param {FetchLists} fetchLists
 * @returns {AsyncGenerator<Pool, void>}
 */
export async function* spread(module, viewer, settings, fetchLists) {
  checkArguments(module, viewer, settings, fetchLists);
  const { alpha, keep, max_fanout: maxFanout } = settings;
  const [keep1 = 0, keep2 = 0] = keep;

  const scorer = await Instance.of(module);
  let request = scorer.request("tsute_start", viewer, alpha, maxFanout, keep.length, keep1, keep2);
  if (request.nodes.length === 0) yield scorer.pool();
  for (let round = 1, asked = 0; request.nodes.length > 0; round++) {
    const { nodes, longest } = request;
    asked += nodes.length;
    if (round > MAX_ROUNDS) throw new ScorerError(`it wants more than ${MAX_ROUNDS} rounds`);
    if (asked > MAX_LISTS) throw new ScorerError(`it wants more than ${MAX_LISTS} friend lists`);
    const lists = await fetchLists(nodes.slice(), longest);
    checkLists(lists, nodes, longest);
    scorer.feed(lists, longest);
    request = scorer.request("tsute_step");
    yield scorer.pool();
  }
}

/**
 * Returns the viewer's final pool.
 * @param {Parameters<typeof spread>} args
 */
export async function computePool(...args) {
  /** @type {Pool} */
  let last = { nodes: new Uint32Array(), scores: new Uint32Array() };
  for await (const pool of spread(...args)) last = pool;
  return last;
}

/**
 * Turns a score in a pool into the `closeness` that `explain` shows.
 * @param {number} score
 */
export const closeness = (score) => score / POINTS_PER_CLOSENESS;

/**
 * Turns a closeness into G, the part of a hit's score that the graph's weight multiplies.
 * @param {number} c
 */
export const graphPart = (c) => Math.log(1 + 1000 * c) / Math.log(100001);

/**
 * Gives any kind of list one shape. A count has no friends, and a list without weights has none.
 * @param {FriendList} list
 * @returns {WeightedFriends & {length: number}}
 */
export function unpack(list) {
  if (typeof list === "number") return { length: list, friends: [], weights: [] };
  if ("friends" in list) return { length: list.friends.length, friends: list.friends, weights: list.weights ?? [] };
  return { length: list.length, friends: list, weights: [] };
}

/**
 * Takes one list out of an answer of the `friends` route.
 * @param {Awaited<ReturnType<Client["friends"]>>} answer
 * @param {number} i
 * @returns {FriendList}
 */
function listIn(answer, i) {
  if (!answer.friends[i]) return answer.counts[i];
  const friends = Uint32Array.from(answer.friends[i]);
  const weights = answer.weights?.[i];
  return weights ? { friends, weights: Uint16Array.from(weights) } : friends;
}

/** Fetches friend lists from one generation of an index, and remembers them. */
export class FriendLists {
  #client;
  #index;
  /** @type {Map<number, FriendList>} */
  #known = new Map();
  /** @type {Map<number, FriendList>} The lists of viewers, as they have them. */
  #own = new Map();

  /**
   * @param {Client} client
   * @param {{name: string, generation: string}} index
   */
  constructor(client, index) {
    this.#client = client;
    this.#index = index;
  }

  /**
   * @param {Uint32Array | number[]} nodes
   * @param {number} longest
   * @param {{signal?: AbortSignal, viewer?: {id: string, node: number}}} [options]
   *   A viewer's own list lacks the people behind their blocks, as it does on the server.
   * @returns {Promise<FriendList[]>}
   */
  async get(nodes, longest, { signal, viewer } = {}) {
    const missing = [...nodes].filter((node) => {
      if (node === viewer?.node) return false;
      const list = this.#known.get(node) ?? 0;
      return typeof list === "number" && list <= longest;
    });
    const drain = async () => {
      while (missing.length > 0) await this.#fetch(missing.splice(0, NODES_PER_REQUEST), longest, signal);
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, drain));
    const own = viewer && nodes.includes(viewer.node) ? await this.#ownList(viewer, signal) : [];
    return Array.from(nodes, (node) => (node === viewer?.node ? own : (this.#known.get(node) ?? [])));
  }

  /**
   * @param {{id: string, node: number}} viewer
   * @param {AbortSignal | undefined} signal
   */
  async #ownList({ id, node }, signal) {
    let list = this.#own.get(node);
    if (list === undefined) {
      const { name, generation } = this.#index;
      const answer = await this.#client.friends(name, { nodes: [node], generation, viewer: id }, { signal });
      list = listIn(answer, 0);
      this.#own.set(node, list);
    }
    return list;
  }

  /**
   * @param {number[]} nodes
   * @param {number} longest
   * @param {AbortSignal | undefined} signal
   */
  async #fetch(nodes, longest, signal) {
    const { name, generation } = this.#index;
    // A large answer covers only the first nodes.
    while (nodes.length > 0) {
      const answer = await this.#client.friends(name, { nodes, generation, max_friends: longest }, { signal });
      nodes.splice(0, answer.friends.length).forEach((node, i) => {
        const list = listIn(answer, i);
        if (typeof list !== "number" || !this.#known.has(node)) this.#known.set(node, list);
      });
    }
  }
}

/** An instance of a scorer, whose every failure becomes a ScorerError. */
class Instance {
  /** @type {WebAssembly.Exports} */
  #exports = {};
  #version = 0;

  /** @param {WebAssembly.Module} module */
  static async of(module) {
    const scorer = new Instance();
    const imports = { wasi_snapshot_preview1: inertWASI(() => scorer.#memory) };
    scorer.#exports = (await WebAssembly.instantiate(module, imports).catch(blameScorer)).exports;
    if (scorer.#exports._initialize) scorer.#call("_initialize");
    const version = scorer.#call("tsute_abi");
    if (version < 1 || version > ABI_VERSION) {
      throw new ScorerError(`it has ABI version ${version}, and this host runs versions 1 to ${ABI_VERSION}`);
    }
    scorer.#version = version;
    return scorer;
  }

  /**
   * @param {"tsute_start" | "tsute_step"} name
   * @param {number[]} args
   */
  request(name, ...args) {
    const address = this.#call(name, ...args);
    const [count, longest] = this.#words(address, 2);
    const nodes = this.#words(address + 8, count).slice();
    if (new Set(nodes).size !== count) throw new ScorerError("it asks for someone's friends twice in a round");
    return { nodes, longest };
  }

  /**
   * Batches end where the server's do, in case a plug-in can tell.
   * @param {FriendList[]} lists
   * @param {number} longest
   */
  feed(lists, longest) {
    const records = lists.map((list) => this.#wanted(list, longest));
    for (let first = 0, end = 0; first < records.length; first = end) {
      let size = 0;
      while (end < records.length && size < BATCH_WORDS) size += wordsOf(records[end++]);
      const batch = this.#words(this.#call("tsute_buffer", size), size);
      let at = 0;
      for (const record of records.slice(first, end)) {
        write(batch, at, record);
        at += wordsOf(record);
      }
      this.#call("tsute_feed", end - first);
    }
  }

  /**
   * Returns what the module is sent of a list.
   * @param {FriendList} list
   * @param {number} longest
   */
  #wanted(list, longest) {
    const { length, friends, weights } = unpack(list);
    if (length > longest) return unpack(length);
    return { length, friends, weights: this.#version >= WEIGHTS_SINCE ? weights : [] };
  }

  /** @returns {Pool} */
  pool() {
    const address = this.#call("tsute_pool");
    const [count] = this.#words(address, 1);
    if (count > MAX_POOL) throw new ScorerError(`its pool has ${count} people, and the limit is ${MAX_POOL}`);
    const body = this.#words(address + 4, 2 * count);
    const nodes = body.slice(0, count);
    if (nodes.some((node, i) => i > 0 && node <= nodes[i - 1])) throw new ScorerError("the nodes of its pool do not ascend");
    return { nodes, scores: body.slice(count) };
  }

  get #memory() {
    const { memory } = this.#exports;
    if (!(memory instanceof WebAssembly.Memory)) throw new ScorerError("it does not export its memory");
    return memory;
  }

  /**
   * Returns a view of the module's memory, valid until the next call.
   * @param {number} address
   * @param {number} count
   */
  #words(address, count) {
    const { buffer } = this.#memory;
    if (address % 4 !== 0 || address + 4 * count > buffer.byteLength) {
      throw new ScorerError(`its memory has no ${count} words at address ${address}`);
    }
    return new Uint32Array(buffer, address, count);
  }

  /**
   * @param {string} name
   * @param {number[]} args
   */
  #call(name, ...args) {
    const f = this.#exports[name];
    if (typeof f !== "function") throw new ScorerError(`it does not export the function ${name}`);
    try {
      return f(...args) >>> 0; // WebAssembly hands over signed integers
    } catch (error) {
      return blameScorer(error);
    }
  }
}

/**
 * WebAssembly turns any value into some number, so a wrong argument would give a wrong pool and no error.
 * @type {(...args: Parameters<typeof spread>) => void}
 */
function checkArguments(module, viewer, settings, fetchLists) {
  if (!(module instanceof WebAssembly.Module)) throw wrongType("module", "a WebAssembly.Module, as WebAssembly.compile gives", module);
  if (!isWord(viewer)) throw notANode("viewer", viewer);
  if (typeof settings !== "object" || !settings) throw wrongType("settings", "an object with alpha, keep and max_fanout", settings);
  const { alpha, keep, max_fanout: maxFanout } = settings;
  if (!isList(keep)) throw wrongType("settings.keep", "an array", keep);
  if (keep.length > MAX_CUTS) throw new RangeError(`settings.keep has ${keep.length} entries, and the limit is ${MAX_CUTS}`);
  checkSetting("alpha", alpha);
  checkSetting("max_fanout", maxFanout);
  for (const [i, cut] of keep.entries()) checkSetting(`keep[${i}]`, cut);
  if (typeof fetchLists !== "function") throw wrongType("fetchLists", "a function", fetchLists);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkSetting(name, value) {
  if (!isWord(value)) throw new RangeError(`settings.${name} must be a whole number from 0 to ${MAX_WORD}, not ${describe(value)}`);
}

/**
 * Checks what fetchLists gave for some nodes.
 * @param {FriendList[]} lists
 * @param {Uint32Array} nodes
 * @param {number} longest
 */
function checkLists(lists, nodes, longest) {
  if (ArrayBuffer.isView(lists)) throw new TypeError("fetchLists must give an array: use Array.from(nodes, …), since nodes.map gives a Uint32Array");
  if (!Array.isArray(lists)) throw wrongType("the result of fetchLists", "an array with a friend list for each node", lists);
  if (lists.length !== nodes.length) throw new RangeError(`fetchLists gave ${lists.length} friend lists for ${nodes.length} nodes`);
  nodes.forEach((node, i) => checkList(lists[i], node, longest));
}

/**
 * @param {FriendList} list
 * @param {number} node Whose list it is.
 * @param {number} longest
 */
function checkList(list, node, longest) {
  if (typeof list === "number") {
    if (isWord(list) && list > longest) return;
    throw new RangeError(`node ${node} has the count ${list} in place of its friend list, which only a whole number above ${longest} may be`);
  }
  const hasFriends = typeof list === "object" && list !== null && "friends" in list;
  if (!isList(hasFriends ? list.friends : list)) {
    throw wrongType(`the friend list of node ${node}`, "an array (empty for no friends) or {friends, weights}", list);
  }
  const { friends, weights } = unpack(list);
  if (friends.length > longest) return; // only its length is read
  checkFriends(friends, node);
  checkWeights(weights, friends.length, node);
}

/**
 * @param {Friends} friends
 * @param {number} node
 */
function checkFriends(friends, node) {
  let previous = -1;
  for (const friend of friends) {
    if (!isWord(friend)) throw notANode(`a friend of node ${node}`, friend);
    if (friend <= previous) throw new RangeError(`the friends of node ${node} must ascend, but ${friend} follows ${previous}`);
    previous = friend;
  }
}

/**
 * @param {WeightedFriends["weights"]} weights
 * @param {number} friends How many there are.
 * @param {number} node
 */
function checkWeights(weights, friends, node) {
  if (!isList(weights)) throw wrongType(`the weights of node ${node}`, "an array", weights);
  if (weights.length > 0 && weights.length !== friends) throw new RangeError(`node ${node} has ${weights.length} weights for ${friends} friends`);
  for (const weight of weights) {
    if (!Number.isInteger(weight) || weight < 1 || weight > MAX_WEIGHT) {
      throw new RangeError(`a weight of node ${node} must be a whole number from 1 to ${MAX_WEIGHT}, not ${describe(weight)}`);
    }
  }
}

/**
 * Whether a value is an unsigned 32-bit integer.
 * @param {unknown} value
 */
function isWord(value) {
  return typeof value === "number" && value === value >>> 0;
}

/** @param {unknown} value */
function isList(value) {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function notANode(name, value) {
  const advice = typeof value === "string" ? "; number your ids from 0, or translate them with client.nodes" : "";
  return new RangeError(`${name} must be a node number from 0 to ${MAX_WORD}, not ${describe(value)}${advice}`);
}

/**
 * @param {string} name
 * @param {string} wanted
 * @param {unknown} value
 */
function wrongType(name, wanted, value) {
  return new TypeError(`${name} must be ${wanted}, not ${describe(value)}`);
}

/**
 * Shows a value in an error, so that "42" and 42n can be told from 42.
 * @param {unknown} value
 */
function describe(value) {
  if (typeof value === "string") return `the string ${JSON.stringify(value)}`;
  if (typeof value === "bigint") return `the bigint ${value}`;
  if (typeof value === "function") return "a function";
  if (typeof value === "object" && value !== null) return `an instance of ${value.constructor?.name ?? "Object"}`;
  return String(value);
}

/**
 * Returns the room that a list takes in a batch, where weights lie two to a word.
 * @param {WeightedFriends} list
 */
function wordsOf({ friends, weights }) {
  return 1 + friends.length + Math.ceil(weights.length / 2);
}

/**
 * Writes a list into a batch.
 * @param {Uint32Array} batch
 * @param {number} at
 * @param {ReturnType<typeof unpack>} list
 */
function write(batch, at, { length, friends, weights }) {
  batch[at] = weights.length > 0 ? WEIGHTED + length : length;
  batch.set(friends, at + 1);
  const firstPair = at + 1 + friends.length;
  for (let i = 0; i < weights.length; i += 2) batch[firstPair + i / 2] = weights[i] | ((weights[i + 1] ?? 0) << 16);
}

/**
 * @param {unknown} cause
 * @returns {never}
 */
function blameScorer(cause) {
  throw new ScorerError(`it stopped: ${cause instanceof Error ? cause.message : cause}`, { cause });
}
