// The Events tab: what has happened in the last week, newest first.

import { fetchView } from './api.js';
import { byId, element, fill } from './dom.js';
import { hrefOf } from './route.js';
import { badge, note } from './widgets.js';
import { timeOfDay, withSpaces } from './words.js';

/** @import { FabricEvent, FabricStatus } from './api.js' */
/** @import { Tone } from './widgets.js' */

const MOST_EVENTS = 300;

/** @type {Record<string, Tone>} Any other kind is for information. */
const TONE_OF_KIND = {
  link_down: 'warning',
  link_changed: 'warning',
  node_lost: 'warning',
  sm_failover: 'warning',
  finding_opened: 'warning',
  link_up: 'ok',
  node_back: 'ok',
  finding_closed: 'ok',
};

/**
 * Fetches the events, and returns what shows them.
 * @param {FabricStatus} fabric
 */
export async function loadEvents(fabric) {
  /** @type {FabricEvent[]} */
  const ofAllFabrics = await fetchView('events', { since: '7d', limit: `${MOST_EVENTS}` });
  const events = ofAllFabrics.filter((event) => event.fabric === fabric.name);
  const mayBeMore = ofAllFabrics.length === MOST_EVENTS;
  return () => fill(byId('events'), [
    ...timeline(events),
    mayBeMore && note('ibmon events lists the earlier ones.'),
  ]);
}

/**
 * A line for each event, under a heading for each day.
 * @param {FabricEvent[]} events Oldest first.
 */
function timeline(events) {
  if (events.length === 0) {
    return [note('Nothing has happened in the last week.')];
  }
  const lines = [];
  let lastDay = '';
  for (const event of [...events].reverse()) {
    const day = new Date(event.time).toLocaleDateString(undefined, { dateStyle: 'full' });
    if (day !== lastDay) {
      lines.push(element('h3', {}, day));
      lastDay = day;
    }
    lines.push(eventLine(event));
  }
  return lines;
}

/** @param {FabricEvent} event */
function eventLine(event) {
  const place = event.ends.find((end) => end.port) ?? event.ends[0] ?? {};
  return element(
    'a.event',
    { href: hrefOf(place, { fabric: event.fabric }) },
    element('span.quiet', {}, timeOfDay(event.time)),
    badge(toneOf(event), withSpaces(event.kind)),
    element('span', {}, event.summary),
  );
}

/**
 * @param {FabricEvent} event
 * @returns {Tone}
 */
function toneOf(event) {
  if (event.kind === 'finding_opened' && event.severity === 'critical') {
    return 'critical';
  }
  return TONE_OF_KIND[event.kind] ?? 'info';
}
