// Tells the visitor what went wrong, and what to do about it.

import { ApiError } from "../../client.js";
import { button, byId, h } from "../dom.js";
import { t } from "../i18n.js";
import { settings } from "../state.js";
import { askForSecret } from "./credentials.js";

/** @import { Caller } from "../../client.js" */

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

export const clearNotice = () => byId("notice").replaceChildren();

/**
 * @param {string} title
 * @param {string} detail
 * @param {HTMLElement} action
 */
export function showNotice(title, detail, action) {
  const text = h("div", {}, h("strong", {}, title), h("p", {}, detail));
  byId("notice").replaceChildren(h("div", { class: "notice" }, text, action));
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 * @param {Caller} [caller] once the index has admitted one
 */
export function showFailure(error, retry, caller) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 403 && caller) {
    // The page sends only what its caller may ask for, so a 403 means that the visibility rule lacks a claim.
    const remedy = caller.kind === "key" ? () => byId("claims").focus() : () => askForSecret();
    showNotice(t(`claims.${caller.kind}`), error.message, button(t(caller.kind === "key" ? "claims.edit" : "claims.signIn"), remedy));
  } else if (error.status === 401 || error.status === 403) {
    askForSecret(error.message);
  } else if ([400, 404, 413].includes(error.status)) {
    const kept = settings();
    if (error.status === 404) kept.delete("index");
    showNotice(t("error.request"), error.message, h("a", { href: `./?${kept}` }, t("error.startOver")));
  } else {
    const title = { 0: "error.network", 429: "error.busy" }[error.status] ?? "error.server";
    showNotice(t(title), error.message, button(t("retry"), retry));
  }
}
