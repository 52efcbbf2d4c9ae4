// The record of one cable in the side panel: each port that it has been in, and how it fared there.

import { element } from './dom.js';
import { hrefOf } from './route.js';
import { backToFindings, factsTable, note } from './widgets.js';
import { endName, errorRate, moment, withUnit } from './words.js';

/** @import { RecordView, Stay } from './types.js' */

/** @param {RecordView} record */
export function recordPanel({ title, stays, repairs }) {
  return [
    backToFindings(),
    element('h2', {}, title),
    ...repairs.map(note),
    ...[...stays].reverse().map(stayTable),
  ];
}

/** @param {Stay} stay */
function stayTable(stay) {
  const light = stay.rx_power_dbm;
  const place = element('a.link', { href: hrefOf(stay.end) }, endName(stay.end));
  return factsTable([place], {
    'Facing': [stay.peer && endName(stay.peer)],
    'From': [stay.since && moment(stay.since)],
    'Until': [stay.until && moment(stay.until)],
    'Down since': [stay.down_since && moment(stay.down_since)],
    'Errors': [`${stay.errors}`],
    'Falls': [`${stay.falls}`],
    'First light': [withUnit(light?.first, 'dBm')],
    'Lowest light': [withUnit(light?.lowest, 'dBm')],
    'Last light': [withUnit(light?.last, 'dBm')],
    'Worst BER': [errorRate(stay.worst_effective_ber)],
  });
}
