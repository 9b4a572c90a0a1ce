// Templates such as "/people/{id}", and the URLs that they give.

/** @import { Person } from "../client.js" */

const PLACEHOLDER = /\{([^{}]+)\}/g;

/** @param {string} template */
export const placeholdersOf = (template) => [...template.matchAll(PLACEHOLDER)].map(([, name]) => name);

/**
 * What a template may name: a person's fields, and their id.
 * @param {Person} person
 * @returns {Map<string, unknown>}
 */
export const valuesOf = ({ id, doc }) => new Map(Object.entries({ ...doc, id }));

/**
 * Fills in a template. Gives null if the template is empty or a value is missing.
 * @param {string} template
 * @param {Map<string, unknown>} values
 * @param {(value: string) => string} [encode]
 */
export function fill(template, values, encode = (value) => value) {
  /** @param {string} name */
  const text = (name) => String(values.get(name) ?? "");
  if (!template || !placeholdersOf(template).every(text)) return null;
  return template.replace(PLACEHOLDER, (_, name) => encode(text(name)));
}

/**
 * Fills in the template of a URL. Gives null if a value is missing, or would make the URL lead somewhere else.
 * @param {string} template
 * @param {Map<string, unknown>} values
 */
export function fillURL(template, values) {
  // In a path, "." and ".." lead to another page, however they are encoded.
  const [path] = template.split(/[?#]/);
  if (placeholdersOf(path).some((name) => /^\.\.?$/.test(String(values.get(name))))) return null;
  return webURL(fill(template, values, (value) => encodeURIComponent(value.toWellFormed())));
}

/**
 * Makes an address absolute. Gives null unless it is http or https, so never a javascript: URL.
 * @param {string | null} address
 */
export function webURL(address) {
  if (!address || !URL.canParse(address, document.baseURI)) return null;
  const url = new URL(address, document.baseURI);
  return ["http:", "https:"].includes(url.protocol) ? url.href : null;
}
