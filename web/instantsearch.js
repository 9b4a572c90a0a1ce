/**
 * A search client for InstantSearch, whose widgets then search tsute.
 *
 *     const searchClient = createSearchClient(new Client({ baseURL, token }));
 *     instantsearch({ indexName: "people", searchClient });
 *
 * @module
 */

import { FailureMessage } from "./instantsearch/failure.js";
import { Index } from "./instantsearch/index.js";

/** @import { Client, Connection, Explanation, SearchParams } from "./client.js" */

/**
 * Parameters of tsute's own, which go with every search. The filter holds together with those of the widgets.
 * @typedef {Pick<SearchParams, "viewer" | "claims" | "unrestricted" | "filter" | "near" | "sort" | "match" | "search_in"
 *   | "fields" | "via_fields" | "weights" | "explain" | "min_generation">} FixedParams
 */

/**
 * @typedef {object} AdapterOptions
 * @property {string} [lang] The language of `_connection`: Japanese for "ja", or else English. The default is the document's.
 * @property {string} [labelField] The field that names mutual friends. The default is the heaviest name field.
 * @property {string[]} [rangeOnly] Int fields whose values are not counted, since only a range widget shows them.
 *   That is quicker, and a field with over 100,000 distinct values needs it.
 */

/** @typedef {FixedParams & AdapterOptions} SearchClientOptions */

/**
 * @typedef {object} Query
 * @property {string} indexName An index or an alias, which may be followed by an order: "people/sort/age:asc".
 * @property {object} [params] Algolia's search parameters.
 */

/**
 * What a hit has beside the fields of its document.
 * @typedef {object} HitExtras
 * @property {string} objectID
 * @property {string} _connection Plain text such as "2nd · 2 mutual friends: Ann and Bo". It is empty for a stranger.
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
      const index = await opening;
      // Autocomplete and Algolia's newer clients put parameters beside indexName.
      return await ask(index, { indexName, sort: order?.split(","), params: { ...otherParams, ...params } });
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

/**
 * @typedef {object} Widget
 * @property {string} $$type
 * @property {() => void} init
 * @property {() => boolean} shouldRender
 * @property {(state: {status: string, error?: Error}) => void} render
 * @property {() => void} dispose
 */

/**
 * A widget that hides the results when a search fails, and says why in their place, until a search succeeds.
 * @param {object} options
 * @param {string | HTMLElement} options.replaces The element that holds the results, or a selector for it.
 * @param {string} [options.lang] As for createSearchClient.
 * @returns {Widget}
 */
export function failureMessage({ replaces, lang }) {
  const results = typeof replaces === "string" ? document.querySelector(replaces) : replaces;
  if (!(results instanceof HTMLElement)) throw new TypeError(`the option "replaces" of failureMessage names no element: ${replaces}`);
  return new FailureMessage(results, lang);
}
