// The box that shows one finding, alone or in a list.

import { withCommands } from './command.js';
import { element } from './dom.js';
import { hrefOf, hrefOfFindings } from './route.js';
import { badge } from './widgets.js';
import { moment, withShortNames, withSpaces } from './words.js';

/** @import { Finding, FindingList } from './types.js' */

/**
 * Its place leads to the cable or node at fault. The style sheet stretches that link over the box.
 * @param {Finding} finding
 */
export function findingBox(finding) {
  const { check, summary, advice, hosts, silence } = finding;
  const tone = silence ? 'info' : finding.severity;
  const title = badge(tone, silence ? `silenced: ${withSpaces(check)}` : withSpaces(check));
  const nextStep = withCommands(`→ ${advice}`);
  return element(
    `div.finding.${tone}`,
    {},
    element('div.spread', {}, title, element('span.quiet.small', {}, period(finding))),
    element('a.place', { href: hrefOf(finding.target) }, withShortNames(finding.place)),
    element('p', {}, withShortNames(summary)),
    hosts && element('p.quiet', {}, `affects ${hosts}`),
    ...finding.jobs.map((list) => jobLine(list, finding)),
    element(
      'p.advice',
      {},
      ...(silence ? [`${silence.reason}, until ${moment(silence.until)}`] : nextStep),
    ),
  );
}

/** @param {Finding} finding */
export function isAlarm({ severity, silence }) {
  return severity !== 'info' && !silence;
}

/** @param {Finding} finding */
function period({ since, until }) {
  if (until) {
    return `${since ? moment(since) : ''} to ${moment(until)}`;
  }
  return since ? `since ${moment(since)}` : '';
}

/**
 * @param {Finding['jobs'][number]} list
 * @param {Finding} finding
 */
function jobLine({ label, ids, more }, { id }) {
  const links = ids.flatMap((job) => [' ', element('a.link', { href: hrefOf({ job }) }, job)]);
  const rest =
    more > 0 && element('a.link', { href: hrefOf({ finding: id }) }, ` and ${more} more`);
  return element('p.quiet', {}, `${label}:`, ...links, rest);
}

/**
 * @param {FindingList} list
 * @param {string} about What finds all of them in the list of findings.
 */
export function findingBoxes({ shown, more }, about) {
  const all = hrefOfFindings({ about, check: '', severity: '', skip: '' });
  return [
    ...shown.map(findingBox),
    more > 0 && element('a.link', { href: all }, `${more} more findings`),
  ];
}
