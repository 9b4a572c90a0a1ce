// The panel of facets, ranges and the radius.

import { button, byId, h, refill } from "../dom.js";
import { fieldLabel, formatCount, formatValue, t } from "../i18n.js";
import { picked } from "../requests/filter.js";
import { countFilters, HOPS, NO_FILTERS } from "../state.js";
import { NearView } from "./near.js";

/** @import { FacetCount } from "../../client.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Store } from "../store.js" */

const COLLAPSED_VALUES = 6;
/** @type {Refinement} */
const CONNECTION = { name: HOPS, type: "int", facet: true, range: false };
const DEGREES = ["1", "2"];

export class FiltersView {
  /** @type {Map<string, FacetCount[]>} */
  #counts = new Map();
  /** @type {Set<string>} */
  #expanded = new Set();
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
    this.#groups = [CONNECTION, ...refinements].map((field) => {
      const values = h("div", { class: "values" });
      const bounds = field.range ? [this.#bound(field, "min"), this.#bound(field, "max")] : [];
      const range = field.range && h("div", { class: `range ${field.type}` }, ...bounds.flatMap(({ parts }) => parts));
      return { field, values, bounds, box: h("fieldset", {}, h("legend", {}, fieldLabel(field.name)), range, values) };
    });
    const [connection, ...others] = this.#groups.map(({ box }) => box);
    byId("filter-fields").replaceChildren(connection, this.#near.element, ...others);
    byId("clear-filters").addEventListener("click", () => store.change(NO_FILTERS));

    const panel = byId("filters", HTMLDetailsElement);
    const wide = matchMedia("(min-width: 761px)");
    panel.open = wide.matches;
    wide.addEventListener("change", () => (panel.open = wide.matches));
  }

  /** @param {Map<string, FacetCount[]>} counts */
  show(counts = this.#counts) {
    this.#counts = counts;
    const state = this.#session.usable(this.#store.state);
    for (const { field, values, bounds, box } of this.#groups) {
      const ticked = picked(state, field.name);
      refill(values, field === CONNECTION ? this.#degrees(ticked) : this.#values(field, ticked));
      box.hidden = !field.range && values.childElementCount === 0;
      for (const { end, input } of bounds) {
        const value = state[end].find(([name]) => name === field.name)?.[1] ?? "";
        // What is being typed differs from the state too, and must stay.
        if (input.dataset.shown !== value && input.value !== value) input.value = value;
        input.dataset.shown = value;
      }
    }
    this.#near.show();
    byId("filters").hidden = this.#near.element.hidden && this.#groups.length === 1 && this.#groups[0].box.hidden;
    const active = countFilters(state);
    byId("filter-count").textContent = active > 0 ? `(${active})` : "";
    byId("clear-filters").hidden = active === 0;
  }

  /**
   * @param {Refinement} field
   * @param {"min" | "max"} end
   */
  #bound({ name, type }, end) {
    const key = end === "min" ? "filters.from" : "filters.to";
    const input = h("input", {
      ...(type === "time" ? { type: "date", max: "9999-12-31" } : { type: "number", step: "any" }),
      placeholder: t(key),
      "aria-label": t(`${key}Label`, { field: fieldLabel(name) }),
    });
    input.addEventListener("input", () => {
      const bounds = this.#store.state[end].filter(([other]) => other !== name);
      if (input.value) bounds.push([name, input.value]);
      input.dataset.shown = input.value;
      this.#store.change({ [end]: bounds }, `${end}.${name}`);
    });
    // A date input shows no placeholder.
    const parts = type === "time" ? [h("span", { "aria-hidden": "true" }, t(key)), input] : [input];
    return { end, input, parts };
  }

  /** @param {Refinement} field */
  #countsOf(field) {
    return new Map(this.#counts.get(field.name)?.map(({ value, count }) => [String(value), count]));
  }

  /**
   * Both degrees keep their rows and their order, so that nothing moves while one types.
   * @param {string[]} ticked
   */
  #degrees(ticked) {
    const counted = this.#counts.has(HOPS);
    if (!counted && ticked.length === 0) return [];
    const counts = this.#countsOf(CONNECTION);
    return DEGREES.map((hops) => {
      const count = counted ? (counts.get(hops) ?? 0) : undefined;
      return this.#row(CONNECTION, hops, count, ticked.includes(hops));
    });
  }

  /**
   * @param {Refinement} field
   * @param {string[]} ticked
   */
  #values(field, ticked) {
    const counts = this.#countsOf(field);
    const all = [...new Set([...counts.keys(), ...ticked])];
    const few = all.filter((value, i) => i < COLLAPSED_VALUES || ticked.includes(value));
    const expanded = this.#expanded.has(field.name);
    const rows = (expanded ? all : few).map((value) =>
      this.#row(field, value, counts.get(value), ticked.includes(value)),
    );
    if (few.length === all.length) return rows;

    const text = expanded ? t("filters.fewer") : t("filters.more", { count: all.length - few.length });
    const toggle = () => {
      if (!this.#expanded.delete(field.name)) this.#expanded.add(field.name);
      this.show();
    };
    return [...rows, button(text, toggle, { class: "plain", "data-key": "expand", "aria-expanded": String(expanded) })];
  }

  /**
   * @param {Refinement} field
   * @param {string} value
   * @param {number | undefined} count unknown for a ticked value that is not among the commonest
   * @param {boolean} ticked
   */
  #row(field, value, count, ticked) {
    const box = h("input", { type: "checkbox", "data-key": `=${value}` });
    box.checked = ticked;
    box.addEventListener("change", () => {
      const picks = this.#store.state.picks.filter(([name, other]) => name !== field.name || other !== value);
      if (box.checked) picks.push([field.name, value]);
      this.#store.change({ picks });
    });
    const text = field === CONNECTION ? t(`hops.${value}`) : formatValue(value, field.type);
    const tally = count !== undefined && h("small", {}, formatCount(count));
    return h("label", {}, box, h("bdi", { title: text }, text), " ", tally);
  }
}
