// The Hosts and Jobs tabs, and the cables of a period. The daemon makes their cells, filters them
// and sorts them.

import { fetchView } from './api.js';
import { element } from './dom.js';
import { csvLink, hintOnLid, listQuery, periodStart, showList } from './list-view.js';
import { periodQuery } from './period.js';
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
  { value: '8760', title: 'All kept' },
];

const COLUMNS_OF_THE_PRESENT = ['Status', 'Sent', 'Stalled', 'Shared'];

/** Fetches the hosts, and returns what shows them. */
export function loadHosts() {
  if (route().at) {
    return loadAffected('host');
  }
  return loadList('host', { hosts: route().hosts }, choiceLinks('hosts', HOST_CHOICES));
}

/** Fetches the jobs, and returns what shows them. */
export function loadJobs() {
  if (route().at) {
    return loadList('job', periodQuery(), []);
  }
  return loadList('job', { since: periodStart() }, choiceLinks('hours', JOB_CHOICES));
}

/**
 * Fetches the hosts or the cables that had a finding in the period, and returns what shows them.
 * @param {'host' | 'cable'} noun
 * @param {string} [fabric]
 */
export async function loadAffected(noun, fabric) {
  const query = { ...sortedQuery(), ...periodQuery(), fabric };
  /** @type {List} */
  const list = await fetchView(`affected_${noun}s`, query);
  return () => showList({
    tools: [note(`The ${noun}s that had a finding in the period`)],
    rows: contentsOf(list),
    footer: [pager(list, 'offset', countOf(list.total, noun))],
  });
}

/**
 * @param {'host' | 'job'} noun
 * @param {Query} ownQuery
 * @param {HTMLElement[]} choices With none, it lists the jobs of a period.
 */
async function loadList(noun, ownQuery, choices) {
  const view = `${noun}s`;
  const query = { ...sortedQuery(), ...ownQuery };
  /** @type {List} */
  const list = await fetchView(view, query);
  const tool = choices.length > 0
    ? element('nav.choices', { 'aria-label': 'Which' }, ...choices)
    : note('The jobs that ran in the period. Open one for its findings of that time.');
  return () => showList({
    tools: [tool],
    rows: contentsOf(choices.length > 0 ? list : withoutThePresent(list)),
    footer: [pager(list, 'offset', countOf(list.total, noun)), csvLink(view, view, query)],
  });
}

/**
 * @param {List} list Of jobs.
 * @returns {List}
 */
function withoutThePresent(list) {
  /** @type {(cell: unknown, index: number) => boolean} */
  const isKept = (_, index) => !COLUMNS_OF_THE_PRESENT.includes(list.headings[index].title);
  const rows = list.rows.map((row) => ({ ...row, cells: row.cells.filter(isKept) }));
  return { ...list, headings: list.headings.filter(isKept), rows };
}

function sortedQuery() {
  return { ...listQuery(), sort: 'worst', column: route().column };
}

/** @param {List} list */
function contentsOf(list) {
  const notes = list.notes.map((text) => note(`Note: ${text}.`));
  return [...notes, listTable(list), list.total === 0 && hintOnLid()];
}

/** @param {List} list */
function listTable({ headings, rows }) {
  const columns = headings.map(({ title, is_number: isNumber, is_sorted: isSorted }) => ({
    heading: sortingHeading(title, { column: title }, isSorted),
    isNumber,
  }));
  return table(columns, rows.map((row) =>
    row.cells.map((text, index) => cellOf(row, index, headings[index].title, text))));
}

/**
 * @param {List['rows'][number]} row
 * @param {number} index The column's.
 * @param {string} title The column's.
 * @param {string} text
 */
function cellOf({ health, target }, index, title, text) {
  if (index === 0) {
    return element('a', { href: hrefOf(target) }, text);
  }
  if (title === 'Status' && text !== DASH) {
    return badge(text === 'info' ? 'info' : health, text);
  }
  return title === 'Fit' && text === 'unfit' ? badge('warning', text) : text;
}
