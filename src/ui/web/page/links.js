// The Links tab: the table of links. The daemon filters and sorts it.

import { fetchView } from './api.js';
import { byId, element, fill } from './dom.js';
import { href, hrefOf, route } from './route.js';
import { badge, bar, table } from './widgets.js';
import { bitRate, countOf, endName, percent, scaled } from './words.js';

/** @import { FabricStatus, Row, Rows } from './api.js' */

/** The orders that the daemon knows. */
const SORTS = ['name', 'busiest', 'congested', 'worst'];
const DEFAULT_SORT = 'busiest';

/**
 * Fetches the table, and returns what shows it.
 * @param {FabricStatus} fabric
 */
export async function loadLinks(fabric) {
  const { sort, reverse, filter } = route();
  /** @type {Rows} */
  const { total, rows } = await fetchView('links', {
    fabric: fabric.name,
    sort: SORTS.find((known) => known === sort),
    reverse: reverse ? 'true' : undefined,
    filter,
  });
  return () => {
    const all = countOf(total, 'link');
    fill(byId('link-count'), [rows.length < total ? `The first ${rows.length} of ${all}` : all]);
    fill(byId('links'), [table(columns(), rows.map(cells))]);
  };
}

function columns() {
  return [
    { heading: sortingHeading('From', 'name') },
    { heading: 'To' },
    { heading: 'Link' },
    { heading: sortingHeading('Busy', 'busiest'), isNumber: true },
    { heading: 'Sent', isNumber: true },
    { heading: 'Received', isNumber: true },
    { heading: sortingHeading('Stalled', 'congested'), isNumber: true },
    { heading: 'Errors/s', isNumber: true },
    { heading: 'In all', isNumber: true },
    { heading: sortingHeading('Health', 'worst') },
  ];
}

/** @param {Row} row */
function cells(row) {
  const isSimplyDown = !row.is_up && row.health === 'ok';
  return [
    element('a', { href: hrefOf(row.near) }, endName(row.near)),
    row.far ? endName(row.far) : 'unknown',
    row.link,
    element('span', {}, percent(row.utilization), bar(row.utilization)),
    bitRate(row.sent),
    bitRate(row.received),
    percent(row.stalled),
    scaled(row.errors),
    scaled(row.error_total),
    isSimplyDown ? badge('info', 'down') : badge(row.health),
  ];
}

/**
 * A link that sorts by its column or, if the table is sorted so already, turns it round.
 * @param {string} title
 * @param {string} sort
 */
function sortingHeading(title, sort) {
  const { sort: currentSort = DEFAULT_SORT, reverse } = route();
  if (sort !== currentSort) {
    return element('a', { href: href({ sort, reverse: '' }) }, `${title} ↕`);
  }
  if (reverse) {
    return element('a', { href: href({ sort, reverse: '' }) }, `${title} ↑`);
  }
  return element('a', { href: href({ sort, reverse: 'true' }) }, `${title} ↓`);
}
