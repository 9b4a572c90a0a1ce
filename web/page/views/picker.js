// The "searching as" combobox.

import { h, isComposing } from "../../shared/dom.js";
import { byId } from "../dom.js";
import { t } from "../i18n.js";
import { Latest, TYPING_PAUSE } from "../requests/latest.js";
import { findPeople } from "../requests/people.js";
import { setText } from "../typing.js";

/** @import { Person, Session } from "../requests/session.js" */

export class ViewerPicker {
  #input = byId("viewer", HTMLInputElement);
  #list = byId("viewers");
  #clear = byId("no-viewer");
  #latest = new Latest(() => this.#showStatus(t("searching")));
  /** @type {Person[]} */
  #people = [];
  /** The position of the option that Enter would pick. @type {number | undefined} */
  #active;
  #viewer = "";
  #name = "";
  /** Whether the list is open or being fetched. */
  #editing = false;
  /** Whether the box holds what the visitor typed, and not the viewer's name. */
  #typed = false;
  /** Whether the list is for an earlier text. */
  #listIsStale = false;
  /** Whether Enter was pressed while the list was stale. */
  #enterIsPending = false;
  #session;
  #onPick;

  /**
   * @param {Session} session
   * @param {(id: string) => void} onPick
   */
  constructor(session, onPick) {
    this.#session = session;
    this.#onPick = onPick;
    this.#input.placeholder = t("viewer.placeholder");
    this.#input.disabled = !session.hasKey;
    byId("picker").hidden = session.index.caller.kind === "public";

    this.#input.addEventListener("input", () => this.#find(this.#input.value.trim()));
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
    this.#input.addEventListener("focus", () => {
      if (!this.#editing) this.#selectName();
    });
    this.#input.addEventListener("blur", () => this.#close());
    this.#input.addEventListener("mousedown", (event) => {
      if (this.#editing || event.button !== 0) return;
      // The browser would put a caret into the name, and typing would then add to it.
      event.preventDefault();
      this.#input.focus();
      this.#selectName();
      this.#find("");
    });
    // Keeps the focus in the input, whose blur would close the list before the click.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
    this.#clear.addEventListener("click", () => {
      onPick("");
      this.#input.focus();
    });
  }

  /** @param {string} viewer */
  show(viewer) {
    this.#viewer = viewer;
    this.#name = this.#session.viewers.nameOf(viewer);
    this.#clear.hidden = !viewer || !this.#session.hasKey;
    this.#input.ariaInvalid = String(this.#session.viewers.isUnknown(viewer));
    if (this.#editing) return;
    const changed = setText(this.#input, this.#name);
    if (changed) this.#selectName();
  }

  /** Lets the next key replace the name, and not add to it. */
  #selectName() {
    if (document.activeElement === this.#input) this.#input.select();
  }

  /** @param {string} text */
  #find(text) {
    this.#editing = true;
    this.#typed = text !== "";
    this.#listIsStale = true;
    this.#enterIsPending = false;
    this.#deactivate();
    this.#latest.run(
      TYPING_PAUSE,
      (signal) => findPeople(this.#session, text, this.#viewer, signal),
      ({ people, unlisted }) => {
        this.#listIsStale = false;
        this.#open([...people, ...unlisted.map((id) => ({ id, name: t("viewer.raw", { id }), detail: "" }))]);
        // Without a text the list is only examples, of which none is a best match.
        if (text) this.#activate(0);
        if (this.#enterIsPending) this.#confirm();
      },
      () => {
        this.#listIsStale = false;
        this.#showStatus(t("viewer.failed"));
      },
    );
  }

  /** @param {string} status what to say in place of the people */
  #showStatus(status) {
    this.#open([]);
    this.#list.append(h("li", { role: "option", "aria-disabled": "true" }, status));
  }

  /** @param {Person[]} people */
  #open(people) {
    this.#people = people;
    const options = people.map(({ id, name, detail }, i) => {
      const option = h("li", { id: `viewer-${i}`, role: "option" }, h("bdi", {}, name), " ");
      option.append(h("small", {}, detail ? `${id} · ${detail}` : id));
      option.addEventListener("click", () => this.#pick(id));
      return option;
    });
    this.#list.replaceChildren(...options);
    this.#deactivate();
    this.#list.hidden = false;
    this.#input.setAttribute("aria-expanded", "true");
  }

  /** @param {number} position */
  #activate(position) {
    const active = (position + this.#people.length) % this.#people.length;
    this.#active = active;
    [...this.#list.children].forEach((option, i) => option.setAttribute("aria-selected", String(i === active)));
    this.#input.setAttribute("aria-activedescendant", `viewer-${active}`);
    this.#list.children[active].scrollIntoView({ block: "nearest" });
  }

  #deactivate() {
    this.#active = undefined;
    for (const option of this.#list.children) option.removeAttribute("aria-selected");
    this.#input.removeAttribute("aria-activedescendant");
  }

  /** @param {1 | -1} step */
  #move(step) {
    if (!this.#editing) return this.#find("");
    // In a stale list, a quick Down and Enter would pick someone whom the text does not name.
    if (this.#listIsStale || this.#people.length === 0) return;
    if (this.#active !== undefined) this.#activate(this.#active + step);
    else this.#activate(step > 0 ? 0 : -1);
  }

  /** Picks the active option. Without one, an empty box means nobody, and an untouched box the same viewer. */
  #confirm() {
    const text = this.#input.value.trim();
    if (this.#active !== undefined) this.#pick(this.#people[this.#active].id);
    else if (text === "") this.#pick("");
    else if (!this.#typed) this.#pick(this.#viewer);
    else if (this.#listIsStale) this.#enterIsPending = true;
    else this.#find(text); // the look-up had failed
  }

  /** @param {string} id */
  #pick(id) {
    this.#close();
    this.#onPick(id);
  }

  #close() {
    this.#latest.cancel();
    this.#editing = false;
    this.#typed = false;
    this.#listIsStale = false;
    this.#people = [];
    this.#deactivate();
    this.#list.hidden = true;
    this.#input.setAttribute("aria-expanded", "false");
    setText(this.#input, this.#name);
    this.#selectName();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (isComposing(event)) return;
    switch (event.key) {
      case "ArrowDown":
        this.#move(1);
        break;
      case "ArrowUp":
        this.#move(-1);
        break;
      case "Enter":
        this.#confirm();
        break;
      case "Escape":
        this.#close();
        break;
      default:
        return;
    }
    event.preventDefault();
  }
}
