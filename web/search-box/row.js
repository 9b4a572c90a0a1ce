// How one hit looks in the list.

import { connectionWording } from "../shared/connection.js";
import { h } from "../shared/dom.js";
import { nameOf } from "../shared/names.js";
import { fillURL, valuesOf, webURL } from "./templates.js";

/** @import { Field, Hit } from "../client.js" */
/** @import { Wording } from "../shared/connection.js" */
/** @import { Texts } from "../shared/texts.js" */
/** @import { Layout } from "./schema.js" */
/** @import { Settings } from "./settings.js" */

/** A detail shows at most this many characters before its first match, so that the match is in view. */
const LONGEST_LEAD_IN = 16;

/**
 * @param {Hit} hit
 * @param {Layout} layout
 */
export const labelOf = (hit, layout) => nameOf(hit, layout.label) || hit.id;

/**
 * @param {Hit} hit
 * @param {Layout} layout
 * @param {Settings} settings
 * @param {Texts} texts
 * @returns {{content: HTMLElement[], spoken: string}}
 */
export function hitRow(hit, layout, settings, texts) {
  const label = labelOf(hit, layout);
  const details = detailFields(hit, layout, settings).map((field) => detail(hit, field, texts));
  const lines = [h("div", { part: "label", dir: "auto" }, ...(marked(hit, layout.label) ?? [label]))];
  if (details.length > 0) lines.push(detailLine(details));
  const wording = connectionWording(hit, layout.label, texts);
  if (wording) lines.push(connection(wording, hit.graph?.hops === 1));
  return {
    content: [avatar(hit, label, settings), h("div", { class: "lines" }, ...lines)],
    spoken: lines.map((line) => line.textContent).join(texts.comma),
  };
}

/** @param {(Node | string)[][]} details */
function detailLine([first, ...others]) {
  const rest = others.flatMap((spans) => [" · ", ...spans]);
  return h("div", { part: "detail", dir: "auto" }, ...first, ...rest);
}

/**
 * The fields under the name. Unless the site chose them, that is the one that matched, or else the first text.
 * @param {Hit} hit
 * @param {Layout} layout
 * @param {Settings} settings
 */
function detailFields(hit, { fields, label }, settings) {
  const present = fields.filter(({ name }) => Object.hasOwn(hit.doc, name) && hit.doc[name] !== "");
  if (settings.detailFields) return settings.detailFields.flatMap((name) => present.filter((field) => field.name === name));
  const others = present.filter(({ name }) => name !== label);
  const field = others.find(({ name }) => marked(hit, name)) ?? others.find(({ type }) => type === "text");
  return field ? [field] : [];
}

/**
 * @param {Hit} hit
 * @param {Field} field
 * @param {Texts} texts
 */
function detail(hit, { name, type }, texts) {
  const spans = marked(hit, name);
  if (spans) return spans.map((span, i) => (i === 0 && typeof span === "string" ? shortened(span) : span));
  const value = hit.doc[name];
  if (Array.isArray(value)) return [value.join(texts.comma)];
  return [type === "time" ? String(value).slice(0, "2026-01-02".length) : String(value)];
}

/** @param {string} leadIn */
function shortened(leadIn) {
  const characters = graphemes(leadIn);
  return characters.length > LONGEST_LEAD_IN ? `…${characters.slice(-LONGEST_LEAD_IN).join("")}` : leadIn;
}

/** @param {string} text */
const graphemes = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);

/**
 * A field's text with its matches marked, if it has any.
 * @param {Hit} hit
 * @param {string | undefined} field
 */
function marked({ highlights = {} }, field) {
  if (!field || !Object.hasOwn(highlights, field)) return undefined;
  return highlights[field].map(({ text, match }) => (match ? h("mark", { part: "match" }, text) : text));
}

/**
 * @param {Wording} wording
 * @param {boolean} isFriend
 */
function connection({ degree, count, friends }, isFriend) {
  const badge = h("b", { part: isFriend ? "degree friend" : "degree" }, degree);
  return h("div", { part: "connection", dir: "auto" }, badge, count, ...friends.flatMap(wholeName));
}

/**
 * Keeps a name on one line, together with its comma, which must not begin the next.
 * @param {Wording["friends"][number]} friend
 */
function wholeName({ text, separator }) {
  const [punctuation] = separator.split(" ");
  return [h("span", { class: "whole" }, h("bdi", {}, text), punctuation), separator.slice(punctuation.length)];
}

/**
 * The person's picture, over their initial, which shows until the picture has loaded or if there is none.
 * @param {Hit} hit
 * @param {string} label
 * @param {Settings} settings
 */
function avatar(hit, label, { avatarField, avatarSrc }) {
  const values = valuesOf(hit);
  const element = h("div", { part: "avatar", "aria-hidden": "true", "data-initial": graphemes(label)[0] });
  const src = webURL(String(values.get(avatarField) ?? "")) ?? fillURL(avatarSrc, values);
  if (!src) return element;
  const image = h("img", { alt: "", referrerpolicy: "same-origin", src });
  image.addEventListener("error", () => image.remove());
  element.append(image);
  return element;
}
