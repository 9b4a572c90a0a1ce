// The state of the page, and its form in the URL.

import { MAX_HITS } from "../shared/limits.js";
import { settings } from "./settings.js";

/**
 * @typedef {object} State
 * @property {string} q
 * @property {string} viewer an id, or "" for nobody
 * @property {[string, string][]} picks the ticked facet values, as field and value
 * @property {[string, string][]} min the lower ends of ranges, as field and text
 * @property {[string, string][]} max
 * @property {number} [near] a radius in kilometres around the viewer's own place
 * @property {boolean} everyone whether an empty search lists everyone, and not the people whom the viewer may know
 * @property {string} sort such as "age:asc", or "" for the best first
 * @property {number} page from 1
 * @property {boolean} compare
 * @property {number} [alpha] set while it differs from the index's
 * @property {number} [weight] the graph's, likewise
 */

export const PAGE_SIZE = 20;
export const LAST_PAGE = MAX_HITS / PAGE_SIZE;

/**
 * The place of a page's first hit, from 1.
 * @param {State} state
 */
export const firstPlace = ({ page }) => (page - 1) * PAGE_SIZE + 1;

/** The field that is 1 for the viewer's friends and 2 for theirs. */
export const HOPS = "_hops";
export const CLOSEST_FIRST = "_closeness:desc";
export const MOST_MUTUAL_FIRST = "_mutual:desc";

const PREFIXES = /** @type {const} */ ([
  ["picks", "is."],
  ["min", "min."],
  ["max", "max."],
]);

/** @returns {State} */
export function readState() {
  const params = new URLSearchParams(location.search);
  /** @param {string} name */
  const number = (name) => {
    const value = Number(params.get(name) || NaN);
    return value >= 0 && value <= 1e6 ? value : undefined;
  };
  const [picks, min, max] = PREFIXES.map(([, prefix]) =>
    [...params]
      .filter(([name, value]) => name.startsWith(prefix) && value !== "")
      .map(([name, value]) => /** @type {[string, string]} */ ([name.slice(prefix.length), value])),
  );
  const alpha = number("alpha");
  return {
    q: params.get("q") ?? "",
    viewer: params.get("viewer") ?? "",
    picks,
    min,
    max,
    near: Math.ceil(number("near") ?? 0) || undefined,
    everyone: params.get("everyone") === "1",
    sort: params.get("sort") ?? "",
    page: Math.min(Math.floor(number("page") ?? 1) || 1, LAST_PAGE),
    compare: params.get("compare") === "1",
    alpha: alpha && Math.round(alpha),
    weight: number("weight"),
  };
}

/**
 * The query string of a state. It always has q, which tells it from a bare URL.
 * @param {State} state
 */
export function queryString(state) {
  const params = settings();
  params.set("q", state.q);
  if (state.viewer) params.set("viewer", state.viewer);
  for (const [key, prefix] of PREFIXES) {
    for (const [field, value] of state[key]) params.append(prefix + field, value);
  }
  if (state.near) params.set("near", String(state.near));
  if (state.everyone) params.set("everyone", "1");
  if (state.sort) params.set("sort", state.sort);
  if (state.page > 1) params.set("page", String(state.page));
  if (state.compare) params.set("compare", "1");
  if (state.alpha !== undefined) params.set("alpha", String(state.alpha));
  if (state.weight !== undefined) params.set("weight", String(state.weight));
  return `?${params}`;
}

/** @param {State} state */
export const countFilters = (state) => state.picks.length + state.min.length + state.max.length + (state.near ? 1 : 0);

/** @type {Partial<State>} */
export const NO_FILTERS = { picks: [], min: [], max: [], near: undefined };

/**
 * Whether nothing has been asked for, which leaves room for suggesting people.
 * @param {State} state
 */
export const asksNothing = (state) => !state.q.trim() && countFilters(state) === 0 && !state.sort && !state.everyone;

/**
 * A state without the ticks and the order that only a viewer in a graph can have.
 * @param {State} state
 * @returns {State}
 */
export const withoutGraph = (state) => ({
  ...state,
  picks: state.picks.filter(([field]) => field !== HOPS),
  sort: [CLOSEST_FIRST, MOST_MUTUAL_FIRST].includes(state.sort) ? "" : state.sort,
});
