// Findings in the side panel: the list of all, and the box that shows one.

import { element } from './dom.js';
import { hrefOf } from './route.js';
import { badge, note } from './widgets.js';
import { endName, withSpaces } from './words.js';

/** @import { End, Finding, Status } from './api.js' */

const ENDS_NAMED = 2;
/** Their findings may be about a node that is no longer on the fabric. */
const CHECKS_OF_LOST_NODES = ['link_lost', 'node_silent'];

/** @param {Status} status */
export function findingsPanel({ verdict, findings_left_out: leftOut }) {
  const findings = [...verdict.findings, ...(verdict.silenced ?? [])];
  const allClear = findings.length > 0 ? 'No faults. These are for information.' : 'No faults.';
  return [
    element('h2', {}, 'Findings'),
    verdict.error && note(`Not everything is known: ${verdict.error}.`),
    verdict.status === 'ok' && note(allClear),
    ...findings.map(findingWithPlace),
    leftOut > 0 && note(`And ${leftOut} more, which ibmon check lists.`),
  ];
}

/**
 * A box that says where the finding is, and leads there.
 * @param {Finding} finding
 */
export function findingWithPlace(finding) {
  const place = element('p.place', {}, placeInWords(finding));
  const contents = [title(finding), place, ...explanation(finding)];
  const target = endToShow(finding);
  if (!target) {
    return element(`div.finding.${toneOf(finding)}`, {}, ...contents);
  }
  const href = hrefOf(target, { view: '', fabric: finding.fabric });
  return element(`a.finding.${toneOf(finding)}`, { href }, ...contents);
}

/**
 * A box for a panel that shows the finding's place already.
 * @param {Finding} finding
 */
export function findingHere(finding) {
  return element(`div.finding.${toneOf(finding)}`, {}, title(finding), ...explanation(finding));
}

/** @param {Finding} finding */
function toneOf(finding) {
  return finding.silence ? 'info' : finding.severity;
}

/** @param {Finding} finding */
function title(finding) {
  const check = withSpaces(finding.check);
  return badge(toneOf(finding), finding.silence ? `silenced: ${check}` : check);
}

/** @param {Finding} finding */
function explanation({ summary, advice, silence }) {
  return [
    element('p', {}, summary),
    element('p.advice', {}, silence ? silence.reason : `→ ${advice}`),
  ];
}

/** @param {Finding} finding */
function placeInWords({ ends, fabric }) {
  const isCable = ends.length === 2 && ends[0].port;
  const names = ends.slice(0, ENDS_NAMED).map(endName).join(isCable ? ' ↔ ' : ', ');
  if (ends.length > ENDS_NAMED) {
    return `${names} and ${ends.length - ENDS_NAMED} more`;
  }
  return names || fabric;
}

/**
 * @param {Finding} finding
 * @returns {End | undefined} Nothing for a finding about the whole fabric.
 */
function endToShow({ check, ends }) {
  // A switch that has been gone for long can only be shown by a port that led to it.
  if (CHECKS_OF_LOST_NODES.includes(check)) {
    return ends.find((end) => end.port) ?? ends[0];
  }
  return ends[0];
}
