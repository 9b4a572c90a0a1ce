// Paints a layout at one moment of the scorer's rounds: the rings, the ties and everyone's dot.

import { strengthOf } from "./layout.js";

/** @import { Layout, Person } from "./layout.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Pick<Person, "angle" | "radius">} Place */

const TURN = 2 * Math.PI;
/** How far a radius of 1 reaches, and how much a band is padded, as shares of the size. */
const REACH = 0.495;
const PADDING = 0.014;
/** The share of a round over which departures are staggered, clockwise from the top. */
const SWEEP = 0.45;
/** Ties are painted in so many widths, since each width takes a stroke of its own. */
const WIDTHS = 8;
/** By hop, the width in pixels of the weakest tie and of the strongest. The outer rings have less room. */
const TIE_WIDTHS = [[0, 0], [0.9, 7], [0.6, 3], [0.6, 2]];

/**
 * @param {Place} place
 * @param {number} size The picture's width and height.
 * @returns {Point}
 */
export function pointAt({ angle, radius }, size) {
  const reach = radius * REACH * size;
  return { x: size / 2 + reach * Math.cos(angle), y: size / 2 + reach * Math.sin(angle) };
}

/**
 * Returns the four points of a Bézier curve that leaves one place and reaches the other heading
 * outwards, so that the ties to one parent's children gather like stems.
 * @param {Place} from
 * @param {Place} to
 * @param {number} size
 */
export function tie(from, to, size) {
  const radius = (from.radius + to.radius) / 2;
  const bends = [{ angle: from.radius === 0 ? to.angle : from.angle, radius }, { angle: to.angle, radius }];
  return [from, ...bends, to].map((place) => pointAt(place, size));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Layout} layout
 * @param {{size: number, moment: number, colours: string[]}} view `moment` counts rounds, with a
 *   fraction during one. There is a colour for each hop from 0.
 */
export function paint(canvas, layout, { size, moment, colours }) {
  const { people, bands, counts } = layout;
  const context = canvas.getContext("2d");
  if (!context) return;
  canvas.width = canvas.height = Math.round(size * devicePixelRatio);
  context.scale(canvas.width / size, canvas.width / size);

  const hops = bands.map(() => ({
    tiesByWidth: Array.from({ length: WIDTHS }, () => new Path2D()),
    dots: /** @type {(Point & {r: number})[]} */ ([]),
  }));
  const step = Math.min(Math.floor(moment), counts.length - 2);
  for (const person of people.slice(1)) {
    const [before, after] = [person.dots[step], person.dots[step + 1]];
    const delay = SWEEP * (person.angle / TURN + 0.25);
    const done = 1 - (1 - clamp((moment - step - delay) / (1 - SWEEP), 0, 1)) ** 3;
    const r = mix(before, after, done) * (size / 2);
    if (r === 0) continue;

    const { tiesByWidth, dots } = hops[person.hop];
    const parent = people[person.parent];
    const ties = tiesByWidth[Math.round(strengthOf(layout, parent.node, person.node) * (WIDTHS - 1))];
    const [a, b, c, d] = firstPart(tie(parent, person, size), before > 0 ? 1 : done);
    ties.moveTo(a.x, a.y);
    ties.bezierCurveTo(b.x, b.y, c.x, c.y, d.x, d.y);
    dots.push({ x: d.x, y: d.y, r });
  }

  for (let hop = hops.length - 1; hop > 0; hop--) {
    context.strokeStyle = colours[hop];
    paintBand(context, bands[hop], size);
    context.globalAlpha = clamp(4 / Math.sqrt(counts[counts.length - 1][hop]), 0.1, 0.45);
    const [thinnest, thickest] = TIE_WIDTHS[hop];
    hops[hop].tiesByWidth.forEach((ties, i) => {
      context.lineWidth = mix(thinnest, thickest, i / (WIDTHS - 1));
      context.stroke(ties);
    });
  }
  // A dot too small to see is drawn larger, and fainter to make up for it.
  const smallest = clamp(25 / Math.sqrt(people.length), 0.9, 2.5);
  for (let hop = hops.length - 1; hop > 0; hop--) {
    context.fillStyle = colours[hop];
    for (const { x, y, r } of hops[hop].dots) {
      context.globalAlpha = Math.min(1, 0.5 + (0.3 * r) / smallest);
      context.beginPath();
      context.arc(x, y, Math.max(r, smallest), 0, TURN);
      context.fill();
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {[number, number]} band
 * @param {number} size
 */
function paintBand(context, [inner, outer], size) {
  const reach = REACH * size;
  context.globalAlpha = 0.055;
  context.lineWidth = (outer - inner) * reach + PADDING * size;
  context.beginPath();
  context.arc(size / 2, size / 2, ((inner + outer) / 2) * reach, 0, TURN);
  context.stroke();
}

/**
 * Cuts a Bézier curve at t, by de Casteljau's construction.
 * @param {Point[]} curve
 * @param {number} t
 * @returns {Point[]}
 */
function firstPart(curve, t) {
  if (t === 1 || curve.length === 1) return curve;
  const inner = curve.slice(1).map((to, i) => ({ x: mix(curve[i].x, to.x, t), y: mix(curve[i].y, to.y, t) }));
  return [curve[0], ...firstPart(inner, t)];
}

/** @type {(from: number, to: number, t: number) => number} */
const mix = (from, to, t) => from + (to - from) * t;

/** @type {(x: number, least: number, most: number) => number} */
export const clamp = (x, least, most) => Math.min(Math.max(x, least), most);
