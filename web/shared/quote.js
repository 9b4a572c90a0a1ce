/**
 * Writes a field's name or a value for a filter, where it stays plain text whatever it holds.
 * @param {string} text
 */
export const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
