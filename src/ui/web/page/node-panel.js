// One switch in the side panel: a grid of its ports, and its findings, hardware, links and past.

import { element } from './dom.js';
import { pastSection } from './events.js';
import { findingBoxes } from './findings.js';
import { hrefOf } from './route.js';
import { SYMBOLS, backToFindings, badge, bar, factsTable, table } from './widgets.js';
import { endName, percent, portName, scaled, timeSpan, withUnit } from './words.js';

/** @import { Hardware, NodeView, Row } from './types.js' */

const LINK_COLUMNS = [
  { heading: 'Port' },
  { heading: 'Peer' },
  { heading: 'Link' },
  { heading: 'Busy', isNumber: true },
  { heading: 'Errors', isNumber: true },
];

/**
 * @param {NodeView} node
 * @param {string} guid
 */
export function nodePanel({ name, facts, hardware, ports, findings, events }, guid) {
  const portsUp = ports.filter((row) => row.is_up).length;
  const links = ports.filter((row) => row.far || row.is_up);
  return [
    backToFindings(),
    element('h2', {}, name),
    element('p.mono.quiet', {}, facts),
    ports.length > 0 && element('h3', {}, `${portsUp} of ${ports.length} ports up`),
    element('div.ports', {}, ...ports.map(portTile)),
    ...findingBoxes(findings, guid),
    hardware && element('h3', {}, 'Hardware'),
    hardware && hardwareTable(hardware),
    links.length > 0 && element('h3', {}, 'Links'),
    links.length > 0 && table(LINK_COLUMNS, links.map(linkCells)),
    ...pastSection(events, guid),
  ];
}

/** @param {Hardware} hardware */
function hardwareTable(hardware) {
  const fans = (hardware.fans ?? []).map(({ index, rpm, ok }) => {
    const speed = rpm === undefined ? 'not read' : `${rpm} rpm`;
    return [`Fan ${index}`, [ok === false ? badge('warning', `${speed}, too slow`) : speed]];
  });
  return factsTable([''], {
    Part: [hardware.part],
    Serial: [hardware.serial],
    Firmware: [hardware.firmware],
    PSID: [hardware.psid],
    Uptime: [hardware.uptime_seconds !== undefined && timeSpan(hardware.uptime_seconds)],
    Temperature: [withUnit(hardware.temperature_c, '°C')],
    ...Object.fromEntries(fans),
  });
}

/** @param {Row} row */
function portTile(row) {
  const selector = row.is_up ? `a.${row.health}` : `a.${row.health}.down`;
  const title = describePort(row);
  const symbol = row.health === 'ok' ? '' : SYMBOLS[row.health];
  return element(
    selector,
    { 'href': hrefOf(row.near), title, 'aria-label': title },
    `${symbol}${row.near.label ?? row.near.port}`,
    bar(row.utilization),
  );
}

/**
 * Such as `Port 5: 4X HDR, to spine1 port 3, ok`.
 * @param {Row} row
 */
function describePort(row) {
  const parts = [row.link];
  if (row.far) {
    parts.push(`${row.is_up ? 'to' : 'was to'} ${endName(row.far)}`);
  }
  parts.push(row.health);
  return `Port ${portName(row.near)}: ${parts.join(', ')}`;
}

/** @param {Row} row */
function linkCells(row) {
  return [
    portName(row.near),
    element('a', { href: hrefOf(row.near) }, row.far ? endName(row.far) : 'unknown'),
    row.link,
    percent(row.utilization),
    scaled(row.error_total),
  ];
}
