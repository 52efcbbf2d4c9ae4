// Building elements and wording numbers. Text only ever becomes a text node, so no name can be markup.

import { href, route } from './route.js';

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} spec A tag and its classes, such as `p.quiet`.
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function element(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split('.');
  const isSvg = ['svg', 'path', 'line', 'text'].includes(tag);
  const made = /** @type {HTMLElement} */ (document.createElementNS(`http://www.w3.org/${isSvg ? '2000/svg' : '1999/xhtml'}`, tag));
  made.classList.add(...classes.filter(Boolean));
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  children.forEach((child) => child && made.append(child));
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * Changes only what differs, so that focus, selection and a click that has begun all survive an update.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const wanted = [...element('div', {}, ...children).childNodes];
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old instanceof Element && old.cloneNode().isEqualNode(fresh.cloneNode())) fill(old, [...fresh.childNodes]);
    else old.replaceWith(fresh);
  });
  [...parent.childNodes].slice(wanted.length).forEach((extra) => extra.remove());
}

/**
 * Links that each set one key of the address. The first is the default.
 * @param {keyof import('./route.js').Route} key
 * @param {[value: string, title: string][]} options
 */
export function choices(key, options) {
  const current = route()[key] ?? options[0][0];
  return options.map(([value, title]) => element('a', { href: href({ [key]: value, reverse: '' }), ...(value === current && { 'aria-current': 'true' }) }, title));
}

/** @type {Record<string, string>} */
const SIGNS = { ok: '✓', info: '●', unread: '?', unknown: '?', warning: '▲', critical: '✖' };

/**
 * @param {string} level
 * @param {string} [text]
 */
export function sign(level, text = level) {
  return element(`span.sign.${level}`, {}, `${SIGNS[level]} ${text}`);
}

/** @param {?number} share */
export function bar(share) {
  const filled = element('span');
  filled.style.width = `${Math.min(100, Math.round(100 * (share ?? 0)))}%`;
  return element('span.bar', {}, filled);
}

/**
 * What was not read is a dash, and never 0.
 * @param {?number} value
 */
export function scaled(value, unit = '') {
  if (value === null) return '–';
  const power = Math.max(0, Math.min(6, Math.floor(Math.log10(value * 1.0005) / 3)));
  return `${Number((value / 1000 ** power).toPrecision(3))} ${['', 'k', 'M', 'G', 'T', 'P', 'E'][power]}${unit}`.trim();
}

/** @param {?number} bytesPerSecond */
export const bitRate = (bytesPerSecond) => scaled(bytesPerSecond === null ? null : 8 * bytesPerSecond, 'b/s');

/** @param {?number} share */
export const percent = (share) => (share === null ? '–' : `${Math.round(100 * share)}%`);

/** @param {import('./api.js').End} end */
export const endName = (end) => (end.port ? `${end.name} port ${end.port}` : end.name);

/** @param {number | string} time */
export const timeOfDay = (time) => new Date(time).toLocaleTimeString(undefined, { hourCycle: 'h23' });
