// The menu of orders.

import { byId, refillOptions } from "../dom.js";
import { fieldLabel, t } from "../i18n.js";
import { CLOSEST_FIRST, MOST_MUTUAL_FIRST } from "../state.js";

/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { State } from "../state.js" */
/** @import { Store } from "../store.js" */

export class SortView {
  #select = byId("sort", HTMLSelectElement);
  #session;
  #sortable;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   */
  constructor(session, refinements, store) {
    this.#session = session;
    this.#sortable = refinements.filter(({ type, many }) => !many && type !== "bool");
    this.#select.addEventListener("change", () => store.change({ sort: this.#select.value }));
  }

  /**
   * @param {State} state
   * @param {boolean} suggesting whether the hits are people the viewer may know, whose order is fixed
   */
  show(state, suggesting) {
    refillOptions(this.#select, this.#orders(state));
    this.#select.value = state.sort;
    this.#select.hidden = suggesting || this.#select.length === 1;
  }

  /** @param {State} state */
  #orders({ viewer }) {
    const session = this.#session;
    const orders = [new Option(t("sort.best"), "")];
    if (session.hasNetwork(viewer)) {
      orders.push(new Option(t("sort.closest"), CLOSEST_FIRST), new Option(t("sort.mutual"), MOST_MUTUAL_FIRST));
    }
    if (session.viewers.placeOf(viewer)) orders.push(new Option(t("sort.nearest"), session.nearestFirst));
    for (const { name } of this.#sortable) {
      for (const way of ["asc", "desc"]) orders.push(new Option(t(`sort.${way}`, { field: fieldLabel(name) }), `${name}:${way}`));
    }
    return orders;
  }
}
