/**
 * A client for tsute's HTTP API, for browsers and Node. /openapi.json describes what each call takes and gives.
 *
 *     const client = new Client({ baseURL: "https://search.example.com", token: tokenFrom("/search-token") });
 *     const { hits } = await client.search("people", { q: "smith", limit: 5 });
 *
 * This file imports nothing, so that a site can copy it alone.
 *
 * @module
 */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {"name" | "text" | "keyword" | "int" | "float" | "bool" | "time" | "place"} type
 * @property {boolean} [many]
 * @property {boolean} [searchable] Whether q looks in this keyword field.
 * @property {number} [weight] Of a field that q looks in; absent if it is 0.
 */

/**
 * @typedef {object} Index
 * @property {string} name
 * @property {string} [alias_of] If the name is an alias, the index that is described.
 * @property {string} generation
 * @property {string} created
 * @property {number} [documents]
 * @property {number} [shards]
 * @property {number} [nodes]
 * @property {number} [edges]
 * @property {Field[]} fields
 */

/** @typedef {{static: number, graph: number, text: number, exact: number}} Weights */
/** @typedef {{directed: boolean, alpha: number, keep: number[], max_fanout: number, scorer: string}} Graph */
/** @typedef {{kind: "key" | "token" | "public", viewer?: string, unrestricted?: boolean}} Caller */

/**
 * An index as one caller sees it. Only a key is told the visibility rule, the weights, the graph, and an alias's shares.
 * @typedef {Index & {caller: Caller, visibility?: string, weights?: Weights, graph?: Graph, shares?: {index: string, percent: number}[]}} Description
 */

/**
 * @typedef {object} SearchParams
 * @property {string} [q]
 * @property {"forgiving" | "strict"} [match] With "strict", name fields match only as text fields do.
 * @property {string[]} [search_in] The fields that q looks in.
 * @property {string} [viewer]
 * @property {Record<string, unknown>} [claims]
 * @property {string} [filter]
 * @property {number[]} [near] A latitude and a longitude, from which distances are measured.
 * @property {string[]} [sort]
 * @property {string[]} [facets]
 * @property {number} [facet_limit]
 * @property {string} [facet_query] Keyword facets list only the values that contain this text.
 * @property {string[]} [stats] The int, float or time fields whose least and greatest values are wanted.
 * @property {number} [limit]
 * @property {number} [offset]
 * @property {string[]} [fields]
 * @property {string[]} [via_fields] Adds graph.people to hits, with these fields.
 * @property {string} [cursor]
 * @property {Partial<Weights>} [weights]
 * @property {boolean} [highlight]
 * @property {boolean} [explain]
 * @property {boolean} [allow_partial]
 * @property {string} [min_generation]
 * @property {boolean} [unrestricted]
 */

/** @typedef {number | bigint} Numeric A whole number is a bigint if a number cannot hold it exactly. */
/** @typedef {string | string[] | Numeric | Numeric[] | boolean} Value A place is its latitude and longitude. */
/** @typedef {{id: string, doc: Record<string, Value>}} Person */
/** @typedef {{hops: number, mutual: number, via: string[], people?: Person[]}} Connection */
/** @typedef {{text: string, match?: boolean}} Span */
/** @typedef {{term: string, field: string, how: string, slips: number, whole: boolean}} NameMatch */
/** @typedef {Weights & {boost: number, closeness: number, names?: NameMatch[]}} Explanation */
/** @typedef {{value: string | Numeric | boolean, count: number}} FacetCount */
/** @typedef {{min: Numeric | string, max: Numeric | string}} Stats Times are strings, as in a document. */

/**
 * @typedef {object} Hit
 * @property {string} id
 * @property {number} [score] Only a key is told it.
 * @property {Record<string, Value>} doc
 * @property {number} [distance_m] The metres from near to the hit's place.
 * @property {Connection} [graph]
 * @property {Record<string, Span[]>} [highlights]
 * @property {Explanation} [explain]
 */

/**
 * @typedef {object} SearchResult
 * @property {number} total
 * @property {string} index The one that answered, which differs from the name of an alias.
 * @property {string} generation
 * @property {number} took_ms
 * @property {string} [next]
 * @property {string[]} missing
 * @property {Hit[]} hits
 * @property {Record<string, FacetCount[]>} [facets]
 * @property {Record<string, Stats>} [stats] A field that no match has a value for is left out.
 */

/** @typedef {{status: number, error: {code: string, message: string}}} FailedSearch */

