// Stands in for the picture of the network, and loads its code when there is first a network to show.

import { h } from "../../shared/dom.js";
import { button } from "../dom.js";
import { t } from "../i18n.js";
import { loadFile } from "../load.js";

/** @import { NetworkView, Options } from "../network/view.js" */
/** @import { Answer } from "../requests/answer.js" */
/** @import { Chain } from "./chain.js" */

/** @type {(url: URL) => Promise<typeof import("../network/view.js")>} */
const importView = (url) => import(url.href);

/** Has the methods of NetworkView. */
export class LazyNetworkView {
  /** @type {NetworkView | undefined} */
  #view;
  /** @type {Promise<void> | undefined} */
  #loading;
  /** The last call of `show`, unless `stop` has followed it. @type {object | undefined} */
  #latest;
  /** @type {Chain} */
  #chain = [];
  #container;
  #options;

  /**
   * @param {HTMLElement} container
   * @param {Options} options
   */
  constructor(container, options) {
    this.#container = container;
    this.#options = options;
  }

  /**
   * @param {Answer} answer
   * @param {number} alpha
   */
  async show(answer, alpha) {
    const call = {};
    this.#latest = call;
    this.#loading ??= this.#load();
    await this.#loading;
    if (call !== this.#latest) return;
    if (this.#view) await this.#view.show(answer, alpha);
    else this.#options.onPool();
  }

  /** @param {string | null} id */
  highlight(id) {
    this.#view?.highlight(id);
  }

  /** @param {Chain} chain */
  markChain(chain) {
    this.#chain = chain;
    this.#view?.markChain(chain);
  }

  stop() {
    this.#latest = undefined;
    this.#view?.stop();
  }

  async #load() {
    this.#showNotice("loading", t("network.loading"));
    const module = await loadFile(new URL("../network/view.js", import.meta.url), importView).catch(() => undefined);
    if (!module) return this.#showNotice("failed", t("network.unloaded"));
    this.#view = new module.NetworkView(this.#container, this.#options);
    this.#view.markChain(this.#chain);
  }

  /**
   * @param {"loading" | "failed"} state
   * @param {string} text
   */
  #showNotice(state, text) {
    const status = h("p", { class: "network-status", role: "status" }, text);
    const reload = button(t("reload"), () => location.reload(), { class: "network-retry" });
    const stage = h("div", { class: "network-stage" });
    const notice = h("div", { class: "network-notice" }, status, reload);
    this.#container.replaceChildren(h("div", { class: "network", "data-state": state }, stage, notice));
  }
}
