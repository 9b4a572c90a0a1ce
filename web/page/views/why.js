// The panel that explains the order: the viewer's network, and sliders that re-rank the loaded hits.

import { h } from "../../shared/dom.js";
import { byId, say } from "../dom.js";
import { t } from "../i18n.js";
import { keepsOrder, rerank } from "../rerank.js";
import { PARTS } from "../score.js";
import { LazyNetworkView } from "./network.js";
import { SlidersView } from "./sliders.js";

/** @import { Answer } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Scored } from "../score.js" */
/** @import { Store } from "../store.js" */
/** @import { Chain } from "./chain.js" */

/** How long hits wait for the pool of another alpha, in milliseconds. Drawn sooner, they would jump when it arrives. */
const POOL_WAIT = 1000;

/**
 * The pool that the scorer in this page computes for the answer on show.
 * @typedef {object} Pool
 * @property {number} alpha
 * @property {"awaited" | "late" | "failed" | "ready"} status
 * @property {(id: string) => number} [closenessOf] once it is ready
 */

export class WhyView {
  /** @type {Answer | undefined} */
  #answer;
  /** @type {Pool | undefined} */
  #pool;
  /** Runs from the first time that hits are held back, until they are drawn. @type {ReturnType<typeof setTimeout> | undefined} */
  #wait;
  #legend = PARTS.map((part) => ({ part, item: h("li", {}, h("span", { class: `part-${part}` }), t(`part.${part}`)) }));
  #session;
  #store;
  #onRanked;
  #network;
  #sliders;

  /**
   * @param {Session} session
   * @param {Store} store
   * @param {object} listeners
   * @param {(answer: Answer, entries: Scored[]) => void} listeners.onRanked
   * @param {() => void} listeners.onGone called when the answer's generation has left the store
   */
  constructor(session, store, { onRanked, onGone }) {
    this.#session = session;
    this.#store = store;
    this.#onRanked = onRanked;
    this.#network = new LazyNetworkView(byId("network"), {
      session,
      onPool: (closenessOf) => this.#settle(closenessOf ? "ready" : "failed", closenessOf),
      onGone,
      onSelect: reveal,
    });
    this.#sliders = new SlidersView(store, session.index);
    byId("legend").append(...this.#legend.map(({ item }) => item));

    const hits = byId("hits");
    for (const type of ["pointerover", "focusin"]) {
      hits.addEventListener(type, ({ target }) => {
        this.#network.highlight((target instanceof Element && target.closest(".hit")?.getAttribute("data-id")) || null);
      });
    }
    for (const type of ["pointerleave", "focusout"]) hits.addEventListener(type, () => this.#network.highlight(null));
  }

  /** @param {Answer | undefined} answer */
  show(answer) {
    this.#answer = answer;
    this.#pool = undefined;
    this.tune();
  }

  /** @param {Chain} chain */
  markChain(chain) {
    this.#network.markChain(chain);
  }

  /** Applies the sliders' settings in the state. */
  tune() {
    const answer = this.#answer;
    // The session may have left the generation on show behind.
    const { index } = answer ?? this.#session;
    const { state } = this.#store;
    const connected = answer?.viewer && !answer.unknownViewer && index.graph;
    byId("why").hidden = byId("tuning").hidden = !this.#session.hasKey;
    byId("network").hidden = byId("sliders").hidden = byId("to-why").hidden = !connected;
    byId("choose-viewer").hidden = !index.graph || (Boolean(state.viewer) && !answer?.unknownViewer);
    this.#sliders.show(index);

    const alpha = state.alpha ?? index.graph?.alpha ?? 0;
    if (!connected) {
      this.#pool = undefined;
      this.#network.stop();
    } else if (alpha !== this.#pool?.alpha) {
      this.#pool = { alpha, status: "awaited" };
      void this.#network.show(answer, alpha);
    }
    this.#rank();
  }

  /**
   * @param {Pool["status"]} status
   * @param {Pool["closenessOf"]} [closenessOf]
   */
  #settle(status, closenessOf) {
    if (!this.#pool) return;
    this.#pool = { ...this.#pool, status, closenessOf };
    if (this.#store.state.alpha !== undefined) this.#rank();
  }

  #rank() {
    const answer = this.#answer;
    const { state } = this.#store;
    // Without a pool there is no closeness, and the sliders have nothing to change.
    const weight = this.#pool && state.weight;
    const pool = state.alpha === undefined ? undefined : this.#pool;
    byId("lists").ariaBusy = String(pool?.status === "awaited");
    if (pool?.status === "awaited") {
      this.#wait ??= setTimeout(() => this.#settle("late"), POOL_WAIT);
      return;
    }
    clearTimeout(this.#wait);
    this.#wait = undefined;

    const entries = answer ? rerank(answer, weight, pool?.closenessOf) : [];
    const count = entries.length;
    const changed = answer && count > 0 && (pool?.status === "ready" || weight !== undefined);
    say(byId("reranked"), changed ? t(keepsOrder(answer) ? "reranked.sorted" : "reranked", { count }) : "");
    say(byId("no-alpha"), count > 0 && pool && pool.status !== "ready" ? t(`alpha.${pool.status}`) : "");
    if (!answer) return;
    for (const { part, item } of this.#legend) item.hidden = !entries.some(({ parts }) => parts?.[part]);
    this.#onRanked(answer, entries);
  }
}

/**
 * Brings the hit with this id into view, if it is on the page.
 * @param {string} id
 */
function reveal(id) {
  const hit = byId("hits").querySelector(`[data-id="${CSS.escape(id)}"]`);
  if (!(hit instanceof HTMLElement)) return;
  hit.tabIndex = -1;
  hit.focus();
}
