// The panel of facets, ranges and the radius.

import { h } from "../../shared/dom.js";
import { hasOrder } from "../bounds.js";
import { byId } from "../dom.js";
import { fieldLabel } from "../i18n.js";
import { countFilters, HOPS, NO_FILTERS } from "../state.js";
import { onEnter } from "../typing.js";
import { FacetView } from "./facet.js";
import { NearView } from "./near.js";
import { RangeView } from "./range.js";

/** @import { Answer } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Store } from "../store.js" */

/** @type {Refinement} */
const CONNECTION = { name: HOPS, type: "int", facet: true, range: false };

export class FiltersView {
  /** @type {Answer | undefined} */
  #answer;
  #session;
  #store;
  #groups;
  #near;

  /**
   * @param {Session} session
   * @param {Refinement[]} refinements
   * @param {Store} store
   */
  constructor(session, refinements, store) {
    this.#session = session;
    this.#store = store;
    this.#near = new NearView(session, store);
    // The URL may hold a range for a field that would otherwise have only a facet.
    const bounded = [...store.state.min, ...store.state.max].map(([name]) => name);
    this.#groups = [CONNECTION, ...refinements].map((field) => {
      const hasRange = field.range || (hasOrder(field.type) && bounded.includes(field.name));
      const range = hasRange ? new RangeView(field, store) : undefined;
      const facet = new FacetView(field, session, store);
      const box = h("fieldset", { tabindex: "-1" }, h("legend", {}, fieldLabel(field.name)), range?.element, facet.element);
      return { name: field.name, range, facet, box };
    });
    const [connection, ...others] = this.#groups.map(({ box }) => box);
    byId("filter-fields").replaceChildren(connection, this.#near.element, ...others);
    onEnter(byId("filter-fields"), () => store.repeat());
    byId("clear-filters").addEventListener("click", () => store.change(NO_FILTERS));
    this.show();

    const panel = byId("filters", HTMLDetailsElement);
    const wide = matchMedia("(min-width: 761px)");
    panel.open = wide.matches || this.#groups.some(({ range }) => range?.hasProblem);
    wide.addEventListener("change", () => (panel.open = wide.matches));
  }

  /** @param {Answer} answer */
  showCounts(answer) {
    this.#answer = answer;
    for (const { name, facet } of this.#groups) facet.showCounts(answer.facets.get(name));
    this.show();
  }

  /** Takes away the numbers of an answer that is no longer on show. */
  clearCounts() {
    this.#answer = undefined;
    for (const { facet } of this.#groups) facet.clearCounts();
    this.show();
  }

  show() {
    for (const { name, range, facet, box } of this.#groups) {
      range?.show(this.#answer?.extents.get(name));
      facet.show();
      box.hidden = !range && facet.isEmpty;
    }
    this.#near.show();
    const [connection, ...fields] = this.#groups;
    byId("filters").hidden = fields.length === 0 && connection.box.hidden && this.#near.element.hidden;
    const active = countFilters(this.#session.usable(this.#store.state));
    byId("filter-count").textContent = active > 0 ? `(${active})` : "";
    byId("clear-filters").hidden = active === 0;
  }
}
