// Which fields of an index name a person, describe them, and are searched.

import { isSearched, labelFieldOf, nameFields } from "../shared/names.js";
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
  checkResultsHref(settings);
  const names = nameFields(fields);
  const label = labelFieldOf(fields, settings.labelField);
  // A mention is of someone's name, and not of a word in their biography.
  const mentioned = fields.filter((field) => names.includes(field) || (field.name === label && isSearched(field)));
  const searchIn = settings.searchIn ?? (settings.mentions ? mentioned.map(({ name }) => name) : undefined);
  return { fields, label, searchIn };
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

/**
 * Refuses a placeholder such as {q}, with which Enter would never reach the page.
 * @param {Settings} settings
 */
function checkResultsHref({ resultsHref }) {
  const unknown = placeholdersOf(resultsHref).find((name) => name !== "query");
  if (unknown) throw new Error(`results-href may have {query}, but not {${unknown}}`);
}
