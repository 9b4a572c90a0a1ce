// The values of one field, to be ticked. A long list has a field that searches all of its values.

import { h } from "../../shared/dom.js";
import { button, refill } from "../dom.js";
import { explain, isApiError } from "../errors.js";
import { fieldLabel, formatCount, formatValue, t } from "../i18n.js";
import { findValues } from "../requests/facet-values.js";
import { picked } from "../requests/filter.js";
import { Latest, TYPING_PAUSE } from "../requests/latest.js";
import { HOPS } from "../state.js";

/** @import { FacetCount } from "../../client.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Store } from "../store.js" */

const COLLAPSED_VALUES = 6;
const DEGREES = ["1", "2"];

export class FacetView {
  #finder = h("input", { type: "search", class: "finder", maxlength: "256", autocomplete: "off", spellcheck: "false" });
  #values = h("div", { class: "values" });
  #status = h("p", { class: "facet-status", role: "status" });
  #latest = new Latest(() => this.#showFound([], t("searching")));
  /** The commonest values among the matches, if they were counted. @type {FacetCount[] | undefined} */
  #commonest;
  /** The values that contain the finder's text, unless it is empty. @type {FacetCount[] | undefined} */
  #found;
  #expanded = false;
  #field;
  #session;
  #store;

  /**
   * @param {Refinement} field
   * @param {Session} session
   * @param {Store} store
   */
  constructor(field, session, store) {
    this.#field = field;
    this.#session = session;
    this.#store = store;
    this.#finder.placeholder = t("facet.find");
    this.#finder.ariaLabel = t("facet.findLabel", { field: fieldLabel(field.name) });
    this.#finder.addEventListener("input", () => this.#find(TYPING_PAUSE));
    const finder = Boolean(field.finder);
    this.element = h("div", {}, finder && this.#finder, this.#values, finder && this.#status);
  }

  get isEmpty() {
    return this.#values.childElementCount === 0 && !this.#finder.value && document.activeElement !== this.#finder;
  }

  /** @param {FacetCount[] | undefined} counts of a new answer */
  showCounts(counts) {
    this.#commonest = counts;
    if (this.#finder.value) this.#find(0);
  }

  clearCounts() {
    this.#commonest = undefined;
    this.#stopFinding();
  }

  show() {
    const ticked = picked(this.#session.usable(this.#store.state), this.#field.name);
    const listed = this.#found ?? this.#commonest;
    const counts = new Map(listed?.map(({ value, count }) => [String(value), count]));
    refill(this.#values, this.#field.name === HOPS ? this.#degreeRows(counts, ticked) : this.#valueRows(counts, ticked));
  }

  /** @param {number} delay */
  #find(delay) {
    const text = this.#finder.value.trim();
    if (!text) return this.#stopFinding();
    this.#latest.run(
      delay,
      (signal) => findValues(this.#session, this.#store.state, this.#field.name, text, signal),
      (found) => this.#showFound(found, found.length === 0 ? t("facet.none") : ""),
      (error) => {
        if (!isApiError(error)) throw error;
        this.#showFound([], explain(error));
      },
    );
  }

  #stopFinding() {
    this.#latest.cancel();
    this.#showFound(undefined, "");
  }

  /**
   * @param {FacetCount[] | undefined} found
   * @param {string} status
   */
  #showFound(found, status) {
    this.#found = found;
    this.#status.textContent = status;
    this.show();
  }

  /**
   * Both degrees keep their rows and their order, so that nothing moves while one types.
   * @param {Map<string, number>} counts
   * @param {string[]} ticked
   */
  #degreeRows(counts, ticked) {
    if (!this.#commonest && ticked.length === 0) return [];
    return DEGREES.map((hops) => this.#row(hops, this.#commonest && (counts.get(hops) ?? 0), ticked.includes(hops)));
  }

  /**
   * @param {Map<string, number>} counts
   * @param {string[]} ticked
   */
  #valueRows(counts, ticked) {
    const all = [...new Set([...counts.keys(), ...ticked])];
    const few = all.filter((value, i) => i < COLLAPSED_VALUES || ticked.includes(value));
    const rows = (this.#expanded ? all : few).map((value) => this.#row(value, counts.get(value), ticked.includes(value)));
    if (few.length === all.length) return rows;

    const text = this.#expanded ? t("facet.fewer") : t("facet.more", { count: all.length - few.length });
    const toggle = () => {
      this.#expanded = !this.#expanded;
      this.show();
    };
    return [...rows, button(text, toggle, { class: "plain", "data-key": "expand", "aria-expanded": String(this.#expanded) })];
  }

  /**
   * @param {string} value
   * @param {number | undefined} count unknown for a ticked value that is not among those listed
   * @param {boolean} ticked
   */
  #row(value, count, ticked) {
    const field = this.#field;
    const box = h("input", { type: "checkbox", "data-key": `=${value}` });
    box.checked = ticked;
    box.addEventListener("change", () => {
      const picks = this.#store.state.picks.filter(([name, other]) => name !== field.name || other !== value);
      if (box.checked) picks.push([field.name, value]);
      this.#store.change({ picks });
    });
    const text = field.name === HOPS ? t(`hops.${value}`) : formatValue(value, field.type);
    const tally = count !== undefined && h("small", {}, formatCount(count));
    return h("label", {}, box, h("bdi", { title: text }, text), " ", tally);
  }
}
