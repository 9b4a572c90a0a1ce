// The buttons that turn the pages.

import { MAX_HITS } from "../../shared/limits.js";
import { byId } from "../dom.js";
import { t } from "../i18n.js";
import { LAST_PAGE, PAGE_SIZE } from "../state.js";

/** @import { Answer } from "../requests/answer.js" */
/** @import { Store } from "../store.js" */

export class PagerView {
  #pages = 1;

  /**
   * @param {Store} store
   * @param {() => void} onTurn
   */
  constructor(store, onTurn) {
    /** @param {number} by */
    const turn = (by) => {
      store.change({ page: Math.min(Math.max(store.state.page + by, 1), this.#pages) });
      onTurn();
    };
    byId("previous").addEventListener("click", () => turn(-1));
    byId("next").addEventListener("click", () => turn(1));
    byId("last-page").textContent = t("pages.limit", { count: MAX_HITS });
  }

  /** @param {Answer} answer */
  show({ state: { page }, result: { total } }) {
    const pages = Math.min(Math.ceil(total / PAGE_SIZE), LAST_PAGE);
    this.#pages = pages;
    byId("pager").hidden = pages < 2 || page > pages;
    byId("page").textContent = t("pages.of", { page, pages });
    byId("previous", HTMLButtonElement).disabled = page === 1;
    byId("next", HTMLButtonElement).disabled = page >= pages;
    byId("last-page").hidden = total <= MAX_HITS;
  }
}
