// Sends the searches that are begun together in one request, since on AWS each request takes a function.

import { ApiError } from "../client.js";

/** @import { Client, FailedSearch, SearchParams, SearchResult } from "../client.js" */

/** @typedef {{params: SearchParams, resolve: (result: SearchResult) => void, reject: (error: unknown) => void}} Search */

const SEARCHES_PER_REQUEST = 10;

export class SearchQueue {
  /**
   * A signal aborts a whole request, so only searches with the same signal share one.
   * @type {Map<AbortSignal | undefined, Search[]>}
   */
  #waiting = new Map();
  #client;
  #index;

  /**
   * @param {Client} client
   * @param {string} index
   */
  constructor(client, index) {
    this.#client = client;
    this.#index = index;
  }

  /**
   * @param {SearchParams} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<SearchResult>}
   */
  search(params, signal) {
    const searches = this.#waiting.get(signal) ?? [];
    if (searches.length === 0) {
      this.#waiting.set(signal, searches);
      setTimeout(() => this.#sendAll(searches, signal));
    }
    return new Promise((resolve, reject) => searches.push({ params, resolve, reject }));
  }

  /**
   * Sends one request at a time, however many searches there are.
   * @param {Search[]} searches
   * @param {AbortSignal | undefined} signal
   */
  async #sendAll(searches, signal) {
    this.#waiting.delete(signal);
    while (searches.length > 0) {
      const group = searches.splice(0, SEARCHES_PER_REQUEST);
      const singles = group.length > 1 ? await this.#sendTogether(group, signal) : group;
      for (const { params, resolve, reject } of singles) {
        await this.#client.search(this.#index, params, { signal }).then(resolve, reject);
      }
    }
  }

  /**
   * Sends searches in one request. Returns those that exceeded its shared limits, to be sent again one by one.
   * @param {Search[]} searches
   * @param {AbortSignal | undefined} signal
   */
  async #sendTogether(searches, signal) {
    const request = this.#client.multiSearch(this.#index, searches.map(({ params }) => params), { signal });
    const outcomes = await request.then(
      ({ results }) => results.map(outcomeOf),
      (/** @type {Error} */ error) => searches.map(() => error),
    );
    const singles = [];
    for (const [i, outcome] of outcomes.entries()) {
      if (outcome instanceof ApiError && outcome.code === "limit_exceeded") singles.push(searches[i]);
      else if (outcome instanceof Error) searches[i].reject(outcome);
      else searches[i].resolve(outcome);
    }
    return singles;
  }
}

/** @param {SearchResult | FailedSearch} result */
function outcomeOf(result) {
  return "error" in result ? new ApiError(result.status, result.error.code, result.error.message) : result;
}
