// Fetches all that one state of the page shows. Its searches are begun together, so they go in one request.

import { hasCode } from "../errors.js";
import { asksNothing, CLOSEST_FIRST, HOPS, PAGE_SIZE, withoutGraph } from "../state.js";
import { filterOf, pickedFields } from "./filter.js";
import { isByDistance, paramsOf } from "./params.js";
import { FACET_VALUES } from "./survey.js";

/** @import { Description, FacetCount, Hit, SearchResult, SearchParams } from "../../client.js" */
/** @import { State } from "../state.js" */
/** @import { Session } from "./session.js" */
/** @import { Refinement } from "./survey.js" */

/** How many places of each ranking are fetched to tell how far a hit moved. */
const COMPARED_PLACES = 1000;

/**
 * @typedef {object} Ranking
 * @property {Map<string, number>} places by id, from 1
 * @property {boolean} whole whether that is every match
 *
 * @typedef {NonNullable<SearchResult["stats"]>[string]} Extent
 *
 * @typedef {object} Answer
 * @property {State} state what was asked, as far as this viewer can ask it
 * @property {Description} index the generation that answered
 * @property {string} viewer
 * @property {boolean} unknownViewer whether there is a viewer, of whom the index knows nothing
 * @property {SearchResult} result
 * @property {"shown" | "none" | "refused"} [mayKnow] If the people whom the viewer may know were sought, the outcome.
 *   Unless they are shown, the result has everyone.
 * @property {number} hidden the matches that the viewer may not see, if the caller may count them
 * @property {string[]} missing the parts of the index that any of the searches had to do without
 * @property {Map<string, FacetCount[]>} facets
 * @property {Map<string, Extent>} extents the least and the greatest value of each number that has a range
 * @property {{hits: Hit[], withViewer: Ranking, without: Ranking}} [comparison]
 */

/**
 * @param {Session} session
 * @param {Refinement[]} refinements
 * @param {State} wanted
 * @param {AbortSignal} signal
 * @param {boolean} [refreshed] whether this is the second try, after the index changed under the first
 * @returns {Promise<Answer>}
 */
export async function fetchAnswer(session, refinements, wanted, signal, refreshed = false) {
  const viewer = session.viewer(wanted.viewer);
  const index = await session.indexFor(viewer, signal);
  // Only a search by distance has to wait for the viewer's document, which has their place.
  const learnFirst = isByDistance(wanted, session);
  if (learnFirst) await session.viewers.learn(viewer, index, signal);
  const wasUnknown = session.viewers.isUnknown(viewer);
  const state = session.usable(wanted);
  const hasNetwork = session.hasNetwork(viewer);
  const suggesting = hasNetwork && asksNothing(state);
  const base = paramsOf(state, session);
  const page = { limit: PAGE_SIZE, offset: (state.page - 1) * PAGE_SIZE, highlight: true, explain: true };
  const ownPage = hasNetwork && session.title ? { ...page, via_fields: session.titleFields } : page;
  const offered = refinements.filter(({ facet }) => facet).map(({ name }) => name);
  if (hasNetwork) offered.push(HOPS);
  const ticked = pickedFields(state);
  const unticked = offered.filter((name) => !ticked.includes(name));
  const stats = refinements.filter(({ range, type }) => range && type !== "time").map(({ name }) => name);

  /** @type {Set<string>} */
  const missing = new Set();
  const generations = new Set([index.generation]);
  /** @param {SearchParams} params */
  const search = async (params) => {
    const result = await session.search({ ...base, ...params }, signal);
    for (const part of result.missing) missing.add(part);
    // Behind a split alias, the search without a viewer may come from another index.
    if (params.viewer !== "" || !session.isSplit) generations.add(result.generation);
    return result;
  };

  /**
   * Searches with facets. Past a limit it does without the viewer's second degree, which may be too
   * large, and then without the rest, of which one may have too many values among these matches.
   * @param {string[]} facets
   * @param {SearchParams} params
   * @returns {Promise<SearchResult>}
   */
  const searchWithFacets = (facets, params) =>
    search({ ...params, facets, facet_limit: FACET_VALUES }).catch((error) => {
      if (facets.length === 0 || !hasCode(error, "limit_exceeded")) throw error;
      return searchWithFacets(facets.includes(HOPS) ? facets.filter((name) => name !== HOPS) : [], params);
    });

  /** Gives undefined for a viewer whose second degree is past its limit. */
  const suggest = () =>
    search({ ...ownPage, filter: `${HOPS} = 2`, sort: [CLOSEST_FIRST] }).catch((error) => {
      if (hasCode(error, "limit_exceeded")) return undefined;
      throw error;
    });

  /** @param {SearchParams} params */
  const ranking = async (params) => {
    const { hits, total } = await search({ ...params, limit: COMPARED_PLACES, fields: [] });
    return { places: new Map(hits.map((hit, i) => [hit.id, i + 1])), whole: hits.length === total };
  };

  const compare = async () => {
    const asNobody = { ...paramsOf(withoutGraph(state), session), viewer: "" };
    const [{ hits }, withViewer, without] = await Promise.all([
      search({ ...asNobody, ...page }),
      ranking(base),
      ranking(asNobody),
    ]);
    return { hits, withViewer, without };
  };

  /**
   * A field with ticks is counted without them, so that its other values stay on offer.
   * @param {string} field
   */
  const countAlternatives = (field) => searchWithFacets([field], { filter: filterOf(state, session, field), limit: 0 });

  const [matches, suggested, everyone, comparison, alternatives] = await Promise.all([
    // Beside suggestions too, the facets count all matches, since that is what a tick narrows.
    searchWithFacets(unticked, { ...ownPage, stats }),
    suggesting ? suggest() : undefined,
    index.visibility && index.caller.unrestricted ? search({ unrestricted: true, limit: 0 }) : undefined,
    state.compare && session.canCompare(viewer) && !suggesting ? compare() : undefined,
    Promise.all(ticked.map(countAlternatives)),
    learnFirst ? undefined : session.viewers.learn(viewer, index, signal),
  ]);
  // The searches saw different generations, so ask again. Only once, since an index may change all the time.
  if (generations.size > 1 && !refreshed) {
    await session.refresh(signal);
    return fetchAnswer(session, refinements, wanted, signal, true);
  }
  // The viewer has turned out to be unknown, or known again, which changes what they can ask.
  const unknownViewer = session.viewers.isUnknown(viewer);
  if (unknownViewer !== wasUnknown) return fetchAnswer(session, refinements, wanted, signal, refreshed);

  const extents = new Map(Object.entries(matches.stats ?? {}));
  const facets = new Map([matches, ...alternatives].flatMap((each) => Object.entries(each.facets ?? {})));
  const hidden = everyone && missing.size === 0 ? everyone.total - matches.total : 0;
  const answer = { state, index, viewer, unknownViewer, result: matches, hidden, facets, extents, comparison, missing: [...missing] };
  if (!suggesting) return answer;
  if (!suggested?.total) return { ...answer, mayKnow: suggested ? "none" : "refused" };
  return { ...answer, result: suggested, hidden: 0, mayKnow: "shown" };
}
