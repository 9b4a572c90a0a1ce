// One hit in a list.

import { h } from "../../shared/dom.js";
import { button } from "../dom.js";
import { fieldLabel, formatCount, formatDistance, formatValue, t } from "../i18n.js";
import { PARTS } from "../score.js";

/** @import { Connection, Hit } from "../../client.js" */
/** @import { Move } from "../moves.js" */
/** @import { Session } from "../requests/session.js" */
/** @import { Parts, Scored } from "../score.js" */

const MOST_FACTS = 6;

/**
 * @typedef {object} ListContext
 * @property {Session} session
 * @property {string} viewer
 * @property {{name: string, type: string}[]} facts the fields to list under a hit
 * @property {number} topScore the score that fills a bar
 * @property {(id: string) => void} searchAs
 */

/**
 * @param {Scored} entry
 * @param {number} place
 * @param {Move | undefined} move
 * @param {ListContext} context
 */
export function hitItem({ hit, score, parts }, place, move, { session, viewer, facts, topScore, searchAs }) {
  const name = session.titleOf(hit);
  const title = h(
    "h3",
    { dir: "auto" },
    ...(session.title && hit.doc[session.title] ? marked(hit, session.title) : [name]),
  );
  const texts = session.otherTexts.filter((field) => hit.doc[field] !== undefined);
  const label = t("hit.searchAs", { name });
  const searchAsButton =
    session.hasKey &&
    hit.id !== viewer &&
    button(t("hit.adopt"), () => searchAs(hit.id), { class: "plain adopt", "aria-label": label, "data-key": `adopt:${hit.id}` });
  const distance =
    hit.distance_m !== undefined && h("span", { class: "distance" }, t("away", { distance: formatDistance(hit.distance_m) }));
  return h(
    "li",
    { class: "hit", "data-id": hit.id },
    h("div", { class: "place" }, formatCount(place)),
    h(
      "div",
      { class: "body" },
      h("div", { class: "heading" }, title, distance, move && moveBadge(move)),
      hit.id === viewer && h("p", { class: "connection" }, h("b", { class: "hops" }, t("hops.self"))),
      hit.graph && connection(hit.graph, session),
      ...texts.map((field) => h("p", { class: "text", dir: "auto" }, ...marked(hit, field))),
      factList(hit, facts),
    ),
    h(
      "div",
      { class: "side" },
      parts && score !== undefined && scoreBar(score, parts, topScore),
      h("div", { class: "actions" }, searchAsButton),
    ),
  );
}

/**
 * A searched field with its matches marked. A long lead-in is cut, so that the first match is in view.
 * @param {Hit} hit
 * @param {string} field
 */
function marked(hit, field) {
  const spans = hit.highlights?.[field];
  if (!Array.isArray(spans)) return [String(hit.doc[field])];
  return spans.map(({ text, match }, i) => {
    if (match) return h("mark", {}, text);
    const characters = i === 0 && spans.length > 1 ? [...text] : [];
    return characters.length > 90 ? `…${characters.slice(-30).join("")}` : text;
  });
}

/**
 * @param {Connection} graph
 * @param {Session} session
 */
function connection({ hops, mutual, via, people }, session) {
  let text = t(hops === 1 ? "friend" : "further");
  if (mutual > 0) {
    const titles = people?.map((person) => session.titleOf(person)) ?? via;
    const names = titles.join(t("comma")) + (mutual > via.length ? t("mutual.more", { count: mutual - via.length }) : "");
    text = t("mutual", { count: mutual });
    if (via.length > 0) text = t("mutual.names", { mutual: text, names });
  }
  return h("p", { class: "connection" }, h("b", { class: `hops hop${hops}` }, t(`hops.${hops}`)), ` · ${text}`);
}

/**
 * @param {Hit} hit
 * @param {ListContext["facts"]} fields
 */
function factList(hit, fields) {
  const facts = fields
    .filter(({ name }) => Object.hasOwn(hit.doc, name) && hit.doc[name] !== false)
    .slice(0, MOST_FACTS)
    .map(({ name, type }) => {
      const value = Array.isArray(hit.highlights?.[name]) ? marked(hit, name) : [formatValue(hit.doc[name], type)];
      return h("div", {}, h("dt", {}, fieldLabel(name)), h("dd", {}, ...value));
    });
  return facts.length > 0 && h("dl", { class: "facts" }, ...facts);
}

/** @param {Move} move */
function moveBadge({ by, atLeast, cause }) {
  const [direction, arrow] = by > 0 ? ["up", "↑"] : by < 0 ? ["down", "↓"] : ["same", "="];
  const count = by === 0 ? "" : formatCount(Math.abs(by)) + (atLeast ? "+" : "");
  const label = t(`moved.${cause}.${direction}`, { count });
  return h("span", { class: `move ${direction}`, role: "img", "aria-label": label, title: label }, arrow + count);
}

/**
 * @param {number} score
 * @param {Parts} parts
 * @param {number} topScore
 */
function scoreBar(score, parts, topScore) {
  const present = PARTS.filter((part) => parts[part] > 0);
  const segments = present.map((part) => {
    const segment = h("span", { class: `part-${part}` });
    segment.style.width = `${(100 * parts[part]) / topScore}%`;
    return segment;
  });
  const label = t("score", {
    score: score.toFixed(2),
    parts: present.map((part) => `${t(`part.${part}`)} ${parts[part].toFixed(2)}`).join(t("comma")),
  });
  const bar = h("span", { class: "bar" }, ...segments);
  return h("div", { class: "score", role: "img", "aria-label": label, title: label }, bar, score.toFixed(2));
}
