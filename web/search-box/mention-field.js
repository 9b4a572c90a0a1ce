// A textarea of the page, in which an @ opens the picker.

import { h, hasModifier, offerKey, setAttribute } from "../shared/dom.js";
import { characterRect } from "./caret.js";
import { mentionAt } from "./mention-text.js";
import { fill, valuesOf } from "./templates.js";

/** @import { Mention } from "./mention-text.js" */
/** @import { Choice, Picker } from "./picker.js" */
/** @import { Row } from "./popup.js" */
/** @import { Settings } from "./settings.js" */

/** @typedef {HTMLTextAreaElement | HTMLInputElement} Textarea */

const ARIA_ATTRIBUTES = ["aria-autocomplete", "aria-haspopup", "aria-controls", "aria-activedescendant"];

export class MentionField {
  #host;
  #picker;
  #listening = new AbortController();
  /** @type {Textarea | undefined} */
  #textarea;
  /** @type {Map<string, string | null>} The textarea's own ARIA attributes, which it gets back. */
  #ownAttributes = new Map();
  /** @type {Mention | undefined} The mention that is being typed. */
  #mention;
  /** The position of the @ at which Escape closed the list, or -1. */
  #dismissedAt = -1;
  #composing = false;
  #inserting = false;

  /**
   * @param {HTMLElement} host
   * @param {string} id The id of the textarea.
   * @param {Picker} picker
   */
  constructor(host, id, picker) {
    this.#host = host;
    this.#picker = picker;
    host.id ||= `tsute-search-${Math.random().toString(36).slice(2)}`;

    // Listening at the root finds a textarea that is added or replaced later. Capturing puts the picker ahead of the
    // page's own handlers, such as one that sends the message on Enter.
    const root = /** @type {Document | ShadowRoot} */ (host.getRootNode());
    const options = { capture: true, signal: this.#listening.signal };
    /** @type {(type: string, handle: (event: Event) => void) => void} */
    const on = (type, handle) => {
      /** @param {Event} event */
      const listener = (event) => {
        const { target } = event;
        if (this.#inserting || !isTextarea(target) || target.id !== id) return;
        this.#adopt(target);
        handle(event);
      };
      root.addEventListener(type, listener, options);
    };
    root.addEventListener("focusin", ({ target }) => this.#checkPage(target, id), options);
    on("focusin", () => picker.prepare());
    on("focusout", () => this.#end());
    on("compositionstart", () => (this.#composing = true));
    on("compositionend", () => (this.#composing = false));
    on("input", () => this.#followText());
    on("keydown", (event) => {
      if (event instanceof KeyboardEvent && !hasModifier(event)) offerKey(event, (key) => this.#handleKey(key));
    });
    host.ownerDocument.addEventListener("selectionchange", () => this.#followCaret(), options);
  }

  /** Leaves the textarea as it was found. */
  release() {
    this.#listening.abort();
    this.#restoreAttributes();
  }

  anchor() {
    if (!this.#textarea || !this.#mention || !this.#host.shadowRoot) return new DOMRect();
    return characterRect(this.#textarea, this.#mention.start, this.#host.shadowRoot);
  }

  /**
   * The textarea cannot refer to an id inside the shadow root. So each row gets an empty option in the page's own
   * tree, which a slot lays over the row.
   * @param {HTMLElement} element
   * @param {Row} row
   * @param {number} position
   */
  optionFor(element, { spoken }, position) {
    const slot = `option-${position}`;
    const option = h("div", { id: `${this.#host.id}-${slot}`, slot, role: "option", "aria-label": spoken });
    for (const child of element.children) child.setAttribute("aria-hidden", "true");
    element.append(h("slot", { name: slot }));
    this.#host.append(option);
    return option;
  }

  /**
   * A textarea may be neither a combobox nor expanded, so only the status says that the list has opened.
   * @param {boolean} expanded
   * @param {HTMLElement | undefined} active
   */
  reflect(expanded, active) {
    if (!this.#textarea) return;
    setAttribute(this.#textarea, "aria-controls", expanded ? this.#host.id : this.#ownAttributes.get("aria-controls"));
    setAttribute(this.#textarea, "aria-activedescendant", active?.id);
  }

  /**
   * @param {Choice} choice
   * @param {Settings} settings
   */
  accept({ hit, label }, settings) {
    const textarea = this.#textarea;
    // The page's script may have changed the text since it was typed.
    const mention = this.#mentionAtCaret();
    this.#end();
    if (!textarea || !mention) return;
    const text = fill(settings.mention, valuesOf(hit)) ?? `@${label}`;
    const end = textarea.value[mention.end] === " " ? mention.end + 1 : mention.end;

    this.#inserting = true;
    // Losing the focus is the only way to make an IME give up its draft.
    if (this.#composing) textarea.blur();
    this.#composing = false;
    textarea.focus();
    textarea.setSelectionRange(mention.start, end);
    // Only this command, though deprecated, edits as typing does: it can be undone, and it fires an input event.
    textarea.ownerDocument.execCommand("insertText", false, `${text.replace(/\s+/g, " ")} `);
    this.#inserting = false;
  }

  /**
   * Reports the mistakes in a page that would otherwise make the picker fail in silence.
   * @param {EventTarget | null} focused
   * @param {string} id
   */
  #checkPage(focused, id) {
    const named = id && focused instanceof Element && focused.closest(`#${CSS.escape(id)}`);
    if (!named) return;
    if (!isTextarea(named)) {
      this.#picker.report(new Error(`for="${id}" must name a textarea or a text input, not this <${named.localName}>`));
    }
    const dialog = named.closest("dialog:modal");
    if (dialog && !dialog.contains(this.#host)) {
      this.#picker.report(new Error(`the element must be in the same modal dialog as #${id}, or its list cannot be clicked`));
    }
  }

  /** @param {Textarea} textarea */
  #adopt(textarea) {
    if (textarea === this.#textarea) return;
    this.#end();
    this.#restoreAttributes();
    this.#textarea = textarea;
    this.#ownAttributes = new Map(ARIA_ATTRIBUTES.map((name) => [name, textarea.getAttribute(name)]));
    textarea.setAttribute("aria-autocomplete", "list");
    textarea.setAttribute("aria-haspopup", "listbox");
  }

  #restoreAttributes() {
    if (!this.#textarea) return;
    for (const [name, value] of this.#ownAttributes) setAttribute(this.#textarea, name, value);
  }

  #mentionAtCaret() {
    if (!this.#textarea) return undefined;
    const { value, selectionStart, selectionEnd } = this.#textarea;
    // An IME may select a part of its draft.
    if (selectionEnd === null || (selectionStart !== selectionEnd && !this.#composing)) return undefined;
    return mentionAt(value, selectionEnd);
  }

  #followText() {
    const mention = this.#mentionAtCaret();
    // Escape holds until the writer starts another mention, or deletes back to the @.
    if (!mention?.typed || mention.start !== this.#dismissedAt) this.#dismissedAt = -1;
    // A name may go on after a space, but the words after a finished mention do not open it again.
    const isFinished = mention && /\s/.test(mention.typed) && mention.start !== this.#mention?.start;
    if (!mention || isFinished || mention.start === this.#dismissedAt) {
      this.#end();
      return;
    }
    this.#mention = mention;
    this.#picker.type(mention.typed.trim());
  }

  /** Ends the mention if the caret has left its end. */
  #followCaret() {
    if (!this.#mention || this.#composing) return;
    if (this.#mentionAtCaret()?.end !== this.#mention.end) this.#end();
  }

  #end() {
    this.#picker.close();
    this.#mention = undefined;
  }

  /**
   * Says whether it used the key.
   * @param {string} key
   */
  #handleKey(key) {
    const picker = this.#picker;
    this.#followCaret();
    if (key === "Escape" && picker.isEngaged) {
      this.#dismissedAt = this.#mention?.start ?? -1;
      this.#end();
      return true;
    }
    if (!picker.hasRows) return false;
    switch (key) {
      case "ArrowDown":
      case "ArrowUp":
        picker.move(key === "ArrowDown" ? 1 : -1);
        return true;
      case "Enter":
      case "Tab":
        // While the rows are stale, none is active. The key is still used, or it might send a half-written message.
        picker.pickActive();
        return true;
      default:
        return false;
    }
  }
}

/**
 * An input of a type such as email does not tell where its caret is.
 * @param {EventTarget | null} target
 * @returns {target is Textarea}
 */
const isTextarea = (target) => target instanceof HTMLTextAreaElement || (target instanceof HTMLInputElement && target.selectionEnd !== null);
