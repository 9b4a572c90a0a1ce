// The clock of the spread, with its buttons: one that plays and pauses, and one for each round.

import { h } from "../dom.js";

/** @import { Translate } from "./view.js" */

const ROUND_MILLISECONDS = 1000;

export class Player {
  #toggle = h("button", { type: "button", class: "network-play" });
  #steps = h("span", { class: "network-steps" });
  element = h("div", { class: "network-player" }, this.#toggle, this.#steps);
  /** Counts rounds, with a fraction during one. */
  moment = 0;
  #rounds = 0;
  /** The pending animation frame, or 0 at rest. */
  #frame = 0;
  #t;
  #onChange;

  /**
   * @param {Translate} t
   * @param {() => void} onChange
   */
  constructor(t, onChange) {
    this.#t = t;
    this.#onChange = onChange;
    this.#toggle.addEventListener("click", () => {
      if (this.playing) this.pause();
      else this.#run(this.moment < this.#rounds ? this.moment : 0, this.#rounds);
    });
  }

  get playing() {
    return this.#frame !== 0;
  }

  /**
   * @param {number} rounds
   * @param {boolean} replay Whether to start over, as for a new viewer, or stay at the same moment.
   */
  load(rounds, replay) {
    const changed = rounds !== this.#rounds;
    this.#rounds = rounds;
    if (changed) this.#steps.replaceChildren(...Array.from({ length: rounds }, (_, i) => this.#stepButton(i + 1)));
    if (replay || changed) this.#run(replay && !prefersStill() ? 0 : rounds, rounds);
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#onChange();
  }

  /** Brings the buttons up to date with the moment and the language. */
  render() {
    this.#toggle.ariaLabel = this.#toggle.title = this.#t(this.playing ? "network.pause" : "network.play");
    this.#toggle.classList.toggle("is-playing", this.playing);
    this.#steps.querySelectorAll("button").forEach((button, i) => {
      button.ariaLabel = button.title = this.#t("network.round", { round: i + 1 });
      button.ariaPressed = String(Math.ceil(this.moment) === i + 1);
    });
  }

  /** @param {number} round */
  #stepButton(round) {
    const button = h("button", { type: "button" }, String(round));
    button.addEventListener("click", () => this.#run(prefersStill() ? round : round - 1, round));
    return button;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #run(from, to) {
    cancelAnimationFrame(this.#frame);
    const began = performance.now();
    const tick = () => {
      const moment = Math.min(to, from + (performance.now() - began) / ROUND_MILLISECONDS);
      // Without motion, each round's outcome is shown in turn.
      this.moment = prefersStill() ? Math.ceil(moment) : moment;
      this.#frame = moment < to ? requestAnimationFrame(tick) : 0;
      this.#onChange();
    };
    tick();
  }
}

const prefersStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
