// How one hit looks in the list.

import { h } from "./dom.js";
import { fillURL, valuesOf, webURL } from "./templates.js";

/** @import { Connection, Field, Hit, Person } from "../client.js" */
/** @import { Layout } from "./schema.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Texts } from "./texts.js" */

/** A detail shows at most this many characters before its first match, so that the match is in view. */
const LONGEST_LEAD_IN = 16;

/**
 * @param {Person} person
 * @param {Layout} layout
 */
const nameOf = ({ doc }, { label }) => (label ? String(doc[label] ?? "").trim() : "");

/**
 * @param {Hit} hit
 * @param {Layout} layout
 */
export const labelOf = (hit, layout) => nameOf(hit, layout) || hit.id;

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
  if (details.length > 0) lines.push(h("div", { part: "detail", dir: "auto" }, ...joined(details, " · ").flat()));
  if (hit.graph && hit.graph.hops <= 2) lines.push(connection(hit.graph, layout, texts));
  return {
    content: [avatar(hit, label, settings), h("div", { class: "lines" }, ...lines)],
    spoken: lines.map((line) => line.textContent).join(texts.comma),
  };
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
 * Such as "2nd · 7 mutual friends: Ann, Bo, Cy and 4 more".
 * @param {Connection} graph
 * @param {Layout} layout
 * @param {Texts} texts
 */
function connection({ hops, mutual, people = [] }, layout, texts) {
  const degree = hops === 1 ? h("b", { part: "degree friend" }, texts.friend) : h("b", { part: "degree" }, texts.second);
  const line = h("div", { part: "connection" }, degree);
  if (mutual > 0) line.append(" · ", texts.mutual(mutual));

  const names = people.map((person) => nameOf(person, layout)).filter(Boolean);
  if (names.length === 0) return line;
  const items = names.map((name) => h("bdi", {}, name));
  if (mutual > names.length) items.push(h("span", {}, texts.more(mutual - names.length)));
  line.append(texts.colon, ...joined(items, texts.comma, texts.and));
  return line;
}

/**
 * @template T
 * @param {T[]} items
 * @param {string} separator
 * @param {string} [lastSeparator]
 * @returns {(T | string)[]}
 */
function joined(items, separator, lastSeparator = separator) {
  return items.flatMap((item, i) => (i === 0 ? [item] : [i === items.length - 1 ? lastSeparator : separator, item]));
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
