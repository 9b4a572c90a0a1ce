/** How long typing must pause before a request goes out, in milliseconds. */
export const TYPING_PAUSE = 60;

/** Runs one load at a time: starting another cancels the one before and drops its outcome. */
export class Latest {
  #current = new AbortController();

  cancel() {
    this.#current.abort();
  }

  /**
   * @template T
   * @param {number} delay milliseconds to wait first
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {(value: T) => void} onValue
   * @param {(error: unknown) => void} onError
   */
  run(delay, load, onValue, onError) {
    this.cancel();
    this.#current = new AbortController();
    const { signal } = this.#current;
    setTimeout(() => {
      if (signal.aborted) return;
      load(signal).then(
        (value) => signal.aborted || onValue(value),
        (error) => signal.aborted || onError(error),
      );
    }, delay);
  }
}
