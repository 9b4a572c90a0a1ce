// Where a character of a textarea is on the screen. Browsers do not say, so a hidden copy is laid out and measured.

import { h } from "../shared/dom.js";
import { clamp } from "./placement.js";

/** The properties that decide where text falls. */
const COPIED = /^(font|padding|text|line|letter|word|white-space|overflow-wrap|tab-size|direction)\b/;

/**
 * A rectangle with no width at the start of a character, as high as its line's text.
 * @param {HTMLTextAreaElement | HTMLInputElement} field
 * @param {number} position
 * @param {ParentNode} workspace Where the copy may be put for a moment.
 */
export function characterRect(field, position, workspace) {
  const character = h("span", {}, field.value.slice(position, position + 1) || "@");
  const copy = h("div", { class: "copy" }, field.value.slice(0, position), character, field.value.slice(position + 1));
  const style = getComputedStyle(field);
  for (const name of style) {
    if (COPIED.test(name)) copy.style.setProperty(name, style.getPropertyValue(name));
  }
  copy.style.width = `${field.clientWidth}px`;
  if (field instanceof HTMLInputElement) copy.style.whiteSpace = "pre";

  workspace.append(copy);
  const origin = copy.getBoundingClientRect();
  const { left, right, top, height } = character.getBoundingClientRect();
  copy.remove();

  const box = field.getBoundingClientRect();
  const x = box.left + field.clientLeft - field.scrollLeft + (style.direction === "rtl" ? right : left) - origin.left;
  const y = box.top + field.clientTop - field.scrollTop + top - origin.top;
  // The character may have been scrolled out of the field.
  return new DOMRect(clamp(x, box.left, box.right), clamp(y, box.top, box.bottom - height), 0, height);
}
