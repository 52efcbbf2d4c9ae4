// What the pointer, two fingers, the wheel, the keys and the zoom buttons do to the map.

import { byId } from './dom.js';
import * as map from './map.js';
import { allTargets, targetAt } from './map-targets.js';
import { hrefOfFindings } from './route.js';

/** @import { Point } from './geometry.js' */
/** @import { MapTarget } from './map-targets.js' */

const ZOOM_STEP = 1.4;
/** The wheel zooms by e to the power of this, for each pixel or line that it would scroll. */
const ZOOM_PER_PIXEL = 0.002;
const ZOOM_PER_LINE = 0.06;

const PAN_STEP_PX = 80;
/** A press that moves no further than this is a click, and not a drag. */
const CLICK_TOLERANCE_PX = 4;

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
  'n': () => step(1),
  'p': () => step(-1),
  'Enter': openFocused,
};

const { canvas } = map;
const tooltip = byId('tooltip');

/** How far the pointer has moved since it was last pressed. */
let draggedPx = 0;
/** @type {Map<number, Point>} Where each pointer that is pressed was last. */
const pressed = new Map();
/** @type {?number} The index of the shape that the keyboard is on. */
let focusedIndex = null;

export function listenToMapInput() {
  canvas.addEventListener('pointerdown', onPointerDown);
  canvas.addEventListener('pointermove', onPointerMove);
  canvas.addEventListener('pointerup', onPointerUp);
  canvas.addEventListener('pointercancel', onPointerUp);
  canvas.addEventListener('pointerleave', hideTooltip);
  canvas.addEventListener('blur', dropFocus);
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
  // A second finger makes it a pinch, which is never a click.
  draggedPx = pressed.size === 0 ? 0 : Infinity;
  pressed.set(event.pointerId, pixelOf(event));
  // So that a drag goes on outside the canvas.
  canvas.setPointerCapture(event.pointerId);
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  pressed.delete(event.pointerId);
}

/** @param {PointerEvent} event */
function onPointerMove(event) {
  const now = pixelOf(event);
  const before = pressed.get(event.pointerId);
  if (!before) {
    hover(now);
    return;
  }
  const other = [...pressed.values()].find((pixel) => pixel !== before);
  pressed.set(event.pointerId, now);
  if (other) {
    // The map stays put under the other finger, and stretches between the two.
    map.zoom(distance(now, other) / distance(before, other), other);
    return;
  }
  draggedPx += Math.hypot(now.x - before.x, now.y - before.y);
  if (draggedPx > CLICK_TOLERANCE_PX) {
    map.pan(before.x - now.x, before.y - now.y);
  }
}

/**
 * It is never 0, so that it can divide.
 * @param {Point} a
 * @param {Point} b
 */
function distance(a, b) {
  return Math.max(1, Math.hypot(a.x - b.x, a.y - b.y));
}

/** @param {1 | -1} direction */
function step(direction) {
  const targets = allTargets();
  if (targets.length === 0) {
    return;
  }
  const from = focusedIndex ?? (direction > 0 ? -1 : 0);
  focusedIndex = (from + direction + targets.length) % targets.length;
  canvas.focus();
  map.focusOn(targets[focusedIndex].rect);
  showTooltip(tooltipText(targets[focusedIndex]), { x: 0, y: 0 });
}

function openFocused() {
  const target = allTargets()[focusedIndex ?? -1];
  if (target) {
    location.hash = target.href;
  }
}

function dropFocus() {
  map.focusOn(null);
  hideTooltip();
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
  const action = KEY_ACTIONS[event.key] ?? KEY_ACTIONS[event.key.toLowerCase()];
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

/** @param {MapTarget} target */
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
