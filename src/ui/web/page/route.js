// Every view is a URL: what the page shows follows from the address alone.

/**
 * @typedef {Partial<Record<'view' | 'fabric' | 'guid' | 'port' | 'colour' | 'toggle' | 'sort' | 'reverse' | 'filter'
 *   | 'range', string>>} Route
 */

/** @returns {Route} */
export function route() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * The address of this view with some changes. An empty value goes back to the default.
 * @param {Route} changes
 */
export function href(changes) {
  return `#${new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value))}`;
}

/**
 * @param {{guid?: string, port?: number}} end
 * @param {Route} [more]
 */
export function hrefOf(end, more = {}) {
  return href({ guid: end.guid ?? '', port: String(end.port ?? ''), ...more });
}
