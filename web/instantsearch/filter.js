// Writes Algolia's facetFilters and numericFilters in tsute's filter language. Every name and value is quoted.

import { quote } from "../shared/quote.js";

/** @import { Fields } from "./fields.js" */
/** @import { Conditions, Params } from "./params.js" */

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const COMPARISON = /^(.+?)\s*(<=|>=|!=|<|>|=)\s*(\S+)$/;
const RANGE = /^(.+?)\s*:\s*(\S+) TO (\S+)$/;

/**
 * Joins those conditions that are not empty.
 * @param {(string | undefined)[]} conditions
 * @param {"AND" | "OR"} operator
 */
function join(conditions, operator) {
  const present = conditions.filter((condition) => condition?.trim());
  return present.length === 1 ? (present[0] ?? "") : present.map((condition) => `(${condition})`).join(` ${operator} `);
}

/** @param {(string | undefined)[]} conditions */
export const allOf = (conditions) => join(conditions, "AND");

/**
 * @param {Conditions | undefined} conditions
 * @param {(condition: string) => string} translate
 */
function translateAll(conditions, translate) {
  return allOf(groupsOf(conditions).map((group) => join(group.map(translate), "OR")));
}

/** @param {Conditions | undefined} conditions */
function groupsOf(conditions) {
  return [conditions || []].flat().map((group) => [group].flat());
}

/**
 * @param {Conditions | undefined} facetFilters
 * @param {Fields} fields
 */
export function facetFilter(facetFilters, fields) {
  return translateAll(facetFilters, (text) => {
    const { field, value, excluded } = readFacetFilter(text);
    return (excluded ? "NOT " : "") + equals(field, value, fields);
  });
}

/** @param {Params} params */
export function tickedValues({ facetFilters }) {
  return groupsOf(facetFilters).flat().map(readFacetFilter).filter(({ excluded }) => !excluded);
}

/**
 * Reads "field:value". A minus before the value excludes it, and a value's own leading minus has a backslash before it.
 * @param {string} text
 */
function readFacetFilter(text) {
  const [, field, minus, value] = /^([^:]+):(-?)(.*)$/s.exec(text) ?? [];
  if (!field) throw new Error(`facetFilters has ${JSON.stringify(text)}, which is not of the form field:value`);
  return { field, value: value.replace(/^\\-/, "-"), excluded: minus !== "" };
}

/**
 * @param {Conditions | undefined} numericFilters
 * @param {Fields} fields
 */
export function numericFilter(numericFilters, fields) {
  return translateAll(numericFilters, (text) => {
    const range = RANGE.exec(text.trim());
    if (range) return between(range[1], range[2], range[3], fields);
    const comparison = COMPARISON.exec(text.trim());
    if (comparison) return compare(comparison[1], comparison[2], comparison[3], fields);
    throw new Error(`numericFilters has ${JSON.stringify(text)}, which is not a comparison such as age>=18`);
  });
}

/**
 * @param {string} field
 * @param {string} value
 * @param {Fields} fields
 */
export function equals(field, value, fields) {
  if (fields.hasRange(field) && NUMBER.test(value)) return compare(field, "=", value, fields);
  return `${quote(field === "objectID" ? "_id" : field)} = ${quote(value)}`;
}

/**
 * @param {string} field
 * @param {string} least
 * @param {string} greatest
 * @param {Fields} fields
 */
export function between(field, least, greatest, fields) {
  return allOf([compare(field, ">=", least, fields), compare(field, "<=", greatest, fields)]);
}

/**
 * Compares a field with a number, which for a time is Unix seconds.
 * @param {string} field
 * @param {string} operator
 * @param {string} number
 * @param {Fields} fields
 */
export function compare(field, operator, number, fields) {
  if (!NUMBER.test(number)) throw new Error(`${field} is compared with ${JSON.stringify(number)}, which is not a number`);
  const type = fields.typeOf(field);
  // The server would compare a keyword as text, where "10" is less than "9".
  if (type === "keyword") throw new Error(`${field} is a keyword, so it cannot be compared with a number`);
  if (type === "int" && !Number.isInteger(Number(number))) return compareIntWithFraction(field, operator, Number(number));
  return `${quote(field)} ${operator} ${quote(type === "time" ? timeOf(field, Number(number)) : number)}`;
}

/**
 * The server refuses a fraction for an int, and a slider may give one.
 * @param {string} field
 * @param {string} operator
 * @param {number} fraction
 */
function compareIntWithFraction(field, operator, fraction) {
  if (operator === "=") return `${quote(field)} IN []`;
  if (operator === "!=") return `${quote(field)} NOT IN []`;
  return operator.startsWith("<") ? `${quote(field)} <= ${Math.floor(fraction)}` : `${quote(field)} >= ${Math.ceil(fraction)}`;
}

/**
 * @param {string} field
 * @param {number} seconds
 */
function timeOf(field, seconds) {
  const time = new Date(Math.round(seconds * 1000));
  const year = time.getUTCFullYear();
  if (year >= 1 && year <= 9999) return time.toISOString();
  throw new Error(`${field} is a time, which is compared in seconds since 1970, and ${seconds} is outside the years 1 to 9999`);
}
