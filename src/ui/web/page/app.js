// Keeps the page in step with the daemon and with its own address.

import { ask } from './api.js';
import { bitRate, byId, choices, element, fill, timeOfDay } from './dom.js';
import { SORTS, linkTable, timeline } from './lists.js';
import * as map from './map.js';
import { SCALES } from './paint.js';
import { findingsPanel, linkPanel, missingPanel, nodePanel } from './panel.js';
import { href, route } from './route.js';
import { startSearch } from './search.js';

/** @import { FabricStatus, LinkView, NodeView, Shapes, Status } from './api.js' */

const POLL_MS = 1000;
const MOST_EVENTS = 300;
const VIEWS = /** @type {[string, string][]} */ ([['map', 'Map'], ['links', 'Links'], ['events', 'Events']]);

/** What is on the screen, so that nothing is asked for twice. */
const shown = { views: '', shapes: '', fabric: '', choice: '', answeredAt: 0 };
/** @type {?Shapes} */
let shapes = null;
/** Rises with each update, so that a slow answer cannot overwrite a newer one. */
let turn = 0;

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

/** @param {?string} trouble */
function warn(trouble) {
  byId('banner').hidden = !trouble;
  fill(byId('banner'), [trouble]);
  document.body.classList.toggle('stale', Boolean(trouble));
}

/** @type {(status: Status, fabric?: FabricStatus) => void} */
function showSummary({ verdict, fabrics, host, stale }, fabric) {
  const count = (/** @type {string} */ severity) => verdict.findings.filter((finding) => finding.severity === severity).length;
  const title = { ok: '✓ Healthy', warning: '▲ Needs attention', critical: '✖ Critical', unknown: '? Not known yet' }[verdict.status];
  /** @type {(kind: string, value: string | undefined, detail: string) => HTMLElement} */
  const tile = (kind, value, detail) => element(`div.tile.${kind}`, {}, element('strong', {}, value), element('span.quiet', {}, detail));
  const { ports, read, gaps } = verdict.coverage;
  const [hosts, ...rest] = (fabric?.shape ?? '–').replace(/\d+/g, (digits) => Number(digits).toLocaleString()).split(', ');
  fill(byId('summary'), [
    tile(verdict.status, title, `${count('critical')} critical, ${counted(count('warning'), 'warning')}${fabrics.length > 1 ? `, in ${fabrics.length} fabrics` : ''}`),
    tile('', bitRate(fabric?.traffic ?? null), 'sent by hosts'),
    tile(gaps > 0 ? 'warning' : '', `${read.toLocaleString()} / ${ports.toLocaleString()}`, `ports read, ${counted(gaps, 'gap')}`),
    tile('', `${hosts}, ${counted(fabric?.links ?? 0, 'link')}`, rest.join(', ')),
  ]);
  fill(byId('fabric'), fabrics.map(({ name }) => element('option', { value: name }, name)));
  byId('fabric').value = fabric?.name ?? '';
  fill(byId('age'), [fabric && `Swept ${Math.round(fabric.age)} s ago`]);
  document.title = `${title} · ${host} · ibmon`;
  const asked = route().fabric;
  warn(stale ? `This is not current: ${stale}.` : asked && asked !== fabric?.name ? `There is no fabric ${asked}. This is ${fabric?.name}.` : null);
}

function showControls() {
  const { view = 'map', filter = '' } = route();
  VIEWS.forEach(([name]) => { byId(`${name}-view`).hidden = name !== view; });
  fill(byId('tabs'), choices('view', VIEWS));
  fill(byId('colours'), choices('colour', [['health', 'Health'], ['utilization', 'Utilisation'], ['congestion', 'Congestion']]));
  fill(byId('sorts'), choices('sort', [['busiest', 'Busiest'], ['congested', 'Most congested'], ['worst', 'Worst']]));
  fill(byId('legend'), SCALES[mode()].map(([, colour, words]) => {
    const swatch = element('i');
    swatch.style.background = `var(--${colour})`;
    return element('span', {}, swatch, words);
  }));
  if (document.activeElement !== byId('filter')) byId('filter').value = filter;
}

function mode() {
  const { colour } = route();
  return colour === 'utilization' || colour === 'congestion' ? colour : 'health';
}

/**
 * Each of these asks, and returns what shows the answer.
 * @type {Record<string, (fabric: FabricStatus) => Promise<() => void>>}
 */
