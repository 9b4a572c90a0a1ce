// Reads the ends of a range, as typed or as found in the URL.

import { toHalfWidth } from "./typing.js";

/** @typedef {"min" | "max"} End */

/**
 * An end's value as a filter takes it, or else why it has none.
 * @typedef {{value: bigint | number | string, problem?: undefined}
 *   | {value?: undefined, problem: "number" | "size" | "date"}} Bound
 */

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i;

/** @param {string} type */
export const hasOrder = (type) => ["int", "float", "time"].includes(type);

/**
 * @param {string} text
 * @param {string | undefined} type the field's. For a type without ranges, the text goes to the server as it is.
 * @param {End} end
 * @returns {Bound}
 */
export function readBound(text, type, end) {
  const plain = toHalfWidth(text).trim();
  if (type === "time") return readTime(plain, end);
  if (type !== "int" && type !== "float") return { value: text };
  const parts = NUMBER.exec(plain);
  if (!parts) return { problem: "number" };
  if (type === "int") return readInt(parts, end);
  return Number.isFinite(Number(plain)) ? { value: Number(plain) } : { problem: "size" };
}

/**
 * Rounds a lower end up and an upper end down. It never goes through a float, which would lose digits past 2^53.
 * @param {string[]} parts of NUMBER
 * @param {End} end
 * @returns {Bound}
 */
function readInt([, sign, whole, fraction, exponent = "0"], end) {
  const scaled = BigInt(sign + whole + fraction) * 10n ** BigInt(Math.max(0, Number(exponent)));
  const unit = 10n ** BigInt(fraction.length + Math.max(0, -Number(exponent)));
  let value = scaled / unit;
  if (end === "min" && value * unit < scaled) value++;
  if (end === "max" && value * unit > scaled) value--;
  return value === BigInt.asIntN(64, value) ? { value } : { problem: "size" };
}

/**
 * @param {string} text
 * @param {End} end
 * @returns {Bound}
 */
function readTime(text, end) {
  const [date, time] = text.split("T");
  // Date takes 30 February for 2 March, so a date is real only if it comes back the same.
  if (!/^\d{4}-/.test(date) || new Date(date).toJSON()?.slice(0, 10) !== date) return { problem: "date" };
  if (time !== undefined) return { value: text };
  // A range holds all of its last day.
  return { value: end === "min" ? `${date}T00:00:00Z` : `${date}T23:59:59.999999Z` };
}