/**
 * @typedef {object} PathParams
 * @property {string} to
 * @property {string} [viewer]
 * @property {Record<string, unknown>} [claims]
 * @property {string[]} [fields]
 * @property {string} [min_generation]
 * @property {boolean} [unrestricted]
 */

/**
 * @typedef {object} Path
 * @property {number | null} hops Null if there is no chain of at most four hops to someone whom the viewer may see.
 * @property {Person[]} people Those in between, from the viewer's end. A token is told only the first.
 */

/**
 * @typedef {{op: "put" | "patch", doc: Record<string, unknown>}
 *   | {op: "delete", id: string}
 *   | {op: "link", from: string, to: string, weight?: number}
 *   | {op: "unlink" | "block" | "unblock", from: string, to: string}} Change
 */

/** @typedef {{index: string, generation: string, changes: number, unchanged: boolean}} Applied */
/** @typedef {{generation: string, ids: (string | null)[], nodes: (number | null)[]}} Nodes */
/** @typedef {{generation: string, friends: (number[] | null)[], weights?: (number[] | null)[], counts: number[]}} Friends */
/** @typedef {{signal?: AbortSignal}} CallOptions */

/**
 * Gives the visitor's token, or null if nobody is signed in.
 * @callback TokenFunction
 * @param {CallOptions} options The signal aborts when the client stops waiting.
 * @returns {string | null | undefined | Promise<string | null | undefined>}
 */

/**
 * @typedef {object} ClientOptions
 * @property {string} [baseURL] What comes before /v1. The default is the page's own origin.
 * @property {string | null | TokenFunction} [token] An API key or a JWT. A function's result is kept until the server refuses it.
 * @property {number} [timeout] The milliseconds that a whole call may take, or Infinity. The default is 40,000.
 * @property {number} [retries] How often a call is sent again when the server is busy. The default is 4.
 */

const DEFAULT_RETRIES = 4;
/** The longest pause before the first retry, in milliseconds. It doubles with each one. */
const FIRST_PAUSE = 250;
/** No retry is sent later than this after a call began, so a request that the server gave up on is not sent again. */
const RETRY_WINDOW = 10_000;
/**
 * The server and API Gateway give up on a request within 30 seconds, a cold start included.
 * The client outwaits them even on its last retry, so that `apply` learns what became of its changes.
 */
const DEFAULT_TIMEOUT = RETRY_WINDOW + 30_000;
/** setTimeout fires at once if it is given a longer delay. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** A failed call. One that its signal aborts throws the signal's reason instead. */
export class ApiError extends Error {
  /**
   * @param {number} status The HTTP status, or 0 if no whole answer came.
   * @param {string} code The API's code, or one of the client's own: "network" or "timeout" with status 0,
   *   "http" for an answer that is not tsute's, and "token" for a token route that failed.
   * @param {string} message
   * @param {ErrorOptions & {retryAfter?: number}} [options]
   */
  constructor(status, code, message, options) {
    super(message, options);
    this.name = "ApiError";
    this.status = status;
    this.code = code;
    /** The seconds to wait before trying again, if the server said. */
    this.retryAfter = options?.retryAfter;
  }
}

/**
 * Makes a token function from a site's token route. The route gets a GET with the site's cookies,
 * and answers with {"token": "…"}, or with 401 if nobody is signed in.
 * @param {string | URL} url
 * @returns {(options?: CallOptions) => Promise<string | null>}
 */
export function tokenFrom(url) {
  return async ({ signal } = {}) => {
    const headers = { Accept: "application/json" };
    const { response, bytes } = await download(url, { headers, credentials: "include", cache: "no-store", signal }, (cause) => {
      return new ApiError(0, "token", "the token route cannot be reached, or redirects to another origin", { cause });
    });
    const { status } = response;
    if (status === 401) return null;
    if (!response.ok) throw new ApiError(status, "token", `the token route answered with status ${status}`);
    const token = parse(bytes)?.token;
    if (typeof token === "string" && token !== "") return token;
    const fault = response.redirected ? "redirected to another page" : 'did not answer with {"token": "…"}';
    throw new ApiError(status, "token", `the token route ${fault}; if nobody is signed in, it should answer with status 401`);
  };
}

export class Client {
  #baseURL;
  #tokens;
  #timeout;
  #retries;

