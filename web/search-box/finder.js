// The requests that the element sends, for one viewer and one index.

import { quote } from "../shared/quote.js";
import { layoutOf } from "./schema.js";

/** @import { Client, Description, Hit } from "../client.js" */
/** @import { Layout } from "./schema.js" */
/** @import { Settings } from "./settings.js" */

/** @typedef {{hits: Hit[], total: number, layout: Layout}} Found */

export class Finder {
  #client;
  #index;
  /** @type {Description | undefined} */
  #description;

  /**
   * @param {Client} client
   * @param {string} index
   */
  constructor(client, index) {
    this.#client = client;
    this.#index = index;
  }

  /**
   * Does ahead of time what the first search would wait for. If that fails, the search will say why.
   * @param {Settings} settings
   */
  async prepare({ mentions }) {
    // Mentions leave out the viewer, whom the description names. A renewed token may be someone else's.
    if (mentions) this.#description = undefined;
    if (this.#index) await Promise.allSettled([this.#describe(), this.#client.announce(this.#index)]);
  }

  /**
   * @param {string} query An empty one finds the viewer's closest friends.
   * @param {Settings} settings
   * @param {AbortSignal} signal
   * @returns {Promise<Found>}
   */
  async find(query, settings, signal) {
    if (!this.#index) throw new Error("the index attribute is missing");
    try {
      const { fields, caller } = await this.#describe(signal);
      const layout = layoutOf(fields, settings);
      const params = {
        q: query,
        search_in: layout.searchIn,
        filter: filterOf(query, settings, caller.viewer),
        sort: query ? undefined : ["_closeness:desc"],
        limit: settings.limit,
        via_fields: layout.label ? [layout.label] : undefined,
        highlight: true,
      };
      const { hits, total } = await this.#client.search(this.#index, params, { signal });
      return { hits, total, layout };
    } catch (error) {
      // The cause may be a new schema, so the next search reads the description again.
      if (!signal.aborted) this.#description = undefined;
      throw error;
    }
  }

  /** @param {AbortSignal} [signal] */
  async #describe(signal) {
    this.#description ??= await this.#client.index(this.#index, { signal });
    return this.#description;
  }
}

/**
 * @param {string} query
 * @param {Settings} settings
 * @param {string | undefined} viewer
 */
function filterOf(query, { filter, mentions }, viewer) {
  const conditions = [];
  if (filter) conditions.push(`(${filter})`);
  if (!query) conditions.push("_friend = true");
  if (mentions && viewer) conditions.push(`_id != ${quote(viewer)}`);
  return conditions.join(" AND ") || undefined;
}
