// The frame that every tab but the map is shown in: tools above, and a pager below.

import { urlOf } from './api.js';
import { byId, element, fill } from './dom.js';
import { route } from './route.js';

/** @import { Query } from './api.js' */
/** @import { Child } from './dom.js' */

const HOUR_MS = 3_600_000;

/** Tells another page or tab from a refresh of the same. */
let shownPageKey = '';

/** @param {{tools: Child[], rows: ?Child[], footer: Child[]}} parts `null` keeps the rows. */
export function showList({ tools, rows, footer }) {
  fill(byId('tools'), tools);
  if (rows) {
    fill(byId('rows'), rows);
  }
  fill(byId('footer'), footer);

  const { view, offset, before, sort, column } = route();
  const pageKey = JSON.stringify([view, offset, before, sort, column]);
  if (pageKey !== shownPageKey) {
    shownPageKey = pageKey;
    byId('rows').scrollTop = 0;
  }
}

/** The part of a query that every list has. */
export function listQuery() {
  const { filter, offset, order, reverse } = route();
  return { filter, offset, order, reverse: reverse && 'true' };
}

/** How far back the address asks the events or jobs to go, in milliseconds since 1970. */
export function periodStart() {
  const hours = Number(route().hours);
  return hours > 0 ? `${Math.round(Date.now() - hours * HOUR_MS)}` : undefined;
}

/**
 * In place of a tab that cannot be fetched, so that another tab's rows do not pass for its own.
 * @param {string} why
 */
export function showNoList(why) {
  showList({ tools: [], rows: [element('p.quiet', {}, why)], footer: [] });
}

/** Digits alone are a part of a name here, though a command takes them for a LID. */
export function hintOnLid() {
  const { filter = '' } = route();
  return /^\d+$/.test(filter) && element('p.quiet', {}, `For a LID, type: lid ${filter}`);
}

/**
 * It saves every row that matches, and not only this page.
 * @param {string} view
 * @param {string} name The file's, without its extension.
 * @param {Query} query
 */
export function csvLink(view, name, query) {
  const address = urlOf(`csv/${view}`, query).href;
  return element('a.button', { href: address, download: `${name}.csv` }, 'Save as CSV');
}