  /** @param {ClientOptions} [options] */
  constructor({ baseURL = "", token = null, timeout = DEFAULT_TIMEOUT, retries = DEFAULT_RETRIES } = {}) {
    if (!(timeout > 0)) throw new RangeError(`timeout must be a positive number of milliseconds, not ${timeout}`);
    this.#baseURL = baseURL.replace(/\/+$/, "");
    this.#tokens = new TokenCache(typeof token === "function" ? token : () => token, timeout);
    this.#timeout = timeout;
    this.#retries = retries;
  }

  /**
   * Lists the indexes that the caller may read.
   * @param {CallOptions} [options]
   * @returns {Promise<{indexes: Index[]}>}
   */
  indexes(options) {
    return this.#call("/v1/indexes", undefined, options);
  }

  /**
   * Describes an index, and says who the caller counts as there.
   * @param {string} name
   * @param {CallOptions & {viewer?: string}} [options] Of an alias, the index that serves this viewer is described.
   * @returns {Promise<Description>}
   */
  index(name, { viewer, ...options } = {}) {
    return this.#call(indexPath(name) + (viewer ? `?viewer=${encodeURIComponent(viewer)}` : ""), undefined, options);
  }

  /**
   * @param {string} name
   * @param {SearchParams} [params]
   * @param {CallOptions} [options]
   * @returns {Promise<SearchResult>}
   */
  search(name, params = {}, options) {
    return this.#call(`${indexPath(name)}/search`, params, options);
  }

  /**
   * Runs one to ten searches in one request. Each has its own result or error, in the same order.
   * @param {string} name
   * @param {SearchParams[]} searches
   * @param {CallOptions} [options]
   * @returns {Promise<{results: (SearchResult | FailedSearch)[]}>}
   */
  multiSearch(name, searches, options) {
    return this.#call(`${indexPath(name)}/multi-search`, { searches }, options);
  }

  /**
   * Says that a viewer is about to search, so that their first search is quick. A token needs no parameters.
   * @param {string} name
   * @param {Pick<SearchParams, "viewer" | "claims">} [params]
   * @param {CallOptions} [options]
   * @returns {Promise<{}>}
   */
  announce(name, params = {}, options) {
    return this.#call(`${indexPath(name)}/announce`, params, options);
  }

  /**
   * Finds a shortest chain of friends from the viewer to someone.
   * @param {string} name
   * @param {PathParams} params
   * @param {CallOptions} [options]
   * @returns {Promise<Path>}
   */
  path(name, params, options) {
    return this.#call(`${indexPath(name)}/path`, params, options);
  }

  /**
   * Applies changes in order, all or none, and resolves once they are durable. It takes a write key.
   * @param {string} name
   * @param {Change[]} changes
   * @param {CallOptions} [options]
   * @returns {Promise<Applied>}
   */
  apply(name, changes, options) {
    return this.#call(`${indexPath(name)}/changes`, changes, options);
  }

  /**
   * Translates ids into node numbers, or back. It takes a key.
   * @param {string} name
   * @param {{ids?: string[], nodes?: number[], generation?: string}} body
   * @param {CallOptions} [options]
   * @returns {Promise<Nodes>}
   */
  nodes(name, body, options) {
    return this.#call(`${indexPath(name)}/nodes`, body, options);
  }

  /**
   * Fetches the friend lists of as many of the first nodes as fit in an answer. It takes a key.
   * @param {string} name
   * @param {{nodes: number[], generation?: string, max_friends?: number, viewer?: string}} body
   * @param {CallOptions} [options]
   * @returns {Promise<Friends>}
   */
  friends(name, body, options) {
    return this.#call(`${indexPath(name)}/friends`, body, options);
  }

  /**
   * Fetches the bytes of a scorer.
   * @param {string} [path] A description's graph.scorer. The default is the built-in scorer.
   * @param {CallOptions} [options]
   * @returns {Promise<ArrayBuffer>}
   */
  scorer(path = "/scorer.wasm", options) {
    return this.#fetch(path, undefined, options);
  }

