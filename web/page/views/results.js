// The lists of hits, with what stands above and below them.

import { h } from "../../shared/dom.js";
import { button, byId, refill, say } from "../dom.js";
import { t } from "../i18n.js";
import { movesOf } from "../moves.js";
import { scored } from "../score.js";
import { asksNothing, countFilters, firstPlace, NO_FILTERS } from "../state.js";
import { hitItem } from "./hit.js";
import { PagerView } from "./pager.js";
import { SortView } from "./sort.js";

/** @import { Answer } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Scored } from "../score.js" */
/** @import { Store } from "../store.js" */
/** @import { ChainView } from "./chain.js" */

export class ResultsView {
  #compare = byId("compare", HTMLInputElement);
  #session;
  #facts;
  #sort;
  #store;
  #chain;
  #pager;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   * @param {ChainView} chain
   */
  constructor(session, refinements, store, chain) {
    this.#session = session;
    this.#facts = [...refinements, ...session.index.fields.filter(({ type }) => type === "place")];
    this.#sort = new SortView(session, refinements, store);
    this.#store = store;
    this.#chain = chain;
    this.#pager = new PagerView(store, returnToTop);

    byId("may-know").addEventListener("click", () => store.change({ ...NO_FILTERS, sort: "", everyone: false }));
    byId("everyone").addEventListener("click", () => store.change({ everyone: true }));
    this.#compare.addEventListener("change", () =>
      store.change({ compare: this.#compare.checked, page: store.state.page }),
    );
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
    this.#sort.show(state, suggesting);
    this.#compare.checked = state.compare;
    byId("compare-label").hidden = suggesting || !this.#session.canCompare(state.viewer);
  }

  /** @param {Answer} answer */
  showTotals(answer) {
    const { viewer, unknownViewer, result, mayKnow } = answer;
    say(byId("unknown-viewer"), unknownViewer ? t("viewer.unknown", { id: viewer }) : "");
    say(byId("no-suggestions"), mayKnow && mayKnow !== "shown" ? t(`mayKnow.${mayKnow}`) : "");
    const took = h("span", { "aria-hidden": "true" }, t("took", { ms: result.took_ms.toFixed(1) }));
    const served = answer.index.alias_of ? ` · ${result.index}` : "";
    const hidden = answer.hidden > 0 ? t("hidden", { count: answer.hidden }) : "";
    byId("summary").replaceChildren(h("strong", {}, t("total", { count: result.total })), hidden, served, took);
    this.#pager.show(answer);

    const empty = result.hits.length === 0;
    byId("lists").hidden = empty;
    byId("empty").hidden = !empty || result.missing.length > 0;
    byId("empty").replaceChildren(...(empty ? this.#advice(answer) : []));
  }

  /**
   * @param {Answer} answer
   * @param {Scored[]} entries the answer's hits, in the order to show
   */
  showHits(answer, entries) {
    const { state, index, viewer, comparison } = answer;
    const session = this.#session;
    const first = firstPlace(state);
    const moves = movesOf(answer, entries);
    const baseline = comparison?.hits.map((hit) => scored(hit, index.weights)) ?? [];
    const context = {
      session,
      viewer,
      facts: this.#facts,
      topScore: Math.max(...[...entries, ...baseline].map(({ score }) => score ?? 0)),
      searchAs: (/** @type {string} */ id) => {
        this.#store.change({ viewer: id });
        returnToTop();
      },
    };

    const hits = entries.map((entry, i) => {
      const item = hitItem(entry, first + i, moves.hits[i], context);
      const stranger = entry.hit.id !== viewer && entry.hit.graph?.hops !== 1;
      if (stranger && session.hasNetwork(viewer)) this.#chain.attach(item, entry.hit, viewer);
      return item;
    });
    const others = baseline.map((entry, i) => hitItem(entry, first + i, moves.baseline[i], { ...context, viewer: "" }));
    refill(byId("hits"), hits);
    refill(byId("baseline"), others);
    byId("hits-title").textContent = this.#titleOf(answer);
    const cause = [...moves.hits, ...moves.baseline].find(Boolean)?.cause;
    byId("arrows").textContent = cause ? t(`arrows.${cause}`, { name: session.viewers.nameOf(viewer) }) : "";
    byId("baseline-column").hidden = !comparison;
    byId("lists").classList.toggle("compared", Boolean(comparison));
  }

  /** @param {Answer} answer */
  #titleOf({ viewer, unknownViewer, mayKnow }) {
    if (!viewer || unknownViewer) return t("results");
    return t(mayKnow === "shown" ? "ranked.mayKnow" : "ranked.viewer", { name: this.#session.viewers.nameOf(viewer) });
  }

  /** @param {string} status what to say in place of the total */
  clear(status) {
    byId("summary").textContent = status;
    for (const id of ["lists", "pager", "empty"]) byId(id).hidden = true;
    for (const id of ["unknown-viewer", "no-suggestions", "arrows", "hits", "baseline"]) byId(id).replaceChildren();
  }

  /** @param {Answer} answer */
  #advice({ state, result, hidden }) {
    if (result.total > 0) return [h("h2", {}, t("empty.page")), button(t("empty.first"), () => this.#store.change({}))];
    const title = h("h2", {}, t("empty"));
    if (hidden > 0) return [title, h("p", {}, t("empty.hidden"))];
    if (countFilters(state) === 0) return [title, h("p", {}, t(state.q.trim() ? "empty.words" : "empty.index"))];
    return [title, h("p", {}, t("empty.filters")), button(t("filters.clear"), () => this.#store.change(NO_FILTERS))];
  }
}

function returnToTop() {
  byId("results").focus({ preventScroll: true });
  scrollTo(0, 0);
}
