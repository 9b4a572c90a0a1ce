// Tells the visitor what went wrong, and what to do about it.

import { h } from "../../shared/dom.js";
import { button, byId } from "../dom.js";
import { causeOf, explain, isApiError } from "../errors.js";
import { t } from "../i18n.js";
import { settings } from "../settings.js";
import { askForSecret, secret } from "./credentials.js";

/** @import { ApiError, Caller } from "../../client.js" */

export const clearNotice = () => byId("notice").replaceChildren();

/**
 * @param {string} title
 * @param {string | HTMLElement} detail
 * @param {HTMLElement} action
 */
export function showNotice(title, detail, action) {
  const text = h("div", {}, h("strong", {}, title), typeof detail === "string" ? h("p", {}, detail) : detail);
  byId("notice").replaceChildren(h("div", { class: "notice" }, text, action));
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 * @param {Caller} [caller] once the index has admitted one
 */
export function showFailure(error, retry, caller) {
  if (!isApiError(error)) throw error;
  if (error.status === 403 && caller) {
    showMissingClaim(error, caller);
  } else if (error.status === 401 || error.status === 403) {
    const ask = () => askForSecret(explain(error), causeOf(error));
    showNotice(secret ? explain(error) : t("signIn.title"), causeOf(error), button(t("signIn.enter"), ask));
    // Once the page has opened, the visitor may be typing, and the form would take their keys.
    if (!caller) ask();
  } else if ([400, 404, 413].includes(error.status)) {
    const kept = settings();
    if (error.status === 404) kept.delete("index");
    showNotice(explain(error), causeOf(error), h("a", { href: `./?${kept}` }, t("error.startOver")));
  } else {
    showNotice(explain(error), causeOf(error), button(t("retry"), retry));
  }
}

/**
 * The page sends only what its caller may ask for, so a 403 means that the visibility rule lacks a claim.
 * @param {ApiError} error
 * @param {Caller} caller
 */
function showMissingClaim(error, { kind }) {
  const remedy =
    kind === "key" ? button(t("claims.edit"), () => byId("claims").focus()) : button(t("signIn.enter"), () => askForSecret());
  showNotice(t(`claims.${kind}`), causeOf(error), remedy);
}
