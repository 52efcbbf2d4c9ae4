// The tabs, the toolbars and the theme. But for the theme, a control only changes the address, and
// is shown as the address says.

import { SCALES, colourMode } from './colours.js';
import { byId, element, fill, inputById, isTyping } from './dom.js';
import { FIRST_PAGE, href, hrefOfFindings, hrefOfTab, route } from './route.js';
import { choiceLink, choiceLinks } from './widgets.js';
import { withSpaces } from './words.js';

/** @import { Band } from './colours.js' */
/** @import { Route } from './route.js' */

const TABS = [
  { value: 'map', title: 'Map' },
  { value: 'grid', title: 'Rails' },
  { value: 'hosts', title: 'Hosts' },
  { value: 'links', title: 'Cables' },
  { value: 'jobs', title: 'Jobs' },
  { value: 'repairs', title: 'Repairs' },
  { value: 'audit', title: 'Audit' },
  { value: 'events', title: 'Events' },
];
const COLOUR_MODES = [
  { value: 'health', title: 'Health' },
  { value: 'utilization', title: 'Utilisation' },
  { value: 'congestion', title: 'Congestion' },
];
const EVENT_KINDS = [
  'finding_opened',
  'finding_closed',
  'link_down',
  'link_up',
  'link_changed',
  'node_lost',
  'node_back',
  'cable_replaced',
  'node_replaced',
  'repaired',
  'forgotten',
  'host_drained',
  'host_returned',
  'local_port_lost',
  'local_port_back',
  'sm_failover',
  'counter_reset',
];

const fabricSelect = inputById('fabric');
/** Each sets the key of the address that its `data-key` names. */
const fields = ['filter', 'about', 'kind', 'at'].map(inputById);

export function showControls() {
  const { view } = TABS.some((tab) => tab.value === route().view) ? route() : { view: 'map' };
  byId('map-view').hidden = view !== 'map';
  byId('list-view').hidden = view === 'map';
  byId('kind').hidden = view !== 'events';
  byId('filter').hidden = view === 'grid';
  inputById('filter').placeholder = view === 'audit' ? 'Can they talk? gpu1 gpu2' : 'Filter';
  // Of the past only the findings are kept, and no traffic.
  byId('colours').hidden = Boolean(route().at);

  const tabs = TABS.map(({ value, title }) => choiceLink(title, hrefOfTab(value), value === view));
  fill(byId('tabs'), tabs);
  fill(byId('colours'), choiceLinks('colour', COLOUR_MODES));
  fill(byId('legend'), SCALES[colourMode()].map(legendEntry));

  for (const field of fields) {
    // The address may lag behind what is being typed.
    if (document.activeElement !== field) {
      field.value = route()[keyOf(field)] ?? '';
    }
  }
}

/** @param {HTMLElement} field */
function keyOf(field) {
  return /** @type {keyof Route} */ (field.dataset.key);
}

/** @param {Band} band */
function legendEntry(band) {
  const swatch = element('i');
  swatch.style.background = `var(--${band.colour})`;
  return element('span', {}, swatch, band.label);
}

export function listenToControls() {
  fabricSelect.addEventListener('change', () => {
    location.hash = hrefOfFindings({ fabric: fabricSelect.value, toggle: '', ...FIRST_PAGE });
  });

  const kinds = EVENT_KINDS.map((kind) => element('option', { value: kind }, withSpaces(kind)));
  fill(byId('kind'), [element('option', { value: '' }, 'All kinds'), ...kinds]);
  for (const field of fields) {
    const firstPage = field.id === 'about' ? { skip: '' } : FIRST_PAGE;
    field.addEventListener('input', () => {
      // Replaced, so that the Back button does not go through each letter.
      location.replace(href({ [keyOf(field)]: field.value, ...firstPage }));
    });
  }
  addEventListener('keydown', (event) => {
    if (event.key === 'Escape' && !isTyping(event)) {
      location.hash = hrefOfFindings();
    }
  });
}

export function isDarkTheme() {
  return document.documentElement.classList.contains('dark');
}

/**
 * The theme follows the system's until the user chooses one, which the browser then remembers.
 * @param {() => void} onChosen
 */
export function startTheme(onChosen) {
  const { classList } = document.documentElement;
  const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
  const applyTheme = () => {
    const systemTheme = systemIsDark.matches ? 'dark' : 'light';
    const theme = localStorage.theme ?? systemTheme;
    classList.toggle('dark', theme === 'dark');
  };
  applyTheme();
  systemIsDark.addEventListener('change', applyTheme);
  byId('theme').addEventListener('click', () => {
    classList.toggle('dark');
    localStorage.theme = isDarkTheme() ? 'dark' : 'light';
    onChosen();
  });
}
