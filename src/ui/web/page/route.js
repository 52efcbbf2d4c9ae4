// Every view is a URL: what the page shows follows from the part of its address after the `#`.

/** @import { Target } from './types.js' */

/**
 * A key that is missing has its default.
 * @typedef {object} Route
 * @property {string} [view] The tab.
 * @property {string} [fabric]
 * @property {string} [guid] The node in the side panel.
 * @property {string} [port] With `guid`, the link in the side panel.
 * @property {string} [bundle] With both, all the cables of that link's line on the map.
 * @property {string} [host] The host in the side panel.
 * @property {string} [job] The job in the side panel.
 * @property {string} [started] With `job`, the start of one of its runs, in milliseconds.
 * @property {string} [serial] The cable whose record is in the side panel.
 * @property {string} [at] The start of the period that is shown, in the daemon's time zone.
 * @property {string} [minutes] The length of that period.
 * @property {string} [finding] The id of the finding in the side panel.
 * @property {string} [about] What the findings are filtered by.
 * @property {string} [check] With `severity`, the group of findings that is listed.
 * @property {string} [severity]
 * @property {string} [skip] How many of the findings to skip.
 * @property {string} [cables] How many of a bundle's cables to skip.
 * @property {string} [range] The history in a link's charts: `recent` or `steps`.
 * @property {string} [colour] What the map is coloured by.
 * @property {string} [toggle] The chassis opened or closed against the default, such as `0.2`.
 * @property {string} [sort] The order of the cables.
 * @property {string} [column] The column that the hosts or jobs are sorted by.
 * @property {string} [reverse] Any value reverses the order.
 * @property {string} [filter] What the list is filtered by.
 * @property {string} [offset] How many of its rows to skip.
 * @property {string} [hosts] Which hosts to list: `missing` or `unfit`.
 * @property {string} [hours] How far back the events or jobs go.
 * @property {string} [order] The order that the list had on its first page.
 * @property {string} [before] Where a later page of events begins, in milliseconds since 1970.
 * @property {string} [kind] The kind of the events.
 * @property {string} [open] The entry of the timeline that is unfolded.
 */

/**
 * A node, or one of its ports.
 * @typedef {{guid?: string, port?: number}} Place
 */

/** The keys that say what the side panel shows. With none it has the findings. */
export const TARGET_KEYS = /** @type {const} */ (
  ['guid', 'port', 'bundle', 'cables', 'host', 'job', 'started', 'serial', 'finding']
);
const NO_TARGET = Object.fromEntries(TARGET_KEYS.map((key) => [key, '']));
/** A new order or filter starts at these. */
export const FIRST_PAGE = { offset: '', order: '', before: '' };
const NO_LIST_SETTINGS = {
  ...FIRST_PAGE,
  sort: '',
  column: '',
  reverse: '',
  filter: '',
  hosts: '',
  hours: '',
  kind: '',
  open: '',
};

/** @returns {Route} */
export function route() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * The present address with some changes. An empty value goes back to the default.
 * @param {Route} changes
 */
export function href(changes) {
  const entries = Object.entries({ ...route(), ...changes });
  const parameters = new URLSearchParams(entries.filter(([, value]) => value));
  return `#${parameters}`;
}

/**
 * The address that shows something in the side panel.
 * @param {Target} target Other keys, such as an end's name, are ignored.
 */
export function hrefOf(target) {
  const { fabric, guid, port, bundle, host, job, started, serial, finding } = target;
  const numbers = { port: port?.toString(), started: started?.toString() };
  const keys = { fabric, guid, bundle, host, job, serial, finding, ...numbers };
  const given = Object.entries(keys).filter(([, value]) => value);
  const isOtherFabric = fabric && fabric !== (route().fabric ?? fabric);
  return href({ ...NO_TARGET, ...Object.fromEntries(given), ...(isOtherFabric && { toggle: '' }) });
}

/**
 * The address that shows the findings in the side panel.
 * @param {Route} [settings] Such as what to filter them by.
 */
export function hrefOfFindings(settings = {}) {
  return href({ ...NO_TARGET, ...settings });
}

/**
 * The address of a tab, with none of another list's settings.
 * @param {string} view
 * @param {Route} [settings]
 */
export function hrefOfTab(view, settings = {}) {
  return href({ ...NO_LIST_SETTINGS, view, ...settings });
}
