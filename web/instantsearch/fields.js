// What the fields of an index can be asked for.

import { labelFieldOf } from "../shared/names.js";

/** @import { Field } from "../client.js" */

/** The built-in fields that can be counted. A field of the schema with the same name takes their place. */
const BUILT_IN = /** @type {const} */ ([["_hops", "int"], ["_mutual", "int"]]);

export class Fields {
  /** @type {Map<string, Field["type"]>} */
  #types;
  #rangeOnly;

  /**
   * @param {Field[]} fields
   * @param {string[]} rangeOnly
   * @param {string | undefined} labelField
   */
  constructor(fields, rangeOnly, labelField) {
    this.#types = new Map(BUILT_IN);
    for (const { name, type } of fields) this.#types.set(name, type);
    this.#rangeOnly = rangeOnly;
    /** Those of the schema. */
    this.names = fields.map(({ name }) => name);
    /** The field that names mutual friends. */
    this.label = labelFieldOf(fields, labelField);
  }

  /** @param {string} name */
  typeOf(name) {
    return this.#types.get(name);
  }

  /**
   * Whether the field has a least and a greatest value.
   * @param {string} name
   */
  hasRange(name) {
    return ["int", "float", "time"].includes(this.typeOf(name) ?? "");
  }

  /**
   * Whether a facet lists the field's values.
   * @param {string} name
   */
  isCounted(name) {
    return ["keyword", "int", "bool"].includes(this.typeOf(name) ?? "") && !this.#rangeOnly.includes(name);
  }
}
