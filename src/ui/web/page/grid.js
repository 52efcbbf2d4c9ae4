// The Rails tab: a column for each host, and in it a square for each rail.

import { fetchView } from './api.js';
import { byId, element } from './dom.js';
import { showList } from './list-view.js';
import { hrefOf, hrefOfTab, route } from './route.js';
import { note, placeLink } from './widgets.js';
import { countOf } from './words.js';

/** @import { FabricStatus, GridBlock } from './types.js' */

/** @type {Record<string, {name: string, symbol: string, words: string}>} As in view/grid.rs. */
const CELLS = {
  'o': { name: 'fine', symbol: '', words: 'fine' },
  'w': { name: 'warning', symbol: '!', words: 'warning' },
  'c': { name: 'critical', symbol: '✖', words: 'critical' },
  'x': { name: 'crossed', symbol: '⇄', words: 'miscabled' },
  'm': { name: 'critical', symbol: '∅', words: 'missing' },
  'd': { name: 'gone', symbol: '↓', words: 'down or unseen' },
  '?': { name: 'unread', symbol: '?', words: 'not read' },
  's': { name: 'info', symbol: '●', words: 'silenced' },
  '-': { name: 'absent', symbol: '', words: 'no link' },
};
const ALL_FINE = /^o+$/;
const NOT_FINE = /[^o-]/;
const WORST_FIRST = [...'cdmxw?s'];
const MOST_NAMED = 16;
/** Up to this many links, there is room for larger squares. */
const MOST_LARGE_SQUARES = 1200;

/** The grid may have 16,000 links, so it is built again only when it has changed. */
let shownKey = '';

/**
 * Fetches the grid, and returns what shows it.
 * @param {FabricStatus} fabric
 */
export async function loadGrid(fabric) {
  /** @type {GridBlock[]} */
  const blocks = (await fetchView('grid', { fabric: fabric.name })) ?? [];
  const hosts = blocks.flatMap((block) =>
    block.hosts.map((name, index) => ({ name, cells: block.cells[index] })),
  );
  const notFine = hosts
    .filter(({ cells }) => NOT_FINE.test(cells))
    .sort((a, b) => rankOf(a.cells) - rankOf(b.cells))
    .map(({ name }) => name);
  const links = hosts.reduce((sum, { cells }) => sum + cells.length, 0);
  const selector = links <= MOST_LARGE_SQUARES ? 'div.grid.roomy' : 'div.grid';
  const key = JSON.stringify([blocks, hrefOf({})]);
  return () => {
    const isShown = key === shownKey && byId('rows').querySelector('.grid');
    shownKey = key;
    showList({
      tools: [legend()],
      rows: isShown ? null : [shortcuts(notFine), element(selector, {}, ...blocks.map(blockOf))],
      footer: [note(`${countOf(hosts.length, 'host')}, ${notFine.length} of them not fine`)],
    });
    markChosen();
  };
}

function markChosen() {
  for (const link of byId('rows').querySelectorAll('.columns a')) {
    const isChosen = link.getAttribute('data-host') === route().host;
    link.ariaCurrent = isChosen ? 'true' : null;
  }
}

/** @param {string} cells */
function rankOf(cells) {
  return WORST_FIRST.findIndex((letter) => cells.includes(letter));
}

function legend() {
  const entries = Object.keys(CELLS).map((letter) =>
    element('span', {}, square(letter), CELLS[letter].words),
  );
  return element('div.grid-legend', {}, ...entries);
}

/**
 * So that nobody need scroll or tab through thousands to reach the few.
 * @param {string[]} names
 */
function shortcuts(names) {
  const links = names
    .slice(0, MOST_NAMED)
    .map((host) => placeLink({ label: host, target: { host } }));
  const rest = names.length - MOST_NAMED;
  const more = rest > 0 && element('a.link', { href: hrefOfTab('hosts') }, `and ${rest} more`);
  return element('div.chips', {}, ...links, more);
}

/** @param {GridBlock} block */
function blockOf({ title, rails, hosts, cells }) {
  const names = rails.length > 1 && element('div.rail-names', {}, ...rails.map(note));
  const columns = hosts.map((host, index) => column(host, cells[index], rails));
  const body = element('div.columns', {}, names, ...columns);
  const block = element('div.block', {}, element('h3', {}, title), body);
  block.style.setProperty('--rails', `${rails.length}`);
  return block;
}

/**
 * A host that is fine is one element, whose background draws its squares.
 * @param {string} host
 * @param {string} cells
 * @param {string[]} rails
 */
function column(host, cells, rails) {
  const href = hrefOf({ host });
  if (ALL_FINE.test(cells)) {
    return element('a.all-fine', { href, 'title': host, 'data-host': host });
  }
  const letters = [...cells];
  const faults = letters.flatMap((letter, row) =>
    letter === 'o' ? [] : `${rails[row]} ${CELLS[letter].words}`,
  );
  const title = `${host}: ${faults.join(', ')}`;
  const attributes = { href, title, 'aria-label': title, 'data-host': host };
  return element('a', attributes, ...letters.map(square));
}

/** @param {string} letter */
function square(letter) {
  const { name, symbol } = CELLS[letter];
  return element(`i.square.${name}`, {}, symbol);
}
