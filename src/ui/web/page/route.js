// Every view is a URL: what the page shows follows from the part of its address after the `#`.

/**
 * A key that is missing has its default.
 * @typedef {object} Route
 * @property {string} [view] The tab: `map`, `links` or `events`.
 * @property {string} [fabric]
 * @property {string} [guid] The node in the side panel.
 * @property {string} [port] With `guid`, the link in the side panel.
 * @property {string} [colour] What the map is coloured by.
 * @property {string} [toggle] The chassis opened or closed against the default, such as `0.2`.
 * @property {string} [sort] The order of the table of links.
 * @property {string} [reverse] Any value reverses it.
 * @property {string} [filter]
 * @property {string} [range] The history in a link's charts: `recent` or `steps`.
 */

/**
 * A node, one of its ports or, with neither, nothing.
 * @typedef {{guid?: string, port?: number}} Place
 */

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
 * The address that shows a place in the side panel.
 * @param {Place} place
 * @param {Route} [otherChanges]
 */
export function hrefOf(place, otherChanges = {}) {
  return href({ guid: place.guid ?? '', port: String(place.port ?? ''), ...otherChanges });
}

/** The address that shows the findings in the side panel. */
export function hrefOfFindings() {
  return hrefOf({});
}
