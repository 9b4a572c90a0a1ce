// Tells failed calls apart, and puts them into the visitor's language.

import { h } from "../shared/dom.js";
import { language, t } from "./i18n.js";

/** @import { ApiError } from "../client.js" */

/** The codes that say more than their status does. */
const OWN_TEXT = ["bad_filter", "limit_exceeded", "network", "timeout", "unavailable"];

/** Other errors are told apart by status, since a gateway's have no code. @type {Record<number, string>} */
const BY_STATUS = {
  400: "bad_request",
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  410: "gone",
  413: "limit_exceeded",
  429: "overloaded",
  504: "timeout",
};

/**
 * Goes by the name, since the picture's bundle does not share the page's classes.
 * @param {unknown} error
 * @returns {error is ApiError}
 */
export const isApiError = (error) => error instanceof Error && error.name === "ApiError";

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasCode = (error, code) => isApiError(error) && error.code === code;

/**
 * What went wrong, and what the visitor can do.
 * @param {ApiError} error
 */
export function explain({ code, status }) {
  return t(`error.${OWN_TEXT.includes(code) ? code : (BY_STATUS[status] ?? "internal")}`);
}

/**
 * An error's own message, which names the exact cause. It is in English, so other languages fold it away.
 * @param {Error} error
 */
export function causeOf({ message }) {
  const text = h("p", { class: "cause", lang: "en" }, message);
  return language === "en" ? text : h("details", { class: "cause" }, h("summary", {}, t("error.cause")), text);
}