  /**
   * @param {string} path
   * @param {object | undefined} body
   * @param {CallOptions} [options]
   */
  async #call(path, body, options) {
    const answer = parse(await this.#fetch(path, body, options));
    if (!answer) throw new ApiError(200, "http", notTsute(this.#baseURL + path, 200));
    return answer;
  }

  /**
   * Makes a whole call within the time-out. If the server refuses the token, it tries once more with a new one.
   * @param {string} path
   * @param {object | undefined} body An array holds changes, and goes as JSON Lines. Anything else is a read.
   * @param {CallOptions} [options]
   */
  async #fetch(path, body, options) {
    options?.signal?.throwIfAborted();
    const retryUntil = performance.now() + Math.min(RETRY_WINDOW, this.#timeout);
    const kept = this.#tokens.get();
    return withTimeout(this.#timeout, "the server", options?.signal, async (signal) => {
      const token = await kept;
      try {
        return await this.#sendWithRetries(path, body, token, retryUntil, signal);
      } catch (error) {
        if (!(error instanceof ApiError) || error.status !== 401) throw error;
        this.#tokens.forget(kept);
        const renewed = await this.#tokens.get();
        if (renewed === token) throw error;
        return this.#sendWithRetries(path, body, renewed, retryUntil, signal);
      }
    });
  }

  /**
   * Sends a request, and sends it again while the server is busy.
   * @param {string} path
   * @param {object | undefined} body
   * @param {string} token
   * @param {number} retryUntil
   * @param {AbortSignal} signal
   */
  async #sendWithRetries(path, body, token, retryUntil, signal) {
    const request = { ...requestOf(body, token), signal };
    for (let retried = 0; ; retried++) {
      try {
        return await this.#send(path, request);
      } catch (error) {
        if (!(error instanceof ApiError) || retried >= this.#retries) throw error;
        if (!mayRetry(error, Array.isArray(body))) throw error;
        const pause = 1000 * (error.retryAfter ?? 0) + backoff(retried);
        if (performance.now() + pause > retryUntil) throw error;
        await sleep(pause, signal);
      }
    }
  }

  /**
   * @param {string} path
   * @param {RequestInit} request
   */
  async #send(path, request) {
    const url = this.#baseURL + path;
    const { response, bytes } = await download(url, request, (cause) => {
      return new ApiError(0, "network", "the server cannot be reached, or does not allow this origin", { cause });
    });
    if (response.ok) return bytes;
    const { code = "http", message = notTsute(url, response.status) } = parse(bytes)?.error ?? {};
    throw new ApiError(response.status, code, message, { retryAfter: retryAfterOf(response) });
  }
}

/** How often Back or Forward has restored this page. Its visitor may have signed out while it was away. */
let pageRestores = 0;
globalThis.addEventListener?.("pageshow", (event) => {
  if (event.persisted) pageRestores++;
});

/** Keeps the result of a token function until it is refused or the page is restored. Concurrent calls share it. */
class TokenCache {
  #source;
  #timeout;
  /** @type {Promise<string> | undefined} */
  #kept;
  #restoresWhenKept = 0;

  /**
   * @param {TokenFunction} source
   * @param {number} timeout
   */
  constructor(source, timeout) {
    this.#source = source;
    this.#timeout = timeout;
  }

  /** Resolves to the token, or to "" if there is none. */
  get() {
    if (this.#kept && this.#restoresWhenKept === pageRestores) return this.#kept;
    // The function has a time-out of its own, or one that hung would hold up every later call.
    const asked = withTimeout(this.#timeout, "the token function", undefined, (signal) => this.#ask(signal));
    asked.catch(() => this.forget(asked));
    this.#kept = asked;
    this.#restoresWhenKept = pageRestores;
    return asked;
  }

  /**
   * Drops a result of get, unless another call has already replaced it.
   * @param {Promise<string>} result
   */
  forget(result) {
    if (this.#kept === result) this.#kept = undefined;
  }

  /** @param {AbortSignal} signal */
  async #ask(signal) {
    const token = (await this.#source({ signal })) ?? "";
    if (typeof token !== "string") throw new TypeError(`a token must be a string or null, but its type is ${typeof token}`);
    return token.trim();
  }
}

/**
 * Describes an answer from a proxy or from the site itself, which a wrong base URL leads to.
 * @param {string} url
 * @param {number} status
 */
function notTsute(url, status) {
  return `${url} answered with status ${status}, but not with tsute's JSON; check the base URL and any proxy`;
}

/**
 * @param {object | undefined} body
 * @param {string} token
 * @returns {RequestInit}
 */
function requestOf(body, token) {
  // The browser would refuse such a header with an error that might quote the secret.
  if (/[^!-~]/.test(token)) throw new ApiError(401, "unauthorized", "a key or token has only ASCII characters, and no spaces");
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (!body) return { method: "GET", headers };
  headers.set("Content-Type", Array.isArray(body) ? "application/x-ndjson" : "application/json");
  const text = Array.isArray(body) ? body.map((line) => `${stringify(line)}\n`).join("") : stringify(body);
  return { method: "POST", headers, body: text };
}

/**
 * Fetches a response with the whole of its body.
 * @param {string | URL} url
 * @param {RequestInit} request
 * @param {(cause: unknown) => ApiError} unreachable Makes the error for when no whole response comes.
 */
async function download(url, request, unreachable) {
  try {
    const response = await fetch(url, request);
    return { response, bytes: await response.arrayBuffer() };
  } catch (cause) {
    request.signal?.throwIfAborted();
    throw unreachable(cause);
  }
}

/**
 * Runs a task, and rejects as soon as the time is up or the caller aborts, even if the task ignores its signal.
 * @template T
 * @param {number} milliseconds
 * @param {string} awaited What the error says did not answer.
 * @param {AbortSignal | undefined} callerSignal
 * @param {(signal: AbortSignal) => Promise<T>} task
 * @returns {Promise<T>}
 */
async function withTimeout(milliseconds, awaited, callerSignal, task) {
  callerSignal?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const abort = () => controller.abort(callerSignal?.reason);
  const expire = () => controller.abort(new ApiError(0, "timeout", `${awaited} did not answer within ${milliseconds} ms`));
  const timer = setTimeout(expire, Math.min(milliseconds, LONGEST_DELAY));
  callerSignal?.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted, task(signal)]);
  } finally {
    clearTimeout(timer);
    callerSignal?.removeEventListener("abort", abort);
  }
}

