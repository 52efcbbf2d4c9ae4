// The table of links, and the timeline of events.

import { bar, bitRate, element, endName, percent, scaled, sign, timeOfDay } from './dom.js';
import { href, hrefOf, route } from './route.js';

/** @import { FabricEvent, Row } from './api.js' */

/**
 * A title that starts with `>` is that of a column of numbers.
 * @param {string[]} titles
 * @param {import('./dom.js').Child[][]} rows
 * @param {(title: string) => import('./dom.js').Child} [heading]
 */
export function table(titles, rows, heading = (title) => title) {
  const kind = (/** @type {number} */ column) => (titles[column].startsWith('>') ? '.number' : '');
  return element('table', {},
    element('thead', {}, element('tr', {}, ...titles.map((title, column) => element(`th${kind(column)}`, {}, heading(title.replace('>', '')))))),
    element('tbody', {}, ...rows.map((cells) => element('tr', {}, ...cells.map((cell, column) => element(`td${kind(column)}`, {}, cell))))));
}

/** @type {Record<string, string>} */
const SORT_OF_TITLE = { From: 'name', Busy: 'busiest', Stalled: 'congested', Health: 'worst' };
export const SORTS = Object.values(SORT_OF_TITLE);

/** @param {string} title */
function sortingHeading(title) {
  const [sort, { sort: current = 'busiest', reverse }] = [SORT_OF_TITLE[title], route()];
  const arrow = sort === current ? (reverse ? ' ↑' : ' ↓') : ' ↕';
  return sort ? element('a', { href: href({ sort, reverse: sort === current && !reverse ? 'true' : '' }) }, title + arrow) : title;
}

/** @param {Row[]} rows */
export function linkTable(rows) {
  const cells = rows.map((row) => [
    element('a', { href: hrefOf(row.near) }, endName(row.near)), row.far ? endName(row.far) : 'unknown', row.link,
    element('span', {}, percent(row.utilization), bar(row.utilization)), bitRate(row.sent), bitRate(row.received),
    percent(row.stalled), scaled(row.errors), scaled(row.error_total),
    row.is_up || row.health !== 'ok' ? sign(row.health) : sign('info', 'down'),
  ]);
  return [table(['From', 'To', 'Link', '>Busy', '>Sent', '>Received', '>Stalled', '>Errors/s', '>In all', 'Health'], cells, sortingHeading)];
}

/** @type {Record<string, string>} */
const LEVEL_OF_KIND = {
  link_down: 'warning', node_lost: 'warning', finding_opened: 'warning', sm_failover: 'warning', link_changed: 'warning',
  link_up: 'ok', node_back: 'ok', finding_closed: 'ok',
};

/** @param {FabricEvent[]} events Oldest first. */
export function timeline(events) {
  if (events.length === 0) return [element('p.quiet', {}, 'Nothing has happened in the last week.')];
  const day = (/** @type {FabricEvent | undefined} */ event) => event && new Date(event.time).toLocaleDateString(undefined, { dateStyle: 'full' });
  return [...events].reverse().flatMap((event, index, all) => [
    day(event) !== day(all[index - 1]) && element('h3', {}, day(event)),
    element('a.event', { href: hrefOf(event.ends.find((end) => end.port) ?? event.ends[0] ?? {}, { fabric: event.fabric }) },
      element('span.quiet', {}, timeOfDay(event.time)),
      sign(event.summary.startsWith('critical ') && event.kind === 'finding_opened' ? 'critical' : LEVEL_OF_KIND[event.kind] ?? 'info',
        event.kind.replaceAll('_', ' ')), element('span', {}, event.summary)),
  ]);
}
