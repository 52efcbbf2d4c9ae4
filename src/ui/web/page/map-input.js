// What the pointer, the wheel, the keys and the zoom buttons do to the map.

import { byId } from './dom.js';
import { contains } from './geometry.js';
import * as map from './map.js';
import { hrefOf, hrefOfFindings } from './route.js';

/** @import { Point } from './geometry.js' */
/** @import { ColouredMap } from './paint.js' */

/**
 * A shape under the pointer.
 * @typedef {object} Target
 * @property {string} text For the tooltip.
 * @property {string} href Where a click leads.
 * @property {number} [value] What gives it its colour.
 */

const ZOOM_STEP = 1.4;
/** The wheel zooms by e to the power of this, for each pixel or line that it would scroll. */
const ZOOM_PER_PIXEL = 0.002;
const ZOOM_PER_LINE = 0.06;
/** Below this scale the chips are not drawn. */
const SMALLEST_SCALE_WITH_CHIPS = 0.4;

const PAN_STEP_PX = 80;
/** A press that moves no further than this is a click, and not a drag. */
const CLICK_TOLERANCE_PX = 4;
/** A thin wire can be hit as if it were this wide. */
const WIRE_TARGET_PX = 8;
/** From the pointer to the tooltip's corner. */
const TOOLTIP_OFFSET_PX = { x: 14, y: 16 };
/** The least room between the tooltip and the canvas's right edge. */
const TOOLTIP_MARGIN_PX = 4;
const TOOLTIP_HEIGHT_PX = 30;

/** @type {Record<string, () => void>} */
const KEY_ACTIONS = {
  'ArrowLeft': () => map.pan(-PAN_STEP_PX, 0),
  'ArrowRight': () => map.pan(PAN_STEP_PX, 0),
  'ArrowUp': () => map.pan(0, -PAN_STEP_PX),
  'ArrowDown': () => map.pan(0, PAN_STEP_PX),
  '+': zoomIn,
  '=': zoomIn,
  '-': zoomOut,
  '0': map.fit,
};

const { canvas } = map;
const tooltip = byId('tooltip');

/** How far the pointer has moved since it was last pressed. */
let draggedPx = 0;

export function listenToMapInput() {
  canvas.addEventListener('pointerdown', onPointerDown);
  canvas.addEventListener('pointermove', onPointerMove);
  canvas.addEventListener('pointerleave', hideTooltip);
  canvas.addEventListener('click', onClick);
  canvas.addEventListener('wheel', onWheel, { passive: false });
  addEventListener('keydown', onKeyDown);
  byId('zoom-in').addEventListener('click', zoomIn);
  byId('zoom-out').addEventListener('click', zoomOut);
  byId('zoom-fit').addEventListener('click', map.fit);
  new ResizeObserver(map.requestDraw).observe(canvas);
}

function zoomIn() {
  map.zoom(ZOOM_STEP);
}

function zoomOut() {
  map.zoom(1 / ZOOM_STEP);
}

/** @param {PointerEvent} event */
function onPointerDown(event) {
  draggedPx = 0;
  // So that a drag goes on outside the canvas.
  canvas.setPointerCapture(event.pointerId);
}

/** @param {PointerEvent} event */
function onPointerMove(event) {
  if (event.buttons === 0) {
    hover(pixelOf(event));
    return;
  }
  draggedPx += Math.abs(event.movementX) + Math.abs(event.movementY);
  if (draggedPx > CLICK_TOLERANCE_PX) {
    map.pan(-event.movementX, -event.movementY);
  }
}

/** @param {MouseEvent} event */
function onClick(event) {
  if (draggedPx <= CLICK_TOLERANCE_PX) {
    location.hash = targetAt(pixelOf(event))?.href ?? hrefOfFindings();
  }
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const rate = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? ZOOM_PER_PIXEL : ZOOM_PER_LINE;
  map.zoom(Math.exp(-event.deltaY * rate), pixelOf(event));
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const isMapShown = canvas.offsetParent !== null;
  const isNothingFocused = event.target === document.body;
  const isForMap = event.target === canvas || (isMapShown && isNothingFocused);
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey;
  const action = KEY_ACTIONS[event.key];
  if (action && isForMap && !isForBrowser) {
    event.preventDefault();
    action();
  }
}

