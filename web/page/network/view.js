// The picture of a viewer's network, computed in the browser by the index's own scorer.

import { ApiError } from "../../client.js";
import { closeness, ScorerError } from "../../scorer.js";
import { h } from "../dom.js";
import { markHits } from "./hits.js";
import { Picture } from "./picture.js";
import { NetworkSource, TIME_LIMIT_SECONDS } from "./source.js";

export { messages } from "./messages.js";

/** @import { Client, Description } from "../../client.js" */
/** @import { Hit } from "./hits.js" */
/** @import { Layout } from "./layout.js" */

/** @typedef {(key: string, values?: Record<string, string | number>) => string} Translate */
/** @typedef {{index: Description, viewer: string, viewerName?: string, hits?: Hit[], alpha?: number}} Subject */

/**
 * @typedef {object} Options
 * @property {Client} client
 * @property {Translate} t
 * @property {(closenessOf?: (id: string) => number) => void} [onPool] Follows each `show` that is not overtaken, with nothing if it failed.
 * @property {() => void} [onGone] The subject's generation has left the store.
 * @property {(id: string) => void} [onSelect]
 */

const GONE = 410;

export class NetworkView {
  #status = h("p", { class: "network-status" });
  #retry = h("button", { type: "button", class: "network-retry" });
  #root;
  #picture;
  #options;
  /** @type {Subject | undefined} */
  #subject;
  /** The index's name and generation, and their source. @type {{key: string, source: NetworkSource} | undefined} */
  #opened;
  /** It outlasts searches that change only the hits. @type {{key: string, abort: AbortController, layout: Promise<Layout | null>} | undefined} */
  #job;
  /** Whose network the picture holds. */
  #pictured = "";

  /**
   * @param {HTMLElement} container
   * @param {Options} options
   */
  constructor(container, options) {
    this.#options = options;
    this.#picture = new Picture(options.t, (id) => options.onSelect?.(id));
    this.#status.role = "status";
    this.#retry.addEventListener("click", () => {
      this.#dropJob();
      if (this.#subject) void this.show(this.#subject);
    });
    this.#root = h("div", { class: "network" }, this.#picture.element, h("div", { class: "network-notice" }, this.#status, this.#retry));
    this.#root.hidden = true;
    container.append(this.#root);
  }

  /**
   * Shows a viewer's network with the hits in it, and drops the work of earlier calls. A failure is
   * shown in the picture's place, so the promise is never rejected.
   * @param {Subject} given
   */
  async show(given) {
    const subject = (this.#subject = { ...given });
    this.#root.hidden = false;
    try {
      await this.#present(subject);
    } catch (error) {
      if (subject !== this.#subject) return;
      // A faulty scorer would only fail again at each keystroke, but a fetch may do better.
      if (error instanceof ApiError) this.#dropJob();
      this.#say("failed", this.#explain(error));
      this.#options.onPool?.();
      if (error instanceof ApiError && error.status === GONE) this.#options.onGone?.();
    }
  }

  /** @param {string | null} id */
  highlight(id) {
    this.#picture.highlight(id);
  }

  hide() {
    this.#subject = undefined;
    this.#dropJob();
    this.#opened?.source.stop();
    this.#pictured = "";
    this.#root.hidden = true;
  }

  /** @param {Subject} subject */
  async #present(subject) {
    const { index, viewer, viewerName, hits = [] } = subject;
    const { t, onPool } = this.#options;
    const source = this.#opened?.key === keyOf(index) ? this.#opened.source : this.#open(index);
    const whose = JSON.stringify([index.name, viewer]);
    if (whose !== this.#pictured) this.#say("loading", t("network.loading"));

    const job = this.#jobFor(source, subject);
    const ids = hits.flatMap((hit) => [hit.id, ...(hit.graph?.via ?? [])]);
    const [layout, nodes] = await Promise.all([job.layout, source.nodes(ids, job.abort.signal)]);
    if (subject !== this.#subject) return;

    const name = viewerName || viewer;
    const marks = layout ? markHits(hits, layout, nodes) : [];
    if (layout && layout.people.length > 1) {
      const replay = whose !== this.#pictured;
      this.#say("ready", "");
      this.#pictured = whose;
      this.#picture.show({ layout, marks, viewerName: name }, replay);
    } else {
      this.#say("empty", t(layout ? "network.alone" : "network.unknown", { name }));
    }
    const scores = new Map(marks.map(({ id, score }) => [id, score]));
    onPool?.((id) => closeness(scores.get(id) ?? 0));
  }

  /** @param {Description} index */
  #open(index) {
    this.#dropJob();
    this.#opened?.source.stop();
    this.#opened = { key: keyOf(index), source: new NetworkSource(this.#options.client, index) };
    return this.#opened.source;
  }

  /**
   * @param {NetworkSource} source
   * @param {Subject} subject
   */
  #jobFor(source, { viewer, alpha }) {
    const key = JSON.stringify([viewer, alpha]);
    if (this.#job?.key === key) return this.#job;
    this.#dropJob();
    const abort = new AbortController();
    /** @type {(round: number, count: number) => void} */
    const onRound = (round, count) => {
      if (!this.#pictured && !abort.signal.aborted) this.#say("loading", this.#options.t("network.reached", { round, count }));
    };
    return (this.#job = { key, abort, layout: source.layOut(viewer, alpha, { signal: abort.signal, onRound }) });
  }

  #dropJob() {
    this.#job?.abort.abort();
    this.#job = undefined;
  }

  /**
   * @param {"loading" | "ready" | "empty" | "failed"} state
   * @param {string} text
   */
  #say(state, text) {
    if (state !== "ready") this.#pictured = "";
    this.#root.dataset.state = state;
    this.#picture.element.inert = state !== "ready";
    this.#status.textContent = text;
    this.#retry.textContent = this.#options.t("network.retry");
  }

  /** @param {unknown} error */
  #explain(error) {
    const { t } = this.#options;
    if (!(error instanceof Error)) return t("network.failed", { reason: String(error) });
    if (error.name === "TimeoutError") return t("network.hangs", { seconds: TIME_LIMIT_SECONDS });
    return t(error instanceof ScorerError ? "network.broken" : "network.failed", { reason: error.message });
  }
}

/** @param {Description} index */
const keyOf = (index) => JSON.stringify([index.name, index.generation]);
