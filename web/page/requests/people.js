// Looks people up: a viewer's own document, and those who could be the next viewer.

import { CLOSEST_FIRST } from "../state.js";
import { toHalfWidth } from "../typing.js";
import { oneOf } from "./filter.js";

/** @import { Hit } from "../../client.js" */
/** @import { Person, Session } from "./session.js" */

const PEOPLE_OFFERED = 8;

/**
 * @typedef {object} Profile
 * @property {Hit} [own] the viewer's document, if they have one and may see it
 * @property {boolean} unknown whether the viewer has no such document, and is connected to nobody
 */

/**
 * Searches for those of these people whom the viewer may see.
 * @param {Session} session
 * @param {string[]} ids
 * @param {string} viewer
 * @param {AbortSignal} signal
 */
export function searchIds(session, ids, viewer, signal) {
  return session.search({ filter: oneOf("_id", ids), viewer, limit: ids.length }, signal);
}

/**
 * Gives undefined if the viewer may be in a part of the index that could not be read.
 * @param {Session} session
 * @param {string} viewer
 * @param {AbortSignal} signal
 * @returns {Promise<Profile | undefined>}
 */
export async function readProfile(session, viewer, signal) {
  const { hits, missing } = await searchIds(session, [viewer], viewer, signal);
  if (hits.length > 0) return { own: hits[0], unknown: false };
  if (missing.length > 0) return undefined;
  if (session.index.nodes === 0) return { unknown: true };
  // Someone without a document may still have friends, who then rank the hits.
  const closest = await session.search({ viewer, sort: [CLOSEST_FIRST], limit: 1, fields: [] }, signal);
  return closest.missing.length > 0 ? undefined : { unknown: !closest.hits.at(0)?.graph };
}

/**
 * The people whose id is this text, then those whom it finds, as far as the viewer may see them.
 * @param {Session} session
 * @param {string} text
 * @param {string} viewer
 * @param {AbortSignal} signal
 * @returns {Promise<{people: Person[], unlisted: string[]}>} `unlisted` has the ids that the text could still mean
 */
export async function findPeople(session, text, viewer, signal) {
  const ids = text ? [...new Set([toHalfWidth(text), text])] : [];
  const [byId, byText] = await Promise.all([
    text ? searchIds(session, ids, viewer, signal) : undefined,
    session.search({ q: text, viewer, limit: PEOPLE_OFFERED }, signal),
  ]);
  const exact = byId?.hits.toSorted((a, b) => Number(b.id === text) - Number(a.id === text)) ?? [];
  const hits = [...exact, ...byText.hits.filter(({ id }) => !ids.includes(id))];
  // Someone who has no document, or is hidden from this viewer, can still be the next viewer.
  const mayBeUnlisted = exact.length === 0 && (hits.length === 0 || session.index.visibility);
  return { people: hits.map((hit) => session.viewers.personOf(hit)), unlisted: mayBeUnlisted ? ids : [] };
}
