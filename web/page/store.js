import { queryString, readState } from "./state.js";

/** @import { State } from "./state.js" */

/** Safari throws if a page writes its history more than about ten times a second, as a slider would. */
const HISTORY_PAUSE = 150;

/** Holds the state, and keeps it in step with the browser's history. */
export class Store {
  state = readState();
  /** @type {(gesture?: string) => void} */
  onChange = () => {};
  /** Called when the visitor asks for the same state again. */
  onRepeat = () => {};
  /** @type {string | undefined} */
  #gesture;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pending;

  constructor() {
    addEventListener("popstate", () => {
      clearTimeout(this.#pending);
      this.#gesture = undefined;
      this.state = readState();
      this.onChange();
    });
  }

  /**
   * Changes the state, and returns to the first page unless the change names one.
   * A click that changes nothing asks for the same state again.
   * @param {Partial<State>} change
   * @param {string} [gesture] changes in a row with one gesture, such as typing, are one step of history
   */
  change(change, gesture) {
    const next = { ...this.state, page: 1, ...change };
    if (queryString(next) === queryString(this.state)) {
      if (!gesture) this.repeat();
      return;
    }
    clearTimeout(this.#pending);
    if (gesture && gesture === this.#gesture) {
      this.#pending = setTimeout(() => this.#record(), HISTORY_PAUSE);
    } else {
      this.endGesture();
      history.pushState(null, "", queryString(next));
    }
    this.state = next;
    this.#gesture = gesture;
    this.onChange(gesture);
  }

  /** Asks for the same state again, since the index may have changed. */
  repeat() {
    this.endGesture();
    this.onRepeat();
  }

  /** Makes the next change a step of its own. */
  endGesture() {
    if (this.#gesture) this.#record();
    this.#gesture = undefined;
  }

  /**
   * Fills in what the URL left open, without a step of history.
   * @param {Partial<State>} defaults
   */
  setDefaults(defaults) {
    this.state = { ...this.state, ...defaults };
    this.#record();
  }

  #record() {
    history.replaceState(null, "", queryString(this.state));
  }
}
