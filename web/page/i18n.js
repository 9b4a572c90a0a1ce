// The visitor's language: texts, and how values are written in it.

import { messages } from "./messages.js";
import { setting } from "./settings.js";
import { HOPS } from "./state.js";

/** @import { Value } from "../client.js" */

export const language = /^ja\b/.test(setting("lang") ?? navigator.language) ? "ja" : "en";

/** @type {Record<string, string>} */
const dictionary = messages[language];
const numbers = new Intl.NumberFormat(language);
const dates = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeZone: "UTC" });

/**
 * @param {string} key
 * @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  const text = (values.count === 1 && dictionary[`${key}.one`]) || dictionary[key];
  return text.replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === "number" ? numbers.format(value) : value;
  });
}

/** Fills in the texts and labels that index.html names. */
export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = t(element.getAttribute("data-text") ?? "");
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", t(element.getAttribute("data-label") ?? ""));
  }
}

/** @param {number} count */
export const formatCount = (count) => numbers.format(count);

/**
 * A field's value. Numbers go ungrouped, since they may be years or codes.
 * @param {Value} value
 * @param {string} type
 */
export function formatValue(value, type) {
  if (Array.isArray(value) && type === "place") return formatPlace(value.map(Number));
  if (Array.isArray(value)) return value.join(t("comma"));
  if (type === "bool") return t(String(String(value) === "true"));
  return type === "time" ? dates.format(new Date(String(value))) : String(value);
}

/**
 * Two decimals of a degree tell a neighbourhood, and are short enough to read.
 * @param {number[]} place
 */
function formatPlace([lat, lng]) {
  /** @type {(key: string, angle: number) => string} */
  const part = (key, angle) => t(key, { degrees: Math.abs(angle).toFixed(2) });
  return `${part(lat < 0 ? "place.south" : "place.north", lat)} ${part(lng < 0 ? "place.west" : "place.east", lng)}`;
}

/** @param {number} metres */
export function formatDistance(metres) {
  if (Math.round(metres) < 1000) return `${numbers.format(Math.round(metres))} m`;
  return `${numbers.format(metres < 10_000 ? Math.round(metres / 100) / 10 : Math.round(metres / 1000))} km`;
}

/** @param {string} field */
export const fieldLabel = (field) => (field === HOPS ? t("hops") : field.replaceAll("_", " "));
