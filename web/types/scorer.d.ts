import type { Client } from "./client.js";
export type Settings = {
    alpha: number;
    keep: number[];
    max_fanout: number;
};
export type Pool = {
    nodes: Uint32Array;
    scores: Uint32Array;
};
export type Friends = Uint32Array | number[];
export type WeightedFriends = {
    friends: Friends;
    weights: Uint16Array | number[];
};
export type FriendList = Friends | WeightedFriends | number;
export type FetchLists = (nodes: Uint32Array, longest: number) => FriendList[] | Promise<FriendList[]>;
/** The scorer trapped, broke the ABI or passed a limit. */
export declare class ScorerError extends Error {
    name: string;
}
/**
 * Yields the viewer's pool after each round. The last one is what the server ranks by.
 * @param {WebAssembly.Module} module
 * @param {number} viewer A node number.
 * @param {Settings} settings
 * @param {FetchLists} fetchLists
 * @returns {AsyncGenerator<Pool, void>}
 */
export declare function spread(module: WebAssembly.Module, viewer: number, settings: Settings, fetchLists: FetchLists): AsyncGenerator<Pool, void>;
/**
 * Returns the viewer's final pool.
 * @param {Parameters<typeof spread>} args
 */
export declare function computePool(...args: Parameters<typeof spread>): Promise<Pool>;
/**
 * Turns a score in a pool into the `closeness` that `explain` shows.
 * @param {number} score
 */
export declare const closeness: (score: number) => number;
/**
 * Turns a closeness into G, the part of a hit's score that the graph's weight multiplies.
 * @param {number} c
 */
export declare const graphPart: (c: number) => number;
/**
 * Gives any kind of list one shape. A count has no friends, and a list without weights has none.
 * @param {FriendList} list
 * @returns {WeightedFriends & {length: number}}
 */
export declare function unpack(list: FriendList): WeightedFriends & {
    length: number;
};
/** Fetches friend lists from one generation of an index, and remembers them. */
export declare class FriendLists {
    #private;
    /**
     * @param {Client} client
     * @param {{name: string, generation: string}} index
     */
    constructor(client: Client, index: {
        name: string;
        generation: string;
    });
    /**
     * @param {Uint32Array | number[]} nodes
     * @param {number} longest
     * @param {{signal?: AbortSignal, viewer?: {id: string, node: number}}} [options]
     *   A viewer's own list lacks the people behind their blocks, as it does on the server.
     * @returns {Promise<FriendList[]>}
     */
    get(nodes: Uint32Array | number[], longest: number, { signal, viewer }?: {
        signal?: AbortSignal;
        viewer?: {
            id: string;
            node: number;
        };
    }): Promise<FriendList[]>;
}
