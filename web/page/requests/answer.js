// Fetches all that one state of the page shows.

import { PAGE_SIZE } from "../state.js";
import { hasCode } from "../views/failure.js";
import { filterOf, pickedFields } from "./filter.js";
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
 * @typedef {object} Answer
 * @property {State} state what was asked
 * @property {Description} index the generation that answered
 * @property {string} viewer
 * @property {SearchResult} result
 * @property {number} hidden the matches that the viewer may not see, if the caller may count them
 * @property {string[]} missing the parts of the index that any of the searches had to do without
 * @property {Map<string, FacetCount[]>} facets
 * @property {{hits: Hit[], withViewer: Ranking, without: Ranking}} [comparison]
 */

/**
 * @param {Session} session
 * @param {Refinement[]} refinements
 * @param {State} state
 * @param {AbortSignal} signal
 * @param {boolean} [refreshed] whether this is the second try, after the index changed under the first
 * @returns {Promise<Answer>}
 */
export async function fetchAnswer(session, refinements, state, signal, refreshed = false) {
  const { fields } = session.index;
  const viewer = session.viewer(state.viewer);
  const index = await session.indexFor(viewer, signal);
  const base = { q: state.q, viewer, filter: filterOf(state, fields), sort: state.sort ? [state.sort] : undefined };
  const page = { limit: PAGE_SIZE, offset: (state.page - 1) * PAGE_SIZE, highlight: true, explain: true };
  const ticked = pickedFields(state);
  const unticked = refinements.filter(({ name, facet }) => facet && !ticked.includes(name)).map(({ name }) => name);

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
   * Searches with facets. If one has too many values among these matches, it searches without them.
   * @param {string[]} facets
   * @param {SearchParams} params
   */
  const searchWithFacets = (facets, params) =>
    search({ ...params, facets, facet_limit: FACET_VALUES }).catch((error) => {
      if (facets.length > 0 && hasCode(error, "limit_exceeded")) return search(params);
      throw error;
    });

  /** @param {string} viewer */
  const ranking = async (viewer) => {
    const { hits, total } = await search({ viewer, limit: COMPARED_PLACES, fields: [] });
    return { places: new Map(hits.map((hit, i) => [hit.id, i + 1])), whole: hits.length === total };
  };

  const compare = async () => {
    const [{ hits }, withViewer, without] = await Promise.all([
      search({ ...page, viewer: "" }),
      ranking(viewer),
      ranking(""),
    ]);
    return { hits, withViewer, without };
  };

  const [result, everyone, comparison, ...alternatives] = await Promise.all([
    searchWithFacets(unticked, page),
    index.visibility && index.caller.unrestricted ? search({ unrestricted: true, limit: 0 }) : undefined,
    state.compare && session.hasKey && viewer ? compare() : undefined,
    // A field with ticks is counted without them, so that its other values stay on offer.
    ...ticked.map((field) => searchWithFacets([field], { filter: filterOf(state, fields, field), limit: 0 })),
  ]);
  // The searches saw different generations, so ask again. Only once, since an index may change all the time.
  if (generations.size > 1 && !refreshed) {
    await session.refresh(signal);
    return fetchAnswer(session, refinements, state, signal, true);
  }
  await session.learnNames([viewer, ...result.hits.flatMap((hit) => hit.graph?.via ?? [])], viewer, signal);
  const facets = new Map([result, ...alternatives].flatMap((each) => Object.entries(each.facets ?? {})));
  const hidden = everyone && missing.size === 0 ? everyone.total - result.total : 0;
  return { state, index, viewer, result, hidden, facets, comparison, missing: [...missing] };
}
