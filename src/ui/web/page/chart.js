// A small line chart in SVG. A value that was not read breaks the line.

import { element } from './dom.js';
import { inZone, timeOfDay } from './words.js';

/** @typedef {{name: string, points: {time: number, value: ?number}[]}} Series */
/** @typedef {(value: ?number) => string} Format */

// In the units of the SVG's view box. The labels of the axes lie outside the plot.
const WIDTH = 376;
const HEIGHT = 100;
const PLOT_LEFT = 58;
const PLOT_RIGHT = WIDTH - 2;
const PLOT_TOP = 7;
const PLOT_BOTTOM = 82;
const VALUE_LABEL_RIGHT = PLOT_LEFT - 5;
const VALUE_LABEL_DROP = 3;
const TIME_LABEL_BASELINE = HEIGHT - 4;

/** The value axis ends at one of these times a power of ten, so that its half is round too. */
const ROUND_FACTORS = [1, 2, 4, 6, 8, 10];
/** Points that are this many usual steps apart are not joined: the daemon was away in between. */
const STEPS_THAT_BREAK = 3;
const HOUR_MS = 3_600_000;

/** Where a time and a value lie in the plot. The first series sets the time axis. */
class Axes {
  /**
   * @param {Series[]} series
   * @param {number} leastTop
   */
  constructor(series, leastTop) {
    this.times = series[0].points.map((point) => point.time);
    this.start = this.times[0];
    this.end = this.times[this.times.length - 1];
    this.usualStep = medianStep(this.times);
    const values = series.flatMap(({ points }) => points.map((point) => point.value ?? 0));
    this.top = roundedUp(Math.max(leastTop, ...values));
  }

  /** @param {number} time */
  x(time) {
    // A lone point is the newest, and so at the right.
    const share = this.end > this.start ? (time - this.start) / (this.end - this.start) : 1;
    return (PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * share).toFixed(1);
  }

  /** @param {number} value */
  y(value) {
    return (PLOT_BOTTOM - ((PLOT_BOTTOM - PLOT_TOP) * value) / this.top).toFixed(1);
  }
}

/**
 * @param {string} title
 * @param {Series[]} series One or two. The second is dashed.
 * @param {{format: Format, leastTop: number}} valueAxis It reaches at least `leastTop`, so that
 *   small values look small.
 */
export function chart(title, series, { format, leastTop }) {
  const axes = new Axes(series, leastTop);
  const plot = element(
    'svg.chart',
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': title },
    ...gridLines(axes, format),
    ...timeLabels(axes),
    ...series.map((one) => line(one, axes)),
  );
  const heading = element('div.spread', {}, element('h3', {}, title), legend(series, format));
  return element('div', {}, heading, plot);
}

/** @param {number} value */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  const factor = ROUND_FACTORS.find((candidate) => candidate * power >= value);
  return power * (factor ?? 10);
}

/** @param {number[]} times */
function medianStep(times) {
  const steps = times.slice(1).map((time, index) => time - times[index]);
  steps.sort((a, b) => a - b);
  return steps[Math.floor(steps.length / 2)];
}

/**
 * @param {Series} series
 * @param {Axes} axes
 */
function line({ points }, axes) {
  let path = '';
  for (const [index, { time, value }] of points.entries()) {
    if (value === null) {
      continue;
    }
    const previous = points[index - 1];
    const isJoined = index > 0
      && previous.value !== null
      && time - previous.time < STEPS_THAT_BREAK * axes.usualStep;
    // `h0` is a line of no length, whose round cap makes a lone point show as a dot.
    path += `${isJoined ? 'L' : 'M'}${axes.x(time)},${axes.y(value)}h0`;
  }
  return element('path', { d: path });
}

/**
 * @param {Axes} axes
 * @param {Format} format
 */
function gridLines(axes, format) {
  const parts = [];
  for (const value of [0, axes.top / 2, axes.top]) {
    const y = axes.y(value);
    const labelPlace = { x: `${VALUE_LABEL_RIGHT}`, y, dy: `${VALUE_LABEL_DROP}` };
    parts.push(element('line', { x1: `${PLOT_LEFT}`, x2: `${WIDTH}`, y1: y, y2: y }));
    parts.push(element('text', { ...labelPlace, 'text-anchor': 'end' }, format(value)));
  }
  return parts;
}

/** @param {Axes} axes */
function timeLabels(axes) {
  if (axes.times.length === 0) {
    return [];
  }
  const format = axes.end - axes.start > HOUR_MS ? dayAndTime : timeOfDay;
  const y = `${TIME_LABEL_BASELINE}`;
  return [
    element('text', { x: `${PLOT_LEFT}`, y, 'text-anchor': 'start' }, format(axes.start)),
    element('text', { x: `${WIDTH}`, y, 'text-anchor': 'end' }, format(axes.end)),
  ];
}

/** @param {number} time */
function dayAndTime(time) {
  const weekday = inZone(time, { weekday: 'short' });
  return `${weekday} ${timeOfDay(time)}`;
}

/**
 * Each series's kind of line, name and newest value.
 * @param {Series[]} series
 * @param {Format} format
 */
function legend(series, format) {
  const keys = series.map(({ name, points }, index) => {
    const stroke = index === 0 ? '━' : '┅';
    const newest = points.at(-1)?.value ?? null;
    return element('span.key', {}, `${stroke} ${name} ${format(newest)}`);
  });
  return element('span', {}, ...keys);
}
