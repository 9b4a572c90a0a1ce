// Answers InstantSearch's queries from one index.

import { connectionText } from "../shared/connection.js";
import { MAX_HITS } from "../shared/limits.js";
import { SearchQueue } from "../shared/queue.js";
import { textsIn } from "../shared/texts.js";
import { Fields } from "./fields.js";
import { allOf, equals, tickedValues } from "./filter.js";
import { markFacetValue } from "./highlight.js";
import { hitOf } from "./hit.js";
import { facetParams, fieldsOf, matchParams, pageOf, viaFieldsOf } from "./params.js";

/** @import { Client, SearchParams, SearchResult } from "../client.js" */
/** @import { Results, SearchClientOptions } from "../instantsearch.js" */
/** @import { Query } from "./params.js" */

const DEFAULT_FACET_HITS = 10;

export class Index {
  #queue;
  #fields;
  #fixed;
  #lang;

  /**
   * Reads the index's fields first, since their types decide how a query is translated.
   * @param {Client} client
   * @param {string} name
   * @param {SearchClientOptions} options
   */
  static async open(client, name, { rangeOnly = [], labelField, lang, ...fixed }) {
    const { fields } = await client.index(name, { viewer: fixed.viewer });
    return new Index(new SearchQueue(client, name), new Fields(fields, rangeOnly, labelField), fixed, lang);
  }

  /**
   * @param {SearchQueue} queue
   * @param {Fields} fields
   * @param {SearchParams} fixed
   * @param {string | undefined} lang
   */
  constructor(queue, fields, fixed, lang) {
    this.#queue = queue;
    this.#fields = fields;
    this.#fixed = fixed;
    this.#lang = lang;
  }

  /**
   * @param {Query} query
   * @returns {Promise<Results<any>>}
   */
  async search({ indexName, sort, params }) {
    const matching = matchParams(params, this.#fields, this.#fixed);
    const { page, hitsPerPage, offset, limit } = pageOf(params);
    const search = {
      ...this.#fixed,
      ...matching,
      ...facetParams(params, this.#fields),
      sort: sort ?? this.#fixed.sort,
      fields: fieldsOf(params, this.#fields) ?? this.#fixed.fields,
      via_fields: viaFieldsOf(this.#fields, this.#fixed),
      highlight: limit > 0,
      offset,
      limit,
    };
    const result = await this.#wholePage(search);
    const facets = countsOf(result, search);
    await this.#addTicked(facets, tickedValues(params), matching, search.facet_limit);
    const texts = textsIn(this.#lang);
    return {
      hits: result.hits.map((hit) => hitOf(hit, params, connectionText(hit, this.#fields.label, texts))),
      nbHits: result.total,
      page,
      nbPages: hitsPerPage > 0 ? Math.ceil(Math.min(result.total, MAX_HITS) / hitsPerPage) : 0,
      hitsPerPage,
      facets: Object.fromEntries([...facets].map(([field, counts]) => [field, Object.fromEntries(counts)])),
      facets_stats: statsOf(result),
      exhaustiveNbHits: true,
      exhaustiveFacetsCount: true,
      processingTimeMS: Math.round(result.took_ms),
      index: indexName,
      query: params.query ?? "",
      params: "",
    };
  }

  /**
   * Searches among the values of one facet.
   * @param {Query} query
   */
  async searchFacet({ params: { facetName = "", facetQuery = "", maxFacetHits = DEFAULT_FACET_HITS, ...params } }) {
    const matching = matchParams(params, this.#fields, this.#fixed);
    const facet = { facets: [facetName], facet_query: facetQuery, facet_limit: maxFacetHits };
    const result = await this.#queue.search({ ...matching, ...facet, limit: 0 });
    const facetHits = (result.facets?.[facetName] ?? []).map(({ value, count }) => {
      return { value: String(value), highlighted: markFacetValue(String(value), facetQuery, params), count };
    });
    return { facetHits, exhaustiveFacetsCount: true, processingTimeMS: Math.round(result.took_ms) };
  }

  /**
   * The server ends a page of large documents early. InstantSearch would never ask for the rest of it.
   * @param {SearchParams & {offset: number, limit: number}} search
   */
  async #wholePage(search) {
    const result = await this.#queue.search(search);
    const { hits } = result;
    let latest = result;
    while (latest.next && hits.length < search.limit) {
      const rest = { offset: search.offset + hits.length, limit: search.limit - hits.length };
      latest = await this.#queue.search({ ...search, ...rest, facets: [], stats: [] });
      hits.push(...latest.hits);
    }
    return result;
  }

  /**
   * Counts the ticked values that are not among the commonest. A widget can only untick a value that it is given.
   * @param {Map<string, Map<string, number>>} facets
   * @param {{field: string, value: string}[]} ticked
   * @param {SearchParams} matching
   * @param {number} facetLimit
   */
  async #addTicked(facets, ticked, matching, facetLimit) {
    const counting = ticked.map(async ({ field, value }) => {
      const counts = facets.get(field);
      if (!counts || counts.has(value) || !this.#fields.isCounted(field)) return;
      if (counts.size < facetLimit) {
        counts.set(value, 0); // the list is complete
        return;
      }
      const filter = allOf([matching.filter, equals(field, value, this.#fields)]);
      const { total } = await this.#queue.search({ ...matching, filter, limit: 0 });
      counts.set(value, total);
    });
    await Promise.all(counting);
  }
}

/**
 * The counts by field and value. A field that only has stats is there too, or InstantSearch would overlook its stats.
 * @param {SearchResult} result
 * @param {{facets: string[], stats: string[]}} search
 */
function countsOf(result, { facets, stats }) {
  const listed = new Map(Object.entries(result.facets ?? {}));
  return new Map([...facets, ...stats].map((field) => {
    const counts = new Map(listed.get(field)?.map(({ value, count }) => [String(value), count]));
    return [field, counts];
  }));
}

/**
 * Range widgets need numbers, so times become Unix seconds, rounded outwards.
 * @param {SearchResult} result
 */
function statsOf({ stats = {} }) {
  return Object.fromEntries(Object.entries(stats).map(([field, { min, max }]) => {
    if (typeof min !== "string" || typeof max !== "string") return [field, { min: Number(min), max: Number(max) }];
    const wholeSeconds = (/** @type {string} */ time) => Date.parse(time.replace(/\.\d+/, "")) / 1000;
    return [field, { min: wholeSeconds(min), max: wholeSeconds(max) + (max.includes(".") ? 1 : 0) }];
  }));
}
