// Translates Algolia's `filters` parameter, such as: region:"new york" AND (age > 20 OR NOT tags:student)

import { between, compare, equals } from "./filter.js";

/** @import { Fields } from "./fields.js" */

/** A quoted string, an operator, a bare word, or a stray character that the parser then refuses. */
const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[<>!]=|[<>=:()]|[^\s"'<>!=:()][^\s<>!=:()]*|\S/gs;
const COMPARISONS = ["<", "<=", "=", "!=", ">=", ">"];
const NOT_A_WORD = /^(AND|OR|NOT|TO|[<>!]=|[<>!=:()"'])$/;

/**
 * @param {string} filters
 * @param {Fields} fields
 */
export function translateFilters(filters, fields) {
  return filters.trim() === "" ? "" : new Parser(filters, fields).whole();
}

class Parser {
  #tokens;
  #fields;

  /**
   * @param {string} text
   * @param {Fields} fields
   */
  constructor(text, fields) {
    this.#tokens = Array.from(text.match(TOKEN) ?? []);
    this.#fields = fields;
  }

  whole() {
    const filter = this.#expression();
    if (this.#tokens.length > 0) throw this.#expected("AND or OR");
    return filter;
  }

  /** @returns {string} */
  #expression() {
    const terms = [this.#term()];
    const operator = this.#tokens[0] === "OR" ? "OR" : "AND";
    while (this.#take(operator)) terms.push(this.#term());
    // To guess which of them binds tighter could widen the results.
    if (["AND", "OR"].includes(this.#tokens[0])) throw new Error("filters mixes AND with OR, and needs parentheses");
    return terms.join(` ${operator} `);
  }

  /** @returns {string} */
  #term() {
    if (this.#take("NOT")) return `NOT ${this.#term()}`;
    if (!this.#take("(")) return this.#condition();
    const inner = this.#expression();
    if (!this.#take(")")) throw this.#expected("a closing parenthesis");
    return `(${inner})`;
  }

  #condition() {
    const field = this.#word("a field");
    const operator = this.#tokens[0];
    if (COMPARISONS.includes(operator)) {
      this.#tokens.shift();
      return compare(field, operator, this.#word("a number"), this.#fields);
    }
    if (!this.#take(":")) throw this.#expected(`a colon or a comparison after ${field}`);
    const value = this.#word("a value");
    return this.#take("TO") ? `(${between(field, value, this.#word("a number"), this.#fields)})` : equals(field, value, this.#fields);
  }

  /** @param {string} what */
  #word(what) {
    const token = this.#tokens[0];
    if (token === undefined || NOT_A_WORD.test(token)) throw this.#expected(what);
    this.#tokens.shift();
    return /^["']/.test(token) ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token;
  }

  /** @param {string} token */
  #take(token) {
    const isNext = this.#tokens[0] === token;
    if (isNext) this.#tokens.shift();
    return isNext;
  }

  /** @param {string} what */
  #expected(what) {
    return new Error(`filters, which has Algolia's syntax, needs ${what} but has ${this.#tokens[0] ?? "ended"}`);
  }
}
