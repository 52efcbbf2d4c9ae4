// The cables that one line on the map stands for, the worst first.

import { element } from './dom.js';
import { healthBadge } from './links.js';
import { hrefOf, route } from './route.js';
import { backToFindings, pager, table } from './widgets.js';
import { countOf, endName, percent } from './words.js';

/** @import { Rows } from './types.js' */

const COLUMNS = [
  { heading: 'From' },
  { heading: 'To' },
  { heading: 'Health' },
  { heading: 'Busy', isNumber: true },
];

/** @param {Rows} cables */
export function bundlePanel(cables) {
  const all = countOf(cables.total, 'cable');
  const rows = cables.rows.map((row) => [
    element('a', { href: hrefOf(row.near) }, endName(row.near)),
    row.far ? endName(row.far) : 'unknown',
    healthBadge(row),
    percent(row.utilization),
  ]);
  return [
    backToFindings(),
    element('h2', {}, route().at ? `${all}, as they are now` : all),
    cables.total > cables.page_size && pager(cables, 'cables', all),
    table(COLUMNS, rows),
  ];
}
