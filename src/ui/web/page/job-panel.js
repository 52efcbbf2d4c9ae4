// One job in the side panel: its verdict, its traffic and its past.

import { element } from './dom.js';
import { pastSection } from './events.js';
import { findingBoxes } from './findings.js';
import { hrefOfTab } from './route.js';
import { backToFindings, badge, note, placeLink } from './widgets.js';
import { bitRate, countOf, moment, percent, timeSpan } from './words.js';

/** @import { JobRecord, JobView } from './types.js' */

const MOST_HOSTS_NAMED = 64;

/** @param {JobView} job */
export function jobPanel({
  record,
  health,
  error,
  host_list: hostList,
  is_last_run: isLastRun,
  findings,
  earlier,
  events,
}) {
  const shared = record.shared_hosts?.length ?? 0;
  const isClear = record.status === 'ok' && findings.shown.length === 0;
  return [
    backToFindings(),
    element('div.spread', {}, element('h2', {}, `Job ${record.id}`), badge(health, record.status)),
    element('p.place', {}, `${record.name} of ${record.user}`),
    note(period(record)),
    note(traffic(record)),
    shared > 0 &&
      note(`It shares ${countOf(shared, 'host')}, so that traffic is not its own alone.`),
    error && element('p', {}, `Not everything is known: ${error}.`),
    isClear &&
      element(
        'p',
        {},
        record.state === 'ended' ? 'No fault was seen on it.' : 'No fault touches it now.',
      ),
    ...findingBoxes(findings, record.id),
    earlier.shown.length > 0 && element('h3', {}, 'Earlier in its run'),
    ...findingBoxes(earlier, record.id),
    record.has_more_findings && note('Not all its past findings are kept. Its events have them.'),
    element('h3', {}, countOf(record.hosts.length, 'host')),
    hostLinks(record, hostList, isLastRun),
    ...pastSection(events, record.id),
  ];
}

/** @param {JobRecord} record */
function period({ state, start, last_seen: lastSeen, watched_seconds: watched }) {
  const from = start ? ` from ${moment(start)}` : '';
  const words = {
    running: `Running${from}`,
    suspended: `Ran${from}, and is suspended`,
    ended: `Ran${from} until about ${moment(lastSeen)}`,
    unknown: `Ran${from}, and was last listed at ${moment(lastSeen)}`,
  };
  return `${words[state]}; watched for ${timeSpan(watched)}.`;
}

/** @param {JobRecord} record */
function traffic(record) {
  const sent = bitRate(record.transmit_bytes_per_second ?? null);
  const received = bitRate(record.receive_bytes_per_second ?? null);
  const when = record.is_watched ? 'Now' : 'On average';
  const stalled = percent(record.stalled ?? null);
  return `${when} ${sent} out and ${received} in, stalled up to ${stalled}.`;
}

/**
 * @param {JobRecord} record
 * @param {string} hostList
 * @param {boolean} isLastRun
 */
function hostLinks({ id, fabric_hosts: hosts }, hostList, isLastRun) {
  if (hosts.length > 0 && hosts.length <= MOST_HOSTS_NAMED) {
    return element(
      'div.chips',
      {},
      ...hosts.map((host) => placeLink({ label: host, target: { host } })),
    );
  }
  if (hosts.length === 0 || !isLastRun) {
    return element('p', {}, hostList);
  }
  const list = element('a.link', { href: hrefOfTab('hosts', { filter: id }) }, hostList);
  return element('p', {}, list);
}
