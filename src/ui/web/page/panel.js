// The side panel. It shows what the address names, and else the findings. What it shows is also
// marked on the map.

import { fetchView } from './api.js';
import { bundlePanel } from './bundle-panel.js';
import { byId, element, fill } from './dom.js';
import { findingPanel, findingsPanel } from './findings-panel.js';
import { hostPanel } from './host-panel.js';
import { jobPanel } from './job-panel.js';
import { linkPanel } from './link-panel.js';
import * as map from './map.js';
import { nodePanel } from './node-panel.js';
import { route } from './route.js';
import { backToFindings, note } from './widgets.js';

/** @import { Child } from './dom.js' */
/** @import { Subject } from './selection.js' */
/** @import * as types from './types.js' */

/**
 * @typedef {object} Panel
 * @property {Child[]} contents
 * @property {Subject} [subject] What to mark on the map.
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
/** @type {?HTMLElement} The link in a list that the keyboard opened the panel from. */
let opener = null;

/**
 * Fetches what the panel is to show, and returns what shows it.
 * @param {types.Status} status
 * @param {types.FabricStatus} fabric
 */
export async function loadPanel(status, fabric) {
  const { guid, port, bundle, host, job, finding, view, skip } = route();
  const isList = !guid && !host && !job && !finding;
  const panel = await (isList ? fetchFindings(status) : fetchSelected(fabric.name));
  const selectionKey = JSON.stringify([
    fabric.name,
    guid,
    port,
    bundle,
    host,
    job,
    finding,
    view,
    skip,
  ]);

  return () => {
    byId('about').hidden = !isList;
    document.body.classList.toggle('wide-panel', Boolean(panel?.isWide));
    fill(byId('panel'), panel?.contents ?? notKnown());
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
    if (isNewTab) {
      opener = null;
    } else {
      moveKeyboard(isList);
    }
    shownTab = view;
    shownSelectionKey = selectionKey;
    byId('side').scrollTop = 0;
    if (!byId('map-view').hidden) {
      map.revealSelection();
    }
  };
}

/**
 * The panel comes after hundreds of rows, so the keyboard jumps to it, and back when it closes.
 * @param {boolean} isClosed
 */
function moveKeyboard(isClosed) {
  if (isClosed) {
    opener?.focus();
    opener = null;
    return;
  }
  const link = byId('rows').querySelector('a:focus-visible');
  if (link instanceof HTMLElement) {
    opener = link;
    byId('side').focus();
  }
}

/**
 * @param {types.Status} status
 * @returns {Promise<Panel>}
 */
async function fetchFindings(status) {
  const { about, check, severity, skip } = route();
  /** @type {types.Findings} */
  const list = await fetchView('findings', { filter: about, kind: check, severity, offset: skip });
  return { contents: findingsPanel(status.verdict, list) };
}

/**
 * @param {string} fabric
 * @returns {Promise<?Panel>}
 */
async function fetchSelected(fabric) {
  const { guid = '', port, bundle, host, job, finding } = route();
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
  return { contents: hostPanel(host), subject: { kind: 'places', places }, isWide };
}

/**
 * @param {string} fabric
 * @param {string} id
 * @returns {Promise<?Panel>}
 */
async function fetchJob(fabric, id) {
  /** @type {?types.JobView} */
  const job = await fetchView('job', { fabric, job: id });
  return job && { contents: jobPanel(job), subject: { kind: 'job', places: job.places } };
}

/**
 * @param {string} id
 * @returns {Promise<?Panel>}
 */
async function fetchFinding(id) {
  /** @type {?types.WholeFinding} */
  const whole = await fetchView('finding', { finding: id });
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
  const query = { ...map.mapQuery(fabric), guid, port, sort: 'worst', offset: route().skip };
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
  /** @type {?types.LinkView} */
  const link = await fetchView('link', { fabric, guid, port });
  if (!link) {
    return null;
  }
  return {
    contents: linkPanel(link),
    subject: { kind: 'cable', places: link.ends.map(({ end }) => end) },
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
  return (
    node && { contents: nodePanel(node, guid), subject: { kind: 'places', places: [{ guid }] } }
  );
}

function notKnown() {
  return [
    backToFindings(),
    element('h2', {}, 'Not known'),
    note('It was never seen, or has been forgotten.'),
  ];
}
