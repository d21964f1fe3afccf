// The time slider for a bullet's flight.
//
// The slider ends just after the last thing that the bullet met or passed, because there is nothing to see beyond that.
// The flight to the target or obstacle always gets most of the slider, and the rest is compressed.

import { formatMilliseconds, elementById } from "./dom.js";

/** @import { Explanation } from "./data.js" */

const MIN_ARRIVAL_FRACTION = 0.7;
const PLAY_MS = 4000;
/** How long the slider goes on after the last crossing or the key moment. A rifle bullet flies 1.5 m in that time. */
const TAIL_US = 2000;

/**
 * Returns the time at which the bullet reached its target or was stopped short of it, and the slider's last time.
 * @param {Explanation} shot
 */
export function flightTimes({ key, paths, crossings, bodies }) {
  const ends = paths.map((path) => path.at(-1)?.[3] ?? 0);
  const last = Math.max(key[3], ...crossings.map(({ at }) => at[3]));
  const limit = crossings.length + bodies.length > 0 ? last + TAIL_US : Infinity;
  return { arrival: Math.min(key[3], ends[0] ?? 0), end: Math.max(last, Math.min(limit, Math.max(0, ...ends))) };
}

export class Timeline {
  #slider = elementById("time", HTMLInputElement);
  #play = elementById("play", HTMLButtonElement);
  #onChange;
  #key = 0;
  #arrival = 0;
  #end = 0;
  #fired = 0;
  #animationFrame = 0;
  /** The position on the slider, from 0 to 1. */
  #fraction = 0;
  time = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#slider.addEventListener("input", () => {
      this.#pause();
      this.#setFraction(this.#slider.valueAsNumber / Number(this.#slider.max));
    });
    this.#play.addEventListener("click", () => this.toggle());
    elementById("key-moment", HTMLButtonElement).addEventListener("click", () => this.goToKey());
  }

  /** @param {Explanation} shot */
  load(shot) {
    this.#key = shot.key[3];
    this.#fired = shot.fired;
    ({ arrival: this.#arrival, end: this.#end } = flightTimes(shot));
    this.#slider.disabled = this.#play.disabled = this.#end === 0;
    this.goToKey();
  }

  goToKey() {
    this.goTo(this.#key);
  }

  /** @param {number} time */
  goTo(time) {
    this.#pause();
    const arrival = this.#arrival;
    const fraction = this.#arrivalFraction();
    const after = fraction + ((1 - fraction) * (time - arrival)) / (this.#end - arrival || 1);
    this.#set(time, time < arrival ? (fraction * time) / arrival : after);
  }

  /** Plays the flight in slow motion, or pauses it. From the key moment or the end, it starts again at the muzzle. */
  toggle() {
    if (this.#animationFrame !== 0 || this.#end === 0) return this.#pause();
    const start = this.time === this.#key || this.#fraction >= 1 ? 0 : this.#fraction;
    const startedAt = performance.now();
    const advance = () => {
      const fraction = Math.min(1, start + (performance.now() - startedAt) / PLAY_MS);
      this.#setFraction(fraction);
      if (fraction < 1) this.#animationFrame = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#play.textContent = "Pause";
    advance();
  }

  #pause() {
    cancelAnimationFrame(this.#animationFrame);
    this.#animationFrame = 0;
    this.#play.textContent = "Play";
  }

  #arrivalFraction() {
    return this.#arrival > 0 ? Math.max(MIN_ARRIVAL_FRACTION, this.#arrival / this.#end) : 0;
  }

  /** @param {number} fraction */
  #setFraction(fraction) {
    const arrival = this.#arrival;
    const arrivalFraction = this.#arrivalFraction();
    const after = arrival + ((this.#end - arrival) * (fraction - arrivalFraction)) / (1 - arrivalFraction || 1);
    this.#set(fraction < arrivalFraction ? (arrival * fraction) / arrivalFraction : after, fraction);
  }

  /**
   * @param {number} time
   * @param {number} fraction
   */
  #set(time, fraction) {
    this.time = time;
    this.#fraction = fraction;
    const behind = time < this.#fired ? `${formatMilliseconds(this.#fired - time)} behind the server` : "in the present";
    const label = `${this.#end > 0 ? formatMilliseconds(time) : "No time of flight"}, ${behind}`;
    this.#slider.valueAsNumber = fraction * Number(this.#slider.max);
    this.#slider.ariaValueText = elementById("clock", HTMLElement).textContent = label;
    this.#onChange();
  }
}
