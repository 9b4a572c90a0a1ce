// Remembers what the page has learnt about viewers, and about the people offered as one.

import { readProfile } from "./people.js";

/** @import { Description, Hit } from "../../client.js" */
/** @import { Profile } from "./people.js" */
/** @import { Person, Session } from "./session.js" */

export class Viewers {
  /** The names of the people offered, by id. @type {Map<string, string>} */
  #names = new Map();
  /** The viewers so far, by id. @type {Map<string, Profile & {generation: string}>} */
  #profiles = new Map();
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  /**
   * Whether `learn` has found that the index knows nothing of this viewer.
   * @param {string} viewer
   */
  isUnknown(viewer) {
    return this.#profiles.get(viewer)?.unknown ?? false;
  }

  /**
   * The name of a viewer or of someone offered as one, or else their id.
   * @param {string} id
   */
  nameOf(id) {
    const profile = this.#profiles.get(id);
    if (!profile) return this.#names.get(id) ?? id;
    return profile.own ? this.#session.titleOf(profile.own) : id;
  }

  /**
   * The latitude and longitude of someone whom `learn` was given, if their document has them.
   * @param {string} viewer
   */
  placeOf(viewer) {
    const place = this.#profiles.get(viewer)?.own?.doc[this.#session.place];
    return Array.isArray(place) ? place.map(Number) : undefined;
  }

  /**
   * Reads a viewer's name and place, and whether they exist at all, once in each generation.
   * @param {string} viewer
   * @param {Description} index the one that serves them
   * @param {AbortSignal} signal
   */
  async learn(viewer, { generation }, signal) {
    if (!viewer || this.#profiles.get(viewer)?.generation === generation) return;
    const profile = await readProfile(this.#session, viewer, signal);
    if (profile) this.#profiles.set(viewer, { ...profile, generation });
  }

  /**
   * @param {Hit} hit
   * @returns {Person}
   */
  personOf(hit) {
    const name = this.#session.titleOf(hit);
    this.#names.set(hit.id, name);
    return { id: hit.id, name, detail: String(hit.doc[this.#session.otherTexts[0]] ?? "") };
  }

  /** Drops the names of the people offered, which a new generation may have changed. */
  forgetNames() {
    this.#names.clear();
  }
}
