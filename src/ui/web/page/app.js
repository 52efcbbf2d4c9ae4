// The page's entry point. It keeps the page in step with the daemon and with its own address.
//
// Each second, and whenever the address changes, `update` fetches the status. If there is anything
// new, it also fetches the open tab and the side panel. Their `load...` functions change nothing,
// but each returns a function that shows what it fetched. So all of the page changes at once, and a
// slow answer can be dropped.

import { fetchView } from './api.js';
import { loadAudit } from './audit.js';
import { listenToCopying } from './command.js';
import { isDarkTheme, listenToControls, showControls, startTheme } from './controls.js';
import { loadGrid } from './grid.js';
import { showNoList } from './list-view.js';
import { loadAffected, loadHosts, loadJobs } from './lists.js';
import { loadLinks } from './links.js';
import { listenToMapInput } from './map-input.js';
import { loadMap, mapAspect } from './map.js';
import { loadPanel, showNoPanel } from './panel.js';
import { loadPeriod } from './period.js';
import { loadRepairs } from './repairs.js';
import { route } from './route.js';
import { listenToSearch } from './search.js';
import { showNoContact, showSummary } from './summary.js';
import { loadTimeline } from './timeline.js';
import { useZone } from './words.js';

/** @import { FabricStatus, Status } from './types.js' */

const POLL_INTERVAL_MS = 1000;
const PERIOD_REFRESH_MS = 10_000;

/** The `contentKey` of what is on the screen, so that nothing is fetched twice. */
let shownContentKey = '';
/** The address that the open tab was fetched for. */
let shownAddress = '';
/** @type {?number} */
let answeredAt = null;
/** Counts the updates that have begun, so that a slow one cannot overwrite a newer one. */
let newestUpdate = 0;

/**
 * All that the open tab and the side panel depend on.
 * @param {Status} status
 */
function contentKey(status) {
  // A period may reach up to now, but it costs too much to be fetched for each sweep.
  const tick = route().at && Math.floor(Date.now() / PERIOD_REFRESH_MS);
  const sweeps = status.fabrics.map(({ sequence, wiring }) => ({ at: tick || sequence, wiring }));
  const { stale, jobs } = status;
  const looks = { isDark: isDarkTheme(), aspect: mapAspect() };
  return JSON.stringify({ address: location.hash, looks, sweeps, stale, jobs });
}

/**
 * The one that the address names, or else the first.
 * @param {Status} status
 */
function fabricToShow({ fabrics }) {
  return fabrics.find((fabric) => fabric.name === route().fabric) ?? fabrics.at(0);
}

/** @param {FabricStatus} [fabric] There is none until one has been swept. */
function loadOpenTab(fabric) {
  const { view, at } = route();
  switch (view) {
    case 'hosts':
      return loadHosts();
    case 'jobs':
      return loadJobs();
    case 'repairs':
      return loadRepairs();
    case 'audit':
      return loadAudit();
    case 'events':
      return loadTimeline();
    default:
  }
  if (!fabric) {
    return () => showNoList('No fabric has been read since the daemon started.');
  }
  if (view === 'links') {
    return at ? loadAffected('cable', fabric.name) : loadLinks(fabric);
  }
  return view === 'grid' ? loadGrid(fabric) : loadMap(fabric);
}

/** Fetches all that is new, and returns what shows it. */
async function loadPage() {
  /** @type {Status} */
  const status = await fetchView('status');
  useZone(status.zone);
  const fabric = fabricToShow(status);
  const address = location.hash;
  const key = contentKey(status);
  /** @type {(() => void)[]} */
  let showParts = [];
  // A hidden tab needs only the status, for its title.
  const isLoading = key !== shownContentKey && !document.hidden;
  if (isLoading) {
    // The panel comes second, since it outlines its subject on the map.
    const parts = [loadOpenTab(fabric), loadPanel(status, fabric?.name ?? ''), loadPeriod()];
    showParts = await Promise.all(parts);
  }
  return () => {
    showSummary(status, fabric);
    for (const showPart of showParts) {
      showPart();
    }
    if (isLoading) {
      shownContentKey = key;
      shownAddress = address;
    }
  };
}

async function update() {
  newestUpdate += 1;
  const thisUpdate = newestUpdate;
  showControls();
  try {
    const showPage = await loadPage();
    if (thisUpdate === newestUpdate) {
      showPage();
      answeredAt = Date.now();
    }
  } catch (error) {
    if (thisUpdate === newestUpdate) {
      showNoContact(error, answeredAt);
      if (location.hash !== shownAddress) {
        showNoList('This cannot be shown until the daemon answers.');
        showNoPanel();
        shownContentKey = '';
        shownAddress = '?';
      }
    }
  }
}

async function poll() {
  await update();
  setTimeout(poll, POLL_INTERVAL_MS);
}

// The map is a canvas, so a new theme needs it drawn again.
startTheme(update);
listenToSearch();
listenToMapInput();
listenToControls();
listenToCopying();
addEventListener('hashchange', update);
document.addEventListener('visibilitychange', update);
poll();
