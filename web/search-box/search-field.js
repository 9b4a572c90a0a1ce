// The element's own input: a combobox, after the ARIA Authoring Practices.

import { h, isComposing, setAttribute } from "../shared/dom.js";
import { LISTBOX_ID } from "./popup.js";

/** @import { Choice, Picker } from "./picker.js" */
/** @import { Row } from "./popup.js" */

export class SearchField {
  #input = h("input", {
    part: "input",
    type: "text",
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": LISTBOX_ID,
    "aria-expanded": "false",
    autocapitalize: "off",
    autocomplete: "off",
    autocorrect: "off",
    enterkeyhint: "search",
    spellcheck: "false",
  });
  #picker;

  /**
   * @param {ShadowRoot} root
   * @param {Picker} picker
   */
  constructor(root, picker) {
    this.#picker = picker;
    root.prepend(h("div", { class: "field" }, this.#input, h("span", { part: "icon" })));
    this.#input.addEventListener("focus", () => picker.prepare());
    this.#input.addEventListener("blur", () => picker.close());
    this.#input.addEventListener("input", () => (this.#query ? picker.type(this.#query) : picker.close()));
    this.#input.addEventListener("keydown", (event) => {
      if (isComposing(event) || !this.#handleKey(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
    this.#input.addEventListener("click", () => {
      if (this.#query && !picker.isEngaged) picker.search(this.#query);
    });
  }

  get value() {
    return this.#input.value;
  }

  set value(value) {
    // Setting the value, even to what it is, could end an IME's composition.
    if (value === this.#input.value) return;
    this.#input.value = value;
    this.#picker.close();
  }

  get hasFocus() {
    return this.#input.matches(":focus");
  }

  get #query() {
    return this.#input.value.trim();
  }

  /**
   * @param {string} label
   * @param {string} placeholder
   */
  describe(label, placeholder) {
    this.#input.setAttribute("aria-label", label);
    this.#input.placeholder = placeholder;
  }

  anchor() {
    return this.#input.getBoundingClientRect();
  }

  /**
   * @param {HTMLElement} element
   * @param {Row} row
   * @param {number} position
   */
  optionFor(element, row, position) {
    element.id = `option-${position}`;
    element.setAttribute("role", "option");
    return element;
  }

  /**
   * @param {boolean} expanded
   * @param {HTMLElement | undefined} active
   */
  reflect(expanded, active) {
    this.#input.setAttribute("aria-expanded", String(expanded));
    setAttribute(this.#input, "aria-activedescendant", active?.id);
  }

  /** @param {Choice} choice */
  accept({ label, url }) {
    this.value = label;
    if (url) location.assign(url);
  }

  /**
   * Says whether the key is used up.
   * @param {string} key
   */
  #handleKey(key) {
    const picker = this.#picker;
    switch (key) {
      case "ArrowDown":
      case "ArrowUp":
        if (picker.hasRows) picker.move(key === "ArrowDown" ? 1 : -1);
        else picker.search(this.#query);
        return true;
      case "ArrowLeft":
      case "ArrowRight":
      case "Home":
      case "End":
        picker.deactivate();
        return false;
      case "Enter":
        if (!picker.pickActive() && this.#query) picker.submit(this.#query);
        return true;
      case "Escape":
        // With nothing to close or clear, the key is left for a dialog around the box.
        if (picker.isEngaged) picker.close();
        else if (this.value) this.value = "";
        else return false;
        return true;
      default:
        return false;
    }
  }
}
