// One link in the side panel: its ends, findings, charts and counters. A is the near end, and B the
// far one.

import { chart } from './chart.js';
import { element } from './dom.js';
import { findingHere } from './findings.js';
import { hrefOf, route } from './route.js';
import { backToFindings, badge, choiceLinks, note, table } from './widgets.js';
import { BITS_PER_BYTE, DASH, bitRate, percent, scaled } from './words.js';

/** @import { End, EndView, LinkView, Row } from './api.js' */
/** @import { Series } from './chart.js' */

const END_LETTERS = ['A', 'B'];
const RANGES = [
  { value: 'recent', title: 'Last sweeps' },
  { value: 'steps', title: 'All kept' },
];
/** A total with more characters than this is shortened, and shown whole in its tooltip. */
const LONGEST_WHOLE_TOTAL = 8;

/** @param {LinkView} link */
export function linkPanel({ row, ends, findings }) {
  const [near, far] = ends;
  const isSimplyDown = !row.is_up && row.health === 'ok';
  const title = element('h2', {}, `${row.link} link`);
  const ranges = element('nav.choices', {}, ...choiceLinks('range', RANGES));
  return [
    backToFindings(),
    element('div.spread', {}, title, !isSimplyDown && badge(row.health)),
    note(trafficInWords(row)),
    element('div.ends', {}, endBox('A', row.near, near), row.far && endBox('B', row.far, far)),
    ...findings.map(findingHere),
    element('div.spread', {}, element('h3', {}, 'History'), ranges),
    trafficChart(ends),
    congestionChart(ends),
    errorChart(ends),
    element('h3', {}, 'Totals'),
    totalsTable(ends),
  ];
}

/** @param {Row} row */
function trafficInWords(row) {
  if (!row.is_up) {
    return 'This port has no link.';
  }
  const busy = percent(row.utilization);
  return `${busy} busy · ${bitRate(row.sent)} A→B · ${bitRate(row.received)} B→A`;
}

/**
 * A link to the node at one end.
 * @param {string} letter
 * @param {End} end
 * @param {EndView} [view] Missing if that end is lost.
 */
function endBox(letter, end, view) {
  const label = view ? letter : `${letter}, last seen`;
  return element(
    'a',
    { href: hrefOf({ guid: end.guid }), title: view?.facts ?? '' },
    note(`${label} · port ${end.port}`),
    element('p.place', {}, end.name),
  );
}

/**
 * One rate of one end, over the range that the address asks for.
 * @param {string} name
 * @param {EndView} end
 * @param {'sent' | 'received' | 'wait' | 'errors'} rate
 * @param {number} factor What to multiply it by.
 * @returns {Series}
 */
function series(name, end, rate, factor = 1) {
  const history = route().range === 'steps' ? end.steps : end.recent;
  const points = history.map((point) => {
    const value = point[rate];
    return { time: point.time, value: value === null ? null : value * factor };
  });
  return { name, points };
}

/**
 * Either end knows both directions, so the far one stands in if the near one was not read.
 * @param {EndView[]} ends
 */
function trafficChart([near, far]) {
  const isNearRead = near.counters.length > 0;
  let directions;
  if (isNearRead || !far) {
    directions = [
      series('A→B', near, 'sent', BITS_PER_BYTE),
      series('B→A', near, 'received', BITS_PER_BYTE),
    ];
  } else {
    directions = [
      series('A→B', far, 'received', BITS_PER_BYTE),
      series('B→A', far, 'sent', BITS_PER_BYTE),
    ];
  }
  return chart('Traffic', directions, { format: (bits) => scaled(bits, 'b/s'), leastTop: 1000 });
}

/**
 * The share of time stalled if the length of the near end's tick is known, and else plain ticks.
 * @param {EndView[]} ends
 */
function congestionChart(ends) {
  const [near] = ends;
  if (!near.stall_factor) {
    const ticks = ends.map((end, index) => series(END_LETTERS[index], end, 'wait'));
    return chart('Wait ticks/s', ticks, { format: scaled, leastTop: 10 });
  }
  const shares = [];
  for (const [index, end] of ends.entries()) {
    if (end.stall_factor) {
      shares.push(series(END_LETTERS[index], end, 'wait', end.stall_factor));
    }
  }
  return chart('Time stalled', shares, { format: percent, leastTop: 0.1 });
}

/** @param {EndView[]} ends */
function errorChart(ends) {
  const errors = ends.map((end, index) => series(END_LETTERS[index], end, 'errors'));
  return chart('Errors/s', errors, { format: scaled, leastTop: 1 });
}

/**
 * A row for each counter that either end has.
 * @param {EndView[]} ends
 */
function totalsTable(ends) {
  const endColumns = ends.map((_, index) => ({ heading: END_LETTERS[index], isNumber: true }));
  const counters = new Set(ends.flatMap((end) => end.counters.map(([name]) => name)));
  const rows = [];
  for (const counter of counters) {
    rows.push([counter, ...ends.map((end) => totalCell(counter, end))]);
  }
  return table([{ heading: 'Counter' }, ...endColumns], rows);
}

/**
 * @param {string} counter
 * @param {EndView} end
 */
function totalCell(counter, end) {
  const total = new Map(end.counters).get(counter) ?? DASH;
  let shown = total;
  if (total.length > LONGEST_WHOLE_TOTAL) {
    const lowerBoundMark = end.saturated.includes(counter) ? '+' : '';
    shown = scaled(parseFloat(total)) + lowerBoundMark;
  }
  const selector = end.with_errors.includes(counter) ? 'span.has-errors' : 'span';
  return element(selector, { title: total }, shown);
}
