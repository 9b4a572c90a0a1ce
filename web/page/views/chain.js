// The chain of friends from the viewer to a hit, fetched when it is asked for. One is open at a time.

import { h } from "../../shared/dom.js";
import { button } from "../dom.js";
import { explain, isApiError } from "../errors.js";
import { t } from "../i18n.js";
import { Latest } from "../requests/latest.js";

/** @import { Hit, Path } from "../../client.js" */
/** @import { Session } from "../requests/session.js" */

/** @typedef {{id: string, label: string}[]} Chain The people after the viewer, ending in the hit. Empty for none. */

export class ChainView {
  #panel = h("div", { class: "chain", role: "status" });
  #latest = new Latest();
  /** @type {{id: string, toggle: HTMLElement} | undefined} */
  #open;
  #session;
  #onChange;

  /**
   * @param {Session} session
   * @param {(chain: Chain) => void} onChange
   */
  constructor(session, onChange) {
    this.#session = session;
    this.#onChange = onChange;
  }

  /**
   * Gives a hit's item the button for its chain, and the chain itself if it is open.
   * @param {HTMLElement} item
   * @param {Hit} hit
   * @param {string} viewer
   */
  attach(item, hit, viewer) {
    const onClick = () => {
      const wasOpen = this.#open?.id === hit.id;
      this.close();
      if (wasOpen) return;
      this.#expand(item, hit.id, toggle);
      this.#load(hit, viewer);
    };
    const toggle = button(t("chain.show"), onClick, {
      class: "plain chain-toggle",
      "aria-label": t("chain.showLabel", { name: this.#session.titleOf(hit) }),
      "aria-expanded": "false",
      "data-key": `chain:${hit.id}`,
    });
    item.querySelector(".actions")?.append(toggle);
    if (this.#open?.id === hit.id) this.#expand(item, hit.id, toggle);
  }

  close() {
    if (!this.#open) return;
    this.#latest.cancel();
    this.#open.toggle.ariaExpanded = "false";
    this.#open = undefined;
    this.#panel.remove();
    this.#onChange([]);
  }

  /**
   * @param {HTMLElement} item
   * @param {string} id
   * @param {HTMLElement} toggle
   */
  #expand(item, id, toggle) {
    this.#open = { id, toggle };
    toggle.ariaExpanded = "true";
    item.append(this.#panel);
  }

  /**
   * @param {Hit} hit
   * @param {string} viewer
   */
  #load(hit, viewer) {
    this.#say(t("chain.loading"));
    this.#latest.run(
      0,
      (signal) => this.#session.path(viewer, hit.id, signal),
      (path) => this.#show(path, hit),
      (error) => {
        if (!isApiError(error)) throw error;
        this.#say(t("chain.failed", { reason: explain(error) }));
      },
    );
  }

  /**
   * @param {Path} path
   * @param {Hit} hit
   */
  #show({ hops, people }, hit) {
    if (!hops) return this.#say(t("chain.none"));
    const chain = [...people, hit].map((person) => ({ id: person.id, label: this.#session.titleOf(person) }));
    const names = chain.map(({ label }) => h("bdi", {}, label));
    // A token is told only the first person.
    const untold = Array.from({ length: hops - chain.length }, () => h("i", {}, t("chain.someone")));
    const steps = names.toSpliced(-1, 0, ...untold).flatMap((step) => [" ", h("span", {}, "→\u00a0", step)]);
    const advice = people.length > 0 ? t("chain.ask", { hops, name: chain[0].label }) : t("chain.friends");
    this.#panel.replaceChildren(h("p", { class: "steps" }, t("chain.you"), ...steps), h("p", {}, advice));
    this.#onChange(untold.length === 0 ? chain : []);
  }

  /** @param {string} text */
  #say(text) {
    this.#panel.replaceChildren(h("p", {}, text));
  }
}
