// The side panel. It shows what the address names, and else the findings. What it shows is also
// marked on the map.

import { fetchView } from './api.js';
import { bundlePanel } from './bundle-panel.js';
import { byId, element, fill } from './dom.js';
import { findingBoxes } from './findings.js';
import { findingPanel, findingsPanel } from './findings-panel.js';
import { hostPanel } from './host-panel.js';
import { jobPanel } from './job-panel.js';
import { linkPanel } from './link-panel.js';
import * as map from './map.js';
import { nodePanel } from './node-panel.js';
import { periodQuery } from './period.js';
import { recordPanel } from './record-panel.js';
import { TARGET_KEYS, route } from './route.js';
import { backToFindings, note } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Subject } from './selection.js' */
/** @import * as types from './types.js' */

/**
 * @typedef {object} Panel
 * @property {Child[]} contents
 * @property {Subject} [subject] What to mark on the map.
 * @property {string} [word] What finds its findings in a period.
 * @property {boolean} [isWide]
 */

const GUID_PATTERN = /^(0x)?[\da-f]{1,16}$/i;
const PORT_PATTERN = /^\d{1,3}$/;
const HIGHEST_PORT = 254;
/** A host with more links than this needs a wider panel. */
const MOST_RAILS_IN_NARROW_PANEL = 2;

/** Tells what the user has selected from a refresh of the same thing. */
let shownSelectionKey = '';
let shownTab = route().view;
let wasList = true;
/** Where the user was when they left the findings. */
let wayBack = { scrollTop: 0, focus: () => {} };

/**
 * Fetches what the panel is to show, and returns what shows it.
 * @param {types.Status} status
 * @param {string} fabric
 */
export async function loadPanel(status, fabric) {
  const address = route();
  const { view, skip } = address;
  const target = TARGET_KEYS.map((key) => address[key]);
  const isList = !target.some(Boolean);
  const panel = await (isList ? fetchFindings(status) : fetchSelected(fabric));
  const ofPeriod = address.at && panel?.word ? await fetchOfPeriod(panel.word) : [];
  const selectionKey = JSON.stringify([fabric, target, view, skip]);

  return () => {
    const isReturn = isList && !wasList;
    if (wasList && !isList) {
      wayBack = { scrollTop: byId('side').scrollTop, focus: leaveKeyboard() };
    }
    wasList = isList;
    byId('about').hidden = !isList;
    document.body.classList.toggle('wide-panel', Boolean(panel?.isWide));
    const [back, ...rest] = panel?.contents ?? notKnown();
    fill(byId('panel'), [back, ...ofPeriod, ...rest]);
    map.select(panel?.subject ?? { kind: 'places', places: [] });
    if (selectionKey === shownSelectionKey) {
      return;
    }
    // On a phone the panel and the tab are one above the other, and only one is in sight.
    const isNewTab = view !== shownTab;
    if (isNewTab || (shownSelectionKey && !isList)) {
      const chosen = isNewTab ? 'main > section:not([hidden])' : '#side';
      document.querySelector(chosen)?.scrollIntoView({ block: 'nearest' });
    }
    byId('side').scrollTop = isReturn ? wayBack.scrollTop : 0;
    if (isReturn && !isNewTab) {
      wayBack.focus();
    } else if (!isList && !isNewTab && byId('rows').querySelector('a:focus-visible')) {
      wayBack.focus = leaveKeyboard();
    }
    shownTab = view;
    shownSelectionKey = selectionKey;
    if (!byId('map-view').hidden) {
      map.revealSelection();
    }
  };
}

export function showNoPanel() {
  fill(byId('panel'), [note('This cannot be shown until the daemon answers.')]);
}

/**
 * The panel comes after hundreds of rows, so the keyboard jumps to it from a link that it is on.
 * Returns what takes it back to that link, which will have been built anew by then.
 */
function leaveKeyboard() {
  const link = document.querySelector('#rows a:focus-visible, #panel a:focus-visible');
  const list = link?.closest('#rows, #panel');
  if (!link || !list) {
    return () => {};
  }
  /** @type {(other: Element) => string} */
  const nameOf = (other) => other.getAttribute('data-host') ?? other.textContent ?? '';
  const name = nameOf(link);
  byId('side').focus();
  return () => [...list.querySelectorAll('a')].find((other) => nameOf(other) === name)?.focus();
}

/**
 * What goes above a panel of the present while a period is shown.
 * @param {string} word
 * @returns {Promise<Child[]>}
 */
async function fetchOfPeriod(word) {
  /** @type {types.Findings} */
  const list = await fetchView('findings', { filter: word, ...periodQuery() });
  const { findings, total, error } = list;
  return [
    element('h3', {}, 'In the period'),
    ...findingBoxes({ shown: findings, more: total - findings.length }, word),
    error && note(`Not everything is known: ${error}.`),
    total === 0 && !error && note('No finding is on record.'),
    element('h3', {}, 'Now'),
  ];
}

