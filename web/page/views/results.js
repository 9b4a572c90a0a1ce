// The lists of hits, with what stands above and below them.

import { button, byId, h, refill, refillOptions } from "../dom.js";
import { fieldLabel, t } from "../i18n.js";
import { scored } from "../score.js";
import { asksNothing, CLOSEST_FIRST, countFilters, LAST_PAGE, MOST_MUTUAL_FIRST, NO_FILTERS, PAGE_SIZE } from "../state.js";
import { hitItem } from "./hit.js";

/** @import { Answer, Ranking } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Scored } from "../score.js" */
/** @import { State } from "../state.js" */
/** @import { Store } from "../store.js" */
/** @import { ChainView } from "./chain.js" */
/** @import { Move } from "./hit.js" */

export class ResultsView {
  #sort = byId("sort", HTMLSelectElement);
  #compare = byId("compare", HTMLInputElement);
  #session;
  #facts;
  #sortable;
  #store;
  #chain;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   * @param {ChainView} chain
   */
  constructor(session, refinements, store, chain) {
    this.#session = session;
    this.#facts = [...refinements, ...session.index.fields.filter(({ type }) => type === "place")];
    this.#sortable = refinements.filter(({ type, many }) => !many && type !== "bool");
    this.#store = store;
    this.#chain = chain;

    byId("may-know").addEventListener("click", () => store.change({ ...NO_FILTERS, sort: "", everyone: false }));
    byId("everyone").addEventListener("click", () => store.change({ everyone: true }));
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
    const state = this.#session.usable(this.#store.state);
    const hasNetwork = this.#session.hasNetwork(state.viewer);
    const suggesting = hasNetwork && asksNothing(state);
    byId("audience").hidden = !hasNetwork || state.q.trim() !== "";
    byId("may-know").ariaPressed = String(suggesting);
    byId("everyone").ariaPressed = String(!suggesting);
    refillOptions(this.#sort, this.#orders(state));
    this.#sort.value = state.sort;
    this.#sort.hidden = suggesting || this.#sort.length === 1;
    this.#compare.checked = state.compare;
    byId("compare-label").hidden = suggesting || !this.#session.hasKey || !state.viewer;
  }

  /** @param {State} state */
  #orders({ viewer }) {
    const session = this.#session;
    const orders = [new Option(t("sort.best"), "")];
    if (session.hasNetwork(viewer)) {
      orders.push(new Option(t("sort.closest"), CLOSEST_FIRST), new Option(t("sort.mutual"), MOST_MUTUAL_FIRST));
    }
    if (session.placeOf(viewer)) orders.push(new Option(t("sort.nearest"), session.nearestFirst));
    for (const { name } of this.#sortable) {
      for (const way of ["asc", "desc"]) orders.push(new Option(t(`sort.${way}`, { field: fieldLabel(name) }), `${name}:${way}`));
    }
    return orders;
  }

  /** @param {Answer} answer */
  showTotals(answer) {
    const { state, result, mayKnow } = answer;
    byId("no-suggestions").textContent = mayKnow && mayKnow !== "shown" ? t(`mayKnow.${mayKnow}`) : "";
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
  showHits({ state, index, viewer, result, comparison, mayKnow }, entries) {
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
      const item = hitItem(entry, first + i, move, context);
      const stranger = entry.hit.id !== viewer && entry.hit.graph?.hops !== 1;
      if (stranger && session.hasNetwork(viewer)) this.#chain.attach(item, entry.hit, viewer);
      return item;
    });
    const others = baseline.map((entry, i) => {
      const move = comparison && gain(entry.hit.id, first + i, comparison.withViewer);
      // In both columns the arrow shows what having a viewer does to a hit, so here its sign is reversed.
      return hitItem(entry, first + i, move && { ...move, by: -move.by }, { ...context, viewer: "" });
    });
    refill(byId("hits"), hits);
    refill(byId("baseline"), others);
    const title = mayKnow === "shown" ? "ranked.mayKnow" : "ranked.viewer";
    byId("hits-title").textContent = viewer ? t(title, { name: session.nameOf(viewer) }) : t("results");
    byId("baseline-column").hidden = !comparison;
    byId("lists").classList.toggle("compared", Boolean(comparison));
  }

  /** Takes away results that no longer answer the search. */
  clear() {
    for (const id of ["lists", "pager", "empty"]) byId(id).hidden = true;
    for (const id of ["summary", "no-suggestions", "hits", "baseline"]) byId(id).replaceChildren();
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
