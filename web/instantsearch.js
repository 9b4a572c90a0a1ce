/**
 * A search client for InstantSearch, whose widgets then search tsute.
 *
 *     const searchClient = createSearchClient(new Client({ baseURL, token }), { via_fields: ["name"] });
 *     instantsearch({ indexName: "people", searchClient });
 *
 * @module
 */

import { Index } from "./instantsearch/index.js";

/** @import { Client, Connection, Explanation, SearchParams } from "./client.js" */

/**
 * Parameters of tsute's own, which go with every search. The filter holds together with those of the widgets.
 * @typedef {Pick<SearchParams, "viewer" | "claims" | "unrestricted" | "filter" | "near" | "sort" | "match" | "search_in"
 *   | "fields" | "via_fields" | "weights" | "explain" | "min_generation">} FixedParams
 */

/**
 * `rangeOnly` lists int fields whose values are not counted, since only a range widget shows them.
 * That is quicker, and a field with over 100,000 distinct values needs it.
 * @typedef {FixedParams & {rangeOnly?: string[]}} SearchClientOptions
 */

/**
 * @typedef {object} Query
 * @property {string} indexName An index or an alias, which may be followed by an order: "people/sort/age:asc".
 * @property {object} [params] Algolia's search parameters.
 */

/**
 * What a hit has beside the fields of its document.
 * @typedef {object} HitExtras
 * @property {string} objectID
 * @property {Connection} [_graph] How the person is connected to the viewer.
 * @property {number} [_score]
 * @property {number} [_distance_m]
 * @property {Explanation} [_explain]
 */

/**
 * @template T
 * @typedef {object} Results
 * @property {(T & HitExtras)[]} hits
 * @property {number} nbHits
 * @property {number} page
 * @property {number} nbPages
 * @property {number} hitsPerPage
 * @property {Record<string, Record<string, number>>} facets
 * @property {Record<string, {min: number, max: number}>} facets_stats
 * @property {boolean} exhaustiveNbHits
 * @property {boolean} exhaustiveFacetsCount
 * @property {number} processingTimeMS
 * @property {string} index
 * @property {string} query
 * @property {string} params
 */

/**
 * InstantSearch's types take the signature of searchForFacetValues from whichever version of Algolia's client
 * is installed. The versions disagree, so only `any` fits them all.
 * @typedef {object} SearchClient
 * @property {<T>(queries: readonly Query[]) => Promise<{results: Results<T>[]}>} search
 * @property {(queries: any) => Promise<any>} searchForFacetValues
 */

/**
 * @param {Client} client
 * @param {SearchClientOptions} [options]
 * @returns {SearchClient}
 */
export function createSearchClient(client, options = {}) {
  if (typeof client?.multiSearch !== "function") throw new TypeError("the first argument of createSearchClient must be a Client");
  /** @type {Map<string, Promise<Index>>} */
  const indexes = new Map();

  /**
   * @template T
   * @param {Query} query
   * @param {(index: Index, query: import("./instantsearch/params.js").Query) => Promise<T>} ask
   */
  async function answer({ indexName, params, ...otherParams }, ask) {
    const [name, order] = indexName.split("/sort/");
    const opening = indexes.get(name) ?? Index.open(client, name, options);
    indexes.set(name, opening);
    try {
      // Autocomplete and Algolia's newer clients put parameters beside indexName.
      return await ask(await opening, { indexName, sort: order?.split(","), params: { ...otherParams, ...params } });
    } catch (error) {
      // The description may have failed to arrive, or the schema may have changed since.
      indexes.delete(name);
      throw error;
    }
  }

  return {
    async search(queries) {
      const results = await Promise.all(queries.map((query) => answer(query, (index, query) => index.search(query))));
      return { results };
    },
    /** @param {Query[]} queries */
    searchForFacetValues(queries) {
      return Promise.all(queries.map((query) => answer(query, (index, query) => index.searchFacet(query))));
    },
  };
}
