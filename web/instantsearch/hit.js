// Gives a hit the shape that InstantSearch's templates expect.

import { highlightOf, snippetOf } from "./highlight.js";

/** @import { Hit, Person, Span, Value } from "../client.js" */
/** @import { MarkedText } from "./highlight.js" */
/** @import { Params } from "./params.js" */

const DEFAULT_SNIPPET_WORDS = 10;
/** What the server puts between the values of a `many` field in a highlight. */
const SEPARATOR = ", ";

/**
 * @param {Hit} hit
 * @param {Params} params
 * @param {string} connection
 */
export function hitOf({ id, doc, graph, score, distance_m, explain, highlights = {} }, params, connection) {
  const { attributesToHighlight = ["*"], attributesToSnippet = [] } = params;
  const snippetWords = new Map(attributesToSnippet.map((entry) => {
    const [field, words] = entry.split(":");
    return [field, Number(words) || DEFAULT_SNIPPET_WORDS];
  }));

  const highlighted = [];
  const snippets = [];
  const spansByField = new Map(Object.entries(highlights));
  for (const [field, value] of Object.entries(doc)) {
    const texts = markedTexts(value, spansByField.get(field));
    if (attributesToHighlight.includes("*") || attributesToHighlight.includes(field)) {
      const results = texts.map((text) => highlightOf(text, params));
      highlighted.push([field, shapedLike(value, results)]);
    }
    const words = snippetWords.get(field) ?? snippetWords.get("*");
    if (words) {
      const results = texts.map((text) => snippetOf(text, words, params));
      snippets.push([field, shapedLike(value, results)]);
    }
  }

  return {
    id,
    ...withoutBigInts(doc),
    objectID: id,
    _graph: graph?.people ? { ...graph, people: graph.people.map(personOf) } : graph,
    _connection: connection,
    _score: score,
    _distance_m: distance_m,
    _explain: explain,
    _highlightResult: Object.fromEntries(highlighted),
    _snippetResult: Object.fromEntries(snippets),
  };
}

/**
 * A field with many values has an array of results, and any other field a single one.
 * @param {Value} value
 * @param {object[]} results
 */
function shapedLike(value, results) {
  return Array.isArray(value) ? results : results[0];
}

/** @param {Person} person */
function personOf({ id, doc }) {
  return { id, doc: withoutBigInts(doc) };
}

/**
 * InstantSearch passes hits to JSON.stringify, which refuses a bigint. A string keeps every digit.
 * @param {Hit["doc"]} doc
 */
function withoutBigInts(doc) {
  return Object.fromEntries(Object.entries(doc).map(([field, value]) => [field, typeof value === "bigint" ? String(value) : value]));
}

/**
 * Each of a field's values, with the places where it matched.
 * @param {Value} value
 * @param {Span[]} spans
 * @returns {MarkedText[]}
 */
function markedTexts(value, spans = []) {
  const matches = [];
  let at = 0;
  for (const { text, match } of spans) {
    if (match) matches.push({ start: at, end: at + text.length });
    at += text.length;
  }

  const texts = [];
  let first = 0;
  for (const text of [value].flat().map(String)) {
    const shifted = matches.map(({ start, end }) => ({ start: start - first, end: end - first }));
    texts.push({ text, matches: shifted.filter(({ start, end }) => end > 0 && start < text.length) });
    first += text.length + SEPARATOR.length;
  }
  return texts;
}
