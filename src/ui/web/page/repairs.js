// The Repairs tab: the work list, with the commands for each row.

import { fetchView } from './api.js';
import { command } from './command.js';
import { element } from './dom.js';
import { csvLink, listQuery, showList } from './list-view.js';
import { hrefOf } from './route.js';
import { badge, note, pager, table } from './widgets.js';
import { DASH, countOf } from './words.js';

/** @import { Repair, Repairs } from './types.js' */

const END_COLUMNS = ['', 'Device', 'Rack', 'U', 'Cage', 'Port'].map((heading) => ({ heading }));

/** Fetches a page of the work list, and returns what shows it. */
export async function loadRepairs() {
  const query = listQuery();
  /** @type {Repairs} */
  const list = await fetchView('repairs', query);
  const none = query.filter ? 'No repair matches.' : 'No repair is known.';
  return () =>
    showList({
      tools: [command('To print it', 'ibmon list repairs -o sheet.html')],
      rows: [
        ...list.notes.map(note),
        list.total === 0 && note(none),
        ...list.repairs.map(repairBox),
      ],
      footer: [
        pager(list, 'offset', countOf(list.total, 'repair')),
        csvLink('repairs', 'repairs', {}),
      ],
    });
}

/** @param {Repair} repair */
function repairBox(repair) {
  const { severity, target, disable, enable, argument } = repair;
  const title = `${repair.number}. ${repair.to_do}`;
  const cautions = repair.cautions.map(({ words, is_grave: isGrave }) =>
    element(isGrave ? 'p.has-errors' : 'p', {}, words),
  );
  return element(
    `div.repair.${severity}`,
    {},
    element(
      'div.spread',
      {},
      target ? element('a.place.link', { href: hrefOf(target) }, title) : title,
      badge(severity),
    ),
    note(`Why: ${repair.why}`),
    table(END_COLUMNS, repair.ends.map((cells) => cells.map((cell) => cell || DASH))),
    ...repair.cables.map(note),
    ...cautions,
    disable && command('Before', disable),
    enable && command('After', enable),
    argument && command('When it is done', `sudo ibmon repaired ${argument}`),
  );
}
