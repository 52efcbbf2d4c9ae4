// What is above the tabs' contents: the row of tiles, the choice of fabric, the age of the sweep,
// the window's title, and the banner for when something is amiss.

import { byId, element, fill, inputById } from './dom.js';
import { route } from './route.js';
import { DASH, bitRate, countOf, timeOfDay } from './words.js';

/** @import { FabricStatus, Severity, Status, StructureCounts, Verdict } from './api.js' */

const HEADLINES = {
  ok: '✓ Healthy',
  warning: '▲ Needs attention',
  critical: '✖ Critical',
  unknown: '? Not known yet',
};

/**
 * @param {Status} status
 * @param {FabricStatus} [fabric] The one that is shown. There is none before the first sweep.
 */
export function showSummary(status, fabric) {
  fill(byId('summary'), [
    verdictTile(status),
    tile(bitRate(fabric?.traffic ?? null), 'sent by hosts'),
    coverageTile(status.verdict),
    structureTile(fabric),
  ]);

  const options = status.fabrics.map(({ name }) => element('option', { value: name }, name));
  fill(byId('fabric'), options);
  inputById('fabric').value = fabric?.name ?? '';

  fill(byId('age'), [fabric && `Swept ${Math.round(fabric.age)} s ago`]);
  document.title = `${HEADLINES[status.verdict.status]} · ${status.host} · ibmon`;
  showBanner(warningAbout(status, fabric));
}

/**
 * @param {unknown} error
 * @param {?number} answeredAt When the daemon last answered, if it ever has.
 */
export function showNoContact(error, answeredAt) {
  const reason = error instanceof Error ? error.message : error;
  const since = answeredAt ? `What you see is from ${timeOfDay(answeredAt)}.` : '';
  showBanner(`The daemon does not answer (${reason}). ${since} Trying again…`);
  fill(byId('age'), ['No contact']);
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
    return `There is no fabric ${asked}. This is ${fabric?.name}.`;
  }
  return null;
}

/**
 * @param {string} headline
 * @param {string} detail
 * @param {string} [tone] The CSS class that colours the headline.
 */
function tile(headline, detail, tone = '') {
  return element(
    `div.tile.${tone}`,
    {},
    element('strong', {}, headline),
    element('span.quiet', {}, detail),
  );
}

/** @param {Status} status */
function verdictTile({ verdict, fabrics }) {
  const parts = [
    `${countFindings(verdict, 'critical')} critical`,
    countOf(countFindings(verdict, 'warning'), 'warning'),
  ];
  if (fabrics.length > 1) {
    parts.push(`in ${fabrics.length} fabrics`);
  }
  return tile(HEADLINES[verdict.status], parts.join(', '), verdict.status);
}

/**
 * @param {Verdict} verdict
 * @param {Severity} severity
 */
function countFindings(verdict, severity) {
  return verdict.findings.filter((finding) => finding.severity === severity).length;
}

/** @param {Verdict} verdict */
function coverageTile(verdict) {
  const { ports, read, gaps } = verdict.coverage;
  const headline = `${read.toLocaleString()} / ${ports.toLocaleString()}`;
  return tile(headline, `ports read, ${countOf(gaps, 'gap')}`, gaps > 0 ? 'warning' : '');
}

/** @param {FabricStatus} [fabric] */
function structureTile(fabric) {
  const links = countOf(fabric?.links ?? 0, 'link');
  if (!fabric?.structure) {
    return tile(`${fabric?.shape ?? DASH}, ${links}`, '');
  }
  const hosts = countOf(fabric.structure.hosts, 'host');
  return tile(`${hosts}, ${links}`, describeSwitches(fabric.structure));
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
