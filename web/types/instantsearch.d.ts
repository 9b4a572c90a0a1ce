/**
 * A search client for InstantSearch, whose widgets then search tsute.
 *
 *     const searchClient = createSearchClient(new Client({ baseURL, token }));
 *     instantsearch({ indexName: "people", searchClient });
 *
 * @module
 */
import type { Client, Connection, Explanation, SearchParams } from "./client.js";
export type FixedParams = Pick<SearchParams, "viewer" | "claims" | "unrestricted" | "filter" | "near" | "sort" | "match" | "search_in" | "fields" | "via_fields" | "weights" | "explain" | "min_generation">;
export type AdapterOptions = {
    /**
     * The language of `_connection`: Japanese for "ja", or else English. The default is the document's.
     */
    lang?: string;
    /**
     * The field that names mutual friends. The default is the heaviest name field.
     */
    labelField?: string;
    /**
     * Int fields whose values are not counted, since only a range widget shows them.
     * That is quicker, and a field with over 100,000 distinct values needs it.
     */
    rangeOnly?: string[];
};
export type SearchClientOptions = FixedParams & AdapterOptions;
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
     * Plain text such as "2nd · 2 mutual friends: Ann and Bo". It is empty for a stranger.
     */
    _connection: string;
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
export declare function createSearchClient(client: Client, options?: SearchClientOptions): SearchClient;
export type Widget = {
    $$type: string;
    init: () => void;
    shouldRender: () => boolean;
    render: (state: {
        status: string;
        error?: Error;
    }) => void;
    dispose: () => void;
};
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
export declare function failureMessage({ replaces, lang }: {
    replaces: string | HTMLElement;
    lang?: string;
}): Widget;
