// Writes the filter language. Every name and value is quoted, whatever it holds.

/** @import { Field } from "../../client.js" */
/** @import { State } from "../state.js" */

/** @param {string} text */
const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/**
 * @param {string} field
 * @param {string[]} values
 */
export const oneOf = (field, values) => `${quote(field)} IN [${values.map(quote).join(", ")}]`;

/**
 * The filter that a state's facets and ranges amount to.
 * @param {State} state
 * @param {Field[]} fields
 * @param {string} [except] a field whose ticked values are left out
 */
export function filterOf(state, fields, except) {
  /** @param {string} name */
  const typeOf = (name) => fields.find((field) => field.name === name)?.type;
  return [
    ...pickedFields(state)
      .filter((field) => field !== except)
      .map((field) => oneOf(field, picked(state, field))),
    ...state.min.map(([field, value]) => bound(field, typeOf(field), ">=", value)),
    ...state.max.map(([field, value]) => bound(field, typeOf(field), "<=", value)),
  ].join(" AND ");
}

/** @param {State} state */
export const pickedFields = (state) => [...new Set(state.picks.map(([field]) => field))];

/**
 * @param {State} state
 * @param {string} field
 */
export const picked = (state, field) => state.picks.filter(([name]) => name === field).map(([, value]) => value);

/**
 * @param {string} field
 * @param {string | undefined} type
 * @param {">=" | "<="} operator
 * @param {string} value
 */
function bound(field, type, operator, value) {
  if (type === "int" && !/^-?\d+$/.test(value) && Number.isFinite(Number(value))) {
    value = String(operator === ">=" ? Math.ceil(Number(value)) : Math.floor(Number(value)));
  }
  // A date alone is its first instant, and a range should hold all of its last day.
  if (type === "time" && operator === "<=" && !value.includes("T")) value += "T23:59:59.999999Z";
  return `${quote(field)} ${operator} ${quote(value)}`;
}