const LOADERS = {
  async map({ name: fabric, wiring }) {
    const [query, key] = [{ fabric, toggle: route().toggle }, JSON.stringify([fabric, wiring, route().toggle])];
    const [fresh, paint] = await Promise.all([key === shown.shapes ? shapes : ask('ui/map', query), ask('ui/paint', query)]);
    return () => {
      // The topology changed between the two questions. The next poll brings the new one.
      if (paint?.wiring !== wiring) return;
      [shapes, shown.shapes] = [fresh, key];
      if (shown.fabric !== fabric) map.fit();
      shown.fabric = fabric;
      map.show(fresh, paint, mode());
    };
  },
  async links({ name: fabric }) {
    const { sort, reverse, filter } = route();
    const { total, rows } = await ask('ui/links', { fabric, sort: SORTS.find((known) => known === sort), reverse: reverse && 'true', filter });
    return () => {
      fill(byId('link-count'), [rows.length < total ? `The first ${rows.length} of ${counted(total, 'link')}` : counted(total, 'link')]);
      fill(byId('links'), linkTable(rows));
    };
  },
  async events({ name }) {
    /** @type {{events: import('./api.js').FabricEvent[]}} */
    const { events } = await ask('api/v1/events', { since: '7d', limit: `${MOST_EVENTS}` });
    const more = events.length === MOST_EVENTS && element('p.quiet', {}, 'ibmon events lists the earlier ones.');
    return () => fill(byId('events'), [...timeline(events.filter(({ fabric }) => fabric === name)), more]);
  },
};

/** @type {(status: Status, fabric: FabricStatus) => Promise<() => void>} */
async function loadPanel(status, { name: fabric }) {
  const { guid, port, view } = route();
  const isValid = /^(0x)?[\da-f]{1,16}$/i.test(guid ?? '') && Number(port ?? 1) in Array(255).fill(0);
  /** @type {?(NodeView | LinkView)} */
  const answer = isValid ? await ask(port ? 'ui/link' : 'ui/node', { fabric, guid, port }) : null;
  return () => {
    const choice = JSON.stringify([fabric, guid, port, view]);
    if (!guid) fill(byId('panel'), findingsPanel(status));
    else if (!answer) fill(byId('panel'), missingPanel());
    else fill(byId('panel'), 'row' in answer ? linkPanel(answer) : nodePanel(answer));
    if (choice !== shown.choice) byId('panel').scrollTop = 0;
    const rows = answer && ('row' in answer ? [answer.row] : answer.facts.startsWith('switch') ? null : answer.ports.slice(0, 1));
    map.choose(rows?.flatMap(({ near, far }) => (far ? [near, far] : [near])) ?? [{ guid }], choice !== shown.choice && (view ?? 'map') === 'map');
    shown.choice = choice;
  };
}

async function update() {
  const own = ++turn;
  showControls();
  try {
    /** @type {Status} */
    const status = await ask('ui/status');
    const fabric = status.fabrics.find(({ name }) => name === route().fabric) ?? status.fabrics.at(0);
    const views = JSON.stringify([location.hash, document.documentElement.className, status.fabrics.map(({ sequence, wiring }) => [sequence, wiring])]);
    const load = Object.hasOwn(LOADERS, route().view ?? '') ? LOADERS[String(route().view)] : LOADERS.map;
    const shows = fabric && views !== shown.views ? await Promise.all([load(fabric), loadPanel(status, fabric)]) : [];
    if (own !== turn) return;
    showSummary(status, fabric);
    shows.forEach((show) => show());
    [shown.views, shown.answeredAt] = [views, Date.now()];
  } catch (error) {
    if (own !== turn) return;
    const since = shown.answeredAt ? `What you see is from ${timeOfDay(shown.answeredAt)}.` : '';
    warn(`The daemon does not answer (${error instanceof Error ? error.message : error}). ${since} Trying again…`);
    fill(byId('age'), ['No contact']);
    document.title = 'No contact · ibmon';
  }
}

async function poll() {
  if (!document.hidden) await update();
  setTimeout(poll, POLL_MS);
}

function startTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => document.documentElement.classList.toggle('dark', (localStorage.theme ?? (system.matches ? 'dark' : 'light')) === 'dark');
  apply();
  system.addEventListener('change', apply);
  byId('theme').addEventListener('click', () => {
    localStorage.theme = document.documentElement.classList.toggle('dark') ? 'dark' : 'light';
    update();
  });
}

startTheme();
startSearch();
map.startMap();
addEventListener('hashchange', update);
byId('fabric').addEventListener('change', () => { location.hash = href({ fabric: byId('fabric').value, guid: '', port: '', toggle: '' }); });
byId('filter').addEventListener('input', () => location.replace(href({ filter: byId('filter').value })));
addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && !(event.target instanceof HTMLInputElement)) location.hash = href({ guid: '', port: '' });
});
poll();
