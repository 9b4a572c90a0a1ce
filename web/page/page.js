// Joins the state, the requests and the views.

import { button, byId } from "./dom.js";
import { t } from "./i18n.js";
import { fetchAnswer } from "./requests/answer.js";
import { Latest, TYPING_PAUSE } from "./requests/latest.js";
import { queryString } from "./state.js";
import { ChainView } from "./views/chain.js";
import { clearNotice, showFailure, showNotice } from "./views/failure.js";
import { FiltersView } from "./views/filters.js";
import { QueryView } from "./views/query.js";
import { ResultsView } from "./views/results.js";
import { WhyView } from "./views/why.js";

/** @import { Answer } from "./requests/answer.js" */
/** @import { Person, Session } from "./requests/session.js" */
/** @import { Refinement } from "./requests/survey.js" */
/** @import { Store } from "./store.js" */

/**
 * @param {Session} session
 * @param {Refinement[]} refinements
 * @param {Store} store
 * @param {Promise<{viewers: Person[], words: string[]}>} suggestions The page does not wait for them.
 */
export function startPage(session, refinements, store, suggestions) {
  const latest = new Latest(() => withdraw(t("searching")));
  /** The query string of the last search. It leaves out the sliders, which need no new search. */
  let asked = "";
  const query = new QueryView(session, store);
  const filters = new FiltersView(session, refinements, store);
  const chain = new ChainView(session, (people) => why.markChain(people));
  const results = new ResultsView(session, refinements, store, chain);
  const why = new WhyView(session, store, {
    onRanked: (answer, entries) => results.showHits(answer, entries),
    onGone: () => search(),
  });
  byId("workspace").hidden = false;
  store.onChange = update;
  store.onRepeat = search;
  update();
  void suggestions.then((found) => query.suggest(found));

  /** @param {string} [gesture] */
  function update(gesture) {
    query.show();
    filters.show();
    results.showControls();
    const question = queryString({ ...store.state, alpha: undefined, weight: undefined });
    if (question === asked) return why.tune();
    asked = question;
    search(gesture ? TYPING_PAUSE : 0);
  }

  function search(delay = 0) {
    byId("results").ariaBusy = "true";
    latest.run(delay, (signal) => fetchAnswer(session, refinements, store.state, signal), show, fail);
  }

  /**
   * Takes away results that no longer answer the search.
   * @param {string} status what to say in their place
   */
  function withdraw(status) {
    chain.close();
    results.clear(status);
    filters.clearCounts();
    why.show(undefined);
  }

  /** @param {Answer} answer */
  function show(answer) {
    clearNotice();
    if (answer.missing.length > 0) {
      const help = t("partial.help", { missing: answer.missing.join(t("comma")) });
      showNotice(
        t("partial"),
        help,
        button(t("retry"), () => search()),
      );
    }
    query.show();
    filters.showCounts(answer);
    chain.close();
    results.showControls();
    results.showTotals(answer);
    why.show(answer);
    byId("results").ariaBusy = "false";
  }

  /** @param {unknown} error */
  function fail(error) {
    byId("results").ariaBusy = "false";
    withdraw("");
    showFailure(error, () => search(), session.index.caller);
  }
}
