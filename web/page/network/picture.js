// Puts the picture together from its canvas, marks, player and legend, and keeps them in step.

import { h } from "../../shared/dom.js";
import { formatCount, t } from "../i18n.js";
import { paint } from "./canvas.js";
import { Marks } from "./marks.js";
import { Player } from "./player.js";

/** @import { Mark } from "./hits.js" */
/** @import { Layout } from "./layout.js" */

/** @typedef {{layout: Layout, marks: Mark[], chain: Mark[], viewerName: string}} Scene */

export class Picture {
  #canvas = h("canvas", { role: "img" });
  #caption = h("span", { class: "network-caption" });
  #widthsHint = h("p", { class: "network-hint" }, t("network.widths"));
  /** The entries of the legend. Their swatches also give the canvas its colours. */
  #keys = ["hop1", "hop2", "hop3", "hits"].map((name) => {
    const swatch = h("i", { class: `network-${name}` });
    const count = h("b");
    return { swatch, count, item: h("li", {}, swatch, h("span", {}, t(`network.${name}`)), count) };
  });
  #player = new Player(() => this.#drawMoment());
  #size = 0;
  /** @type {Scene | undefined} */
  #scene;
  /** What the canvas shows. @type {{layout?: Layout, view?: string}} */
  #painted = {};

  /** @param {(id: string) => void} onSelect */
  constructor(onSelect) {
    this.marks = new Marks(onSelect);
    const stage = h("div", { class: "network-stage" }, this.#canvas, this.marks.element);
    const legend = h("ul", { class: "network-legend" }, ...this.#keys.map(({ item }) => item));
    const controls = h("div", { class: "network-controls" }, this.#player.element, this.#caption);
    const hint = h("p", { class: "network-hint" }, t("network.sizes"));
    this.element = h("div", { class: "network-picture" }, stage, legend, hint, this.#widthsHint, controls);

    new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect.width;
      this.#draw();
    }).observe(stage);
    // A canvas does not follow style sheets, so it is painted again when the colour scheme changes.
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#drawMoment());
    addEventListener("resize", () => this.#drawMoment()); // zooming changes devicePixelRatio
  }

  /**
   * @param {Scene} scene
   * @param {boolean} replay Whether to show the spread from its start.
   */
  show(scene, replay) {
    this.#scene = scene;
    this.#player.load(scene.layout.counts.length - 1, replay);
    this.#draw();
  }

  #draw() {
    if (!this.#scene || this.#size === 0) return;
    const { layout, marks, chain, viewerName } = this.#scene;
    const [, hop1, hop2 = 0, hop3 = 0] = layout.counts[layout.counts.length - 1];
    this.#canvas.ariaLabel = t("network.summary", { name: viewerName, hop1, hop2, hop3, hits: marks.length });
    this.#widthsHint.hidden = layout.heaviest === 1;
    this.marks.draw(marks, chain, this.#size, viewerName);
    this.#drawMoment();
  }

  #drawMoment() {
    if (!this.#scene || this.#size === 0) return;
    const { layout, marks } = this.#scene;
    const { moment } = this.#player;
    const view = { size: this.#size, moment, colours: ["", ...this.#keys.map(({ swatch }) => getComputedStyle(swatch).color)] };
    const key = JSON.stringify([view, devicePixelRatio]);
    if (layout !== this.#painted.layout || key !== this.#painted.view) paint(this.#canvas, layout, view);
    this.#painted = { layout, view: key };
    this.marks.reveal(moment);
    this.#player.render();

    const round = Math.max(1, Math.ceil(moment));
    const [, ...byHop] = layout.counts[round];
    const counts = [byHop[0], byHop[1], byHop[2], marks.filter((mark) => mark.round <= moment).length];
    this.#keys.forEach(({ item, count }, i) => {
      item.hidden = counts[i] === undefined;
      count.textContent = formatCount(counts[i] ?? 0);
    });
    this.#caption.textContent = t("network.reached", { round, count: byHop.reduce((a, b) => a + b) });
  }
}
