// Opens an index and starts the page on it.

import { Client } from "../client.js";
import { dropStrayClicks } from "./clicks.js";
import { button, byId } from "./dom.js";
import { isApiError } from "./errors.js";
import { keepFocus } from "./focus.js";
import { language, t, translatePage } from "./i18n.js";
import { startPage } from "./page.js";
import { Session } from "./requests/session.js";
import { suggest } from "./requests/suggestions.js";
import { survey } from "./requests/survey.js";
import { changeSetting, isBare, parseClaims, setting, settings } from "./settings.js";
import { readState } from "./state.js";
import { Store } from "./store.js";
import { askForSecret, offerCredentials, secret } from "./views/credentials.js";
import { showFailure, showNotice } from "./views/failure.js";
import { showRule } from "./views/rule.js";

const reload = () => location.reload();

function setUpMasthead() {
  byId("home", HTMLAnchorElement).search = String(settings());
  const control = byId("language");
  control.lang = language === "ja" ? "en" : "ja";
  control.textContent = t("otherLanguage");
  control.addEventListener("click", () => changeSetting("lang", control.lang));
  offerCredentials(false);
}

/**
 * @param {string[]} names
 * @param {string} current
 */
function offerIndexes(names, current) {
  const select = byId("index", HTMLSelectElement);
  select.replaceChildren(...names.map((name) => new Option(name, name, name === current, name === current)));
  select.hidden = names.length < 2;
  select.addEventListener("change", () => changeSetting("index", select.value));
}

/**
 * The page works without suggestions. If the server fails them, the search that follows says why.
 * @param {unknown} error
 */
function noSuggestions(error) {
  if (!isApiError(error)) throw error;
  return { viewers: [], words: [] };
}

/**
 * A search that shows what a viewer changes, if there is a viewer to be had.
 * @param {Awaited<ReturnType<typeof suggest>>} suggestions
 */
function firstSearch({ viewers: [viewer], words: [q = ""] }) {
  return viewer ? { viewer: viewer.id, q, compare: true } : {};
}

async function open() {
  const client = new Client({ baseURL: new URL(".", location.href).href, token: secret });
  const names = (await client.indexes()).indexes.map((index) => index.name);
  const name = setting("index") || names.at(0);
  if (!name && secret) return showNotice(t("noAccess"), t("noAccess.help"), button(t("signIn.enter"), () => askForSecret()));
  if (!name) return showNotice(t("noIndex"), t("noIndex.help"), button(t("retry"), reload));
  offerIndexes(names, name);

  const session = new Session(client, await client.index(name), parseClaims(setting("claims") ?? ""));
  offerCredentials(session.index.caller.kind === "public");
  showRule(session.index.visibility);
  await begin(session).catch((error) => showFailure(error, reload, session.index.caller));
}

/** @param {Session} session */
async function begin(session) {
  void session.announce(session.viewer(readState().viewer));
  const suggestions = suggest(session).catch(noSuggestions);
  const refinements = await survey(session);
  const store = new Store();
  if (isBare()) store.setDefaults(firstSearch(await suggestions));
  startPage(session, refinements, store, suggestions);
}

translatePage();
setUpMasthead();
keepFocus(byId("results"));
dropStrayClicks();
try {
  await open();
} catch (error) {
  showFailure(error, reload);
} finally {
  byId("opening").hidden = true;
}
