// What can be opened on the map: the shape under the pointer, and all of them for the keyboard.

import { contains } from './geometry.js';
import * as map from './map.js';
import { hrefOf } from './route.js';
import { portName } from './words.js';

/** @import { Point } from './geometry.js' */
/** @import { ColouredCard, ColouredMap, ColouredWire } from './paint.js' */
/** @import { Frame, Rect } from './types.js' */

/**
 * @typedef {object} MapTarget
 * @property {string} text For the tooltip.
 * @property {string} href Where a click leads.
 * @property {Rect} rect
 * @property {number} [value] What gives it its colour.
 */

/** Below this scale the chips are not drawn. */
const SMALLEST_SCALE_WITH_CHIPS = 0.4;
/** A thin wire can be hit as if it were this wide. */
const WIRE_TARGET_PX = 8;
/** In map units, the square at a wire's middle that stands for it. */
const WIRE_HANDLE = 12;

/**
 * The topmost shape at that pixel.
 * @param {Point} pixel
 * @returns {?MapTarget}
 */
export function targetAt(pixel) {
  const shown = map.colouredMap;
  if (!shown) {
    return null;
  }
  const point = map.camera.toMap(pixel);
  const card = shown.cards.find((each) => contains(each.card.rect, point));
  if (card) {
    return chipAt(point, shown) ?? ofCard(card);
  }
  const frame = openChassis(shown).find(({ rect }) => contains(rect, point));
  return wireAt(point, shown) ?? (frame ? ofOpenChassis(frame) : null);
}

/**
 * A host's cable is not among them: its switch's panel has it.
 * @returns {MapTarget[]}
 */
export function allTargets() {
  const shown = map.colouredMap;
  if (!shown) {
    return [];
  }
  return [
    ...shown.cards.map(ofCard),
    ...shown.wires.map(ofWire),
    ...openChassis(shown).map(ofOpenChassis),
  ];
}

/**
 * @param {Point} point
 * @param {ColouredMap} shown
 * @returns {?MapTarget}
 */
function chipAt(point, shown) {
  const found = shown.chips.find(({ chip }) => contains(chip.rect, point));
  if (!found || map.camera.scale < SMALLEST_SCALE_WITH_CHIPS) {
    return null;
  }
  const { chip, value } = found;
  return {
    text: `${chip.card.label} port ${portName({ port: chip.port, label: chip.portLabel })}`,
    href: hrefOf(chip),
    rect: chip.rect,
    value,
  };
}

/**
 * @param {ColouredCard} coloured
 * @returns {MapTarget}
 */
function ofCard({ card: { label, rect, chassis, guids }, value }) {
  if (chassis !== undefined) {
    return { text: `Open ${label}`, href: map.hrefToggling([chassis]), rect, value };
  }
  return { text: label, href: hrefOf({ guid: guids[0] }), rect, value };
}

/**
 * @param {Point} point
 * @param {ColouredMap} shown
 */
function wireAt(point, shown) {
  const { context } = map;
  // `isPointInStroke` transforms the path but not the point, and both are in map units.
  context.resetTransform();
  const found = shown.wires.findLast(({ wire, path }) => {
    context.lineWidth = Math.max(wire.thickness, WIRE_TARGET_PX / map.camera.scale);
    return context.isPointInStroke(path, point.x, point.y);
  });
  return found && ofWire(found);
}

/**
 * @param {ColouredWire} coloured
 * @returns {MapTarget}
 */
function ofWire({ wire, value }) {
  const [start, first, second, end] = wire.curve;
  const [x, y] = [0, 1].map(
    (axis) => (start[axis] + 3 * first[axis] + 3 * second[axis] + end[axis]) / 8,
  );
  const rect = {
    x: x - WIRE_HANDLE / 2,
    y: y - WIRE_HANDLE / 2,
    width: WIRE_HANDLE,
    height: WIRE_HANDLE,
  };
  const names = wire.ends.flatMap(
    ({ card }) => map.colouredMap?.shapes.cards[card ?? -1]?.label ?? [],
  );
  const between = names.length === 2 ? ` from ${names.join(' to ')}` : '';
  if (wire.cables > 1) {
    return {
      text: `${wire.cables} cables${between}`,
      href: hrefOf({ ...wire, bundle: 'true' }),
      rect,
      value,
    };
  }
  return { text: `1 cable${between}`, href: hrefOf(wire), rect, value };
}

/** @param {ColouredMap} shown */
function openChassis(shown) {
  return shown.shapes.frames.filter((frame) => frame.chassis !== undefined);
}

/**
 * @param {Frame} frame
 * @returns {MapTarget}
 */
function ofOpenChassis({ chassis = 0, rect }) {
  return { text: 'Close the chassis', href: map.hrefToggling([chassis]), rect };
}
