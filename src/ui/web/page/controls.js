// The tabs, the toolbars and the theme. But for the theme, a control only changes the address, and
// is shown as the address says.

import { SCALES, colourMode } from './colours.js';
import { byId, element, fill, inputById, isTyping } from './dom.js';
import { href, hrefOfFindings, route } from './route.js';
import { choiceLinks } from './widgets.js';

/** @import { Band } from './colours.js' */

const TABS = [
  { value: 'map', title: 'Map' },
  { value: 'links', title: 'Links' },
  { value: 'events', title: 'Events' },
];
const COLOUR_MODES = [
  { value: 'health', title: 'Health' },
  { value: 'utilization', title: 'Utilisation' },
  { value: 'congestion', title: 'Congestion' },
];
const SORTS = [
  { value: 'busiest', title: 'Busiest' },
  { value: 'congested', title: 'Most congested' },
  { value: 'worst', title: 'Worst' },
];

const fabricSelect = inputById('fabric');
const filterInput = inputById('filter');

export function showControls() {
  const { view = 'map', filter = '' } = route();
  for (const tab of TABS) {
    byId(`${tab.value}-view`).hidden = tab.value !== view;
  }
  fill(byId('tabs'), choiceLinks('view', TABS));
  fill(byId('colours'), choiceLinks('colour', COLOUR_MODES));
  fill(byId('sorts'), choiceLinks('sort', SORTS));
  fill(byId('legend'), SCALES[colourMode()].map(legendEntry));
  // The address may lag behind what is being typed.
  if (document.activeElement !== filterInput) {
    filterInput.value = filter;
  }
}

/** @param {Band} band */
function legendEntry(band) {
  const swatch = element('i');
  swatch.style.background = `var(--${band.colour})`;
  return element('span', {}, swatch, band.label);
}

export function listenToControls() {
  fabricSelect.addEventListener('change', () => {
    location.hash = href({ fabric: fabricSelect.value, guid: '', port: '', toggle: '' });
  });
  filterInput.addEventListener('input', () => {
    // Replaced, so that the Back button does not go through each letter.
    location.replace(href({ filter: filterInput.value }));
  });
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
