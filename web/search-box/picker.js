// Searching as someone types, and picking from what was found. Both kinds of field use it.

import { failureText } from "../shared/texts.js";
import { Popup } from "./popup.js";
import { hitRow, labelOf } from "./row.js";
import { fillURL, valuesOf } from "./templates.js";

/** @import { Hit } from "../client.js" */
/** @import { Finder, Found } from "./finder.js" */
/** @import { Owner, Row } from "./popup.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Texts } from "../shared/texts.js" */

/** @typedef {{hit: Hit, label: string, url: string | null}} Choice */
/** @typedef {Owner & {accept: (choice: Choice, settings: Settings) => void}} Field */

/**
 * What the picker needs from the element. All but the root can change.
 * @typedef {object} Context
 * @property {ShadowRoot} root
 * @property {() => Finder} finder
 * @property {() => Field} field
 * @property {() => Settings} settings
 * @property {() => Texts} texts
 * @property {(type: string, detail: object) => boolean} emit Gives false if a listener cancelled the event.
 */

/** The milliseconds without a key after which a search is sent. */
const TYPING_PAUSE = 100;
/** For this many milliseconds, what was found for earlier words stays in view, so that the list does not flicker. */
const STALE_LIFETIME = 800;

export class Picker {
  #context;
  #popup;
  /** @type {string | undefined} The words that are being searched for or shown. */
  #query;
  /** @type {AbortController | undefined} Of the search that has yet to be answered. */
  #pending;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #typingTimer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #staleTimer;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
    this.#popup = new Popup(context.root, context.field);
  }

  /** Whether the popup is open, or will be when a search is answered. */
  get isEngaged() {
    return this.#popup.isOpen || this.#pending !== undefined;
  }

  get hasRows() {
    return this.#popup.hasRows;
  }

  prepare() {
    this.#context.finder().prepare();
  }

  /**
   * Searches once the typing pauses. An IME reports the same words again when it ends, which changes nothing.
   * @param {string} query
   */
  type(query) {
    if (query !== this.#query) this.search(query, TYPING_PAUSE);
  }

  /**
   * @param {string} query
   * @param {number} [delay]
   */
  search(query, delay = 0) {
    this.#pending?.abort();
    clearTimeout(this.#typingTimer);
    this.#query = query;
    this.#pending = new AbortController();
    const { signal } = this.#pending;
    this.#typingTimer = setTimeout(() => this.#send(query, signal), delay);
    this.#staleTimer ??= setTimeout(() => this.#popup.showMessage(this.#context.texts().searching), STALE_LIFETIME);
    if (this.hasRows) this.#popup.markStale();
  }

  /** Drops what was found under other settings, and searches again. */
  restart() {
    const query = this.#query;
    this.close();
    if (query !== undefined) this.search(query);
  }

  close() {
    this.#stopWaiting();
    this.#query = undefined;
    this.#popup.close();
  }

  /**
   * Makes the next or the previous row active. A row of earlier words never is, so no key can pick it.
   * @param {1 | -1} step
   */
  move(step) {
    if (this.hasRows && !this.#pending) this.#popup.move(step);
  }

  deactivate() {
    this.#popup.activate(-1);
  }

  /** Picks the active row, and says whether there was one. */
  pickActive() {
    const row = this.#popup.activeRow;
    row?.pick();
    return row !== undefined;
  }

  /**
   * Goes to the page of all results. Without such a page, searches again at once.
   * @param {string} query
   */
  submit(query) {
    const url = this.#resultsURL(query);
    this.close();
    if (!this.#context.emit("tsute-submit", { query, url })) return;
    if (url) location.assign(url);
    else this.search(query);
  }

  /** @param {string} query */
  #resultsURL(query) {
    return fillURL(this.#context.settings().resultsHref, new Map([["query", query]]));
  }

  #stopWaiting() {
    this.#pending?.abort();
    this.#pending = undefined;
    clearTimeout(this.#typingTimer);
    clearTimeout(this.#staleTimer);
    this.#staleTimer = undefined;
  }

  /**
   * @param {string} query
   * @param {AbortSignal} signal
   */
  async #send(query, signal) {
    const settings = this.#context.settings();
    let found;
    try {
      found = await this.#context.finder().find(query, settings, signal);
    } catch (error) {
      if (!signal.aborted) this.#fail(error instanceof Error ? error : new Error(String(error)));
      return;
    }
    if (!signal.aborted) this.#show(query, found, settings);
  }

  /** @param {Error} error */
  #fail(error) {
    this.#stopWaiting();
    this.#popup.showMessage(failureText(error, this.#context.texts()));
    // A site with no script of its own has only the console to learn the cause from.
    if (this.#context.emit("tsute-error", { error })) console.error("<tsute-search>:", error.message);
  }

  /**
   * @param {string} query
   * @param {Found} found
   * @param {Settings} settings
   */
  #show(query, { hits, total, layout }, settings) {
    this.#stopWaiting();
    const texts = this.#context.texts();
    if (hits.length === 0) {
      // After a space, the writer of a mention has probably gone on with the sentence.
      const seeksNobody = !query || (settings.mentions && /\s/.test(query));
      if (seeksNobody) this.#popup.close();
      else this.#popup.showMessage(texts.noOne);
      return;
    }

    /** @type {Row[]} */
    const rows = hits.map((hit) => {
      const choice = { hit, label: labelOf(hit, layout), url: fillURL(settings.href, valuesOf(hit)) };
      return { ...hitRow(hit, layout, settings, texts), url: choice.url, pick: () => this.#pick(choice, settings) };
    });
    const url = query && this.#resultsURL(query);
    const { allResults } = texts;
    if (url) rows.push({ content: [allResults], spoken: allResults, url, part: "all", pick: () => this.submit(this.#query || query) });
    this.#popup.showRows(rows, texts.label, texts.found(hits.length, total));
    // Enter leads to the page of all results where there is one, and otherwise to the best hit.
    if (!url) this.#popup.activate(0);
  }

  /**
   * @param {Choice} choice
   * @param {Settings} settings
   */
  #pick(choice, settings) {
    const field = this.#context.field();
    this.close();
    if (this.#context.emit("tsute-select", { ...choice })) field.accept(choice, settings);
  }
}