/**
 * @param {MouseEvent} event
 * @returns {Point}
 */
function pixelOf(event) {
  return { x: event.offsetX, y: event.offsetY };
}

/** @param {Point} pixel */
function hover(pixel) {
  const target = targetAt(pixel);
  canvas.style.cursor = target ? 'pointer' : '';
  if (target) {
    showTooltip(tooltipText(target), pixel);
  } else {
    hideTooltip();
  }
}

/** @param {Target} target */
function tooltipText({ text, value }) {
  const isPercentage = map.colouredMap?.mode !== 'health';
  const isKnown = value !== undefined && value >= 0;
  return isPercentage && isKnown ? `${text} · up to ${value}%` : text;
}

/**
 * @param {string} text
 * @param {Point} pixel
 */
function showTooltip(text, pixel) {
  tooltip.hidden = false;
  tooltip.textContent = text;
  const rightmost = canvas.clientWidth - tooltip.offsetWidth - TOOLTIP_MARGIN_PX;
  const lowest = canvas.clientHeight - TOOLTIP_HEIGHT_PX;
  tooltip.style.left = `${Math.min(pixel.x + TOOLTIP_OFFSET_PX.x, rightmost)}px`;
  tooltip.style.top = `${Math.min(pixel.y + TOOLTIP_OFFSET_PX.y, lowest)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

/**
 * The topmost shape at that pixel.
 * @param {Point} pixel
 */
function targetAt(pixel) {
  const shown = map.colouredMap;
  if (!shown) {
    return null;
  }
  const point = map.camera.toMap(pixel);
  return chipAt(point, shown)
    ?? cardAt(point, shown)
    ?? wireAt(point, shown)
    ?? openChassisAt(point, shown);
}

/**
 * @param {Point} point
 * @param {ColouredMap} shown
 * @returns {?Target}
 */
function chipAt(point, shown) {
  if (map.camera.scale < SMALLEST_SCALE_WITH_CHIPS) {
    return null;
  }
  const found = shown.chips.find(({ chip }) => contains(chip.rect, point));
  if (!found) {
    return null;
  }
  const { chip, value } = found;
  return { text: `${chip.card.label} port ${chip.port}`, href: hrefOf(chip), value };
}

/**
 * @param {Point} point
 * @param {ColouredMap} shown
 * @returns {?Target}
 */
function cardAt(point, shown) {
  const found = shown.cards.find(({ card }) => contains(card.rect, point));
  if (!found) {
    return null;
  }
  const { card, value } = found;
  if (card.chassis !== undefined) {
    return { text: `${card.label}: click to open`, href: map.hrefToggling([card.chassis]), value };
  }
  return { text: card.label, href: hrefOf({ guid: card.guids[0] }), value };
}

/**
 * A single cable leads to its link, and a bundle to the switch at one end.
 * @param {Point} point
 * @param {ColouredMap} shown
 * @returns {?Target}
 */
function wireAt(point, shown) {
  const { context } = map;
  // `isPointInStroke` transforms the path but not the point, and both are in map units.
  context.resetTransform();
  const found = shown.wires.findLast(({ wire, path }) => {
    context.lineWidth = Math.max(wire.thickness, WIRE_TARGET_PX / map.camera.scale);
    return context.isPointInStroke(path, point.x, point.y);
  });
  if (!found) {
    return null;
  }
  const { wire, value } = found;
  if (wire.cables > 1) {
    return { text: `${wire.cables} cables`, href: hrefOf({ guid: wire.guid }), value };
  }
  return { text: '1 cable', href: hrefOf(wire), value };
}

/**
 * @param {Point} point
 * @param {ColouredMap} shown
 * @returns {?Target}
 */
function openChassisAt(point, shown) {
  for (const { chassis, rect } of shown.shapes.frames) {
    if (chassis !== undefined && contains(rect, point)) {
      return { text: 'Click to close the chassis', href: map.hrefToggling([chassis]) };
    }
  }
  return null;
}
