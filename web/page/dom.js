// Finding and updating the page's elements.

import { h } from "../shared/dom.js";

/**
 * @param {string} text
 * @param {() => void} onClick
 * @param {Record<string, string>} [attributes]
 */
export function button(text, onClick, attributes) {
  const element = h("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * The element of index.html with this id.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`#${id} is missing or of another type`);
  return /** @type {T} */ (element);
}

/**
 * Replaces an element's children. If one had the focus, the new child with the same data-key gets it.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
export function refill(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren(...children);
  const successor = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Replaces a select's options if their values differ, since replacing them closes its open list.
 * @param {HTMLSelectElement} select
 * @param {HTMLOptionElement[]} options
 */
export function refillOptions(select, options) {
  const same = options.length === select.length && options.every(({ value }, i) => value === select.options[i].value);
  if (!same) select.replaceChildren(...options);
}

/**
 * Sets the text of a live region, which a screen reader would read again if it were set to the same.
 * @param {HTMLElement} region
 * @param {string} text
 */
export function say(region, text) {
  if (region.textContent !== text) region.textContent = text;
}
