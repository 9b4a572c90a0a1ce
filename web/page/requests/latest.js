/** How long typing must pause before a request goes out, in milliseconds. */
export const TYPING_PAUSE = 60;
/** How long the last outcome may stay on show while newer loads go unanswered, in milliseconds. */
const STALE_LIMIT = 5000;

/** Runs one load at a time: starting another cancels the one before and drops its outcome. */
export class Latest {
  #current = new AbortController();
  /** Counts from the first unanswered load, so that more typing does not put it off. @type {ReturnType<typeof setTimeout> | undefined} */
  #staleTimer;
  #onStale;

  /** @param {() => void} [onStale] called when the last outcome has been out of date for too long */
  constructor(onStale) {
    this.#onStale = onStale;
  }

  cancel() {
    this.#current.abort();
    this.#stopStaleTimer();
  }

  /**
   * @template T
   * @param {number} delay milliseconds to wait first
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {(value: T) => void} onValue
   * @param {(error: unknown) => void} onError
   */
  run(delay, load, onValue, onError) {
    this.#current.abort();
    this.#current = new AbortController();
    const { signal } = this.#current;
    if (this.#onStale) this.#staleTimer ??= setTimeout(this.#onStale, STALE_LIMIT);

    /** @param {() => void} report */
    const finish = (report) => {
      if (signal.aborted) return;
      this.#stopStaleTimer();
      report();
    };
    setTimeout(() => {
      if (signal.aborted) return;
      load(signal).then(
        (value) => finish(() => onValue(value)),
        (error) => finish(() => onError(error)),
      );
    }, delay);
  }

  #stopStaleTimer() {
    clearTimeout(this.#staleTimer);
    this.#staleTimer = undefined;
  }
}
