// Asking the daemon, and saying why it gave no answer.

/** @import { Card, Chip, PackedChip, Shapes } from './types.js' */

/** @typedef {Record<string, string | undefined>} Query Empty values are left out. */

const TIMEOUT_MS = 8000;

/** The message is a sentence that names the cause. */
export class NoAnswer extends Error {}

/**
 * @param {string} view
 * @param {Query} query
 */
export function urlOf(view, query) {
  // A browser refuses to fetch from an address with credentials in it, so the base has none. It
  // sends those that it has anyway.
  const url = new URL(`ui/${view}`, location.origin + location.pathname);
  for (const [key, value] of Object.entries(query)) {
    if (value) {
      url.searchParams.set(key, value);
    }
  }
  return url;
}

/**
 * Gives `null` for something that is not known. Throws `NoAnswer` if there is no good answer.
 * @param {string} view
 * @param {Query} query
 * @returns {Promise<any>}
 */
export async function fetchView(view, query = {}) {
  try {
    const options = { signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(urlOf(view, query), { ...options, redirect: 'manual' });
    if (!response.ok) {
      throw new NoAnswer(causeOfStatus(response));
    }
    return await response.json();
  } catch (error) {
    throw error instanceof NoAnswer ? error : new NoAnswer(causeOfFailure(error));
  }
}

/** @param {Response} response */
function causeOfStatus({ status, type }) {
  if (type === 'opaqueredirect') {
    return 'A proxy sends this page elsewhere, perhaps to sign in again. Reload the page.';
  }
  switch (status) {
    case 400:
      return 'The daemon cannot use this address. Click the logo to start again.';
    case 401:
      return 'The password or token was refused (401). Reload the page, and sign in again.';
    case 403:
    case 407:
      return `A proxy refuses access (${status}).`;
    case 404:
      return 'This address no longer leads to ibmon (404). Check the proxy, and reload the page.';
    case 502:
    case 503:
    case 504:
      return `A proxy cannot reach the daemon (${status}).`;
    default:
      return `The daemon or a proxy gave error ${status}. See their logs.`;
  }
}

/** @param {unknown} error */
function causeOfFailure(error) {
  if (error instanceof SyntaxError) {
    return 'Something other than ibmon answers, perhaps a page to sign in. Reload the page.';
  }
  if (error instanceof DOMException && error.name === 'TimeoutError') {
    return `The daemon does not answer within ${TIMEOUT_MS / 1000} s.`;
  }
  return 'The daemon does not answer: no connection can be made.';
}

/**
 * @param {Query} query
 * @returns {Promise<?Shapes>}
 */
export async function fetchShapes(query) {
  const shapes = await fetchView('map', query);
  if (!shapes) {
    return null;
  }
  /** @type {PackedChip[]} */
  const packed = shapes.chips;
  return { ...shapes, chips: packed.map((chip) => unpackChip(chip, shapes.cards)) };
}

/**
 * @param {PackedChip} packed
 * @param {Card[]} cards
 * @returns {Chip}
 */
function unpackChip(packed, cards) {
  const [cardIndex, guidIndex, port, x, y, width, height, label, portLabel] = packed;
  const card = cards[cardIndex];
  const rect = { x, y, width, height };
  return { rect, card, guid: card.guids[guidIndex], port, label, portLabel };
}