/**
 * @param {ApiError} error
 * @param {boolean} writes Whether the request holds changes.
 */
function mayRetry({ status, code, retryAfter }, writes) {
  if (status === 429) return true;
  // After any other failure the changes may have been applied, and a repeat could undo someone's later ones.
  if (writes) return false;
  // A gateway's 429 may lack CORS headers, and a browser on another origin then reports only a failed fetch.
  if (code === "network") return true;
  // A gateway answers 500 or 503 when Lambda throttles. tsute's own 503 means that the index cannot be read.
  if (code === "http") return status === 500 || status === 503;
  return status === 503 && retryAfter !== undefined;
}

/**
 * The seconds in Retry-After, which may also be a date.
 * @param {Response} response
 */
function retryAfterOf(response) {
  const text = response.headers.get("Retry-After") ?? "";
  const seconds = Number.isNaN(Number(text)) ? Math.ceil((Date.parse(text) - Date.now()) / 1000) : Number(text);
  return seconds > 0 ? seconds : undefined;
}

/**
 * The milliseconds before a retry. They are partly random, so that callers who were refused together do not retry together.
 * @param {number} retried
 */
function backoff(retried) {
  const longest = FIRST_PAUSE * 2 ** retried;
  return (longest * (1 + Math.random())) / 2;
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
function sleep(milliseconds, signal) {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** @param {string} name */
function indexPath(name) {
  return `/v1/indexes/${encodeURIComponent(name)}`;
}

// JSON.parse rounds a long integer, and JSON.stringify refuses a bigint. So such a value passes through them
// as a string that begins with this tag. The tag is random and is never sent, so no real string has it.
const BIGINT_TAG = `bigint${Math.random().toString(36).slice(2)}:`;
const TAGGED_BIGINT = new RegExp(`"${BIGINT_TAG}(-?\\d+)"`, "g");
/** Strings are matched too, so that digits inside them are passed over. */
const STRING_OR_LONG_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]{15,}/g;

/**
 * Reads JSON, with a bigint for each integer that a number cannot hold exactly.
 * Gives undefined for what is not JSON, such as a proxy's error page.
 * @param {ArrayBuffer} bytes
 */
function parse(bytes) {
  const text = new TextDecoder().decode(bytes);
  try {
    const tagged = text.replace(STRING_OR_LONG_NUMBER, (token) => (isUnsafeInteger(token) ? `"${BIGINT_TAG}${token}"` : token));
    return tagged === text ? JSON.parse(text) : JSON.parse(tagged, (_, value) => untag(value));
  } catch {
    return undefined;
  }
}

/** @param {string} token */
function isUnsafeInteger(token) {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
}

/** @param {unknown} value */
function untag(value) {
  return typeof value === "string" && value.startsWith(BIGINT_TAG) ? BigInt(value.slice(BIGINT_TAG.length)) : value;
}

/**
 * Writes JSON, with each bigint as a number.
 * @param {unknown} body
 */
function stringify(body) {
  const tagged = JSON.stringify(body, (_, value) => (typeof value === "bigint" ? BIGINT_TAG + value : value));
  return tagged.replace(TAGGED_BIGINT, "$1");
}
