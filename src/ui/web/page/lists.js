// The Hosts and Jobs tabs. The daemon makes their cells, filters them and sorts them.

import { fetchView } from './api.js';
import { element } from './dom.js';
import { csvLink, listQuery, periodStart, showList } from './list-view.js';
import { hrefOf, route } from './route.js';
import { badge, choiceLinks, note, pager, sortingHeading, table } from './widgets.js';
import { DASH, countOf } from './words.js';

/** @import { Query } from './api.js' */
/** @import { List } from './types.js' */

const HOST_CHOICES = [
  { value: '', title: 'All' },
  { value: 'missing', title: 'Missing' },
  { value: 'unfit', title: 'Unfit' },
];

const JOB_CHOICES = [
  { value: '', title: 'Running' },
  { value: '1', title: 'Last hour' },
  { value: '24', title: 'Last day' },
  { value: '168', title: 'Last week' },
];

/** Fetches the hosts, and returns what shows them. */
export function loadHosts() {
  return loadList('host', { hosts: route().hosts }, choiceLinks('hosts', HOST_CHOICES));
}

/** Fetches the jobs, and returns what shows them. */
export function loadJobs() {
  return loadList('job', { since: periodStart(Date.now()) }, choiceLinks('hours', JOB_CHOICES));
}

/**
 * @param {'host' | 'job'} noun
 * @param {Query} ownQuery
 * @param {HTMLElement[]} choices
 */
async function loadList(noun, ownQuery, choices) {
  const view = `${noun}s`;
  const query = { ...listQuery(), ...ownQuery, sort: 'worst', column: route().column };
  /** @type {List} */
  const list = await fetchView(view, query);
  return () => showList({
    tools: [element('nav.choices', { 'aria-label': 'Which' }, ...choices)],
    rows: [...list.notes.map((text) => note(`Note: ${text}.`)), listTable(list)],
    footer: [pager(list, 'offset', countOf(list.total, noun)), csvLink(view, view, query)],
  });
}

/** @param {List} list */
function listTable({ headings, rows }) {
  const columns = headings.map(({ title, is_number: isNumber, is_sorted: isSorted }) => ({
    heading: sortingHeading(title, { column: title }, isSorted),
    isNumber,
  }));
  return table(columns, rows.map(({ cells: [name, status, ...rest], health, target }) => [
    element('a', { href: hrefOf(target) }, name),
    status === DASH ? DASH : badge(health, status),
    ...rest.map((cell, index) => markedIfUnfit(headings[index + 2].title, cell)),
  ]));
}

/**
 * @param {string} title The column's.
 * @param {string} cell
 */
function markedIfUnfit(title, cell) {
  return title === 'Fit' && cell === 'unfit' ? badge('warning', cell) : cell;
}
