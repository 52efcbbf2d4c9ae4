// What is above the tabs' contents: the row of tiles, the choice of fabric, the age of the sweep,
// the window's title, and the banner for when something is amiss.

import { byId, element, fill, inputById } from './dom.js';
import { hrefOfFindings, hrefOfTab, route } from './route.js';
import { DASH, bitRate, countOf, timeOfDay, zoneName } from './words.js';

/** @import { FabricStatus, Status, StructureCounts, Verdict } from './types.js' */

const HEADLINES = {
  ok: '✓ Healthy',
  warning: '▲ Needs attention',
  critical: '✖ Critical',
  unknown: '? Not known',
};

/**
 * @param {Status} status
 * @param {FabricStatus} [fabric] The one that is shown. There is none before the first sweep.
 */
export function showSummary(status, fabric) {
  fill(byId('summary'), [
    verdictTile(status),
    missingTile(status),
    jobsTile(status),
    tile(bitRate(fabric?.traffic ?? null), 'sent by hosts'),
    coverageTile(status.verdict),
    structureTile(fabric),
  ]);
  byId('troubles').hidden = status.troubles.length === 0;
  fill(
    byId('troubles'),
    status.troubles.map((text) => element('p', {}, `▲ ibmon itself: ${text}`)),
  );

  const options = status.fabrics.map(({ name }) => element('option', { value: name }, name));
  fill(byId('fabric'), options);
  inputById('fabric').value = fabric?.name ?? '';

  const age = fabric && element('div', {}, `Swept ${Math.round(fabric.age)} s ago`);
  fill(byId('age'), [age, element('div.small', {}, `Times: ${zoneName()}`)]);
  const headline = status.stale ? 'Not current' : HEADLINES[status.verdict.status];
  document.title = `${headline} · ${status.host} · ibmon`;
  showBanner(warningAbout(status, fabric));
}

/**
 * @param {unknown} error
 * @param {?number} answeredAt When the daemon last answered, if it ever has.
 */
export function showNoContact(error, answeredAt) {
  const reason = error instanceof Error ? error.message : error;
  const since = answeredAt ? `What you see is from ${timeOfDay(answeredAt)}.` : '';
  showBanner(`${reason} ${since} Trying again…`);
  fill(byId('age'), ['No contact']);
  fill(byId('summary'), [tile('? No contact', 'nothing is known of the present', 'unknown')]);
  document.title = 'No contact · ibmon';
}

/**
 * While there is a warning, the rest of the page is grey.
 * @param {?string} warning
 */
function showBanner(warning) {
  byId('banner').hidden = !warning;
  fill(byId('banner'), [warning]);
  document.body.classList.toggle('stale', Boolean(warning));
}

/**
 * @param {Status} status
 * @param {FabricStatus} [fabric]
 */
function warningAbout(status, fabric) {
  if (status.stale) {
    return `This is not current: ${status.stale}.`;
  }
  const asked = route().fabric;
  if (asked && asked !== fabric?.name) {
    return `There is no fabric ${asked}. This is ${fabric?.name}; click the logo to go on.`;
  }
  return null;
}

/**
 * @param {string} headline
 * @param {string} detail
 * @param {string} [tone] The CSS class that colours the headline.
 * @param {string} [href] Where a click leads.
 */
function tile(headline, detail, tone = '', href = '') {
  return element(
    `${href ? 'a' : 'div'}.tile.${tone}`,
    href ? { href } : {},
    element('strong', {}, headline),
    element('span.quiet', {}, detail),
  );
}

/** @param {Status} status */
function verdictTile({ verdict, fabrics }) {
  const isBlind = verdict.status === 'unknown' && verdict.critical + verdict.warnings === 0;
  const parts = isBlind
    ? ['there may be faults that are not seen']
    : [`${verdict.critical.toLocaleString()} critical`, countOf(verdict.warnings, 'warning')];
  if (fabrics.length > 1) {
    parts.push(`in ${fabrics.length} fabrics`);
  }
  const all = hrefOfFindings({ about: '', check: '', severity: '', skip: '', at: '' });
  if (route().at) {
    parts.unshift('now');
  }
  return tile(HEADLINES[verdict.status], parts.join(', '), verdict.status, all);
}

/** @param {Status} status */
function missingTile({ missing: { count, names } }) {
  const list = hrefOfTab('hosts', { hosts: 'missing', at: '' });
  return count > 0 && tile(`${countOf(count, 'host')} missing`, names, 'warning', list);
}

/** @param {Status} status */
function jobsTile({ jobs }) {
  if (!jobs) {
    return null;
  }
  if (!jobs.is_known) {
    return tile('Jobs unknown', 'the scheduler gave no list', 'unknown', hrefOfTab('jobs'));
  }
  const detail = `${jobs.touched.toLocaleString()} touched by a fault`;
  return tile(
    countOf(jobs.running, 'job'),
    detail,
    jobs.touched > 0 ? 'warning' : '',
    hrefOfTab('jobs'),
  );
}

/** @param {Verdict} verdict */
function coverageTile(verdict) {
  const { ports_to_read: ports, ports_read: read, gaps } = verdict;
  if (ports === 0) {
    return tile(DASH, 'no port was read', 'unknown');
  }
  const headline = `${read.toLocaleString()} / ${ports.toLocaleString()}`;
  const rest = gaps === 0 && read < ports ? 'the rest down or unseen' : countOf(gaps, 'gap');
  return tile(headline, `ports read, ${rest}`, gaps > 0 || read < ports ? 'warning' : '');
}

/** @param {FabricStatus} [fabric] */
function structureTile(fabric) {
  const links = countOf(fabric?.links ?? 0, 'link');
  if (!fabric?.structure) {
    return tile(`${fabric?.shape ?? DASH}, ${links}`, '');
  }
  const hosts = countOf(fabric.structure.hosts, 'host');
  const parts = [describeSwitches(fabric.structure)];
  if (fabric.missing_switches > 0) {
    parts.push(`${countOf(fabric.missing_switches, 'switch', 'switches')} missing`);
  }
  return tile(`${hosts}, ${links}`, parts.join('; '));
}

/**
 * Such as `50 switches (18 leaf, 20 spine, 12 core), 5 pods`.
 * @param {StructureCounts} structure
 */
function describeSwitches({ tiers, is_tree: isTree, pods, directors }) {
  const total = tiers.reduce((sum, tier) => sum + tier.switches, 0);
  const byTier = tiers.map((tier) => `${tier.switches.toLocaleString()} ${tier.name}`).join(', ');
  const parts = [`${countOf(total, 'switch', 'switches')} (${isTree ? byTier : 'no tree'})`];
  if (pods > 1) {
    parts.push(countOf(pods, 'pod'));
  }
  if (directors > 0) {
    parts.push(countOf(directors, 'director'));
  }
  return parts.join(', ');
}
