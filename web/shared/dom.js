// Making elements, and reading keys. Strings only ever become text nodes.

/**
 * Makes an element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string | false | undefined)[]} children false and undefined are left out
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/**
 * Sets an attribute, or removes it if there is no value.
 * @param {Element} element
 * @param {string} name
 * @param {string | null | undefined} value
 */
export function setAttribute(element, name, value) {
  if (value == null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/**
 * Whether a key belongs to an IME. Safari ends the composition before the Enter that confirms it,
 * and marks that key only by its code.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/**
 * Offers a key to a handler, unless it belongs to an IME. A key that the handler uses does nothing else.
 * @param {KeyboardEvent} event
 * @param {(key: string) => boolean} handle Says whether it used the key.
 */
export function offerKey(event, handle) {
  if (isComposing(event)) return;
  const used = handle(event.key);
  if (!used) return;
  event.preventDefault();
  event.stopPropagation();
}

/** @param {KeyboardEvent | MouseEvent} event */
export const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
