// The small parts that several views are built from.

import { element } from './dom.js';
import { FIRST_PAGE, href, hrefOf, hrefOfFindings, route } from './route.js';
import { DASH, countOf, withShortNames, withUnit } from './words.js';

/** @import { Health, Module, NamedTarget, Paging, Severity, Verdict } from './types.js' */
/** @import { Child } from './dom.js' */
/** @import { Route } from './route.js' */

/** @typedef {Health | Severity} Tone It is also the CSS class that gives the colour. */
/** @typedef {{value: string, title: string}} Choice */
/** @typedef {{heading: Child, isNumber?: boolean}} Column */

/** So that a state is never told by its colour alone. */
export const SYMBOLS = { ok: '✓', info: '●', unread: '?', warning: '▲', critical: '✖' };

/**
 * A word or two in a tone's colour, after its symbol.
 * @param {Tone} tone
 * @param {string} [text]
 */
export function badge(tone, text = tone) {
  return element(`span.badge.${tone}`, {}, `${SYMBOLS[tone]} ${text}`);
}

/** @param {Verdict} verdict */
export function verdictBadge({ status, critical, warnings }) {
  const counts = `${critical.toLocaleString()} critical, ${countOf(warnings, 'warning')}`;
  return badge(status === 'unknown' ? 'unread' : status, `${status}: ${counts}`);
}

/**
 * A value of the optics, marked if it is beyond its limit.
 * @param {string} text
 * @param {boolean} isBeyond
 * @param {string} limit
 */
export function againstLimit(text, isBeyond, limit) {
  return isBeyond ? element('span.has-errors', {}, `▲ ${text} (limit ${limit})`) : text;
}

/**
 * @param {number[]} [lanes] In dBm.
 * @param {number} [lowest] The module's alarm level.
 */
export function light(lanes = [], lowest = -Infinity) {
  const text = lanes.map((dbm) => dbm.toFixed(1)).join(' ');
  return againstLimit(text, Math.min(...lanes) < lowest, lowest.toFixed(1));
}

/**
 * @param {?Module} [module]
 * @param {?number} [limit] That of a finding, which may be lower than the module's own.
 */
export function temperature(module, limit) {
  const degrees = module?.temperature_c;
  const highest = limit ?? module?.limits?.temperature_high_c ?? Infinity;
  return againstLimit(withUnit(degrees, '°C'), (degrees ?? 0) >= highest, `${highest}`);
}

/** @param {string} text */
export function note(text) {
  return element('p.quiet', {}, text);
}

/** @param {?number} share How much of it is filled, from 0 to 1. */
export function bar(share) {
  const filled = element('span');
  // The content security policy forbids a `style` attribute, but not this.
  filled.style.width = `${Math.min(100, Math.round(100 * (share ?? 0)))}%`;
  return element('span.bar', {}, filled);
}

export function backToFindings() {
  return element('a.back', { href: hrefOfFindings() }, '← Findings');
}

/**
 * Links that each set one key of the address. They also undo a reversed order.
 * @param {keyof Route} key
 * @param {Choice[]} choices The first is the default.
 */
export function choiceLinks(key, choices) {
  const current = route()[key] ?? choices[0].value;
  return choices.map(({ value, title }) =>
    choiceLink(title, href({ [key]: value, reverse: '', ...FIRST_PAGE }), value === current));
}

/**
 * @param {string} title
 * @param {string} address
 * @param {boolean} isChosen
 */
export function choiceLink(title, address, isChosen) {
  return element('a', { href: address, ...(isChosen && { 'aria-current': 'true' }) }, title);
}

/**
 * It leads to that cable's record.
 * @param {?string} [serial]
 */
export function serialLink(serial) {
  return serial && element('a.link', { href: hrefOf({ serial }) }, serial);
}

/** @param {NamedTarget} place */
export function placeLink({ label, target }) {
  const text = withShortNames(label);
  if (!target) {
    return element('span.chip.info', {}, text);
  }
  return element('a.chip', { href: hrefOf(target) }, text);
}

/**
 * Which rows are shown, with links to the pages before and after.
 * @param {Paging} paging
 * @param {'offset' | 'skip' | 'cables'} key
 * @param {string} all Such as `300 findings`.
 */
export function pager({ total, offset, page_size: size, order }, key, all) {
  const end = Math.min(total, offset + size);
  /** @type {(title: string, start: number) => HTMLElement} */
  const link = (title, start) => {
    // The first page follows the sweeps, and the others keep the order that it had.
    const kept = order ? { order: start > 0 ? order : '' } : {};
    return element('a', { href: href({ [key]: `${start || ''}`, ...kept }) }, title);
  };
  const range = `${(offset + 1).toLocaleString()}–${end.toLocaleString()} of ${all}`;
  return element(
    'nav.pager',
    { 'aria-label': 'Pages' },
    element('span.quiet', {}, total > size ? range : all),
    offset > 0 && link('← Previous', Math.max(0, offset - size)),
    end < total && link('Next →', end),
  );
}

/**
 * A link that sorts by its column or, if the table is sorted so already, turns it round.
 * @param {string} title
 * @param {Route} order The keys that sort by it.
 * @param {boolean} isSorted
 */
export function sortingHeading(title, order, isSorted) {
  const isReversed = isSorted && Boolean(route().reverse);
  const reverse = isSorted && !isReversed ? 'true' : '';
  const arrow = isReversed ? '↑' : '↓';
  const address = href({ ...order, reverse, ...FIRST_PAGE });
  return element('a', { href: address }, `${title} ${isSorted ? arrow : '↕'}`);
}

/**
 * A table with a name at the start of each row. A row with no value at all is left out.
 * @param {Child[]} headings One for each value.
 * @param {Record<string, Child[]>} rows
 */
export function factsTable(headings, rows) {
  const known = Object.entries(rows).filter(([, values]) => values.some(Boolean));
  if (known.length === 0) {
    return null;
  }
  const columns = ['', ...headings].map((heading) => ({ heading }));
  const cells = known.map(([name, values]) => [name, ...values.map((value) => value || DASH)]);
  return element('div.facts', {}, table(columns, cells));
}

/**
 * @param {Column[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const headings = columns.map((column) => column.heading);
  const head = element('thead', {}, tableRow('th', columns, headings));
  const body = element('tbody', {}, ...rows.map((row) => tableRow('td', columns, row)));
  return element('table', {}, head, body);
}

/**
 * @param {'th' | 'td'} tag
 * @param {Column[]} columns
 * @param {Child[]} contents
 */
function tableRow(tag, columns, contents) {
  const cells = contents.map((content, index) => {
    const selector = columns[index].isNumber ? `${tag}.number` : tag;
    return element(selector, {}, content);
  });
  return element('tr', {}, ...cells);
}
