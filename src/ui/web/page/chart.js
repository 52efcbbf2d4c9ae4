// A small line chart. A value that was not read breaks the line.

import { element, timeOfDay } from './dom.js';

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [376, 100, 58, 7, 82];
const HOUR = 3_600_000;

/** @typedef {{name: string, points: [time: number, value: ?number][]}} Series */

/** @param {number} value */
function roundedUp(value) {
  const step = 10 ** Math.floor(Math.log10(value));
  return step * (/** @type {number} */ ([1, 2, 4, 6, 8, 10].find((factor) => factor * step >= value)));
}

/**
 * @param {string} title
 * @param {Series[]} series
 * @param {(value: ?number) => string} format
 * @param {number} floor The least that the axis reaches.
 */
export function chart(title, series, format, floor) {
  const times = series[0].points.map(([time]) => time);
  const [first, last] = [times[0], times[times.length - 1]];
  const top = roundedUp(Math.max(floor, ...series.flatMap(({ points }) => points.map(([, value]) => value ?? 0))));
  const y = (/** @type {number} */ value) => (BOTTOM - ((BOTTOM - TOP) * value) / top).toFixed(1);
  // The daemon may have been away between two points.
  const usualStep = times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b)[(times.length - 1) >> 1];
  const paths = series.map(({ points }) => {
    const moves = points.map(([time, value], index) => {
      const isJoined = index > 0 && points[index - 1][1] !== null && time - points[index - 1][0] < 3 * usualStep;
      const x = LEFT + (WIDTH - LEFT - 2) * (last > first ? (time - first) / (last - first) : 1);
      return value === null ? '' : `${isJoined ? 'L' : 'M'}${x.toFixed(1)},${y(value)}h0`;
    });
    return element('path', { d: moves.join('') });
  });
  const grid = [0, top / 2, top].flatMap((value) => [
    element('line', { x1: `${LEFT}`, x2: `${WIDTH}`, y1: y(value), y2: y(value) }),
    element('text', { x: `${LEFT - 5}`, y: y(value), dy: '3', 'text-anchor': 'end' }, format(value)),
  ]);
  const day = (/** @type {number} */ time) => (last - first > HOUR ? `${new Date(time).toLocaleDateString(undefined, { weekday: 'short' })} ` : '');
  const clock = (/** @type {number} */ time, /** @type {number} */ x, /** @type {string} */ anchor) =>
    times.length > 0 && element('text', { x: `${x}`, y: `${HEIGHT - 4}`, 'text-anchor': anchor }, day(time) + timeOfDay(time));
  const keys = series.map(({ name, points }, index) => element('span.key', {}, `${index ? '┅' : '━'} ${name} ${format(points.at(-1)?.[1] ?? null)}`));
  return element('div', {},
    element('div.spread', {}, element('h3', {}, title), element('span', {}, ...keys)),
    element('svg.chart', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': title },
      ...grid, clock(first, LEFT, 'start'), clock(last, WIDTH, 'end'), ...paths));
}
