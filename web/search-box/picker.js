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
  /** @type {AbortController | undefined} Aborts the search that has yet to be answered. */
  #pending;
  /** Whether Enter came before the answer, whose first hit is then picked. */
  #picksFirst = false;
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

  get hasActiveRow() {
    return this.#popup.activeRow !== undefined;
  }

  prepare() {
    this.#context.finder().prepare(this.#context.settings());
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
    this.#picksFirst = false;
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
   * Makes the next or the previous row active. It does nothing while the rows are stale, so no key can pick one.
   * @param {1 | -1} step
   */
  move(step) {
    if (this.hasRows && !this.#pending) this.#popup.move(step);
  }

  deactivate() {
    this.#popup.activate(-1);
  }

  pickActive() {
    this.#popup.activeRow?.pick();
  }

  /**
   * Goes to the page of all results. Without such a page, searches again at once.
   * Someone who typed faster than the server answered gets the first hit, as they would have after waiting.
   * @param {string} query
   */
  submit(query) {
    const url = this.#resultsURL(query);
    const wasWaiting = this.#pending !== undefined;
    this.close();
    if (!this.#context.emit("tsute-submit", { query, url })) return;
    if (url) {
      location.assign(url);
      return;
    }
    this.search(query);
    this.#picksFirst = wasWaiting;
  }

  /**
   * Tells the site about an error. A site with no script of its own has only the console to learn it from.
   * @param {Error} error
   */
  report(error) {
    if (this.#context.emit("tsute-error", { error })) console.error("<tsute-search>:", error.message);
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
    this.report(error);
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
      const hasGoneOn = settings.mentions && /\s/.test(query);
      if (!query || hasGoneOn) this.#popup.close();
      else this.#popup.showMessage(texts.noOne);
      return;
    }

    /** @type {Row[]} */
    const rows = hits.map((hit) => {
      const choice = { hit, label: labelOf(hit, layout), url: fillURL(settings.href, valuesOf(hit)) };
      return { ...hitRow(hit, layout, settings, texts), url: choice.url, pick: () => this.#pick(choice, settings) };
    });
    if (this.#picksFirst) {
      rows[0].pick();
      return;
    }
    const url = query && this.#resultsURL(query);
    if (url) {
      // By the time of a click, more may have been typed.
      const pick = () => this.submit(this.#query || query);
      rows.push({ content: [texts.allResults], spoken: texts.allResults, url, part: "all", pick });
    }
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
