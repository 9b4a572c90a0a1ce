// Sends the page's searches to one index, with only the parameters that this caller may use.

import { SearchQueue } from "../../shared/queue.js";
import { isApiError } from "../errors.js";
import { withoutGraph } from "../state.js";
import { Viewers } from "./viewers.js";

/** @import { Client, Description, Hit, SearchResult, SearchParams } from "../../client.js" */
/** @import { State } from "../state.js" */

/** @typedef {{id: string, name: string, detail: string}} Person */

export class Session {
  viewers = new Viewers(this);
  #claims;
  #queue;

  /**
   * @param {Client} client
   * @param {Description} index
   * @param {SearchParams["claims"]} claims which only a key may pass
   */
  constructor(client, index, claims) {
    this.#claims = claims;
    this.#queue = new SearchQueue(client, index.name);
    this.client = client;
    this.index = index;
    const texts = index.fields.filter(({ type }) => type === "name" || type === "text");
    texts.sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0));
    /** The name or text field with the highest weight, which serves as a document's title. */
    this.title = texts.at(0)?.name;
    this.titleFields = this.title ? [this.title] : [];
    this.otherTexts = texts.slice(1).map((field) => field.name);
    /** The place field that "near me" measures to, or "". */
    this.place = index.fields.find(({ type }) => type === "place")?.name ?? "";
    this.nearestFirst = `${this.place}:asc`;
    this.hasKey = index.caller.kind === "key";
  }

  /**
   * Reads the index's description again, after a new generation has been published.
   * @param {AbortSignal} signal
   */
  async refresh(signal) {
    const index = await this.client.index(this.index.name, { signal });
    // The page's controls are made from the fields and the rule. A reload loses nothing, as the URL holds the state.
    const [before, after] = [this.index, index].map(({ fields, visibility }) => JSON.stringify([fields, visibility]));
    if (before !== after) location.reload();
    this.index = index;
    this.viewers.forgetNames();
  }

  /** Whether the viewers that this caller may name are served by different indexes. */
  get isSplit() {
    return (this.index.shares ?? []).filter(({ percent }) => percent > 0).length > 1;
  }

  /**
   * The index that serves a viewer.
   * @param {string} viewer
   * @param {AbortSignal} signal
   */
  async indexFor(viewer, signal) {
    return viewer && this.isSplit ? this.client.index(this.index.name, { viewer, signal }) : this.index;
  }

  /**
   * Who is searching: a key may name anyone, a token is its subject, and the public is nobody.
   * @param {string} wanted
   */
  viewer(wanted) {
    return this.hasKey ? wanted : (this.index.caller.viewer ?? "");
  }

  /**
   * Whether there may be friends to ask about. A token under a rule is not told whether the index has a graph.
   * @param {string} viewer
   */
  hasNetwork(viewer) {
    return Boolean(viewer) && this.index.nodes !== 0 && !this.viewers.isUnknown(viewer);
  }

  /**
   * Whether this viewer's search can stand beside the same one without a viewer.
   * @param {string} viewer
   */
  canCompare(viewer) {
    return this.hasKey && Boolean(viewer) && !this.viewers.isUnknown(viewer);
  }

  /**
   * A state with its real viewer, and without what that viewer cannot ask. The URL keeps that for the next one.
   * @param {State} state
   * @returns {State}
   */
  usable(state) {
    const viewer = this.viewer(state.viewer);
    const usable = { ...(this.hasNetwork(viewer) ? state : withoutGraph(state)), viewer };
    if (this.viewers.placeOf(viewer)) return usable;
    return { ...usable, near: undefined, sort: usable.sort === this.nearestFirst ? "" : usable.sort };
  }

  /**
   * Searches, accepting a partial answer and leaving out what this caller may not ask for.
   * Searches that are begun together, with the same signal, share a request.
   * @param {SearchParams} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<SearchResult>}
   */
  search({ viewer, explain, ...params }, signal) {
    const privileged = this.hasKey ? { ...this.#as(viewer), explain } : {};
    return this.#queue.search({ ...params, ...privileged, allow_partial: true }, signal);
  }

  /**
   * Lets the server prepare for a viewer's first search.
   * @param {string} viewer
   */
  async announce(viewer) {
    if (!viewer) return;
    try {
      await this.client.announce(this.index.name, this.#as(viewer));
    } catch (error) {
      // The search that follows says what is wrong.
      if (!isApiError(error)) throw error;
    }
  }

  /**
   * @param {string} viewer
   * @param {string} to
   * @param {AbortSignal} signal
   */
  path(viewer, to, signal) {
    return this.client.path(this.index.name, { ...this.#as(viewer), to, fields: this.titleFields }, { signal });
  }

  /**
   * The parameters with which a key acts for a viewer. A token brings its own.
   * @param {string | undefined} viewer
   */
  #as(viewer) {
    return this.hasKey ? { viewer: viewer || undefined, claims: this.#claims } : {};
  }

  /** @param {Pick<Hit, "id" | "doc">} person */
  titleOf({ id, doc }) {
    return String((this.title && doc[this.title]) ?? id);
  }
}