/**
 * @param {types.Status} status
 * @returns {Promise<Panel>}
 */
async function fetchFindings(status) {
  const { about, check, severity, skip, at } = route();
  const query = { filter: about, kind: check, severity, offset: skip, ...periodQuery() };
  /** @type {types.Findings} */
  const list = await fetchView('findings', query);
  return { contents: findingsPanel(at ? null : status.verdict, list) };
}

/**
 * @param {string} fabric
 * @returns {Promise<?Panel>}
 */
async function fetchSelected(fabric) {
  const { guid = '', port, bundle, host, job, serial, finding } = route();
  if (serial) {
    /** @type {?types.RecordView} */
    const record = await fetchView('cable', { serial });
    return record && { contents: recordPanel(record) };
  }
  if (host) {
    return fetchHost(fabric, host);
  }
  if (job) {
    return fetchJob(fabric, job);
  }
  if (finding) {
    return fetchFinding(finding);
  }
  // The daemon would refuse these, and that would pass for a fault of the whole page.
  if (
    !GUID_PATTERN.test(guid) ||
    (port && !(PORT_PATTERN.test(port) && Number(port) <= HIGHEST_PORT))
  ) {
    return null;
  }
  if (port) {
    return bundle ? fetchBundle(fabric, guid, port) : fetchLink(fabric, guid, port);
  }
  return fetchNode(fabric, guid);
}

/**
 * @param {string} fabric
 * @param {string} name
 * @returns {Promise<?Panel>}
 */
async function fetchHost(fabric, name) {
  /** @type {?types.HostView} */
  const host = await fetchView('host', { host: name });
  if (!host) {
    return null;
  }
  const places = host.rails.flatMap((rail) => (rail.fabric === fabric && rail.row.far) || []);
  const isWide = host.rails.length > MOST_RAILS_IN_NARROW_PANEL;
  return { contents: hostPanel(host), subject: { kind: 'places', places }, isWide, word: name };
}

/**
 * @param {string} fabric
 * @param {string} id
 * @returns {Promise<?Panel>}
 */
async function fetchJob(fabric, id) {
  /** @type {?types.JobView} */
  const job = await fetchView('job', { fabric, job: id, started: route().started });
  return job && { contents: jobPanel(job), subject: { kind: 'job', places: job.places }, word: id };
}

/**
 * @param {string} id
 * @returns {Promise<?Panel>}
 */
async function fetchFinding(id) {
  /** @type {?types.WholeFinding} */
  const whole = await fetchView('finding', { finding: id, ...periodQuery() });
  if (!whole) {
    return {
      contents: [backToFindings(), element('h2', {}, 'Closed'), note(`${id} is not open now.`)],
    };
  }
  const places = whole.places.flatMap((place) => place.target ?? []);
  return { contents: findingPanel(whole), subject: { kind: 'places', places } };
}

/**
 * @param {string} fabric
 * @param {string} guid
 * @param {string} port
 * @returns {Promise<?Panel>}
 */
async function fetchBundle(fabric, guid, port) {
  const query = { ...map.mapQuery(fabric), guid, port, sort: 'worst', offset: route().cables };
  /** @type {?types.Rows} */
  const cables = await fetchView('bundle', query);
  const places = [{ guid, port: Number(port) }];
  return cables && { contents: bundlePanel(cables), subject: { kind: 'bundle', places } };
}

/**
 * @param {string} fabric
 * @param {string} guid
 * @param {string} port
 * @returns {Promise<?Panel>}
 */
async function fetchLink(fabric, guid, port) {
  const place = byId('map-view').hidden ? { fabric } : map.mapQuery(fabric);
  /** @type {?types.LinkView} */
  const link = await fetchView('link', { ...place, guid, port });
  if (!link) {
    return null;
  }
  return {
    contents: linkPanel(link),
    subject: { kind: 'cable', places: link.ends.map(({ end }) => end), line: link.wire },
    word: `${guid}:${port}`,
  };
}

/**
 * An adapter is shown as its whole host.
 * @param {string} fabric
 * @param {string} guid
 * @returns {Promise<?Panel>}
 */
async function fetchNode(fabric, guid) {
  /** @type {?types.NodeView} */
  const node = await fetchView('node', { fabric, guid });
  if (node?.host) {
    return fetchHost(fabric, node.host);
  }
  const places = [{ guid }];
  return node && {
    contents: nodePanel(node, guid),
    subject: { kind: 'places', places },
    word: guid,
  };
}

function notKnown() {
  return [
    backToFindings(),
    element('h2', {}, 'Not known'),
    note('It was never seen, has been forgotten, or is on a fabric that is out of reach.'),
  ];
}
