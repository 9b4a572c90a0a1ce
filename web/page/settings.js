// The URL's parameters that are not part of a search. A change to one reloads the page.

const SETTINGS = ["index", "lang", "claims"];

const current = () => new URLSearchParams(location.search);

/** @param {"index" | "lang" | "claims"} name */
export const setting = (name) => current().get(name);

/** Whether the URL holds no search, so that the page chooses the first one. */
export const isBare = () => [...current().keys()].every((name) => SETTINGS.includes(name));

/**
 * Loads the page with another setting. A search means nothing on another index, so it stays behind.
 * @param {"index" | "lang" | "claims"} name
 * @param {string} value
 */
export function changeSetting(name, value) {
  const params = name === "index" ? settings() : current();
  params.set(name, value);
  location.assign(`?${params}`);
}

export const settings = () => new URLSearchParams([...current()].filter(([name]) => SETTINGS.includes(name)));

/**
 * Gives undefined for what is not a JSON object. Numbers stay as they were written, since they may be long ids.
 * @param {string} text
 * @returns {Record<string, unknown> | undefined}
 */
export function parseClaims(text) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keepDigits = (_, value, context) => (typeof value === "number" ? (context?.source ?? value) : value);
  try {
    const claims = JSON.parse(text, keepDigits);
    return claims instanceof Object && !Array.isArray(claims) ? claims : undefined;
  } catch {
    return undefined;
  }
}
