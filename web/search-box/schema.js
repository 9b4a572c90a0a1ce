// Which fields of an index name a person, describe them, and are searched.

import { placeholdersOf } from "./templates.js";

/** @import { Field } from "../client.js" */
/** @import { Settings } from "./settings.js" */

/**
 * @typedef {object} Layout
 * @property {Field[]} fields
 * @property {string | undefined} label The field that holds a person's name.
 * @property {string[] | undefined} searchIn
 */

/**
 * @param {Field[]} fields
 * @param {Settings} settings
 * @returns {Layout}
 */
export function layoutOf(fields, settings) {
  checkNames(fields, settings);
  const names = nameFields(fields);
  const label = settings.labelField || names.at(0)?.name;
  // A mention is of someone's name, and not of a word in their biography.
  const mentioned = fields.filter((field) => names.includes(field) || (field.name === label && isSearched(field)));
  const searchIn = settings.searchIn ?? (settings.mentions ? mentioned.map(({ name }) => name) : undefined);
  return { fields, label, searchIn };
}

/** @param {Field} field */
const isSearched = ({ type, searchable }) => type === "name" || type === "text" || Boolean(searchable);

/**
 * The heaviest name fields, such as a name and its reading. A schema without any has its heaviest texts instead.
 * @param {Field[]} fields
 */
function nameFields(fields) {
  const searched = fields.filter(isSearched);
  const type = ["name", "text", "keyword"].find((type) => searched.some((field) => field.type === type));
  const candidates = searched.filter((field) => field.type === type);
  const heaviest = Math.max(...candidates.map(({ weight = 0 }) => weight));
  return candidates.filter(({ weight = 0 }) => weight === heaviest);
}

/**
 * Refuses a misspelt field, which would otherwise look like a value that nobody has.
 * @param {Field[]} fields
 * @param {Settings} settings
 */
function checkNames(fields, { labelField, avatarField, detailFields = [], href, avatarSrc, mention }) {
  const known = fields.map(({ name }) => name);
  const inTemplates = [href, avatarSrc, mention].flatMap(placeholdersOf).filter((name) => name !== "id");
  const unknown = [labelField, avatarField, ...detailFields, ...inTemplates].find((name) => name && !known.includes(name));
  if (unknown) throw new Error(`the index has no field "${unknown}"; its fields are ${known.join(", ")}`);
}
