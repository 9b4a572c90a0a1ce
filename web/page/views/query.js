// The search box, the choice of viewer, and the suggestions beneath them.

import { h } from "../../shared/dom.js";
import { button, byId } from "../dom.js";
import { t } from "../i18n.js";
import { Latest } from "../requests/latest.js";
import { searchIds } from "../requests/people.js";
import { onEnter, setText } from "../typing.js";
import { ViewerPicker } from "./picker.js";

/** @import { Person, Session } from "../requests/session.js" */
/** @import { Store } from "../store.js" */

export class QueryView {
  #input = byId("q", HTMLInputElement);
  /** @type {{chip: HTMLElement, key: "q" | "viewer", value: string}[]} */
  #chips = [];
  #visibilityCheck = new Latest();
  /** The viewer and generation for which the suggested viewers were last checked. */
  #checkedFor = "";
  #session;
  #store;
  #picker;

  /**
   * @param {Session} session
   * @param {Store} store
   */
  constructor(session, store) {
    this.#session = session;
    this.#store = store;
    this.#picker = new ViewerPicker(session, (viewer) => store.change({ viewer }));
    this.#input.placeholder = t("search.placeholder");
    // An IME's unfinished text is searched for too, since a name field finds 山田 by やまd.
    this.#input.addEventListener("input", () => {
      const q = this.#input.value;
      if (q !== store.state.q) store.change({ q }, "q");
    });
    this.#input.addEventListener("change", () => store.endGesture());
    onEnter(this.#input, () => store.repeat());
    byId("query").hidden = false;
    this.show();
    // On a touch screen the keyboard would cover the results. And the visitor may already be typing a key or claims.
    if (!matchMedia("(pointer: coarse)").matches && document.activeElement === document.body) {
      this.#input.focus();
      this.#input.select(); // so that typing replaces words that the page chose
    }
  }

  show() {
    const { state } = this.#store;
    setText(this.#input, state.q);
    document.title = [state.q.trim(), this.#session.index.name, "tsute"].filter(Boolean).join(" · ");
    this.#picker.show(this.#session.viewer(state.viewer));
    for (const { chip, key, value } of this.#chips) chip.setAttribute("aria-pressed", String(state[key] === value));
    this.#hideInvisible(state.viewer);
  }

  /**
   * Withdraws the suggested viewers whom this one may not see.
   * @param {string} viewer
   */
  #hideInvisible(viewer) {
    const chips = this.#chips.filter(({ key }) => key === "viewer");
    const subject = JSON.stringify([viewer, this.#session.index.generation]);
    if (chips.length === 0 || subject === this.#checkedFor) return;
    this.#checkedFor = subject;
    const ids = chips.map(({ value }) => value);
    this.#visibilityCheck.run(
      0,
      (signal) => searchIds(this.#session, ids, viewer, signal),
      ({ hits }) => chips.forEach(({ chip, value }) => (chip.hidden = !hits.some(({ id }) => id === value))),
      () => (this.#checkedFor = ""), // the search itself says what is wrong
    );
  }

  /** @param {{words: string[], viewers: Person[]}} suggestions */
  suggest({ words, viewers }) {
    this.#offer(
      "words",
      "q",
      words.map((word) => ({ id: word, name: word })),
    );
    this.#offer("viewers", "viewer", viewers);
    this.show();
  }

  /**
   * @param {"words" | "viewers"} group
   * @param {"q" | "viewer"} key
   * @param {{id: string, name: string}[]} choices
   */
  #offer(group, key, choices) {
    if (choices.length === 0) return;
    const chips = choices.map(({ id, name }) => {
      const chip = button(name, () => this.#store.change({ [key]: id }), { title: name });
      this.#chips.push({ chip, key, value: id });
      return chip;
    });
    byId(`try-${group}`).replaceChildren(h("span", { "aria-hidden": "true" }, t(`try.${group}`)), ...chips);
  }
}
