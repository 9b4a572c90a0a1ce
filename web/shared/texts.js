// What the search box and the InstantSearch adapter say, in English and Japanese.

/**
 * @typedef {object} Texts
 * @property {string} label The name of the box and its list, and the placeholder.
 * @property {string} searching
 * @property {string} noOne
 * @property {(shown: number, total: number) => string} found Read out by screen readers.
 * @property {string} allResults
 * @property {string} friend
 * @property {string} second Marks a friend of a friend.
 * @property {(count: number) => string} mutual
 * @property {string} colon Comes before the names of mutual friends.
 * @property {string} comma Comes between names.
 * @property {string} and Comes before the last name.
 * @property {(count: number) => string} more Stands for the mutual friends who are not named.
 * @property {string} signedOut
 * @property {string} busy
 * @property {string} unreachable
 * @property {string} failed
 */

/** @param {number} count */
const grouped = (count) => count.toLocaleString("en");

/** @type {Texts} */
const english = {
  label: "Search people",
  searching: "Searching…",
  noOne: "No one found.",
  found: (shown, total) => `${shown < total ? `${shown} of ` : ""}${grouped(total)} ${total === 1 ? "person" : "people"}`,
  allResults: "See all results",
  friend: "Friend",
  second: "2nd",
  mutual: (count) => `${grouped(count)} mutual ${count === 1 ? "friend" : "friends"}`,
  colon: ": ",
  comma: ", ",
  and: " and ",
  more: (count) => `${grouped(count)} more`,
  signedOut: "Sign in to search.",
  busy: "Search is busy. Try again in a moment.",
  unreachable: "Search did not answer. Check your connection and try again.",
  failed: "Search is not available right now.",
};

/** @type {Texts} */
const japanese = {
  label: "人を検索",
  searching: "検索中…",
  noOne: "該当する人が見つかりません。",
  found: (shown, total) => (shown < total ? `${grouped(total)}人中${shown}人を表示` : `${total}人が見つかりました`),
  allResults: "すべての結果を見る",
  friend: "友達",
  second: "2次",
  mutual: (count) => `共通の友達${grouped(count)}人`,
  colon: "：",
  comma: "、",
  and: "、",
  more: (count) => `ほか${grouped(count)}人`,
  signedOut: "検索するにはログインしてください。",
  busy: "検索が混み合っています。少し待ってからお試しください。",
  unreachable: "応答がありません。接続を確認して、もう一度お試しください。",
  failed: "現在、検索を利用できません。",
};

/** @param {string} [lang] A language tag. The default is the document's, where there is a document. */
export function textsIn(lang = globalThis.document?.documentElement.lang ?? "") {
  return /^ja\b/i.test(lang) ? japanese : english;
}

/**
 * @param {Element} element
 * @param {Partial<Texts>} replacements
 * @returns {Texts}
 */
export function textsFor(element, replacements) {
  const builtIn = textsIn(languageOf(element));
  const given = Object.entries(replacements).filter(([, text]) => text != null);
  return { ...builtIn, ...Object.fromEntries(given) };
}

/**
 * The nearest lang attribute, which may be outside the shadow root that the element is in.
 * @param {Element} element
 * @returns {string}
 */
function languageOf(element) {
  const root = element.getRootNode();
  return element.closest("[lang]")?.getAttribute("lang") ?? (root instanceof ShadowRoot ? languageOf(root.host) : "");
}

/**
 * What a visitor is told about a failure. The error's own message is for developers.
 * @param {Error & {status?: number}} error
 * @param {Texts} texts
 */
export function failureText({ status }, texts) {
  if (status === 401) return texts.signedOut;
  if (status === 429) return texts.busy;
  return status === 0 ? texts.unreachable : texts.failed;
}
