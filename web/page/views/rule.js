// Tells a key's holder the index's visibility rule, and takes the claims that it names.

import { byId } from "../dom.js";
import { t } from "../i18n.js";
import { changeSetting, parseClaims, setting } from "../settings.js";

/** @param {string | undefined} rule */
export function showRule(rule = "") {
  byId("rule").hidden = !rule;
  byId("rule-text").textContent = rule;
  const names = [...rule.matchAll(/(IN\s+)?\$claims\.([^\s,()[\]]+)/g)].map(([, list, name]) => [name, list ? [] : ""]);
  const form = byId("claims-form");
  form.hidden = names.length === 0;

  const input = byId("claims", HTMLInputElement);
  input.value = setting("claims") ?? JSON.stringify(Object.fromEntries(names));
  const check = () => input.setCustomValidity(parseClaims(input.value) ? "" : t("claims.malformed"));
  input.oninput = check;
  check();
  form.onsubmit = (event) => {
    event.preventDefault();
    changeSetting("claims", input.value);
  };
}
