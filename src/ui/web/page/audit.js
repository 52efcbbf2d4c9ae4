// The Audit tab: who can reach whom, who may manage the fabric, and what is set differently.

import { fetchView } from './api.js';
import { command, withCommands } from './command.js';
import { element } from './dom.js';
import { findingBoxes } from './findings.js';
import { showList } from './list-view.js';
import { route } from './route.js';
import { note, table, verdictBadge } from './widgets.js';
import { moment } from './words.js';

/** @import { AuditView, Fact, Reach } from './types.js' */

/** Fetches the audit, and returns what shows it. */
export async function loadAudit() {
  /** @type {AuditView} */
  const audit = await fetchView('audit', { filter: route().filter });
  const { verdict, reach, not_checked: notChecked, more_partitions: more } = audit;
  const fabrics = [...new Set(audit.facts.map((fact) => fact.fabric))];
  return () =>
    showList({
      tools: [verdictBadge(verdict), !audit.read_at && note('The partitions were not read.')],
      rows: [
        verdict.error && element('p', {}, ...withCommands(`Not known: ${verdict.error}.`)),
        ...audit.warnings.map(note),
        ...(reach ? reachLines(reach) : fabrics.flatMap((name) => factLines(name, audit.facts))),
        more > 0 && note(`${more} more partitions are not shown.`),
        ...findingBoxes(audit.findings, ''),
        notChecked.length > 0 && element('h3', {}, 'Not checked'),
        ...notChecked.map((what) => element('p.quiet', {}, ...withCommands(what))),
      ],
      footer: [
        audit.read_at && note(`The tables were read at ${moment(audit.read_at)}.`),
        command('To read them now', 'sudo ibmon audit --live --all'),
      ],
    });
}

/** @param {Reach} reach */
function reachLines({ hosts, can_talk: canTalk, reasons }) {
  const both = hosts.join(' and ');
  const answer = `${both} ${canTalk ? 'can' : 'cannot'} talk`;
  const title = canTalk === undefined ? `It is unknown whether ${both} can talk` : answer;
  return [element('p.place', {}, title), ...reasons.map(note)];
}

/**
 * @param {string} fabric
 * @param {Fact[]} facts
 */
function factLines(fabric, facts) {
  const own = facts.filter((fact) => fact.fabric === fabric);
  const rows = own.map(({ topic, summary }) => [element('span.whole', {}, topic), summary]);
  return [table([{ heading: 'Fabric' }, { heading: fabric }], rows)];
}
