// Joins the state, the requests and the views.

import { button, byId } from "./dom.js";
import { t } from "./i18n.js";
import { fetchAnswer } from "./requests/answer.js";
import { Latest, TYPING_PAUSE } from "./requests/latest.js";
import { queryString } from "./state.js";
import { clearNotice, showFailure, showNotice } from "./views/failure.js";
import { FiltersView } from "./views/filters.js";
import { QueryView } from "./views/query.js";
import { ResultsView } from "./views/results.js";
import { WhyView } from "./views/why.js";

/** @import { Answer } from "./requests/answer.js" */
/** @import { Session } from "./requests/session.js" */
/** @import { Refinement } from "./requests/survey.js" */
/** @import { Store } from "./store.js" */

export class Page {
  #latest = new Latest();
  /** The query string of the last search. It leaves out the sliders, which need no new search. */
  #asked = "";
  #session;
  #refinements;
  #store;
  #filters;
  #results;
  #why;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   */
  constructor(session, refinements, store) {
    this.#session = session;
    this.#refinements = refinements;
    this.#store = store;
    this.query = new QueryView(session, store);
    this.#filters = new FiltersView(refinements, store);
    this.#results = new ResultsView(session, refinements, store);
    this.#why = new WhyView(session, store, {
      onRanked: (answer, entries) => this.#results.showHits(answer, entries),
      onGone: () => this.#search(),
    });
    byId("workspace").hidden = false;
    store.onChange = (gesture) => this.#update(gesture);
    this.#update();
  }

  /** @param {string} [gesture] */
  #update(gesture) {
    this.query.show();
    this.#filters.show();
    this.#results.showControls();
    const question = queryString({ ...this.#store.state, alpha: undefined, weight: undefined });
    if (question === this.#asked) return this.#why.tune();
    this.#asked = question;
    this.#search(gesture ? TYPING_PAUSE : 0);
  }

  #search(delay = 0) {
    byId("results").ariaBusy = "true";
    this.#latest.run(
      delay,
      (signal) => fetchAnswer(this.#session, this.#refinements, this.#store.state, signal),
      (answer) => this.#show(answer),
      (error) => this.#fail(error),
    );
  }

  /** @param {Answer} answer */
  #show(answer) {
    clearNotice();
    if (answer.missing.length > 0) {
      const help = t("partial.help", { missing: answer.missing.join(t("comma")) });
      showNotice(
        t("partial"),
        help,
        button(t("retry"), () => this.#search()),
      );
    }
    this.query.show();
    this.#filters.show(answer.facets);
    this.#results.showTotals(answer);
    this.#why.show(answer);
    byId("results").ariaBusy = "false";
  }

  /** @param {unknown} error */
  #fail(error) {
    byId("results").ariaBusy = "false";
    this.#results.clear();
    this.#filters.show(new Map());
    this.#why.show(undefined);
    showFailure(error, () => this.#search(), this.#session.index.caller);
  }
}
