// The element's attributes.

const DEFAULT_LIMIT = 6;

export const ATTRIBUTES = [
  "avatar-field",
  "avatar-src",
  "base-url",
  "detail-fields",
  "filter",
  "for",
  "href",
  "index",
  "label",
  "label-field",
  "lang",
  "limit",
  "mention",
  "placeholder",
  "results-href",
  "search-in",
  "token-url",
  "value",
];

/** @typedef {ReturnType<typeof settingsOf>} Settings */

/**
 * What the attributes say about searching and showing hits.
 * @param {Element} element
 */
export function settingsOf(element) {
  /** @param {string} name */
  const text = (name) => element.getAttribute(name)?.trim() ?? "";
  /** @param {string} name */
  const list = (name) => (element.hasAttribute(name) ? text(name).split(/\s*,\s*/).filter(Boolean) : undefined);
  const mentions = element.hasAttribute("for");
  const limit = Number(text("limit"));
  return {
    mentions,
    mention: text("mention"),
    href: mentions ? "" : text("href"),
    resultsHref: mentions ? "" : text("results-href"),
    labelField: text("label-field"),
    detailFields: list("detail-fields"),
    avatarField: text("avatar-field"),
    avatarSrc: text("avatar-src"),
    searchIn: list("search-in"),
    filter: text("filter"),
    limit: Number.isInteger(limit) && limit > 0 ? limit : DEFAULT_LIMIT,
  };
}
