// Marks the viewer and the hits over the picture: a dot, a label and the paths between them.

import { h } from "../../shared/dom.js";
import { t } from "../i18n.js";
import { clamp, pointAt, tie } from "./canvas.js";

/** @import { Point } from "./canvas.js" */
/** @import { Mark, Step } from "./hits.js" */

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const DOT = 5;
const VIEWER_DOT = 9;
const LABEL_GAPS = [12, 28, 46, 66];
/** One hit is labelled for each so many pixels of width. The rest are dots until they are highlighted. */
const WIDTH_PER_LABEL = 45;

export class Marks {
  #drawing = svg("svg", { "aria-hidden": "true" });
  #viewer = h("span", { class: "network-label network-viewer" });
  #labels = h("ol", { class: "network-labels" });
  element = h("div", { class: "network-marks" }, this.#drawing, this.#viewer, this.#labels);
  #onSelect;
  /** @type {{mark: Mark, parts: Element[]}[]} */
  #shown = [];
  /** @type {string | null} */
  #highlighted = null;

  /** @param {(id: string) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
  }

  /**
   * @param {Mark[]} hits The best first.
   * @param {Mark[]} chain Those in the open chain, who stand out and get their labels first.
   * @param {number} size
   * @param {string} viewerName
   */
  draw(hits, chain, size, viewerName) {
    const marks = [...chain, ...hits.filter((hit) => !chain.some(({ id }) => id === hit.id))];
    const focused = this.#shown.find(({ parts }) => parts.some((part) => part === document.activeElement))?.mark.id;
    const drawn = marks.map((mark, rank) => {
      const { x, y } = pointAt(mark.place, size);
      const paths = svg("g", { class: "network-paths" }, ...mark.paths.map((path) => drawPath(path, size)));
      const dot = svg("circle", { class: "network-dot", cx: x, cy: y, r: DOT });
      const leader = svg("path", { class: "network-leader" });
      const label = h("button", { type: "button", class: "network-label" }, mark.label);
      label.ariaLabel = t(`network.hit${mark.hop}`, { name: mark.label });
      this.#listen(dot, mark.id);
      this.#listen(label, mark.id);
      paths.classList.toggle("is-crowded", rank >= size / WIDTH_PER_LABEL);
      const parts = [paths, dot, leader, label];
      for (const part of parts) part.classList.toggle("in-chain", rank < chain.length);
      return { mark, point: { x, y }, paths, dot, leader, label, parts };
    });

    const centre = { x: size / 2, y: size / 2 };
    const viewerDot = svg("circle", { class: "network-centre", cx: centre.x, cy: centre.y, r: VIEWER_DOT });
    this.#drawing.replaceChildren(...drawn.flatMap((d) => [d.paths, d.leader]), ...drawn.map((d) => d.dot), viewerDot);
    this.#labels.replaceChildren(...drawn.map((d) => h("li", {}, d.label)));
    this.element.classList.toggle("has-chain", chain.length > 0);
    this.#viewer.textContent = viewerName;
    placeLabels({ point: centre, label: this.#viewer }, drawn, size);

    this.#shown = drawn;
    drawn.find(({ mark }) => mark.id === focused)?.label.focus({ preventScroll: true });
    this.highlight(this.#highlighted);
  }

  /** @param {number} moment Hits that the spread has not reached by then are not shown. */
  reveal(moment) {
    for (const { mark, parts } of this.#shown) {
      for (const part of parts) part.classList.toggle("is-unreached", moment < mark.round);
    }
  }

  /** @param {string | null} id */
  highlight(id) {
    this.#highlighted = id;
    for (const { mark, parts } of this.#shown) {
      for (const part of parts) part.classList.toggle("is-highlighted", mark.id === id);
    }
    this.element.classList.toggle("has-highlight", this.#shown.some(({ mark }) => mark.id === id));
  }

  /**
   * @param {Element} element
   * @param {string} id
   */
  #listen(element, id) {
    element.addEventListener("click", () => this.#onSelect(id));
    for (const event of ["pointerenter", "focus"]) element.addEventListener(event, () => this.highlight(id));
    for (const event of ["pointerleave", "blur"]) element.addEventListener(event, () => this.highlight(null));
  }
}

/**
 * @param {Step[]} path
 * @param {number} size
 */
function drawPath(path, size) {
  const curves = path.slice(1).map((to, i) => {
    const [start, ...rest] = tie(path[i], to, size).map(({ x, y }) => `${x},${y}`);
    const curve = svg("path", { d: `M${start}C${rest.join(" ")}` });
    curve.style.setProperty("--strength", String(to.strength));
    return curve;
  });
  const stops = path.slice(1, -1).map((place) => {
    const { x, y } = pointAt(place, size);
    return svg("circle", { cx: x, cy: y, r: DOT / 2 });
  });
  return svg("g", {}, ...curves, ...stops);
}

/**
 * Gives each label, the best hit's first, the nearest spot that covers no dot and no other label.
 * One that finds none is left for when it is highlighted.
 * @param {{point: Point, label: HTMLElement}} viewer
 * @param {{point: Point, label: HTMLElement, leader: SVGElement}[]} hits
 * @param {number} size
 */
function placeLabels(viewer, hits, size) {
  // All are measured before any is moved, so the browser lays the page out once.
  const [own, ...extents] = [viewer, ...hits].map(({ label }) => ({ width: label.offsetWidth, height: label.offsetHeight }));
  const below = { ...own, x: viewer.point.x - own.width / 2, y: viewer.point.y + VIEWER_DOT + 2 };
  move(viewer.label, below);
  const dots = [viewer, ...hits].map(({ point }) => ({ x: point.x - DOT, y: point.y - DOT, width: 2 * DOT, height: 2 * DOT }));
  const taken = [below, ...dots];

  hits.forEach(({ point, label, leader }, rank) => {
    const spots = spotsAround(point, extents[rank], size);
    const free = rank < size / WIDTH_PER_LABEL ? spots.find((spot) => !taken.some((box) => overlap(spot, box))) : undefined;
    const spot = free ?? spots[0];
    if (free) taken.push(free);
    for (const part of [label, leader]) part.classList.toggle("is-crowded", !free);
    move(label, spot);
    const end = [clamp(point.x, spot.x + DOT, spot.x + spot.width - DOT), clamp(point.y, spot.y + DOT, spot.y + spot.height - DOT)];
    leader.setAttribute("d", `M${point.x},${point.y}L${end}`);
  });
}

/**
 * Lists where a label could go: near before far, and away from the crowded centre before towards it.
 * @param {Point} point
 * @param {{width: number, height: number}} extent
 * @param {number} size
 * @returns {Box[]}
 */
function spotsAround(point, { width, height }, size) {
  const eighth = Math.PI / 4;
  const outwards = Math.round(Math.atan2(point.y - size / 2, point.x - size / 2) / eighth);
  return LABEL_GAPS.flatMap((gap) =>
    [0, 1, -1, 2, -2].map((turn) => {
      const [dx, dy] = [Math.cos((outwards + turn) * eighth), Math.sin((outwards + turn) * eighth)];
      const x = point.x + dx * gap + ((Math.round(dx) - 1) * width) / 2;
      const y = point.y + dy * gap + ((Math.round(dy) - 1) * height) / 2;
      return { x: clamp(x, 0, size - width), y: clamp(y, 0, size - height), width, height };
    }),
  );
}

/** @type {(label: HTMLElement, to: Point) => void} */
const move = (label, { x, y }) => label.style.setProperty("translate", `${Math.round(x)}px ${Math.round(y)}px`);

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {Node[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
