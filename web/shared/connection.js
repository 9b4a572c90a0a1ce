// Words a hit's connection to the viewer, such as "2nd · 7 mutual friends: Ann, Bo, Cy and 4 more".

import { nameOf } from "./names.js";

/** @import { Hit } from "../client.js" */
/** @import { Texts } from "./texts.js" */

/**
 * The pieces of the wording, in order, so that the element can style them.
 * @typedef {object} Wording
 * @property {string} degree "2nd"
 * @property {string} count " · 7 mutual friends: "
 * @property {{text: string, separator: string}[]} friends Each name, and then "4 more", with what follows it.
 */

/**
 * @param {Hit} hit
 * @param {string | undefined} labelField
 * @param {Texts} texts
 * @returns {Wording | undefined} Nothing for anyone further away than a friend of a friend.
 */
export function connectionWording({ graph }, labelField, texts) {
  if (!graph || graph.hops > 2) return undefined;
  const { hops, mutual, people = [] } = graph;
  const names = people.map((person) => nameOf(person, labelField)).filter(Boolean);
  if (names.length > 0 && mutual > names.length) names.push(texts.more(mutual - names.length));

  const separatorAfter = (/** @type {number} */ i) => {
    if (i === names.length - 1) return "";
    return i === names.length - 2 ? texts.and : texts.comma;
  };
  const colon = names.length > 0 ? texts.colon : "";
  return {
    degree: hops === 1 ? texts.friend : texts.second,
    count: mutual > 0 ? ` · ${texts.mutual(mutual)}${colon}` : "",
    friends: names.map((text, i) => ({ text, separator: separatorAfter(i) })),
  };
}

/**
 * The wording as plain text, which is empty for a stranger.
 * @param {Hit} hit
 * @param {string | undefined} labelField
 * @param {Texts} texts
 */
export function connectionText(hit, labelField, texts) {
  const wording = connectionWording(hit, labelField, texts);
  if (!wording) return "";
  return wording.degree + wording.count + wording.friends.map(({ text, separator }) => text + separator).join("");
}
