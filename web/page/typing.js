// What text fields need so that they work with an IME.

import { isComposing } from "../shared/dom.js";

/** The field in which an IME has unfinished text. @type {EventTarget | null} */
let drafting = null;

addEventListener("compositionstart", ({ target }) => (drafting = target), { capture: true });
for (const type of ["compositionend", "blur"]) addEventListener(type, () => (drafting = null), { capture: true });

/**
 * Sets a field's text, unless that would destroy an IME's draft.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @returns {boolean} whether the text changed
 */
export function setText(input, text) {
  if (input === drafting || input.value === text) return false;
  input.value = text;
  return true;
}

/**
 * @param {HTMLElement} element a field, or an element with fields in it
 * @param {() => void} action
 */
export function onEnter(element, action) {
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement && !isComposing(event)) action();
  });
}

/**
 * Turns what a Japanese IME gives for digits, letters and the minus key into ASCII.
 * @param {string} text
 */
export const toHalfWidth = (text) => text.normalize("NFKC").replace(/−|(?<![\p{sc=Hiragana}\p{sc=Katakana}])ー/gu, "-");
