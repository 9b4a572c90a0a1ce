// The popup: a list of options or a message, and the status that screen readers announce.

import { h, hasModifier } from "../shared/dom.js";
import { place, watchPlace } from "./placement.js";

/**
 * @typedef {object} Row
 * @property {(Node | string)[]} content
 * @property {string} spoken The content as one text.
 * @property {string | null} url
 * @property {() => void} pick
 * @property {string} [part]
 */

/**
 * What the popup belongs to: the element's own input, or a textarea of the page.
 * @typedef {object} Owner
 * @property {() => DOMRect} anchor
 * @property {(element: HTMLElement, row: Row, position: number) => HTMLElement} optionFor Gives the element that
 *   stands for a row to assistive technology. It has an id that the owner can refer to.
 * @property {(expanded: boolean, active: HTMLElement | undefined) => void} reflect Updates the owner's ARIA state.
 */

export const LISTBOX_ID = "listbox";

export class Popup {
  #listbox = h("div", { id: LISTBOX_ID, part: "listbox", role: "listbox", tabindex: "-1", hidden: "" });
  #message = h("div", { part: "message", dir: "auto", hidden: "" });
  // A popover is drawn over the whole page, so a header that hides its overflow cannot cut it off.
  #element = h("div", { part: "popup", popover: "manual" }, this.#listbox, this.#message);
  #status = h("div", { class: "status", role: "status" });
  /** @type {{row: Row, element: HTMLElement, option: HTMLElement}[]} */
  #items = [];
  #active = -1;
  /** @type {AbortController | undefined} */
  #shown;
  #owner;

  /**
   * @param {ShadowRoot} root
   * @param {() => Owner} owner
   */
  constructor(root, owner) {
    this.#owner = owner;
    root.append(this.#element, this.#status);
    // Keeps the focus in the field, whose blur would close the popup before the click.
    this.#element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  get isOpen() {
    return this.#shown !== undefined;
  }

  get hasRows() {
    return this.#items.length > 0;
  }

  /** @returns {Row | undefined} */
  get activeRow() {
    return this.#items[this.#active]?.row;
  }

  /**
   * @param {Row[]} rows
   * @param {string} label
   * @param {string} status
   */
  showRows(rows, label, status) {
    this.#listbox.setAttribute("aria-label", label);
    this.#fill(rows, "", status);
    this.#open();
  }

  /** @param {string} message */
  showMessage(message) {
    this.#fill([], message, message);
    this.#open();
  }

  close() {
    if (!this.#shown) return;
    this.#shown.abort();
    this.#shown = undefined;
    this.#fill([], "", "");
    if (this.#element.matches(":popover-open")) this.#element.hidePopover();
  }

  /** Says that the rows are about to be replaced. */
  markStale() {
    this.#listbox.setAttribute("aria-busy", "true");
    this.activate(-1);
  }

  /** @param {number} position -1 makes no row active. */
  activate(position) {
    this.#active = position;
    for (const [i, { element, option }] of this.#items.entries()) {
      element.part.toggle("active", i === position);
      option.setAttribute("aria-selected", String(i === position));
    }
    this.#owner().reflect(this.hasRows, this.#items[position]?.option);
  }

  /** @param {1 | -1} step To the next row or the one before, going round at the ends. */
  move(step) {
    const count = this.#items.length;
    const from = this.#active < 0 && step < 0 ? count : this.#active;
    this.activate((from + step + count) % count);
    this.#items[this.#active].element.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Row[]} rows
   * @param {string} message
   * @param {string} status
   */
  #fill(rows, message, status) {
    for (const { option } of this.#items) option.remove();
    this.#items = rows.map((row, position) => {
      const element = rowElement(row);
      return { row, element, option: this.#owner().optionFor(element, row, position) };
    });
    this.#listbox.replaceChildren(...this.#items.map(({ element }) => element));
    this.#listbox.removeAttribute("aria-busy");
    this.#listbox.hidden = !this.hasRows;
    this.#listbox.scrollTop = 0;
    this.#message.textContent = message;
    this.#message.hidden = !message;
    this.#status.textContent = status;
    this.activate(-1);
  }

  #open() {
    const follow = () => place(this.#element, this.#owner().anchor());
    if (!this.#shown) {
      this.#shown = new AbortController();
      this.#element.showPopover();
      watchPlace(follow, this.#shown.signal);
    }
    follow();
  }
}

/**
 * A row with a URL is a link, so that it can be opened in a new tab.
 * @param {Row} row
 */
function rowElement({ content, url, pick, part = "" }) {
  /** @type {HTMLElement} */
  const element = url ? h("a", { href: url, tabindex: "-1" }, ...content) : h("div", {}, ...content);
  element.setAttribute("part", `option ${part}`.trim());
  element.addEventListener("click", (event) => {
    if (url && hasModifier(event)) return;
    event.preventDefault();
    pick();
  });
  return element;
}
