// One host in the side panel: its rails side by side, its findings, its jobs and its past.

import { element } from './dom.js';
import { pastSection } from './events.js';
import { findingBoxes } from './findings.js';
import { healthBadge } from './links.js';
import { hrefOf, hrefOfTab } from './route.js';
import { backToFindings, badge, factsTable, note } from './widgets.js';
import {
  bitRate,
  countOf,
  errorRate,
  moment,
  percent,
  portName,
  scaled,
  withUnit,
} from './words.js';

/** @import { Child } from './dom.js' */
/** @import { HostView, Rail } from './types.js' */

const HOURS_IN_A_WEEK = '168';

/** @param {HostView} host */
export function hostPanel(host) {
  return [
    backToFindings(),
    element(
      'div.spread',
      {},
      element('h2', {}, host.name),
      badge(host.health, host.status ?? host.state),
    ),
    note(describe(host)),
    host.unfit !== null && element('p', {}, badge('warning', 'unfit for jobs'), ` ${host.unfit}`),
    host.is_drained && element('p', {}, badge('warning', 'drained'), ' ibmon keeps jobs off it.'),
    railsTable(host.rails),
    ...jobsSection(host),
    host.findings.shown.length > 0 && element('h3', {}, 'Findings, then those of its leaves'),
    ...findingBoxes(host.findings, host.name),
    ...pastSection(host.events, host.name),
  ];
}

/** @param {HostView} host */
function describe({ state, down_since: since, rails, unit }) {
  const up = rails.filter((rail) => rail.row.is_up).length;
  const parts = [since ? `${state} since ${moment(since)}` : state];
  parts.push(`${up} of ${countOf(rails.length, 'link')} up`);
  if (unit !== null) {
    parts.push(`unit ${unit}`);
  }
  return parts.join(' · ');
}

/** @param {Rail[]} rails */
function railsTable(rails) {
  /** @type {(cell: (rail: Rail) => Child) => Child[]} */
  const each = (cell) => rails.map(cell);
  const hasSeveralFabrics = rails.some((rail) => rail.fabric !== rails[0].fabric);
  return factsTable(each(cableLink), {
    'Health': each(({ row }) => healthBadge(row)),
    'Fabric': each(({ fabric }) => hasSeveralFabrics && fabric),
    'Rail': each(({ rail }) => rail?.toString()),
    'Link': each(({ row }) => row.link),
    'Switch': each(switchLink),
    'Its port': each(({ row }) => (row.far?.port ? portName(row.far) : undefined)),
    'Sent': each(({ row }) => row.sent !== null && bitRate(row.sent)),
    'Received': each(({ row }) => row.received !== null && bitRate(row.received)),
    'Stalled': each(({ row }) => row.stalled !== null && percent(row.stalled)),
    'Errors here': each(({ ends }) => errorCount(ends.at(0)?.errors)),
    'Errors there': each(({ ends }) => errorCount(ends.at(1)?.errors)),
    'BER here': each(({ ends }) => errorRate(ends.at(0)?.phy?.effective_ber)),
    'BER there': each(({ ends }) => errorRate(ends.at(1)?.phy?.effective_ber)),
    'Light here': each(({ ends }) => dimmest(ends.at(0)?.module?.rx_power_dbm)),
    'Light there': each(({ ends }) => dimmest(ends.at(1)?.module?.rx_power_dbm)),
    'Serial': each(({ row }) => row.serial),
    'Firmware': each(({ hardware }) => hardware?.firmware),
  });
}

/** @param {Rail} rail */
function cableLink({ fabric, adapter, row }) {
  const port = `port ${row.near.port}`;
  const name = row.near.port === 1 ? (adapter ?? port) : `${adapter ?? ''} ${port}`;
  return element('a.link', { href: hrefOf({ ...row.near, fabric }) }, name);
}

/** @param {Rail} rail */
function switchLink({ fabric, row: { far }, ends }) {
  return (
    far &&
    element('a', { href: hrefOf({ guid: far.guid, fabric }) }, ends.at(1)?.short_name ?? far.name)
  );
}

/** @param {Record<string, number>} [errors] Missing if that end was not read. */
function errorCount(errors) {
  if (!errors) {
    return null;
  }
  const total = Object.values(errors).reduce((sum, count) => sum + count, 0);
  const title = Object.entries(errors)
    .map(([name, count]) => `${name} ${count}`)
    .join(', ');
  return element(total > 0 ? 'span.has-errors' : 'span', { title }, scaled(total));
}

/** @param {number[]} [lanes] */
function dimmest(lanes = []) {
  return lanes.length > 0 && withUnit(Math.min(...lanes), 'dBm');
}

/** @param {HostView} host */
function jobsSection({ name, jobs }) {
  if (!jobs) {
    return [];
  }
  const earlier = hrefOfTab('jobs', { filter: name, hours: HOURS_IN_A_WEEK });
  const lines = jobs.map((job) =>
    element(
      'div.spread.past',
      {},
      element('a.link', { href: hrefOf({ job: job.id }) }, `${job.id} ${job.name} (${job.user})`),
      badge(job.health, job.status),
    ),
  );
  return [
    element(
      'div.spread',
      {},
      element('h3', {}, 'Jobs'),
      element('a.link', { href: earlier }, 'Last week'),
    ),
    ...lines,
    jobs.length === 0 && note('No job runs here.'),
  ];
}
