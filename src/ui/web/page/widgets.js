// The small parts that several views are built from.

import { element } from './dom.js';
import { href, hrefOfFindings, route } from './route.js';

/** @import { Health, Severity } from './api.js' */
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
  return choices.map(({ value, title }) => {
    const link = element('a', { href: href({ [key]: value, reverse: '' }) }, title);
    if (value === current) {
      link.setAttribute('aria-current', 'true');
    }
    return link;
  });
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
