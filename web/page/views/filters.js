// The panel of facets and ranges.

import { button, byId, h, refill } from "../dom.js";
import { fieldLabel, formatCount, formatValue, t } from "../i18n.js";
import { picked } from "../requests/filter.js";
import { countFilters, NO_FILTERS } from "../state.js";

/** @import { FacetCount } from "../../client.js" */
/** @import { Refinement } from "../requests/survey.js" */
/** @import { Store } from "../store.js" */

const COLLAPSED_VALUES = 6;

export class FiltersView {
  /** @type {Map<string, FacetCount[]>} */
  #counts = new Map();
  /** @type {Set<string>} */
  #expanded = new Set();
  #store;
  #groups;

  /**
   * @param {Refinement[]} refinements
   * @param {Store} store
   */
  constructor(refinements, store) {
    this.#store = store;
    this.#groups = refinements.map((field) => {
      const values = h("div", { class: "values" });
      const bounds = field.range ? [this.#bound(field, "min"), this.#bound(field, "max")] : [];
      const range = field.range && h("div", { class: `range ${field.type}` }, ...bounds.flatMap(({ parts }) => parts));
      return { field, values, bounds, box: h("fieldset", {}, h("legend", {}, fieldLabel(field.name)), range, values) };
    });
    byId("filter-fields").replaceChildren(...this.#groups.map(({ box }) => box));
    byId("clear-filters").addEventListener("click", () => store.change(NO_FILTERS));

    const panel = byId("filters", HTMLDetailsElement);
    const wide = matchMedia("(min-width: 761px)");
    panel.hidden = refinements.length === 0;
    panel.open = wide.matches;
    wide.addEventListener("change", () => (panel.open = wide.matches));
  }

  /** @param {Map<string, FacetCount[]>} counts */
  show(counts = this.#counts) {
    this.#counts = counts;
    const { state } = this.#store;
    for (const { field, values, bounds, box } of this.#groups) {
      refill(values, this.#values(field));
      box.hidden = !field.range && values.childElementCount === 0;
      for (const { end, input } of bounds) {
        const value = state[end].find(([name]) => name === field.name)?.[1] ?? "";
        // What is being typed differs from the state too, and must stay.
        if (input.dataset.shown !== value && input.value !== value) input.value = value;
        input.dataset.shown = value;
      }
    }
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
  #values(field) {
    const ticked = picked(this.#store.state, field.name);
    const counts = new Map(this.#counts.get(field.name)?.map(({ value, count }) => [String(value), count]));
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
    const text = formatValue(value, field.type);
    const tally = count !== undefined && h("small", {}, formatCount(count));
    return h("label", {}, box, h("bdi", { title: text }, text), " ", tally);
  }
}
