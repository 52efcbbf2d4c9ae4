// The search box, and the list of hits under it.

import { fetchView } from './api.js';
import { byId, element, fill, inputById, isTyping } from './dom.js';
import { hrefOf } from './route.js';
import { note } from './widgets.js';

/** @import { SearchHit } from './api.js' */

const input = inputById('search');
const hitList = byId('hits');

/** Enter waits for it, so that it opens a hit for all that was typed. */
let latestSearch = Promise.resolve();

export function listenToSearch() {
  input.addEventListener('input', () => {
    latestSearch = search(input.value);
  });
  input.parentElement?.addEventListener('keydown', onKeyInSearch);
  document.addEventListener('keydown', onKeyAnywhere);
  document.addEventListener('click', (event) => {
    if (event.target !== input) {
      hitList.hidden = true;
    }
  });
}

/** @param {string} text */
async function search(text) {
  const query = { fabric: inputById('fabric').value, filter: text };
  /** @type {?SearchHit[]} */
  const hits = await fetchView('search', query).catch(() => null);
  const isOutdated = text !== input.value;
  if (isOutdated) {
    return;
  }
  fill(hitList, hitElements(hits));
  hitList.hidden = text.trim() === '';
}

/** @param {?SearchHit[]} hits */
function hitElements(hits) {
  if (!hits) {
    return [note('The daemon does not answer.')];
  }
  if (hits.length === 0) {
    return [note('Nothing on this fabric matches.')];
  }
  return hits.map(([target, facts]) => element(
    'a',
    { href: hrefOf(target) },
    element('p.place', {}, target.name),
    element('p.mono.quiet', {}, facts),
  ));
}

/** @param {KeyboardEvent} event */
function onKeyInSearch(event) {
  if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
    event.preventDefault();
    moveFocus(event.key === 'ArrowDown' ? 1 : -1);
  } else if (event.key === 'Enter' && event.target === input) {
    openFirstHit();
  }
}

/** @param {number} step Down through the box and its hits. */
function moveFocus(step) {
  const stops = [input, ...hitList.querySelectorAll('a')];
  const focused = stops.findIndex((stop) => stop === document.activeElement);
  stops[focused + step]?.focus();
}

async function openFirstHit() {
  await latestSearch;
  const first = hitList.querySelector('a');
  if (first) {
    first.click();
    input.blur();
  }
}

/** @param {KeyboardEvent} event */
function onKeyAnywhere(event) {
  if (event.key === 'Escape') {
    hitList.hidden = true;
  } else if (event.key === '/' && !isTyping(event)) {
    event.preventDefault();
    input.select();
  }
}
