// The two fields that hold the ends of a range.

import { h } from "../../shared/dom.js";
import { readBound } from "../bounds.js";
import { say } from "../dom.js";
import { fieldLabel, t } from "../i18n.js";
import { setText } from "../typing.js";

/** @import { Field } from "../../client.js" */
/** @import { End } from "../bounds.js" */
/** @import { Extent } from "../requests/answer.js" */
/** @import { Store } from "../store.js" */

const ENDS = /** @type {const} */ (["min", "max"]);

export class RangeView {
  #problem = h("p", { class: "problem", role: "status" });
  /** Each end's text in the state when it was last shown or typed. */
  #shown = { min: "", max: "" };
  #field;
  #store;
  #inputs;

  /**
   * @param {Field} field
   * @param {Store} store
   */
  constructor(field, store) {
    this.#field = field;
    this.#store = store;
    this.#problem.id = `problem-${encodeURIComponent(field.name)}`;
    this.#inputs = { min: this.#input("min"), max: this.#input("max") };
    // A date field shows no placeholder.
    const parts = ENDS.flatMap((end) => [
      field.type === "time" && h("span", { "aria-hidden": "true" }, t(`range.${end}`)),
      this.#inputs[end],
    ]);
    this.element = h("div", {}, h("div", { class: `range ${field.type}` }, ...parts), this.#problem);
  }

  get hasProblem() {
    return this.#problem.textContent !== "";
  }

  /** @param {Extent} [extent] the least and the greatest value among the matches */
  show(extent) {
    for (const end of ENDS) {
      const input = this.#inputs[end];
      const text = this.#textOf(end);
      // A half-typed date is not in the state, so the field is written only when the state has changed.
      if (text !== this.#shown[end]) setText(input, text);
      this.#shown[end] = text;
      input.placeholder = extent ? t(`range.${end}Is`, { value: String(extent[end]) }) : t(`range.${end}`);
      // The keypad of a phone has no minus sign.
      if (extent) input.inputMode = Number(extent.min) < 0 ? "text" : "decimal";
    }
    this.#showProblem();
  }

  /** @param {End} end */
  #textOf(end) {
    return this.#store.state[end].find(([name]) => name === this.#field.name)?.[1] ?? "";
  }

  /** @param {End} end */
  #input(end) {
    const { name, type } = this.#field;
    // A field of type "number" would hide text that it cannot read, and step long ints wrongly.
    const input = h("input", {
      ...(type === "time" ? { type: "date", max: "9999-12-31" } : { autocomplete: "off", maxlength: "64" }),
      "aria-label": t(`range.${end}Label`, { field: fieldLabel(name) }),
      "aria-describedby": this.#problem.id,
    });
    input.addEventListener("input", () => {
      const text = input.value.trim();
      const bounds = this.#store.state[end].filter(([other]) => other !== name);
      if (text) bounds.push([name, text]);
      this.#shown[end] = text;
      this.#store.change({ [end]: bounds }, `${end}.${name}`);
    });
    // Typing part of a date sends no input event.
    for (const event of ["keyup", "blur"]) input.addEventListener(event, () => this.#showProblem());
    return input;
  }

  #showProblem() {
    const [min, max] = ENDS.map((end) => {
      const text = this.#textOf(end);
      const { value, problem } = text ? readBound(text, this.#field.type, end) : {};
      const input = this.#inputs[end];
      const complaint = input.validity.badInput ? t("range.unfinished") : problem && t(`range.${problem}`, { text });
      input.ariaInvalid = String(Boolean(complaint));
      return { value, complaint };
    });
    const inverted = min.value !== undefined && max.value !== undefined && min.value > max.value;
    say(this.#problem, min.complaint ?? max.complaint ?? (inverted ? t("range.inverted") : ""));
  }
}
