// The choice of a radius around the viewer's own place.

import { h } from "../../shared/dom.js";
import { refillOptions } from "../dom.js";
import { formatDistance, t } from "../i18n.js";

/** @import { Session } from "../requests/session.js" */
/** @import { Store } from "../store.js" */

const RADII_KM = [2, 5, 10, 25, 50, 100];

export class NearView {
  #select = h("select", { id: "near", "aria-label": t("near") });
  #unknown = h("p", {}, t("near.unknown"));
  element = h("fieldset", { class: "near" }, h("legend", {}, t("near")), this.#select, this.#unknown);
  #session;
  #store;

  /**
   * @param {Session} session
   * @param {Store} store
   */
  constructor(session, store) {
    this.#session = session;
    this.#store = store;
    this.#select.addEventListener("change", () => {
      const near = Number(this.#select.value) || undefined;
      let { sort } = store.state;
      // The order by distance comes and goes with the radius. Another one, chosen meanwhile, stays.
      if (!store.state.near) sort = session.nearestFirst;
      if (!near && sort === session.nearestFirst) sort = "";
      store.change({ near, sort });
    });
  }

  show() {
    const session = this.#session;
    const { viewer, near } = session.usable(this.#store.state);
    const located = Boolean(session.viewers.placeOf(viewer));
    this.element.hidden = !session.place || !viewer;
    this.#select.hidden = !located;
    this.#unknown.hidden = located;

    // The URL may hold a radius that is not on offer.
    const radii = [...new Set([...RADII_KM, near ?? RADII_KM[0]])].sort((a, b) => a - b);
    const options = radii.map((km) => new Option(t("near.within", { distance: formatDistance(1000 * km) }), String(km)));
    refillOptions(this.#select, [new Option(t("near.anywhere"), ""), ...options]);
    this.#select.value = String(near ?? "");
  }
}
