// Which shapes on the map stand for what the side panel shows.

/** @import { Place } from './route.js' */
/** @import { Card, Chip, Shapes, Wire } from './types.js' */

/**
 * What the side panel shows. A bundle's one place is an end of its first cable.
 * A cable's `line` is that end of the first cable of its line.
 * @typedef {{kind: 'places' | 'cable' | 'bundle' | 'job', places: Place[], line?: ?Place}} Subject
 */

/**
 * @typedef {object} Selection
 * @property {Subject['kind']} kind
 * @property {Chip[]} chips
 * @property {Card[]} cards Those of the places that are no chips.
 * @property {Wire} [wire] The line that the cables are drawn in, if they have one.
 */

/** @type {Selection} */
export const NOTHING = { kind: 'places', chips: [], cards: [] };

/**
 * @param {Subject} subject
 * @param {Shapes} shapes
 * @returns {Selection}
 */
export function selectionOf({ kind, places, line }, shapes) {
  if (places.length === 0) {
    return NOTHING;
  }
  const keys = new Set(places.map(keyOf));
  if (kind === 'bundle') {
    return { ...NOTHING, kind, wire: shapes.wires.find((wire) => keys.has(keyOf(wire))) };
  }
  const chips = shapes.chips.filter((chip) => keys.has(keyOf(chip)));
  const ofChips = new Set(chips.map(keyOf));
  const guids = new Set(
    places.filter((place) => !ofChips.has(keyOf(place))).map(({ guid }) => guid),
  );
  const cards = shapes.cards.filter((card) => card.guids.some((guid) => guids.has(guid)));
  /** @type {(end: {card?: number}) => boolean} */
  const isSelected = ({ card }) => card !== undefined && cards.includes(shapes.cards[card]);
  const own = shapes.wires.find((wire) => line && keyOf(wire) === keyOf(line));
  return { kind, chips, cards, wire: own?.ends.every(isSelected) ? own : undefined };
}

/** @param {Selection} selection */
export function rectsOf({ chips, cards }) {
  return [...chips, ...cards].map((shape) => shape.rect);
}

/** @param {Place} place */
function keyOf({ guid, port }) {
  return `${guid}:${port}`;
}
