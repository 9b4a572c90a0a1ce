// Writes the filter language. Every name and value is quoted, whatever it holds.

/** @import { State } from "../state.js" */
/** @import { Session } from "./session.js" */

/** @param {string} text */
const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/**
 * @param {string} field
 * @param {string[]} values
 */
export const oneOf = (field, values) => `${quote(field)} IN [${values.map(quote).join(", ")}]`;

/**
 * The filter that a state's facets, ranges and radius amount to.
 * @param {State} state as the session can use it
 * @param {Session} session
 * @param {string} [except] a field whose ticked values are left out
 */
export function filterOf(state, session, except) {
  /** @param {string} name */
  const typeOf = (name) => session.index.fields.find((field) => field.name === name)?.type;
  return [
    ...pickedFields(state)
      .filter((field) => field !== except)
      .map((field) => oneOf(field, picked(state, field))),
    ...state.min.map(([field, value]) => bound(field, typeOf(field), ">=", value)),
    ...state.max.map(([field, value]) => bound(field, typeOf(field), "<=", value)),
    ...(state.near ? [`${quote(session.place)} WITHIN ${state.near}km OF [${session.placeOf(state.viewer)}]`] : []),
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
