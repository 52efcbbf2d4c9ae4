// One link in the side panel: its ends, findings, signal, charts, counters and past. A is the near
// end, and B the far one.

import { chart } from './chart.js';
import { repairCommands } from './command.js';
import { element } from './dom.js';
import { pastSection } from './events.js';
import { findingBoxes, isAlarm } from './findings.js';
import { healthBadge } from './links.js';
import { hrefOf, route } from './route.js';
import {
  backToFindings,
  choiceLinks,
  factsTable,
  light,
  note,
  serialLink,
  table,
  temperature,
} from './widgets.js';
import {
  BITS_PER_BYTE,
  DASH,
  bitRate,
  errorRate,
  moment,
  percent,
  portName,
  scaled,
  withShortNames,
  withUnit,
} from './words.js';

/** @import { EndView, LinkView, Row } from './types.js' */
/** @import { Child } from './dom.js' */
/** @import { Series } from './chart.js' */

const END_LETTERS = ['A', 'B'];
const RANGES = [
  { value: 'recent', title: 'Last sweeps' },
  { value: 'steps', title: 'All kept' },
];
/** A total with more characters than this is shortened, and shown whole in its tooltip. */
const LONGEST_WHOLE_TOTAL = 8;

/** @param {LinkView} link */
export function linkPanel(link) {
  const { row, ends, has_planes: hasPlanes, findings, events } = link;
  const title = element('h2', {}, row.is_up ? `${row.link} link` : `Link ${row.link}`);
  const ranges = element('nav.choices', {}, ...choiceLinks('range', RANGES));
  const signal = signalTable(ends);
  const isInSight = ends.some((end) => end.is_in_sight);
  const word = `${row.near.guid}:${row.near.port}`;
  return [
    backToFindings(),
    element('div.spread', {}, title, healthBadge(row)),
    note(isInSight ? trafficInWords(row) : 'Neither end can be reached, so its state is unknown.'),
    element('div.ends', {}, ...ends.map(endBox)),
    ...findingBoxes(findings, word),
    ...(findings.shown.some(isAlarm) ? repairCommands(link.argument) : []),
    signal && element('h3', {}, 'Cable and signal'),
    signal,
    element('div.spread', {}, element('h3', {}, 'History'), ranges),
    hasPlanes && note('A switch counts each plane apart. This is the plane with the most errors.'),
    trafficChart(ends),
    ...congestionCharts(ends, Date.parse(link.same_rate_since ?? '') || 0),
    errorChart(ends),
    element('h3', {}, 'Totals'),
    ...ends.map(ageOfTotals),
    totalsTable(ends),
    ...pastSection(events, word),
  ];
}

/**
 * What `--phy` has read. Light and error rates are those of what each end receives.
 * @param {EndView[]} ends
 */
function signalTable(ends) {
  /** @type {(cell: (end: EndView) => Child) => Child[]} */
  const each = (cell) => ends.map(cell);
  return factsTable(END_LETTERS.slice(0, ends.length), {
    'Serial': each(({ module }) => serialLink(module?.serial)),
    'Part': each(({ module }) => [module?.vendor, module?.part].filter(Boolean).join(' ')),
    'Length': each(({ module }) => withUnit(module?.length_m, 'm')),
    'Replaced': each(({ module }) => module?.replaced && moment(module.replaced)),
    'Temperature': each(({ module }) => temperature(module)),
    'Light in, dBm': each(({ module }) =>
      light(module?.rx_power_dbm, module?.limits?.rx_power_low_dbm)),
    'Light out, dBm': each(({ module }) =>
      light(module?.tx_power_dbm, module?.limits?.tx_power_low_dbm)),
    'Raw BER': each(({ phy }) => errorRate(phy?.raw_ber)),
    'Effective BER': each(({ phy }) => errorRate(phy?.effective_ber)),
    'Symbol BER': each(({ phy }) => errorRate(phy?.symbol_ber)),
    'Last fall': each(({ phy }) => phy?.last_down?.reason),
    'Read at': each(({ phy }) => phy && moment(phy.time)),
  });
}

/**
 * @param {EndView} end
 * @param {number} index
 */
function ageOfTotals({ read_at: readAt }, index) {
  return readAt && note(`${END_LETTERS[index]} is as it was last read, at ${moment(readAt)}.`);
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
 * @param {EndView} view
 * @param {number} index
 */
function endBox({ end, facts, is_in_sight: isInSight }, index) {
  const label = isInSight ? END_LETTERS[index] : `${END_LETTERS[index]}, last seen`;
  const site = [end.rack && `rack ${end.rack}`, end.u && `U${end.u}`].filter(Boolean).join(' ');
  return element(
    'a',
    { href: hrefOf({ guid: end.guid }), title: facts },
    note(`${label} · port ${portName(end)}`),
    element('p.place', { title: end.name }, withShortNames(end.name)),
    site && note(site),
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
  const isNearRead = near.recent.some((point) => point.sent !== null);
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
 * The share of time stalled at each end whose tick has a known length, and else plain ticks.
 * @param {EndView[]} ends
 * @param {number} sameRateSince A tick's length goes by the link's rate, so it is unknown before.
 */
function congestionCharts(ends, sameRateSince) {
  const shares = [];
  const ticks = [];
  for (const [index, end] of ends.entries()) {
    const inTicks = series(END_LETTERS[index], end, 'wait');
    const factor = end.stall_factor;
    const isEarlier = inTicks.points.some(({ time, value }) => value && time <= sameRateSince);
    if (factor) {
      const points = inTicks.points.map(({ time, value }) => {
        const isKnown = value !== null && time > sameRateSince;
        return { time, value: isKnown ? Math.min(1, value * factor) : null };
      });
      shares.push({ ...inTicks, points });
    }
    if (!factor || isEarlier) {
      ticks.push(inTicks);
    }
  }
  const why =
    "A port counts a tick when it has data and no credit to send it. A tick's length is known " +
    'only for a working link of an NVIDIA switch, since it last came up, so other ticks ' +
    'cannot be shown as a share of the time.';
  return [
    shares.length > 0 && chart('Time stalled', shares, { format: percent, leastTop: 0.1 }),
    ticks.length > 0 && chart('Wait ticks/s', ticks, { format: scaled, leastTop: 10 }),
    ticks.length > 0 && element('p.quiet.small', {}, why),
  ];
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
  const counters = new Set(ends.flatMap((end) => end.counters.map(({ name }) => name)));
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
  const total = end.counters.find(({ name }) => name === counter);
  if (!total) {
    return DASH;
  }
  let shown = total.count;
  if (shown.length > LONGEST_WHOLE_TOTAL) {
    shown = scaled(parseFloat(shown)) + (shown.endsWith('+') ? '+' : '');
  }
  return element(total.has_errors ? 'span.has-errors' : 'span', { title: total.count }, shown);
}
