// When a search fails, InstantSearch leaves the last hits on the page and says nothing. This widget says why instead.

import { failureText, textsIn } from "../shared/texts.js";

export class FailureMessage {
  $$type = "tsute.failureMessage";
  #results;
  #ownDisplay;
  #message;
  #lang;

  /**
   * @param {HTMLElement} results
   * @param {string | undefined} lang
   */
  constructor(results, lang) {
    this.#results = results;
    this.#ownDisplay = results.style.display;
    this.#lang = lang;
    this.#message = document.createElement("div");
    this.#message.className = "tsute-failure";
    this.#message.setAttribute("role", "alert");
  }

  init() {
    this.#results.before(this.#message);
  }

  /** Without this, InstantSearch would not render the widget when the very first search fails. */
  shouldRender() {
    return true;
  }

  /**
   * While the next search is on its way, the hits are still the old ones, so the message stays.
   * @param {{status: string, error?: Error}} state
   */
  render({ status, error }) {
    if (status === "error" && error) this.#show(failureText(error, textsIn(this.#lang)));
    if (status === "idle") this.#show("");
  }

  dispose() {
    this.#show("");
    this.#message.remove();
  }

  /** @param {string} text An empty one brings the results back. */
  #show(text) {
    this.#message.textContent = text;
    // The hidden attribute would lose to a site's own rule for display.
    this.#results.style.display = text ? "none" : this.#ownDisplay;
  }
}
