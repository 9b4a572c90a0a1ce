/**
 * Defines <tsute-search>: a search box for people, or with `for` an @mention picker for a textarea.
 *
 *     <script type="module" src="https://search.example.com/web/search-box.js"></script>
 *     <tsute-search index="people" token-url="/search-token" href="/people/{id}"></tsute-search>
 *
 * @module
 */

/// <reference path="./search-box/globals.d.ts" preserve="true" />

import { Client, tokenFrom } from "./client.js";
import { Finder } from "./search-box/finder.js";
import { MentionField } from "./search-box/mention-field.js";
import { Picker } from "./search-box/picker.js";
import { SearchField } from "./search-box/search-field.js";
import { ATTRIBUTES, settingsOf } from "./search-box/settings.js";
import { styleSheet } from "./search-box/styles.js";
import { textsFor } from "./shared/texts.js";

/** @import { Hit } from "./client.js" */

/** @typedef {import("./shared/texts.js").Texts} Texts */
/** @typedef {CustomEvent<{hit: Hit, label: string, url: string | null}>} TsuteSelectEvent Someone was picked. */
/** @typedef {CustomEvent<{query: string, url: string | null}>} TsuteSubmitEvent All results were asked for. */
/** @typedef {CustomEvent<{error: Error}>} TsuteErrorEvent A search failed. */

/** A script that a tsute server has served searches that server. Any other searches the page's own origin. */
const DEFAULT_BASE_URL = /^(https?:[^?#]*)\/web\/search-box\.js(?:[?#]|$)/.exec(import.meta.url)?.[1] ?? "";

/**
 * A server that renders pages may import this module, and has no HTMLElement.
 * @type {typeof HTMLElement}
 */
const BaseElement = globalThis.HTMLElement ?? Object;

export class TsuteSearch extends BaseElement {
  static observedAttributes = ATTRIBUTES;
  static formAssociated = true;

  /** @type {Client | null} */
  #client = null;
  /** @type {Partial<Texts>} */
  #texts = {};
  /** @type {Finder | undefined} */
  #finder;
  /** @type {MentionField | undefined} */
  #mentionField;
  #searchField;
  #picker;
  #internals = this.attachInternals();
  /** Unlike isConnected, this stays false while an element in the page is given its first attributes. */
  #started = false;
  /** Whether this viewer has used the box. If not, its text is the site's own, which a change of viewer keeps. */
  #used = false;
  #languageObserver = new MutationObserver(() => this.#translate());
  /**
   * Back can restore a page, with what was typed and found, after its viewer has signed out.
   * @param {PageTransitionEvent} event
   */
  #onPageShow = (event) => {
    if (event.persisted) this.#forgetViewer();
  };

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open", delegatesFocus: true });
    root.adoptedStyleSheets = [styleSheet()];
    this.#picker = new Picker({
      root,
      finder: () => this.#currentFinder(),
      field: () => this.#mentionField ?? this.#searchField,
      settings: () => settingsOf(this),
      texts: () => this.#currentTexts(),
      emit: (type, detail) => this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, cancelable: true, composed: true })),
    });
    this.#searchField = new SearchField(root, this.#picker, this.#internals);
  }

  /** The client to search with, in place of one made from `base-url` and `token-url`. */
  get client() {
    return this.#client;
  }

  /** @param {Client | null | undefined} client */
  set client(client) {
    if ((client ?? null) === this.#client) return;
    this.#client = client ?? null;
    this.#forgetViewer();
  }

  /**
   * Texts that replace the built-in ones.
   * @returns {Partial<Texts>}
   */
  get texts() {
    return this.#texts;
  }

  /** @param {Partial<Texts> | null | undefined} texts */
  set texts(texts) {
    this.#texts = texts ?? {};
    this.#translate();
  }

  /**
   * The text in the search box.
   * @returns {string}
   */
  get value() {
    return this.#searchField.value;
  }

  /** @param {string | null | undefined} value */
  set value(value) {
    this.#searchField.value = value ?? "";
  }

  connectedCallback() {
    this.#adoptEarlyProperties();
    this.#started = true;
    this.#chooseField();
    this.#translate();
    this.#languageObserver.observe(this.ownerDocument, { subtree: true, attributeFilter: ["lang"] });
    window.addEventListener("pageshow", this.#onPageShow);
    // The browser looks for autofocus before a module script has run, when the element cannot take the focus yet.
    if (this.autofocus && document.activeElement === document.body) this.focus();
  }

  disconnectedCallback() {
    this.#started = false;
    this.#languageObserver.disconnect();
    window.removeEventListener("pageshow", this.#onPageShow);
    this.#chooseField();
    // Someone else may have signed in by the time that the element is back.
    this.#finder = undefined;
  }

  formResetCallback() {
    this.#searchField.reset(this.getAttribute("value") ?? "");
  }

  /** @param {boolean} disabled */
  formDisabledCallback(disabled) {
    this.#searchField.setDisabled(disabled);
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} after
   */
  attributeChangedCallback(name, before, after) {
    if (before === after) return;
    switch (name) {
      case "base-url":
      case "token-url":
        this.#forgetViewer();
        break;
      case "index":
        this.#finder = undefined;
        this.#picker.restart();
        break;
      case "for":
        this.#chooseField();
        break;
      case "label":
      case "placeholder":
      case "lang":
        this.#translate();
        break;
      case "value":
        this.#searchField.value = after ?? "";
        break;
      default:
        this.#picker.restart();
    }
  }

  /** A property that was set before the element was defined hides the accessor of the same name. */
  #adoptEarlyProperties() {
    for (const name of ["client", "texts", "value"]) {
      if (!Object.hasOwn(this, name)) continue;
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  #chooseField() {
    this.#picker.close();
    this.#mentionField?.release();
    const id = this.getAttribute("for");
    this.#mentionField = this.#started && id !== null ? new MentionField(this, id, this.#picker) : undefined;
  }

  #currentTexts() {
    return textsFor(this, { ...this.#texts, label: this.getAttribute("label") || this.#texts.label });
  }

  #translate() {
    const { label } = this.#currentTexts();
    this.#searchField.describe(label, this.getAttribute("placeholder") ?? label);
  }

  #currentFinder() {
    this.#used = true;
    this.#finder ??= new Finder(this.#client ?? this.#clientFromAttributes(), this.getAttribute("index") ?? "");
    return this.#finder;
  }

  #clientFromAttributes() {
    const tokenURL = this.getAttribute("token-url");
    const baseURL = this.getAttribute("base-url") ?? DEFAULT_BASE_URL;
    return new Client({ baseURL, token: tokenURL ? tokenFrom(tokenURL) : null });
  }

  #forgetViewer() {
    this.#picker.close();
    this.#finder = undefined;
    if (this.#used) this.#searchField.reset("");
    this.#used = this.#searchField.hasFocus;
  }
}

if (globalThis.customElements && !customElements.get("tsute-search")) customElements.define("tsute-search", TsuteSearch);
