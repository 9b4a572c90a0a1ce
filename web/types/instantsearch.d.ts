/**
 * A search client for InstantSearch, whose widgets then search tsute.
 *
 *     const searchClient = createSearchClient(new Client({ baseURL, token }), { via_fields: ["name"] });
 *     instantsearch({ indexName: "people", searchClient });
 *
 * @module
 */
import type { Client, Connection, Explanation, SearchParams } from "./client.js";
export type FixedParams = Pick<SearchParams, "viewer" | "claims" | "unrestricted" | "filter" | "near" | "sort" | "match" | "search_in" | "fields" | "via_fields" | "weights" | "explain" | "min_generation">;
export type SearchClientOptions = FixedParams & {
    rangeOnly?: string[];
};
export type Query = {
    /**
     * An index or an alias, which may be followed by an order: "people/sort/age:asc".
     */
    indexName: string;
    /**
     * Algolia's search parameters.
     */
    params?: object;
};
export type HitExtras = {
    objectID: string;
    /**
     * How the person is connected to the viewer.
     */
    _graph?: Connection;
    _score?: number;
    _distance_m?: number;
    _explain?: Explanation;
};
export type Results<T> = {
    hits: (T & HitExtras)[];
    nbHits: number;
    page: number;
    nbPages: number;
    hitsPerPage: number;
    facets: Record<string, Record<string, number>>;
    facets_stats: Record<string, {
        min: number;
        max: number;
    }>;
    exhaustiveNbHits: boolean;
    exhaustiveFacetsCount: boolean;
    processingTimeMS: number;
    index: string;
    query: string;
    params: string;
};
export type SearchClient = {
    search: <T>(queries: readonly Query[]) => Promise<{
        results: Results<T>[];
    }>;
    searchForFacetValues: (queries: any) => Promise<any>;
};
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
export declare function createSearchClient(client: Client, options?: SearchClientOptions): SearchClient;
