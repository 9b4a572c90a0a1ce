// The element's own input: a combobox, after the ARIA Authoring Practices.

import { h, offerKey, setAttribute } from "../shared/dom.js";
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
  #internals;

  /**
   * @param {ShadowRoot} root
   * @param {Picker} picker
   * @param {ElementInternals} internals Of the element, whose value in a form is the id of the person picked.
   */
  constructor(root, picker, internals) {
    this.#picker = picker;
    this.#internals = internals;
    internals.setFormValue("");
    root.prepend(h("div", { class: "field" }, this.#input, h("span", { part: "icon" })));
    this.#input.addEventListener("focus", () => picker.prepare());
    this.#input.addEventListener("blur", () => picker.close());
    this.#input.addEventListener("input", () => this.#followText());
    this.#input.addEventListener("keydown", (event) => offerKey(event, (key) => this.#handleKey(key)));
    // The page still gets keyup, or it would take the key that moved the focus here to be held for ever.
    this.#input.addEventListener("keydown", hideFromShortcuts);
    this.#input.addEventListener("keypress", hideFromShortcuts);
    this.#input.addEventListener("click", () => {
      if (this.#query && !picker.isEngaged) picker.search(this.#query);
    });
  }

  get value() {
    return this.#input.value;
  }

  set value(value) {
    // Setting the value, even to what it is, could end an IME's composition.
    if (value !== this.#input.value) this.reset(value);
  }

  /**
   * Shows a text, with nobody picked.
   * @param {string} text
   */
  reset(text) {
    this.#input.value = text;
    this.#internals.setFormValue("");
    this.#picker.close();
  }

  /** @param {boolean} disabled */
  setDisabled(disabled) {
    this.#input.disabled = disabled;
    this.#picker.close();
  }

  get hasFocus() {
    return this.#input.matches(":focus");
  }

  get #query() {
    return this.#input.value.trim();
  }

  /**
   * @param {string} label The accessible name, unless the page has a <label> for the element.
   * @param {string} placeholder
   */
  describe(label, placeholder) {
    const pageLabels = Array.from(this.#internals.labels, ({ textContent }) => textContent);
    this.#input.setAttribute("aria-label", pageLabels.join(" ").trim() || label);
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
  accept({ hit, label, url }) {
    this.value = label;
    this.#internals.setFormValue(hit.id);
    if (url) location.assign(url);
  }

  #followText() {
    this.#internals.setFormValue("");
    if (this.#query) this.#picker.type(this.#query);
    else this.#picker.close();
  }

  /**
   * Says whether it used the key.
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
        if (picker.hasActiveRow) picker.pickActive();
        else if (this.#query) picker.submit(this.#query);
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

/**
 * To the page, a key comes from <tsute-search> and not from an input. So a shortcut such as "/" or "j", which
 * spares inputs, would fire while a name is typed. Dialogs still get Escape and Tab, and the page gets Ctrl+K.
 * @param {KeyboardEvent} event
 */
function hideFromShortcuts(event) {
  const isForPage = event.ctrlKey || event.metaKey || event.key === "Escape" || event.key === "Tab";
  if (!isForPage) event.stopPropagation();
}
