// The key or token. It lives in the tab's session storage and never in the URL.

import { byId } from "../dom.js";
import { t } from "../i18n.js";

const ITEM = "tsute.secret";

export const secret = sessionStorage.getItem(ITEM) ?? "";

/**
 * Opens the form that takes a key or token.
 * @param {string} [refusal] why the server turned down the one in use
 */
export function askForSecret(refusal) {
  const form = byId("sign-in");
  const input = byId("secret", HTMLInputElement);
  byId("refusal").textContent = secret && refusal ? t("signIn.refused", { message: refusal }) : "";
  form.hidden = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(ITEM, input.value.trim());
    location.reload();
  };
  input.focus();
}

/**
 * Offers to forget the secret if there is one, and otherwise to enter one if that would give more.
 * @param {boolean} isPublic
 */
export function offerCredentials(isPublic) {
  const control = byId("credentials");
  control.hidden = !secret && !isPublic;
  control.textContent = t(secret ? "signIn.forget" : "signIn.open");
  control.onclick = () => {
    if (!secret) return askForSecret();
    sessionStorage.removeItem(ITEM);
    location.reload();
  };
}
