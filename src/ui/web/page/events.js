// An event as a line, and the newest events of one thing in the side panel.

import { element } from './dom.js';
import { hrefOf, hrefOfTab } from './route.js';
import { badge, note } from './widgets.js';
import { moment, withShortNames, withSpaces } from './words.js';

/** @import { FabricEvent } from './types.js' */
/** @import { Tone } from './widgets.js' */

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

/** @param {FabricEvent} event */
export function eventBadge({ kind, severity }) {
  const isCritical = kind === 'finding_opened' && severity === 'critical';
  return badge(isCritical ? 'critical' : TONE_OF_KIND[kind] ?? 'info', withSpaces(kind));
}

/**
 * It leads to the cable or node that the event happened to, if there is just one.
 * @param {FabricEvent} event
 */
export function eventSummary({ target, summary }) {
  const text = withShortNames(summary);
  return target ? element('a', { href: hrefOf(target) }, text) : element('span', {}, text);
}

/**
 * @param {?FabricEvent[]} events Newest first.
 * @param {string} filter What finds all of them in the Events tab.
 */
export function pastSection(events, filter) {
  const all = element('a.link', { href: hrefOfTab('events', { filter, at: '' }) }, 'All events');
  const lines = (events ?? []).map((event) => element(
    'div.past',
    {},
    element('div.spread', {}, eventBadge(event), element('span.quiet', {}, moment(event.time))),
    eventSummary(event),
  ));
  return [
    element('div.spread', {}, element('h3', {}, 'Its past'), lines.length > 0 && all),
    ...lines,
    lines.length === 0 && note(events ? 'No event is on record.' : 'The event log cannot be read.'),
  ];
}
