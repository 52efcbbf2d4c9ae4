// The side panel. It shows the node or link that the address names, and else the findings. What it
// shows is also outlined on the map.

import { fetchView } from './api.js';
import { byId, element, fill } from './dom.js';
import { findingsPanel } from './findings.js';
import { linkPanel } from './link-panel.js';
import * as map from './map.js';
import { nodePanel } from './node-panel.js';
import { route } from './route.js';
import { backToFindings, note } from './widgets.js';

/** @import { FabricStatus, LinkView, NodeView, Row, Status } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Place, Route } from './route.js' */

/**
 * @typedef {object} Panel
 * @property {Child[]} contents
 * @property {Place[]} places What to outline on the map.
 */

const GUID_PATTERN = /^(0x)?[\da-f]{1,16}$/i;
const HIGHEST_PORT = 254;

/** Tells what the user has selected from a refresh of the same thing. */
let shownSelectionKey = '';

/**
 * Fetches what the panel is to show, and returns what shows it.
 * @param {Status} status
 * @param {FabricStatus} fabric
 */
export async function loadPanel(status, fabric) {
  const { guid, port, view } = route();
  const panel = await fetchPanel(status, { fabric: fabric.name, guid, port });
  const selectionKey = JSON.stringify([fabric.name, guid, port, view]);
  return () => {
    fill(byId('panel'), panel.contents);
    map.select(panel.places);
    if (selectionKey === shownSelectionKey) {
      return;
    }
    shownSelectionKey = selectionKey;
    byId('panel').scrollTop = 0;
    if ((view ?? 'map') === 'map') {
      map.revealSelection();
    }
  };
}

/**
 * @param {Status} status
 * @param {Pick<Route, 'fabric' | 'guid' | 'port'>} query
 * @returns {Promise<Panel>}
 */
async function fetchPanel(status, query) {
  const { guid, port } = query;
  if (!guid) {
    return { contents: findingsPanel(status), places: [] };
  }
  // The daemon would refuse the request, and that would pass for a lost connection.
  if (!GUID_PATTERN.test(guid) || (port && !isPortNumber(Number(port)))) {
    return panelOfMissing(guid);
  }
  if (port) {
    /** @type {?LinkView} */
    const link = await fetchView('link', query);
    return link ? panelOfLink(link) : panelOfMissing(guid);
  }
  /** @type {?NodeView} */
  const node = await fetchView('node', query);
  return node ? panelOfNode(node, guid) : panelOfMissing(guid);
}

/** @param {number} number */
function isPortNumber(number) {
  return Number.isInteger(number) && number >= 0 && number <= HIGHEST_PORT;
}

/**
 * @param {LinkView} link
 * @returns {Panel}
 */
function panelOfLink(link) {
  return { contents: linkPanel(link), places: endsOf(link.row) };
}

/**
 * @param {NodeView} node
 * @param {string} guid
 * @returns {Panel}
 */
function panelOfNode(node, guid) {
  // On the map a host is a chip, which stands for the link at its first port.
  const places = node.is_switch ? [{ guid }] : node.ports.slice(0, 1).flatMap(endsOf);
  return { contents: nodePanel(node), places };
}

/**
 * @param {string} guid
 * @returns {Panel}
 */
function panelOfMissing(guid) {
  const contents = [
    backToFindings(),
    element('h2', {}, 'Not on the fabric'),
    note('It has left, or was never here.'),
  ];
  return { contents, places: [{ guid }] };
}

/** @param {Row} row */
function endsOf({ near, far }) {
  return far ? [near, far] : [near];
}
