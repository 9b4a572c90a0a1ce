// Writes the filter language. Every name and value is quoted, whatever it holds.

import { quote } from "../../shared/quote.js";
import { readBound } from "../bounds.js";

/** @import { End } from "../bounds.js" */
/** @import { State } from "../state.js" */
/** @import { Session } from "./session.js" */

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
    ...state.min.flatMap(([field, text]) => bound(field, typeOf(field), "min", text)),
    ...state.max.flatMap(([field, text]) => bound(field, typeOf(field), "max", text)),
    ...(state.near ? [`${quote(session.place)} WITHIN ${state.near}km OF [${session.viewers.placeOf(state.viewer)}]`] : []),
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
 * The condition for one end of a range. An end that cannot be read has none, and its field says so.
 * @param {string} field
 * @param {string | undefined} type
 * @param {End} end
 * @param {string} text
 */
function bound(field, type, end, text) {
  const { value } = readBound(text, type, end);
  return value === undefined ? [] : [`${quote(field)} ${end === "min" ? ">=" : "<="} ${quote(String(value))}`];
}
