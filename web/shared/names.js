// Which fields of an index hold a person's name.

/** @import { Field, Person } from "../client.js" */

/** @param {Field} field */
export const isSearched = ({ type, searchable }) => type === "name" || type === "text" || Boolean(searchable);

/**
 * The heaviest name fields, such as a name and its reading. A schema without any has its heaviest texts instead.
 * @param {Field[]} fields
 */
export function nameFields(fields) {
  const searched = fields.filter(isSearched);
  const type = ["name", "text", "keyword"].find((type) => searched.some((field) => field.type === type));
  const candidates = searched.filter((field) => field.type === type);
  const heaviest = Math.max(...candidates.map(({ weight = 0 }) => weight));
  return candidates.filter(({ weight = 0 }) => weight === heaviest);
}

/**
 * The field that people are shown by.
 * @param {Field[]} fields
 * @param {string | undefined} chosen The site's own choice, if it made one.
 */
export const labelFieldOf = (fields, chosen) => chosen || nameFields(fields).at(0)?.name;

/**
 * @param {Person} person
 * @param {string | undefined} labelField
 */
export const nameOf = ({ doc }, labelField) => (labelField ? String(doc[labelField] ?? "").trim() : "");
