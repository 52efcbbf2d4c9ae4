// The Events tab: what has happened, newest first, with one entry for each cause.

import { fetchView } from './api.js';
import { element } from './dom.js';
import { eventBadge, eventSummary } from './events.js';
import { periodStart, showList } from './list-view.js';
import { periodQuery } from './period.js';
import { href, route } from './route.js';
import { choiceLinks, note, placeLink } from './widgets.js';
import { countOf, inZone, timeOfDay } from './words.js';

/** @import { Entry, FabricEvent, Timeline } from './types.js' */

const PERIODS = [
  { value: '', title: 'All kept' },
  { value: '1', title: 'Hour' },
  { value: '24', title: 'Day' },
  { value: '168', title: 'Week' },
];

/** Fetches a page of the events, and returns what shows it. */
export async function loadTimeline() {
  const { filter, kind, before, at } = route();
  const query = { filter, kind, since: periodStart(), until: before, ...periodQuery() };
  /** @type {Timeline} */
  const { entries, older, error } = await fetchView('timeline', query);
  const pages = element(
    'nav.pager',
    { 'aria-label': 'Pages' },
    element('span.quiet', {}, `${countOf(entries.length, 'entry', 'entries')}, of all fabrics`),
    before && element('a', { href: href({ before: '' }) }, '← Newest'),
    older !== null && element('a', { href: href({ before: `${older}` }) }, 'Older →'),
  );
  const choices = choiceLinks('hours', PERIODS);
  const periods = element('nav.choices', { 'aria-label': 'Period' }, ...choices);
  return () =>
    showList({
      tools: [!at && periods],
      rows: [error && note(`The events cannot be read: ${error}.`), ...byDay(entries, error)],
      footer: [pages],
    });
}

/**
 * @param {Entry[]} entries
 * @param {?string} error
 */
function byDay(entries, error) {
  if (entries.length === 0) {
    return error ? [] : [note('No such event is on record.')];
  }
  const lines = [];
  let lastDay = '';
  for (const entry of entries) {
    const day = inZone(entry.headline.time, { dateStyle: 'full' });
    if (day !== lastDay) {
      lines.push(element('h3', {}, day));
      lastDay = day;
    }
    lines.push(...entryLines(entry));
  }
  return lines;
}

/** @param {Entry} entry */
function entryLines({ key, headline, causes, events }) {
  const isOpen = route().open === key;
  const count =
    events.length > 0 ? countOf(events.length, 'event') : countOf(headline.places.length, 'place');
  const fold =
    (events.length > 0 || headline.places.length > 0) &&
    element(
      'a.link.whole',
      { 'href': href({ open: isOpen ? '' : key }), 'aria-expanded': `${isOpen}` },
      `${isOpen ? '▾' : '▸'} ${count}`,
    );
  const line = element(
    'div.event',
    {},
    element('span.quiet', {}, timeOfDay(headline.time)),
    eventBadge(headline),
    element(
      'span',
      {},
      causes > 1 && element('b', {}, `${causes} at once, such as `),
      eventSummary(headline),
    ),
    fold,
  );
  if (!isOpen) {
    return [line];
  }
  return [line, ...(events.length > 0 ? events : [headline]).map(innerLine)];
}

/** @param {FabricEvent} event */
function innerLine(event) {
  const places =
    event.places.length > 0 && element('div.chips', {}, ...event.places.map(placeLink));
  const details = element('div', {}, eventSummary(event), places);
  return element('div.event.inner', {}, element('span'), eventBadge(event), details);
}
