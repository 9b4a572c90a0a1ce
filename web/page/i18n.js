// The visitor's language: texts, and how values are written in it.

import { messages } from "./messages.js";
import { setting } from "./state.js";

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
  if (Array.isArray(value)) return value.join(t("comma"));
  if (type === "bool") return t(String(String(value) === "true"));
  return type === "time" ? dates.format(new Date(String(value))) : String(value);
}

/** @param {string} field */
export const fieldLabel = (field) => field.replaceAll("_", " ");
