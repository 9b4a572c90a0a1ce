// Finds viewers and words in the data itself that show what ranking by closeness does.

import { language } from "../i18n.js";

/** @import { Hit } from "../../client.js" */
/** @import { Person, Session } from "./session.js" */

/** How many of the best hits without a viewer are looked through. */
const PROMINENT = 1000;
/** How many of those are tried as viewers, and how many hits are fetched for each. */
const CANDIDATES = 8;
const POOL_SAMPLE = 150;
/** How many suggestions are made. */
const VIEWERS = 3;
const WORDS = 5;

const japanese = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const segmenter = new Intl.Segmenter("ja", { granularity: "word" });

/**
 * @param {Session} session
 * @returns {Promise<{viewers: Person[], words: string[]}>}
 */
export async function suggest(session) {
  const fields = session.titleFields;
  const { hits } = await session.search({ limit: PROMINENT, fields });
  const pools = session.index.graph ? await distinctPools(session, hits, fields) : [];
  /** @param {Hit[]} people */
  const wordsOf = (people) => (session.title ? commonWords(people.map((hit) => session.titleOf(hit))) : []);
  const publicWords = wordsOf(hits);
  // A pool may hold people whom only its own viewer may see.
  const mayShow = (/** @type {string} */ word) => !session.index.visibility || publicWords.includes(word);
  const lists = pools.length > 0 ? pools.map(({ near }) => wordsOf(near).filter(mayShow)) : [publicWords];
  const inTurn = Array.from({ length: WORDS }, (_, i) => lists.flatMap((list) => list[i] ?? [])).flat();
  return { viewers: pools.map(({ viewer }) => session.viewers.personOf(viewer)), words: [...new Set(inTurn)].slice(0, WORDS) };
}

/**
 * Picks well-connected people whose surroundings overlap little, so that their results differ.
 * @param {Session} session
 * @param {Hit[]} prominent
 * @param {string[]} fields
 */
async function distinctPools(session, prominent, fields) {
  const step = Math.ceil(prominent.length / CANDIDATES);
  /** @param {Hit} hit */
  const readable = (hit) => Number(japanese.test(session.titleOf(hit)) === (language === "ja"));
  // Take the last of every `step` people, since the very first are hubs who know everyone.
  const candidates = prominent.toSorted((a, b) => readable(b) - readable(a)).filter((_, i) => (i + 1) % step === 0);
  const pools = await Promise.all(
    candidates.map(async (viewer) => {
      const { hits } = await session.search({ viewer: viewer.id, limit: POOL_SAMPLE, fields });
      return { viewer, near: hits.filter((hit) => hit.graph) };
    }),
  );

  const chosen = [];
  const seen = new Set();
  /** @param {typeof pools[number]} pool */
  const novelty = ({ viewer, near }) =>
    near.filter((hit) => !seen.has(hit.id)).length * (seen.size === 0 ? 1 + readable(viewer) : 1);
  while (chosen.length < VIEWERS) {
    const best = pools.sort((a, b) => novelty(b) - novelty(a)).shift();
    if (!best?.near.length) break;
    chosen.push(best);
    for (const hit of best.near) seen.add(hit.id);
  }
  return chosen;
}

/**
 * The words of these titles, commonest first. Short ones are mostly particles and articles.
 * @param {string[]} titles
 */
function commonWords(titles) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const title of titles) {
    for (const { segment } of segmenter.segment(title)) {
      if (/^[\p{L}\p{M}]+$/u.test(segment) && segment.length >= (japanese.test(segment) ? 2 : 4)) {
        counts.set(segment, (counts.get(segment) ?? 0) + 1);
      }
    }
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
}
