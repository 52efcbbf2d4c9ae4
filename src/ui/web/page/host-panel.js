// One host in the side panel: its rails side by side, its findings, its jobs and its past.

import { command, repairCommands } from './command.js';
import { element } from './dom.js';
import { pastSection } from './events.js';
import { findingBoxes } from './findings.js';
import { healthBadge } from './links.js';
import { hrefOf, hrefOfTab } from './route.js';
import {
  againstLimit,
  backToFindings,
  badge,
  factsTable,
  light,
  note,
  serialLink,
  temperature,
} from './widgets.js';
import {
  bitRate,
  countOf,
  errorRate,
  moment,
  percent,
  portName,
  scaled,
} from './words.js';

/** @import { Child } from './dom.js' */
/** @import { CableEnd, HostView, Module, Rail } from './types.js' */

const HOURS_IN_A_WEEK = '168';
const RAILS_SIDE_BY_SIDE = 4;

/** @param {HostView} host */
export function hostPanel(host) {
  const hasSeveralFabrics = host.rails.some((rail) => rail.fabric !== host.rails[0].fabric);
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
    ...inFours(host.rails).map((rails) => railsTable(rails, hasSeveralFabrics)),
    ...commandsFor(host),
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

/** @param {HostView} host */
function commandsFor({ argument, state, health, unfit }) {
  const needsWork = unfit !== null || health === 'warning' || health === 'critical';
  return [
    ...(needsWork ? repairCommands(argument) : []),
    state === 'down' && command('If it is gone for good', `sudo ibmon forget ${argument}`),
  ];
}

/**
 * More would not fit side by side on a laptop, so those that are not fine come first.
 * @param {Rail[]} all
 */
function inFours(all) {
  /** @type {(rail: Rail) => boolean} */
  const isFine = ({ row }) => row.is_up && row.health === 'ok';
  const isSplit = all.length > RAILS_SIDE_BY_SIDE;
  const rails = isSplit ? [...all.filter((rail) => !isFine(rail)), ...all.filter(isFine)] : all;
  const starts = [...rails.keys()].filter((index) => index % RAILS_SIDE_BY_SIDE === 0);
  return starts.map((start) => rails.slice(start, start + RAILS_SIDE_BY_SIDE));
}

/**
 * @param {Rail[]} rails
 * @param {boolean} hasSeveralFabrics
 */
function railsTable(rails, hasSeveralFabrics) {
  /** @type {(cell: (rail: Rail) => Child) => Child[]} */
  const each = (cell) => rails.map(cell);
  return factsTable(each(cableLink), {
    'Health': each(({ row }) => healthBadge(row)),
    'Fabric': each(({ fabric }) => hasSeveralFabrics && fabric),
    'LID': each(({ lid }) => lid?.toString()),
    'Rail': each(({ rail }) => rail?.toString()),
    'Link': each(({ row }) => row.link),
    'Switch': each(switchLink),
    'Its port': each(({ row }) => (row.far?.port ? portName(row.far) : undefined)),
    'Sent': each(({ row }) => row.sent !== null && bitRate(row.sent)),
    'Received': each(({ row }) => row.received !== null && bitRate(row.received)),
    'Stalled': each(({ row }) => row.stalled !== null && percent(row.stalled)),
    'Errors here': each(({ ends }) => errorCount(ends.at(0)?.errors)),
    'Errors there': each(({ ends }) => errorCount(ends.at(1)?.errors)),
    'BER here': each((rail) => bitErrorRate(rail, 0)),
    'BER there': each((rail) => bitErrorRate(rail, 1)),
    'dBm in, here': each(({ ends }) => dimmest(ends.at(0)?.module)),
    'dBm in, there': each(({ ends }) => dimmest(ends.at(1)?.module)),
    'Heat here': each((rail) => heat(rail, 0)),
    'Heat there': each((rail) => heat(rail, 1)),
    'Optics read': each(({ ends }) => oldestReading(ends)),
    'Serial': each(({ row }) => serialLink(row.serial)),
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

/**
 * @param {Rail} rail
 * @param {number} end
 */
function bitErrorRate({ ends, ber_limits: limits }, end) {
  const limit = limits.at(end);
  const rate = errorRate(ends.at(end)?.phy?.effective_ber);
  return againstLimit(rate, Boolean(limit), errorRate(limit));
}

/**
 * @param {Rail} rail
 * @param {number} end
 */
function heat({ ends, heat_limits: limits }, end) {
  return temperature(ends.at(end)?.module, limits.at(end));
}

/** @param {Module} [module] */
function dimmest(module) {
  const lanes = module?.rx_power_dbm ?? [];
  return lanes.length > 0 && light([Math.min(...lanes)], module?.limits?.rx_power_low_dbm);
}

/** @param {CableEnd[]} ends */
function oldestReading(ends) {
  const times = ends.flatMap(({ phy }) => (phy ? Date.parse(phy.time) : []));
  return times.length > 0 && moment(Math.min(...times));
}

/** @param {HostView} host */
function jobsSection({ name, jobs }) {
  if (!jobs) {
    return [];
  }
  const earlier = hrefOfTab('jobs', { filter: name, hours: HOURS_IN_A_WEEK, at: '' });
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
