// A period of the past in place of the present: the bar that says so, and its verdict.

import { fetchView } from './api.js';
import { command } from './command.js';
import { byId, element, fill } from './dom.js';
import { FIRST_PAGE, href, route } from './route.js';
import { badge, choiceLinks, verdictBadge } from './widgets.js';

/** @import { PeriodView } from './types.js' */

const LENGTHS = [
  { value: '', title: 'That minute' },
  { value: '60', title: 'An hour' },
  { value: '480', title: '8 hours' },
  { value: '1440', title: 'A day' },
];
const TABS_OF_THE_PRESENT = ['grid', 'repairs', 'audit'];

/** The part of a query that asks for the period. It is empty for the present. */
export function periodQuery() {
  const { at, minutes } = route();
  return at ? { at, minutes } : {};
}

/** Fetches the verdict on the period, and returns what shows the bar. */
export async function loadPeriod() {
  /** @type {?PeriodView} */
  const period = route().at ? await fetchView('period', periodQuery()) : null;
  return () => {
    byId('period').hidden = !period;
    fill(byId('period'), period ? barContents(period) : []);
  };
}

/** @param {PeriodView} period */
function barContents({ verdict, flags }) {
  const { at = '', view = '' } = route();
  const toPresent = href({ at: '', minutes: '', skip: '', ...FIRST_PAGE });
  return [
    element('strong', {}, `From ${at.replace('T', ' ')}`),
    element('nav.choices', { 'aria-label': 'For how long' }, ...choiceLinks('minutes', LENGTHS)),
    verdictBadge(verdict),
    element('a.link', { href: toPresent }, 'Back to now'),
    verdict.error && element('p.has-errors', {}, `Not everything is known: ${verdict.error}.`),
    TABS_OF_THE_PRESENT.includes(view) && badge('info', 'This tab shows the present'),
    flags && command('', `ibmon check ${flags}`),
  ];
}
