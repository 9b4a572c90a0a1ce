// Finding the mention that is being typed in a text.

/** @typedef {{start: number, end: number, typed: string}} Mention It starts at the @, and typed is what follows that. */

const MOST_WORDS = 3;

/** An @ and the beginning of a name, which a line's end or a sentence's punctuation would end. */
const AT_AND_NAME = /[@＠](?!\s)([^@＠\n,;:!?()、。，！？（）「」]{0,40})$/u;
/** What comes before the @ of an e-mail address or a URL. */
const ADDRESS_END = /[\p{L}\p{M}\p{N}_+\-=/@＠]$/u;
/** These scripts put no space before a mention. */
const UNSPACED_END = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]$/u;

/**
 * @param {string} text
 * @param {number} caret
 * @returns {Mention | undefined}
 */
export function mentionAt(text, caret) {
  const match = AT_AND_NAME.exec(text.slice(0, caret));
  if (!match) return undefined;
  const before = text.slice(0, match.index);
  if (ADDRESS_END.test(before) && !UNSPACED_END.test(before)) return undefined;
  const typed = match[1];
  return typed.split(/\s/).length <= MOST_WORDS ? { start: match.index, end: caret, typed } : undefined;
}
