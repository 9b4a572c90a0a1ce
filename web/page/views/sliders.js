// The sliders for the graph weight and alpha.

import { byId } from "../dom.js";

/** @import { Description } from "../../client.js" */
/** @import { Store } from "../store.js" */

/**
 * Each slider goes at least as far as `leastMax`.
 * @type {{id: string, key: "weight" | "alpha", leastMax: number, defaultIn: (index: Description) => number}[]}
 */
const SLIDERS = [
  { id: "graph-weight", key: "weight", leastMax: 10, defaultIn: (index) => index.weights?.graph ?? 0 },
  { id: "alpha", key: "alpha", leastMax: 100, defaultIn: (index) => index.graph?.alpha ?? 0 },
];

export class SlidersView {
  #store;
  #index;

  /**
   * @param {Store} store
   * @param {Description} index
   */
  constructor(store, index) {
    this.#store = store;
    this.#index = index;
    for (const { id, key, defaultIn } of SLIDERS) {
      const input = byId(id, HTMLInputElement);
      input.addEventListener("input", () => {
        const value = input.valueAsNumber;
        store.change({ [key]: value === defaultIn(this.#index) ? undefined : value, page: store.state.page }, key);
      });
    }
    byId("reset-tuning").addEventListener("click", () => {
      store.change({ alpha: undefined, weight: undefined, page: store.state.page });
    });
    keepNearHits();
  }

  /** @param {Description} index the one that gave the answer on show */
  show(index) {
    this.#index = index;
    const { state } = this.#store;
    byId("reset-tuning", HTMLButtonElement).disabled = state.alpha === undefined && state.weight === undefined;
    for (const { id, key, leastMax, defaultIn } of SLIDERS) {
      const input = byId(id, HTMLInputElement);
      const value = state[key] ?? defaultIn(index);
      input.max = String(Math.max(leastMax, 2 * defaultIn(index), value, Number(input.max)));
      input.value = String(value);
      byId(`${id}-value`).textContent = String(value);
    }
  }
}

/**
 * On a narrow screen the network stands below the hits, so the sliders move above them, collapsed.
 * On a phone they share a row with the filters.
 */
function keepNearHits() {
  const tuning = byId("tuning", HTMLDetailsElement);
  const wide = matchMedia("(min-width: 1181px)");
  const phone = matchMedia("(max-width: 760px)");
  const place = () => {
    if (wide.matches) byId("network").before(tuning);
    else byId(phone.matches ? "results" : "notes").before(tuning);
    tuning.open = wide.matches;
  };
  for (const query of [wide, phone]) query.addEventListener("change", place);
  place();
}
