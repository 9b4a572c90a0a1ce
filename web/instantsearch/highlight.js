// Writes highlights and snippets, which InstantSearch puts into the page as HTML.

/** @import { Params } from "./params.js" */

/** @typedef {{start: number, end: number}} Range */
/** @typedef {{text: string, matches: Range[]}} MarkedText The matches ascend. */

/** InstantSearch asks for this tag when it will escape the text itself, and then turns the tag into <mark>. */
const PLACEHOLDER_TAG = "__ais-highlight__";

/**
 * @param {MarkedText} marked
 * @param {Params} params
 */
export function highlightOf(marked, params) {
  const { text, matches } = marked;
  return {
    value: mark(marked, { start: 0, end: text.length }, params),
    matchLevel: matchLevel(marked),
    // Templates may print these as they print the value.
    matchedWords: matches.map(({ start, end }) => escapeHTML(text.slice(Math.max(start, 0), end))),
    fullyHighlighted: matches.some(({ start, end }) => start <= 0 && end >= text.length),
  };
}

/**
 * Cuts out some words around the first match.
 * @param {MarkedText} marked
 * @param {number} length In words, which are found in Japanese too.
 * @param {Params} params
 */
export function snippetOf(marked, length, params) {
  const { text, matches } = marked;
  const { snippetEllipsisText: ellipsis = "…" } = params;
  const words = wordsOf(text);
  const matched = words.findIndex(({ end }) => end > (matches[0]?.start ?? 0));
  const centre = matched >= 0 ? matched : words.length;
  const first = Math.max(0, Math.min(centre - Math.floor((length - 1) / 2), words.length - length));
  const last = first + length - 1;
  const cutsStart = first > 0;
  const cutsEnd = last < words.length - 1;
  const range = { start: cutsStart ? words[first].start : 0, end: cutsEnd ? words[last].end : text.length };
  const value = (cutsStart ? ellipsis : "") + mark(marked, range, params) + (cutsEnd ? ellipsis : "");
  return { value, matchLevel: matchLevel(marked) };
}

/**
 * Marks the query in a facet's value. A value that matched only by ignoring accents or width gets no mark.
 * @param {string} text
 * @param {string} query
 * @param {Params} params
 */
export function markFacetValue(text, query, params) {
  const literal = query.trim().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const found = new RegExp(literal, "iu").exec(text);
  const matches = found ? [{ start: found.index, end: found.index + found[0].length }] : [];
  return mark({ text, matches }, { start: 0, end: text.length }, params);
}

/**
 * Writes part of a text, with tags around its matches.
 * @param {MarkedText} marked
 * @param {Range} part
 * @param {Params} params
 */
function mark({ text, matches }, part, { highlightPreTag = "<em>", highlightPostTag = "</em>" }) {
  const escape = highlightPreTag === PLACEHOLDER_TAG ? breakPlaceholders : escapeHTML;
  let html = "";
  let at = part.start;
  for (const match of matches) {
    const start = Math.max(match.start, part.start);
    const end = Math.min(match.end, part.end);
    if (start >= end) continue;
    html += escape(text.slice(at, start)) + highlightPreTag + escape(text.slice(start, end)) + highlightPostTag;
    at = end;
  }
  return html + escape(text.slice(at, part.end));
}

/** These are the five that InstantSearch's components turn back into characters. */
const ENTITIES = new Map([["&", "&amp;"], ["<", "&lt;"], [">", "&gt;"], ['"', "&quot;"], ["'", "&#39;"]]);

/** @param {string} text */
function escapeHTML(text) {
  return breakPlaceholders(text).replace(/[&<>"']/g, (character) => ENTITIES.get(character) ?? character);
}

/**
 * An invisible word joiner keeps a user's own "__ais-highlight__" from becoming a tag.
 * @param {string} text
 */
function breakPlaceholders(text) {
  return text.replaceAll("ais-highlight", "ais-\u2060highlight");
}

/** @param {MarkedText} marked */
function matchLevel({ matches }) {
  return matches.length > 0 ? "full" : "none";
}

/** @type {Intl.Segmenter | undefined} */
let segmenter;

/**
 * @param {string} text
 * @returns {Range[]}
 */
function wordsOf(text) {
  segmenter ??= new Intl.Segmenter(undefined, { granularity: "word" });
  const words = [];
  for (const { segment, index, isWordLike } of segmenter.segment(text)) {
    if (isWordLike) words.push({ start: index, end: index + segment.length });
  }
  return words;
}
