// The panel that explains the order: the viewer's network, and sliders that re-rank the loaded hits.

import { h } from "../../shared/dom.js";
import { byId, say } from "../dom.js";
import { t } from "../i18n.js";
import { keepsOrder, rerank, tuningOf } from "../rerank.js";
import { PARTS } from "../score.js";
import { LazyNetworkView } from "./network.js";
import { SlidersView } from "./sliders.js";

/** @import { Answer } from "../requests/answer.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Scored } from "../score.js" */
/** @import { Store } from "../store.js" */
/** @import { Chain } from "./chain.js" */

/** How long hits wait for the pool of another alpha, in milliseconds. Hits drawn without it jump when it arrives. */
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
  /** Limits how long hits wait for the pool. @type {ReturnType<typeof setTimeout> | undefined} */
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
        const hit = target instanceof Element ? target.closest(".hit") : null;
        this.#network.highlight(hit?.getAttribute("data-id") ?? null);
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

  /** The generation that gave the answer on show. The session may already have a newer one. */
  get #index() {
    return this.#answer?.index ?? this.#session.index;
  }

  /** Applies the sliders' settings in the state. */
  tune() {
    const answer = this.#answer;
    const index = this.#index;
    const { state } = this.#store;
    const connected = answer?.viewer && !answer.unknownViewer && index.graph;
    for (const id of ["why", "tuning"]) byId(id).hidden = !this.#session.hasKey;
    for (const id of ["network", "sliders", "to-why"]) byId(id).hidden = !connected;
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
    if (tuningOf(this.#store.state, this.#index).alpha !== undefined) this.#rank();
  }

  #rank() {
    const answer = this.#answer;
    const tuning = tuningOf(this.#store.state, this.#index);
    // Without a pool there is no closeness, and the sliders have nothing to change.
    const weight = this.#pool && tuning.weight;
    const pool = tuning.alpha === undefined ? undefined : this.#pool;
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
