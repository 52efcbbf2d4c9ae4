// The findings in the side panel: their groups and a page of them, or one with all its places.

import { element } from './dom.js';
import { findingBox } from './findings.js';
import { href, route } from './route.js';
import { SYMBOLS, backToFindings, note, pager, placeLink } from './widgets.js';
import { countOf, withSpaces } from './words.js';

/** @import { FindingGroup, Findings, Verdict, WholeFinding } from './types.js' */

const MOST_HOSTS_NAMED = 500;

/**
 * @param {?Verdict} verdict `null` for a period, whose bar has its verdict.
 * @param {Findings} list
 */
export function findingsPanel(verdict, list) {
  const { about, check } = route();
  const allClear = list.total > 0 ? 'No faults. These are for information.' : 'No faults.';
  const pages = () => pager(list, 'skip', countOf(list.total, 'finding'));
  const hasPages = list.total > list.page_size;
  return [
    element('h2', {}, verdict ? 'Findings' : 'Findings then'),
    verdict?.error && note(`Not everything is known: ${verdict.error}.`),
    verdict?.status === 'ok' && !about && note(allClear),
    element('nav.chips', { 'aria-label': 'Kinds of finding' }, ...list.groups.map(groupLink)),
    check &&
      element('a.link', { href: href({ check: '', severity: '', skip: '' }) }, 'Show all kinds'),
    list.total === 0 && (about || check) && note('No finding matches.'),
    list.total === 0 && !verdict && !about && !check && note('None is on record.'),
    hasPages && pages(),
    ...list.findings.map(findingBox),
    hasPages && pages(),
  ];
}

/** @param {FindingGroup} group */
function groupLink({ kind, severity, count }) {
  const isChosen = route().check === kind && route().severity === severity;
  const choice = isChosen ? { check: '', severity: '' } : { check: kind, severity };
  return element(
    `a.chip.${severity}`,
    { href: href({ ...choice, skip: '' }), ...(isChosen && { 'aria-current': 'true' }) },
    `${SYMBOLS[severity]} ${count.toLocaleString()} ${withSpaces(kind)}`,
  );
}

/** @param {WholeFinding} whole */
export function findingPanel({ finding, places, hosts }) {
  const named = hosts.slice(0, MOST_HOSTS_NAMED);
  const hostLinks = named.map((host) => placeLink({ label: host, target: { host } }));
  const more = hosts.length > named.length && `and ${hosts.length - named.length} more`;
  return [
    backToFindings(),
    findingBox(finding),
    element('p.mono.quiet', {}, finding.id),
    places.length > 0 && element('h3', {}, countOf(places.length, 'place')),
    element('div.chips', {}, ...places.map(placeLink)),
    hosts.length > 0 && element('h3', {}, countOf(hosts.length, 'host')),
    element('div.chips', {}, ...hostLinks, more),
  ];
}
