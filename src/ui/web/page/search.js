// The search box, and the list of hits under it.

import { fetchView } from './api.js';
import { byId, element, fill, inputById, isTyping } from './dom.js';
import { hrefOf, hrefOfTab } from './route.js';
import { note } from './widgets.js';

/** @import { Hits } from './types.js' */

/** @type {Record<string, string>} What each tab lists. */
const NOUNS = { hosts: 'hosts', links: 'cables', jobs: 'jobs' };
const HOURS_OF_ALL_JOBS = '8760';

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
  /** @type {Hits | Error} */
  const hits = await fetchView('search', { filter: text }).catch((error) => error);
  const isOutdated = text !== input.value;
  if (isOutdated) {
    return;
  }
  fill(hitList, hitElements(hits, text));
  hitList.hidden = text.trim() === '';
}

/**
 * @param {Hits | Error} answer
 * @param {string} filter
 */
function hitElements(answer, filter) {
  if (answer instanceof Error) {
    return [note(answer.message)];
  }
  if (answer.hits.length === 0) {
    return [note('Nothing on any fabric matches.')];
  }
  const links = answer.hits.map(({ title, facts, target }) =>
    element(
      'a',
      { href: hrefOf(target) },
      element('p.place', {}, title),
      element('p.mono.quiet', {}, facts),
    ),
  );
  const more = Object.entries(answer.more).map(([view, count]) => {
    const settings = { filter, at: '', hours: view === 'jobs' ? HOURS_OF_ALL_JOBS : '' };
    const text = `${count} more: list the ${NOUNS[view]}`;
    return element('a.link', { href: hrefOfTab(view, settings) }, text);
  });
  return [...links, ...more];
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
