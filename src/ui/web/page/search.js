// The search box.

import { ask } from './api.js';
import { byId, element, fill } from './dom.js';
import { hrefOf } from './route.js';

export function startSearch() {
  const [input, hits] = [byId('search'), byId('hits')];
  let pending = Promise.resolve();
  const look = async () => {
    const filter = input.value;
    /** @type {?[import('./api.js').End, string][]} */
    const found = await ask('ui/search', { fabric: byId('fabric').value, filter }).catch(() => null);
    if (filter !== input.value) return;
    const links = (found ?? []).map(([end, facts]) => element('a', { href: hrefOf(end) }, element('p.place', {}, end.name), element('p.mono.quiet', {}, facts)));
    fill(hits, links.length > 0 ? links : [element('p.quiet', {}, found ? 'Nothing on this fabric matches.' : 'The daemon does not answer.')]);
    hits.hidden = !filter.trim();
  };
  input.addEventListener('input', () => { pending = look(); });
  input.parentElement?.addEventListener('keydown', async (event) => {
    const stops = [input, ...hits.querySelectorAll('a')];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(/** @type {HTMLInputElement} */ (document.activeElement)) + step]?.focus();
    } else if (event.key === 'Enter' && event.target === input) {
      await pending;
      hits.querySelector('a')?.click();
      if (hits.querySelector('a')) input.blur();
    }
  });
  document.addEventListener('click', (event) => { hits.hidden ||= event.target !== input; });
  document.addEventListener('keydown', (event) => {
    hits.hidden ||= event.key === 'Escape';
    if (event.key === '/' && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      input.select();
    }
  });
}
