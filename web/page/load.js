// Loads the files that the page does without at first.

/** The longest pause before each retry, in milliseconds. */
const PAUSES = [400, 1200];
/** How long one try may take, in milliseconds. */
const TIME_LIMIT = 15_000;

/**
 * A file would not load. A browser does not say whether the server is busy, or has been upgraded and
 * has the file no more. Reloading the page answers both, and loses nothing, as the URL holds the state.
 */
export class LoadError extends Error {}

/**
 * @template T
 * @param {URL} url
 * @param {(url: URL) => Promise<T>} load
 * @returns {Promise<T>}
 */
export async function loadFile(url, load) {
  for (let retried = 0; ; retried++) {
    try {
      // A browser remembers that an import failed, so each retry needs a URL of its own.
      return await inTime(load(retried === 0 ? url : new URL(`?retry=${retried}`, url)));
    } catch (cause) {
      if (retried === PAUSES.length) throw new LoadError(`${url} could not be loaded`, { cause });
      const pause = (PAUSES[retried] * (1 + Math.random())) / 2;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

/**
 * Neither an import nor a worker takes a signal, so one that hangs cannot be cancelled. This only stops waiting for it.
 * @template T
 * @param {Promise<T>} loading
 * @returns {Promise<T>}
 */
function inTime(loading) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("no answer came in time")), TIME_LIMIT);
    loading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
