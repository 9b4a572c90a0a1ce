// The picture of a viewer's network, computed in the browser by the index's own scorer.
//
// This module is loaded when it is first needed, as a bundle with its own copy of all that it imports.
// So it shares no class with the page, and tells the page's errors by their names.

import { closeness } from "../../scorer.js";
import { h } from "../../shared/dom.js";
import { button } from "../dom.js";
import { causeOf, explain, isApiError } from "../errors.js";
import { t } from "../i18n.js";
import { LoadError } from "../load.js";
import { Marker } from "./hits.js";
import { Picture } from "./picture.js";
import { NetworkSource, TIME_LIMIT_SECONDS } from "./source.js";

/** @import { Description } from "../../client.js" */
/** @import { Answer } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Chain } from "../views/chain.js" */
/** @import { Layout } from "./layout.js" */

/** @typedef {Answer & {alpha: number, chain: Chain}} Subject What to show. */

/**
 * @typedef {object} Options
 * @property {Session} session
 * @property {(closenessOf?: (id: string) => number) => void} onPool Called when a `show` ends, unless a later one has begun. It gets no argument after a failure.
 * @property {() => void} onGone The subject's generation has left the store.
 * @property {(id: string) => void} onSelect
 */

export { NetworkSource };

const GONE = 410;

export class NetworkView {
  #status = h("div", { class: "network-status", role: "status" });
  #retry = button(t("retry"), () => this.#tryAgain(), { class: "network-retry" });
  #needsReload = false;
  #root;
  #picture;
  #options;
  /** @type {Subject | undefined} */
  #subject;
  /** The index's name and generation, and their source. @type {{key: string, source: NetworkSource} | undefined} */
  #opened;
  /** The computing of one viewer's layout. It outlasts searches that change only the hits. @type {{key: string, abort: AbortController, layout: Promise<Layout | null>} | undefined} */
  #task;
  /** The index and the viewer whose network the picture holds, or "" if it holds none. */
  #pictured = "";
  /** @type {Chain} */
  #chain = [];

  /**
   * @param {HTMLElement} container
   * @param {Options} options
   */
  constructor(container, options) {
    this.#options = options;
    this.#picture = new Picture(options.onSelect);
    this.#root = h("div", { class: "network" }, this.#picture.element, h("div", { class: "network-notice" }, this.#status, this.#retry));
    container.replaceChildren(this.#root);
  }

  /**
   * Shows a viewer's network with the hits in it, and drops the work of earlier calls. A failure is
   * shown in the picture's place, so the promise is never rejected.
   * @param {Answer} answer
   * @param {number} alpha
   */
  async show(answer, alpha) {
    // Each call has an object of its own, by which it can tell that a later one has begun.
    const subject = { ...answer, alpha, chain: this.#chain };
    this.#subject = subject;
    try {
      await this.#present(subject);
    } catch (error) {
      if (subject !== this.#subject) return;
      // A faulty scorer would only fail again at each keystroke, but a fetch may do better.
      if (isApiError(error)) this.#dropTask();
      this.#needsReload = error instanceof LoadError;
      this.#retry.textContent = t(this.#needsReload ? "reload" : "retry");
      this.#setStatus("failed", ...describe(error));
      this.#options.onPool();
      if (isApiError(error) && error.status === GONE) this.#options.onGone();
    }
  }

  /** @param {string | null} id */
  highlight(id) {
    this.#picture.marks.highlight(id);
  }

  /** @param {Chain} chain */
  markChain(chain) {
    const changed = chain.length > 0 || this.#chain.length > 0;
    this.#chain = chain;
    if (changed) this.#showAgain();
  }

  #tryAgain() {
    if (this.#needsReload) return location.reload();
    this.#dropTask();
    this.#showAgain();
  }

  #showAgain() {
    if (this.#subject) void this.show(this.#subject, this.#subject.alpha);
  }

  /** Drops all work, when there is no network to show. */
  stop() {
    this.#subject = undefined;
    this.#dropTask();
    this.#opened?.source.stop();
    this.#pictured = "";
  }

  /** @param {Subject} subject */
  async #present(subject) {
    const { session } = this.#options;
    const { index, viewer, result, chain } = subject;
    const name = session.viewers.nameOf(viewer) || viewer;
    const hits = result.hits.map((hit) => ({ ...hit, label: session.titleOf(hit) }));
    const source = this.#opened?.key === keyOf(index) ? this.#opened.source : this.#open(index);
    const whose = JSON.stringify([index.name, viewer]);
    if (whose !== this.#pictured) this.#setStatus("loading", t("network.loading"));

    const task = this.#taskFor(source, subject);
    const ids = [...hits.flatMap((hit) => [hit.id, ...(hit.graph?.via ?? [])]), ...chain.map(({ id }) => id)];
    const [layout, nodes] = await Promise.all([task.layout, source.nodes(ids, task.abort.signal)]);
    if (subject !== this.#subject) return;

    const marker = layout && new Marker(layout, nodes);
    const marks = marker?.hits(hits) ?? [];
    if (marker && layout.people.length > 1) {
      const replay = whose !== this.#pictured;
      this.#setStatus("ready", "");
      this.#pictured = whose;
      this.#picture.show({ layout, marks, chain: marker.chain(chain, marks), viewerName: name }, replay);
    } else {
      this.#setStatus("empty", t(layout ? "network.alone" : "network.unknown", { name }));
    }
    const scores = new Map(marks.map(({ id, score }) => [id, score]));
    this.#options.onPool((id) => closeness(scores.get(id) ?? 0));
  }

  /** @param {Description} index */
  #open(index) {
    this.#dropTask();
    this.#opened?.source.stop();
    this.#opened = { key: keyOf(index), source: new NetworkSource(this.#options.session.client, index) };
    return this.#opened.source;
  }

  /**
   * @param {NetworkSource} source
   * @param {Subject} subject
   */
  #taskFor(source, { viewer, alpha }) {
    const key = JSON.stringify([viewer, alpha]);
    if (this.#task?.key === key) return this.#task;
    this.#dropTask();
    const abort = new AbortController();
    /** @type {(round: number, count: number) => void} */
    const onRound = (round, count) => {
      if (!this.#pictured && !abort.signal.aborted) this.#setStatus("loading", t("network.reached", { round, count }));
    };
    this.#task = { key, abort, layout: source.layOut(viewer, alpha, { signal: abort.signal, onRound }) };
    return this.#task;
  }

  #dropTask() {
    this.#task?.abort.abort();
    this.#task = undefined;
  }

  /**
   * @param {"loading" | "ready" | "empty" | "failed"} state
   * @param {(Node | string)[]} message
   */
  #setStatus(state, ...message) {
    if (state !== "ready") this.#pictured = "";
    this.#root.dataset.state = state;
    this.#picture.element.inert = state !== "ready";
    this.#status.replaceChildren(...message);
  }
}

/** @param {unknown} error */
function describe(error) {
  if (error instanceof LoadError) return [t("network.unloaded")];
  if (isApiError(error)) return [t("network.failed", { reason: explain(error) }), causeOf(error)];
  if (!(error instanceof Error)) return [t("network.broken")];
  if (error.name === "TimeoutError") return [t("network.hangs", { seconds: TIME_LIMIT_SECONDS })];
  return [t("network.broken"), causeOf(error)];
}

/** @param {Description} index */
const keyOf = (index) => JSON.stringify([index.name, index.generation]);
