// The lists of hits, with what stands above and below them.

import { button, byId, h, refill } from "../dom.js";
import { fieldLabel, t } from "../i18n.js";
import { scored } from "../score.js";
import { countFilters, LAST_PAGE, NO_FILTERS, PAGE_SIZE } from "../state.js";
import { hitItem } from "./hit.js";

/** @import { Answer, Ranking } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Scored } from "../score.js" */
/** @import { Store } from "../store.js" */
/** @import { Move } from "./hit.js" */

export class ResultsView {
  #sort = byId("sort", HTMLSelectElement);
  #compare = byId("compare", HTMLInputElement);
  #session;
  #facts;
  #store;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   */
  constructor(session, refinements, store) {
    this.#session = session;
    this.#facts = refinements;
    this.#store = store;

    const sortable = refinements.filter(({ type, many }) => !many && type !== "bool");
    const orders = sortable.flatMap(({ name }) =>
      ["asc", "desc"].map((way) => new Option(t(`sort.${way}`, { field: fieldLabel(name) }), `${name}:${way}`)),
    );
    this.#sort.replaceChildren(new Option(t("sort.best"), ""), ...orders);
    this.#sort.hidden = orders.length === 0;
    this.#sort.addEventListener("change", () => store.change({ sort: this.#sort.value }));
    this.#compare.addEventListener("change", () =>
      store.change({ compare: this.#compare.checked, page: store.state.page }),
    );
    byId("previous").addEventListener("click", () => this.#turn(-1));
    byId("next").addEventListener("click", () => this.#turn(1));
    byId("summary").textContent = t("searching");
  }

  /** Sets the controls from the state, ahead of its answer. */
  showControls() {
    const { sort, compare, viewer } = this.#store.state;
    this.#sort.value = sort;
    this.#compare.checked = compare;
    byId("compare-label").hidden = !this.#session.hasKey || !viewer;
  }

  /** @param {Answer} answer */
  showTotals(answer) {
    const { state, result } = answer;
    const took = h("span", { "aria-hidden": "true" }, t("took", { ms: result.took_ms.toFixed(1) }));
    const served = answer.index.alias_of ? ` · ${result.index}` : "";
    const hidden = answer.hidden > 0 ? t("hidden", { count: answer.hidden }) : "";
    byId("summary").replaceChildren(h("strong", {}, t("total", { count: result.total })), hidden, served, took);

    const pages = Math.min(Math.ceil(result.total / PAGE_SIZE), LAST_PAGE);
    byId("pager").hidden = pages < 2 || state.page > pages;
    byId("page").textContent = t("pages.of", { page: state.page, pages });
    byId("previous", HTMLButtonElement).disabled = state.page === 1;
    byId("next", HTMLButtonElement).disabled = state.page >= pages;

    const empty = result.hits.length === 0;
    byId("lists").hidden = empty;
    byId("empty").hidden = !empty || result.missing.length > 0;
    byId("empty").replaceChildren(...(empty ? this.#advice(answer) : []));
  }

  /**
   * @param {Answer} answer
   * @param {Scored[]} entries the answer's hits, in the order to show
   */
  showHits({ state, index, viewer, result, comparison }, entries) {
    const session = this.#session;
    const first = (state.page - 1) * PAGE_SIZE + 1;
    const baseline = comparison?.hits.map((hit) => scored(hit, index.weights)) ?? [];
    const context = {
      session,
      viewer,
      facts: this.#facts,
      topScore: Math.max(...[...entries, ...baseline].map(({ score }) => score ?? 0)),
      searchAs: (/** @type {string} */ id) => {
        this.#store.change({ viewer: id });
        this.#returnToTop();
      },
    };

    const hits = entries.map((entry, i) => {
      const bySliders = result.hits.indexOf(entry.hit) - i;
      const move = comparison ? gain(entry.hit.id, first + i, comparison.without) : bySliders ? { by: bySliders } : undefined;
      return hitItem(entry, first + i, move, context);
    });
    const others = baseline.map((entry, i) => {
      const move = comparison && gain(entry.hit.id, first + i, comparison.withViewer);
      // In both columns the arrow shows what having a viewer does to a hit, so here its sign is reversed.
      return hitItem(entry, first + i, move && { ...move, by: -move.by }, { ...context, viewer: "" });
    });
    refill(byId("hits"), hits);
    refill(byId("baseline"), others);
    byId("hits-title").textContent = viewer ? t("ranked.viewer", { name: session.nameOf(viewer) }) : t("results");
    byId("baseline-column").hidden = !comparison;
    byId("lists").classList.toggle("compared", Boolean(comparison));
  }

  /** Takes away results that no longer answer the search. */
  clear() {
    for (const id of ["lists", "pager", "empty"]) byId(id).hidden = true;
    for (const id of ["summary", "hits", "baseline"]) byId(id).replaceChildren();
  }

  /** @param {Answer} answer */
  #advice({ state, result, hidden }) {
    if (result.total > 0) return [h("h2", {}, t("empty.page")), button(t("empty.first"), () => this.#store.change({}))];
    const title = h("h2", {}, t("empty"));
    if (hidden > 0) return [title, h("p", {}, t("empty.hidden"))];
    if (countFilters(state) === 0) return [title, h("p", {}, t(state.q.trim() ? "empty.words" : "empty.index"))];
    return [title, h("p", {}, t("empty.filters")), button(t("filters.clear"), () => this.#store.change(NO_FILTERS))];
  }

  /** @param {number} pages */
  #turn(pages) {
    this.#store.change({ page: Math.min(Math.max(this.#store.state.page + pages, 1), LAST_PAGE) });
    this.#returnToTop();
  }

  #returnToTop() {
    byId("results").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

/**
 * How much higher a hit stands than in another ranking, of which only the top may be known.
 * @param {string} id
 * @param {number} place
 * @param {Ranking} other
 * @returns {Move | undefined}
 */
function gain(id, place, { places, whole }) {
  const there = places.get(id);
  if (there !== undefined) return { by: there - place };
  return whole || place > places.size ? undefined : { by: places.size + 1 - place, atLeast: true };
}
