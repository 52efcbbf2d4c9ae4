// The side panel: the findings, one node, or one link.

import { chart } from './chart.js';
import { bar, bitRate, choices, element, endName, percent, scaled, sign } from './dom.js';
import { table } from './lists.js';
import { href, hrefOf, route } from './route.js';

/** @import { EndView, Finding, LinkView, NodeView, Point, Row, Status } from './api.js' */

/**
 * @param {Finding} finding
 * @param {boolean} isLink
 */
function findingCard(finding, isLink) {
  const { ends, severity, silence } = finding;
  const names = ends.slice(0, 2).map(endName).join(ends.length === 2 && ends[0].port ? ' ↔ ' : ', ');
  // A switch that has been gone for long can only be shown by a port that led to it.
  const target = finding.check === 'link_lost' || finding.check === 'node_silent' ? (ends.find((end) => end.port && ends.length > 1) ?? ends[0]) : ends[0];
  const isLeading = isLink && target;
  return element(`${isLeading ? 'a' : 'div'}.finding.${silence ? 'info' : severity}`, isLeading ? { href: hrefOf(target, { view: '', fabric: finding.fabric }) } : {},
    sign(silence ? 'info' : severity, `${silence ? 'silenced: ' : ''}${finding.check.replaceAll('_', ' ')}`),
    isLink && element('p.place', {}, `${names || finding.fabric}${ends.length > 2 ? ` and ${ends.length - 2} more` : ''}`),
    element('p', {}, finding.summary),
    element('p.advice', {}, silence ? silence.reason : `→ ${finding.advice}`));
}

/** @param {Status} status */
export function findingsPanel({ verdict, findings_left_out: more }) {
  const findings = [...verdict.findings, ...(verdict.silenced ?? [])];
  return [
    element('h2', {}, 'Findings'),
    verdict.error && element('p.quiet', {}, `Not everything is known: ${verdict.error}.`),
    verdict.status === 'ok' && element('p.quiet', {}, findings.length > 0 ? 'No faults. These are for information.' : 'No faults.'),
    ...findings.map((finding) => findingCard(finding, true)),
    more > 0 && element('p.quiet', {}, `And ${more} more, which ibmon check lists.`),
  ];
}

const back = () => element('a.back', { href: href({ guid: '', port: '' }) }, '← Findings');

export function missingPanel() {
  return [back(), element('h2', {}, 'Not on the fabric'), element('p.quiet', {}, 'It has left, or was never here.')];
}

/** @param {NodeView} node */
export function nodePanel({ name, facts, ports, findings }) {
  const cell = (/** @type {Row} */ row) => {
    const title = `Port ${row.near.port}: ${row.link}${row.far ? `, ${row.is_up ? 'to' : 'was to'} ${endName(row.far)}` : ''}, ${row.health}`;
    const mark = { warning: '▲', critical: '✖', unread: '?' }[row.health] ?? '';
    return element(`a.${row.health}.${row.is_up ? '' : 'down'}`, { href: hrefOf(row.near), title, 'aria-label': title }, `${mark}${row.near.port}`, bar(row.utilization));
  };
  const rows = ports.filter((row) => row.far || row.is_up).map((row) => [
    `${row.near.port}`, element('a', { href: hrefOf(row.near) }, row.far?.name ?? 'unknown'), row.link, percent(row.utilization), scaled(row.error_total),
  ]);
  return [
    back(), element('h2', {}, name), element('p.mono.quiet', {}, facts),
    ports.length > 0 && element('h3', {}, `${ports.filter((row) => row.is_up).length} of ${ports.length} ports up`),
    element('div.ports', {}, ...ports.map(cell)),
    ...findings.map((finding) => findingCard(finding, true)),
    ...(rows.length > 0 ? [element('h3', {}, 'Links'), table(['Port', 'Peer', 'Link', '>Busy', '>Errors'], rows)] : []),
  ];
}

/** @param {EndView[]} ends */
function charts(ends) {
  const pointsOf = (/** @type {EndView} */ end) => (route().range === 'steps' ? end.steps : end.recent);
  /** @type {(name: string, end: EndView, pick: (point: Point) => ?number, factor?: number) => import('./chart.js').Series} */
  const series = (name, end, pick, factor = 1) => ({ name, points: pointsOf(end).map((point) => [point.time, pick(point) === null ? null : Number(pick(point)) * factor]) });
  const [near, far] = ends;
  const traffic = near.counters.length > 0 || !far
    ? [series('A→B', near, (point) => point.sent, 8), series('B→A', near, (point) => point.received, 8)]
    : [series('A→B', far, (point) => point.received, 8), series('B→A', far, (point) => point.sent, 8)];
  const timed = ends.filter((end) => end.stall_factor);
  const letter = (/** @type {EndView} */ end) => (end === near ? 'A' : 'B');
  const waits = (timed[0] === near ? timed : ends).map((end) => series(letter(end), end, (point) => point.wait, timed[0] === near ? Number(end.stall_factor) : 1));
  return [
    chart('Traffic', traffic, (value) => scaled(value, 'b/s'), 1000),
    timed[0] === near ? chart('Time stalled', waits, percent, 0.1) : chart('Wait ticks/s', waits, scaled, 10),
    chart('Errors/s', ends.map((end) => series(letter(end), end, (point) => point.errors)), scaled, 1),
  ];
}

/** @param {LinkView} link */
export function linkPanel({ row, ends, findings }) {
  const names = [...new Set(ends.flatMap((end) => end.counters.map(([name]) => name)))];
  const count = (/** @type {string} */ name, /** @type {EndView} */ end) => {
    const text = end.counters.find((entry) => entry[0] === name)?.[1] ?? '–';
    const isError = !/(Data|Pkts|Wait)$/.test(name);
    return element(`span.${isError && /[1-9]/.test(text) ? 'counted' : ''}`, { title: text }, text.length > 8 ? scaled(parseFloat(text)) + (text.endsWith('+') ? '+' : '') : text);
  };
  const places = [row.near, row.far].map((end, index) => end && element('a', { href: hrefOf({ guid: end.guid }), title: ends[index]?.facts ?? '' },
    element('p.quiet', {}, `${'AB'[index]}${ends[index] ? '' : ', last seen'} · port ${end.port}`), element('p.place', {}, end.name)));
  return [
    back(),
    element('div.spread', {}, element('h2', {}, `${row.link} link`), row.is_up || row.health !== 'ok' ? sign(row.health) : ''),
    element('p.quiet', {}, row.is_up ? `${percent(row.utilization)} busy · ${bitRate(row.sent)} A→B · ${bitRate(row.received)} B→A` : 'This port has no link.'),
    element('div.ends', {}, ...places),
    ...findings.map((finding) => findingCard(finding, false)),
    element('div.spread', {}, element('h3', {}, 'History'), element('nav.choices', {}, ...choices('range', [['recent', 'Last sweeps'], ['steps', 'All kept']]))),
    ...charts(ends),
    element('h3', {}, 'Totals'),
    table(['Counter', ...ends.map((_, index) => `>${'AB'[index]}`)], names.map((name) => [name, ...ends.map((end) => count(name, end))])),
  ];
}
