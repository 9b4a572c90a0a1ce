// Translates Algolia's search parameters into tsute's.

import { MAX_HITS } from "../shared/limits.js";
import { allOf, facetFilter, numericFilter } from "./filter.js";
import { translateFilters } from "./filter-string.js";

/** @import { SearchParams } from "../client.js" */
/** @import { Fields } from "./fields.js" */

/** @typedef {string | (string | string[])[]} Conditions Entries are joined with AND, and those of an inner array with OR. */

/**
 * @typedef {object} Params
 * @property {string} [query]
 * @property {string[]} [restrictSearchableAttributes]
 * @property {boolean | string} [typoTolerance]
 * @property {string} [filters]
 * @property {Conditions} [facetFilters]
 * @property {Conditions} [numericFilters]
 * @property {string | string[]} [facets]
 * @property {number} [maxValuesPerFacet]
 * @property {number} [page]
 * @property {number} [hitsPerPage]
 * @property {number} [offset]
 * @property {number} [length]
 * @property {string[]} [attributesToRetrieve]
 * @property {string[]} [attributesToHighlight]
 * @property {string[]} [attributesToSnippet]
 * @property {string} [snippetEllipsisText]
 * @property {string} [highlightPreTag]
 * @property {string} [highlightPostTag]
 */

/** @typedef {{facetName?: string, facetQuery?: string, maxFacetHits?: number}} FacetSearchParams */
/** @typedef {{indexName: string, sort?: string[], params: Params & FacetSearchParams}} Query */

const MAX_FACET_LIMIT = 1000;
// These two defaults are Algolia's.
const DEFAULT_HITS_PER_PAGE = 20;
const DEFAULT_FACET_LIMIT = 100;

const TRANSLATED = new Set([
  "query", "restrictSearchableAttributes", "typoTolerance", "filters", "facetFilters", "numericFilters",
  "facets", "maxValuesPerFacet", "maxFacetHits", "page", "hitsPerPage", "offset", "length", "attributesToRetrieve",
  "attributesToHighlight", "attributesToSnippet", "snippetEllipsisText", "highlightPreTag", "highlightPostTag",
]);

/** These serve Algolia's analytics, rules and personalisation. None of them keeps anyone out of the results. */
const IGNORED = new Set([
  "analytics", "analyticsTags", "clickAnalytics", "userToken", "percentileComputation", "enableABTest", "getRankingInfo",
  "enableRules", "ruleContexts", "enablePersonalization", "personalizationImpact", "enableReRanking",
  "facetingAfterDistinct", "responseFields",
]);

/**
 * The parameters that decide who matches.
 * @param {Params} params
 * @param {Fields} fields
 * @param {SearchParams} fixed
 * @returns {SearchParams}
 */
export function matchParams(params, fields, fixed) {
  refuseUnknown(params);
  const { viewer, claims, unrestricted, min_generation } = fixed;
  const { query, restrictSearchableAttributes: searchIn, typoTolerance, filters, facetFilters, numericFilters } = params;
  return {
    viewer,
    claims,
    unrestricted,
    min_generation,
    q: query,
    search_in: searchIn?.length ? searchIn : fixed.search_in,
    match: matchOf(typoTolerance) ?? fixed.match,
    filter: allOf([fixed.filter, translateFilters(filters ?? "", fields), facetFilter(facetFilters, fields), numericFilter(numericFilters, fields)]),
  };
}

/**
 * Ignoring a parameter such as aroundRadius would show people whom the site meant to leave out.
 * @param {Params} params
 */
function refuseUnknown(params) {
  for (const [name, value] of Object.entries(params)) {
    if (TRANSLATED.has(name) || IGNORED.has(name)) continue;
    const isEmpty = value == null || value === "" || (Array.isArray(value) && value.length === 0);
    const isOff = name === "distinct" && !value;
    if (!isEmpty && !isOff) throw new Error(`tsute does not support the search parameter ${name}`);
  }
}

/** @param {Params["typoTolerance"]} typoTolerance */
function matchOf(typoTolerance) {
  if (typoTolerance == null) return undefined;
  if (String(typoTolerance) === "true") return "forgiving";
  if (String(typoTolerance) === "false") return "strict";
  throw new Error(`tsute supports only true and false for typoTolerance, not ${typoTolerance}`);
}

/**
 * A range and a list ask for their field in the same way, so an int gets both stats and counts.
 * @param {Params} params
 * @param {Fields} fields
 */
export function facetParams({ facets = [], maxValuesPerFacet = DEFAULT_FACET_LIMIT }, fields) {
  const everyFacet = fields.names.filter((name) => fields.isCounted(name) || fields.hasRange(name));
  const names = [...new Set([facets].flat().flatMap((name) => (name === "*" ? everyFacet : [name])))];
  return {
    // A field with neither counts nor a range is sent as a facet, so that the server says what is wrong with it.
    facets: names.filter((name) => fields.isCounted(name) || !fields.hasRange(name)),
    stats: names.filter((name) => fields.hasRange(name)),
    facet_limit: Math.min(maxValuesPerFacet, MAX_FACET_LIMIT),
  };
}

/**
 * The page that holds the last reachable hit ends there, and later ones are empty.
 * @param {Params} params
 */
export function pageOf({ page = 0, hitsPerPage = DEFAULT_HITS_PER_PAGE, offset, length }) {
  const first = Math.min(offset ?? page * hitsPerPage, MAX_HITS);
  const limit = Math.min(length ?? hitsPerPage, MAX_HITS - first);
  return { page, hitsPerPage, offset: limit > 0 ? first : 0, limit };
}

/**
 * The fields of mutual friends: those that the site asked for, and the name, for `_connection`.
 * @param {Fields} fields
 * @param {SearchParams} fixed
 */
export function viaFieldsOf({ label }, { via_fields: wanted }) {
  return label && !wanted?.includes(label) ? [...(wanted ?? []), label] : wanted;
}

/**
 * The fields of attributesToRetrieve, where "*" stands for all and "-name" leaves one out.
 * @param {Params} params
 * @param {Fields} fields
 */
export function fieldsOf({ attributesToRetrieve: wanted }, fields) {
  if (!wanted) return undefined;
  return fields.names.filter((name) => (wanted.includes("*") || wanted.includes(name)) && !wanted.includes(`-${name}`));
}
