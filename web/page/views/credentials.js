// The key or token. It lives in the tab's session storage and never in the URL.

import { isComposing } from "../../shared/dom.js";
import { byId } from "../dom.js";
import { t } from "../i18n.js";

const ITEM = "tsute.secret";

const storedSecret = () => sessionStorage.getItem(ITEM) ?? "";

export const secret = storedSecret();

// Back can restore a cached page that still holds a forgotten secret, and Firefox restores its session storage too.
// A message on this channel makes most browsers drop such a page from their cache. In the rest, the page reloads itself.
const changes = new BroadcastChannel(ITEM);
changes.onmessage = () => {}; // a channel that nothing listens to may be closed
addEventListener("pageshow", () => {
  if (storedSecret() !== secret) startOver();
});

/** @param {string} next "" for none */
function changeSecret(next) {
  if (next) sessionStorage.setItem(ITEM, next);
  else sessionStorage.removeItem(ITEM);
  changes.postMessage("changed");
  startOver();
}

/** Loads the page again. What the last caller saw goes at once, as the load may be slow. */
function startOver() {
  document.body.hidden = true;
  location.reload();
}

/**
 * Opens the form that takes a key or token. It takes the focus, so never call this while the visitor may be typing.
 * @param {(Node | string)[]} refusal why the server turned down the one in use
 */
export function askForSecret(...refusal) {
  const form = byId("sign-in");
  const input = byId("secret", HTMLInputElement);
  const opener = document.activeElement;
  const cancel = () => {
    input.value = "";
    form.hidden = true;
    const next = opener === document.body ? byId("notice").querySelector("button") : opener;
    if (next instanceof HTMLElement) next.focus();
  };
  byId("refusal").replaceChildren(...(secret ? refusal : []));
  byId("cancel-sign-in").onclick = cancel;
  form.onkeydown = (event) => {
    if (event.key === "Escape" && !isComposing(event)) cancel();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const entered = input.value.trim();
    if (!/^[!-~]+$/.test(entered)) return byId("refusal").replaceChildren(t("signIn.malformed"));
    input.value = "";
    changeSecret(entered);
  };
  form.hidden = false;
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
  control.onclick = () => (secret ? changeSecret("") : askForSecret());
}
