// Animates the scorer's rounds. It has a button that plays and pauses, and one for each round.

import { h } from "../../shared/dom.js";
import { button } from "../dom.js";
import { t } from "../i18n.js";

const ROUND_MILLISECONDS = 1000;

export class Player {
  #toggle = button("", () => this.#playOrPause(), { class: "network-play" });
  #steps = h("span", { class: "network-steps" });
  element = h("div", { class: "network-player" }, this.#toggle, this.#steps);
  /** The position of the animation, in rounds: 1.5 is halfway through the second. */
  moment = 0;
  #rounds = 0;
  /** The pending animation frame, or 0 at rest. */
  #frame = 0;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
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

  #playOrPause() {
    if (this.#frame === 0) return this.#run(this.moment < this.#rounds ? this.moment : 0, this.#rounds);
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#onChange();
  }

  /** Brings the buttons up to date with the moment. */
  render() {
    const playing = this.#frame !== 0;
    this.#toggle.ariaLabel = this.#toggle.title = t(playing ? "network.pause" : "network.play");
    this.#toggle.classList.toggle("is-playing", playing);
    [...this.#steps.children].forEach((step, i) => (step.ariaPressed = String(Math.ceil(this.moment) === i + 1)));
  }

  /** @param {number} round */
  #stepButton(round) {
    const label = t("network.round", { round });
    const play = () => this.#run(prefersStill() ? round : round - 1, round);
    return button(String(round), play, { title: label, "aria-label": label });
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
