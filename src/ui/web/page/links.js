// The Cables tab. The daemon filters and sorts it.

import { fetchView } from './api.js';
import { element } from './dom.js';
import { csvLink, hintOnLid, listQuery, showList } from './list-view.js';
import { hrefOf, route } from './route.js';
import { badge, bar, choiceLinks, pager, sortingHeading, table } from './widgets.js';
import { DASH, bitRate, countOf, endName, errorRate, percent, scaled } from './words.js';

/** @import { FabricStatus, Row, Rows } from './types.js' */

const SORT_CHOICES = [
  { value: 'busiest', title: 'Busiest' },
  { value: 'congested', title: 'Most congested' },
  { value: 'worst', title: 'Worst' },
];
/** The orders that the daemon knows. The first is its default. */
const SORTS = ['busiest', 'congested', 'worst', 'name', 'signal', 'errors'];

/**
 * Fetches the table, and returns what shows it.
 * @param {FabricStatus} fabric
 */
export async function loadLinks(fabric) {
  const query = { ...listQuery(), fabric: fabric.name, sort: currentSort() };
  /** @type {Rows} */
  const links = await fetchView('links', query);
  const hasPhy = links.rows.some((row) => row.serial || row.effective_ber !== null);
  const sorts = choiceLinks('sort', SORT_CHOICES);
  return () =>
    showList({
      tools: [element('nav.choices', { 'id': 'sorts', 'aria-label': 'Sort' }, ...sorts)],
      rows: [
        table(
          columns(hasPhy),
          links.rows.map((row) => cells(row, hasPhy)),
        ),
        links.total === 0 && hintOnLid(),
      ],
      footer: [
        pager(links, 'offset', countOf(links.total, 'cable')),
        csvLink('links', 'cables', query),
      ],
    });
}

function currentSort() {
  return SORTS.find((known) => known === route().sort) ?? SORTS[0];
}

/** @param {boolean} hasPhy */
function columns(hasPhy) {
  /** @type {(title: string, sort: string) => HTMLElement} */
  const sorting = (title, sort) => sortingHeading(title, { sort }, sort === currentSort());
  const ofPhy = [{ heading: sorting('BER', 'signal'), isNumber: true }, { heading: 'Serial' }];
  return [
    { heading: sorting('From', 'name') },
    { heading: 'To' },
    { heading: sorting('Health', 'worst') },
    { heading: 'Link' },
    { heading: sorting('Busy', 'busiest'), isNumber: true },
    { heading: 'Sent', isNumber: true },
    { heading: 'Received', isNumber: true },
    { heading: sorting('Stalled', 'congested'), isNumber: true },
    { heading: sorting('Errors/s', 'errors'), isNumber: true },
    { heading: 'All errors', isNumber: true },
    ...(hasPhy ? ofPhy : []),
  ];
}

/**
 * @param {Row} row
 * @param {boolean} hasPhy
 */
function cells(row, hasPhy) {
  return [
    element('a', { href: hrefOf(row.near) }, endName(row.near)),
    row.far ? endName(row.far) : 'unknown',
    healthBadge(row),
    element('span.whole', {}, row.link),
    element('span', {}, percent(row.utilization), bar(row.utilization)),
    bitRate(row.sent),
    bitRate(row.received),
    percent(row.stalled),
    scaled(row.errors),
    scaled(row.error_total),
    ...(hasPhy ? [errorRate(row.effective_ber) || DASH, row.serial ?? DASH] : []),
  ];
}

/**
 * A link that is down is not called ok, even if no finding blames it.
 * @param {Row} row
 */
export function healthBadge(row) {
  if (!row.is_up && row.health === 'unread') {
    return badge('unread', 'unseen');
  }
  return !row.is_up && row.health === 'ok' ? badge('info', 'down') : badge(row.health);
}
