// What the map can be coloured by, and which value gets which colour. The colours themselves are
// variables in style.css, since they change with the theme.

import { route } from './route.js';

/** @typedef {'health' | 'utilization' | 'congestion'} ColourMode */

/**
 * One colour of a scale. It covers the values from its own `least` up to the next band's.
 * @typedef {object} Band
 * @property {number} least
 * @property {string} colour The name of a CSS variable, without its `--`.
 * @property {string} label For the legend.
 * @property {boolean} [isUnknown] Drawn dashed or hollow, to differ by more than its hue.
 * @property {boolean} [isFine] Drawn faint, so that faults stand out.
 * @property {boolean} [isStrong] Text on it needs the background's colour to be readable.
 */

/** The numbers in `Paint.health`, which are those of `Health` in src/ui/view/health.rs. */
export const HEALTH = { ok: 0, unread: 1, warning: 2, critical: 3 };

const UNKNOWN_PERCENT = -1;
/** The steps of a ramp in style.css grow stronger from 0 to 5. */
const FIRST_STRONG_STEP = 3;

/** @type {Record<ColourMode, Band[]>} From the least value up. */
export const SCALES = {
  health: [
    { least: HEALTH.ok, colour: 'calm', label: 'Fine', isFine: true },
    { least: HEALTH.unread, colour: 'unread', label: 'Gone or not read', isUnknown: true },
    { least: HEALTH.warning, colour: 'warning', label: '▲ Warning', isStrong: true },
    { least: HEALTH.critical, colour: 'critical', label: '✖ Critical', isStrong: true },
  ],
  utilization: percentScale('load', [0, 10, 25, 50, 75, 90]),
  congestion: percentScale('stall', [0, 1, 5, 10, 25, 50]),
};

/**
 * @param {string} ramp
 * @param {number[]} thresholds The least percentage of each of its steps.
 * @returns {Band[]}
 */
function percentScale(ramp, thresholds) {
  const unknown = { least: UNKNOWN_PERCENT, colour: 'none', label: 'Unknown', isUnknown: true };
  const steps = thresholds.map((least, step) => ({
    least,
    colour: `${ramp}-${step}`,
    label: `${least}%`,
    isStrong: step >= FIRST_STRONG_STEP,
  }));
  return [unknown, ...steps];
}

/** @returns {ColourMode} The one that the address asks for. */
export function colourMode() {
  const { colour, at } = route();
  const isOfTraffic = colour === 'utilization' || colour === 'congestion';
  return isOfTraffic && !at ? colour : 'health';
}

/** The colours of the theme that is in force when this is made. A canvas cannot use `var()`. */
export class Palette {
  #style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  #cache = {};

  /** @param {string} name That of a CSS variable, without its `--`. */
  get(name) {
    this.#cache[name] ??= this.#style.getPropertyValue(`--${name}`);
    return this.#cache[name];
  }
}
