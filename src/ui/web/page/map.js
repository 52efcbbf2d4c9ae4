// The Map tab: what the canvas shows, where its camera is, and what is selected on it.
//
// The canvas also tells in `data-cards` and `data-selected` how many cards it has and how many
// shapes are outlined, for tests to wait on.

import { fetchShapes, fetchView } from './api.js';
import { Camera } from './camera.js';
import { colourMode } from './colours.js';
import { byId, element, fill } from './dom.js';
import { boundsOf, centreOf, overlaps } from './geometry.js';
import { ColouredMap, Painter } from './paint.js';
import { periodQuery } from './period.js';
import { href, route } from './route.js';
import { NOTHING, rectsOf, selectionOf } from './selection.js';

/** @import { FabricStatus, Paint, Rect, Shapes } from './types.js' */
/** @import { Point } from './geometry.js' */
/** @import { Subject } from './selection.js' */

const LARGEST_SCALE = 4;
/** How far one can zoom out, as a share of the scale that fits the whole map. */
const FARTHEST_ZOOM = 0.5;
/** Below this scale, a selected shape is too small to make out. */
const LEGIBLE_SCALE = 0.5;
/** The map is laid out again only when the canvas's shape has changed by this much. */
const ASPECT_STEP = 0.1;
const WHOLE_MAP_FRAMING = { margin: 56, largestScale: 2.5 };
const SELECTION_FRAMING = { margin: 240, largestScale: 1.1 };

export const canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
export const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

export let camera = new Camera(canvas, { x: 0, y: 0 }, 1);
/** @type {?ColouredMap} `null` until the first answer. */
export let colouredMap = null;

/** The name of the fabric on the map. */
let shownFabric = '';
/** All that the shapes on the map depend on, so that they are fetched only when it changes. */
let shownShapesKey = '';
let selection = NOTHING;
/** @type {?Rect} The shape that the keyboard is on. */
let focused = null;
/** The width over the height that the map is laid out for. */
let aspect = 1.5;
/** Until the user moves it, the camera keeps the whole map in sight. */
let isFitted = true;
let isDrawRequested = false;
/** @type {?{camera: Camera, isFitted: boolean}} Where the user was before a selection moved it. */
let wayBack = null;

/** A wide side panel does not count, so that opening a host moves no switch. */
export function mapAspect() {
  if (canvas.clientHeight > 0 && !document.body.classList.contains('wide-panel')) {
    const actual = canvas.clientWidth / canvas.clientHeight;
    if (Math.abs(actual - aspect) > 2 * ASPECT_STEP) {
      aspect = Math.round(actual / ASPECT_STEP) * ASPECT_STEP;
    }
  }
  return aspect.toFixed(1);
}

/**
 * All that the daemon needs to lay the map out as it is shown.
 * @param {string} fabric
 */
export function mapQuery(fabric) {
  return { fabric, toggle: route().toggle, aspect: mapAspect() };
}

/**
 * Fetches the map, and returns what shows it.
 * @param {FabricStatus} fabric
 */
export async function loadMap(fabric) {
  const query = mapQuery(fabric.name);
  const shapesKey = JSON.stringify([query, fabric.wiring]);
  const shapesRequest = shapesKey === shownShapesKey ? colouredMap?.shapes : fetchShapes(query);
  /** @type {Promise<?Paint>} */
  const paintRequest = fetchView('paint', { ...query, ...periodQuery() });
  const [shapes, paint] = await Promise.all([shapesRequest, paintRequest]);
  return () => {
    // If the topology has changed since the status was fetched, the next poll brings the new one.
    if (!shapes || paint?.wiring !== fabric.wiring) {
      return;
    }
    if (shownFabric !== fabric.name) {
      fit();
    }
    shownFabric = fabric.name;
    shownShapesKey = shapesKey;
    show(shapes, paint);
  };
}

/**
 * @param {Shapes} shapes
 * @param {Paint} paint
 */
function show(shapes, paint) {
  const isNewLayout = shapes !== colouredMap?.shapes;
  colouredMap = new ColouredMap(shapes, paint, colourMode());
  // Closing a chassis shrinks the map, perhaps away from under the camera.
  const isBlank = !shapes.cards.some(({ rect }) => overlaps(rect, camera.visibleRect()));
  if (isBlank && isNewLayout) {
    fit();
  }
  canvas.dataset.cards = `${shapes.cards.length}`;
  fill(byId('chassis'), [allChassisLink(shapes)]);
  requestDraw();
}

/**
 * It opens every chassis or, if all are open, closes them.
 * @param {Shapes} shapes
 */
function allChassisLink(shapes) {
  const closed = shapes.cards.flatMap((card) => card.chassis ?? []);
  if (closed.length > 0) {
    return element('a', { href: hrefToggling(closed) }, 'Open all chassis');
  }
  const open = shapes.frames.flatMap((frame) => frame.chassis ?? []);
  if (open.length > 0) {
    return element('a', { href: hrefToggling(open) }, 'Close all chassis');
  }
  return null;
}

/**
 * The address at which those chassis are open if they are closed now, and the other way round.
 * @param {number[]} chassisNumbers
 */
export function hrefToggling(chassisNumbers) {
  const toggled = new Set((route().toggle ?? '').split('.').filter(Boolean));
  for (const chassis of new Set(chassisNumbers.map(String))) {
    if (toggled.has(chassis)) {
      toggled.delete(chassis);
    } else {
      toggled.add(chassis);
    }
  }
  return href({ toggle: [...toggled].join('.') });
}

/**
 * Marks what the side panel shows.
 * @param {Subject} subject
 */
export function select(subject) {
  selection = colouredMap ? selectionOf(subject, colouredMap.shapes) : NOTHING;
  canvas.dataset.selected = `${rectsOf(selection).length}`;
  requestDraw();
}

/**
 * Marks the shape that the keyboard is on, and brings it into sight.
 * @param {?Rect} rect
 */
export function focusOn(rect) {
  focused = rect;
  if (rect && !overlaps(rect, camera.visibleRect())) {
    moveTo(new Camera(canvas, centreOf(rect), camera.scale));
  }
  requestDraw();
}

/**
 * Moves the camera to what is selected, if that is out of sight or too small to make out. With
 * nothing selected it moves it back, unless the user has moved it since.
 */
export function revealSelection() {
  const selected = rectsOf(selection);
  if (selected.length === 0) {
    ({ camera, isFitted } = wayBack ?? { camera, isFitted });
    wayBack = null;
    return;
  }
  const present = isFitted ? wholeMapCamera() : camera;
  const closeUp = camera.framing(boundsOf(selected), SELECTION_FRAMING);
  const isInSight = isFitted || selected.every((rect) => overlaps(rect, camera.visibleRect()));
  const isTooSmall = present.scale < Math.min(LEGIBLE_SCALE, closeUp.scale);
  if (!isInSight || isTooSmall) {
    const before = wayBack ?? { camera, isFitted };
    moveTo(closeUp);
    wayBack = before;
  }
}

function wholeMapCamera() {
  if (!colouredMap || colouredMap.shapes.cards.length === 0) {
    return camera;
  }
  const { cards, frames, captions } = colouredMap.shapes;
  const rects = [...cards, ...frames, ...captions].map((shape) => shape.rect);
  return camera.framing(boundsOf(rects), WHOLE_MAP_FRAMING);
}

/** @param {Camera} moved */
function moveTo(moved) {
  camera = moved;
  isFitted = false;
  wayBack = null;
  requestDraw();
}

export function fit() {
  isFitted = true;
  wayBack = null;
  requestDraw();
}

/**
 * @param {number} right In pixels.
 * @param {number} down In pixels.
 */
export function pan(right, down) {
  moveTo(camera.panned(right, down));
}

/**
 * @param {number} factor Above 1 to zoom in.
 * @param {Point} [pixel] What is under it stays put. The default is the middle of the canvas.
 */
export function zoom(factor, pixel = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 }) {
  const smallestScale = wholeMapCamera().scale * FARTHEST_ZOOM;
  const scale = Math.min(LARGEST_SCALE, Math.max(smallestScale, camera.scale * factor));
  moveTo(camera.zoomedTo(scale, pixel));
}

/** Draws before the next frame, once however often it is called. */
export function requestDraw() {
  if (!isDrawRequested) {
    isDrawRequested = true;
    requestAnimationFrame(draw);
  }
}

/** Draws at once. Anything but a benchmark should let `requestDraw` pick the moment. */
export function draw() {
  isDrawRequested = false;
  matchScreenResolution();
  if (isFitted) {
    camera = wholeMapCamera();
  }
  context.resetTransform();
  context.clearRect(0, 0, canvas.width, canvas.height);

  const view = camera.visibleRect();
  const scale = camera.scale * devicePixelRatio;
  context.setTransform(scale, 0, 0, scale, -view.x * scale, -view.y * scale);
  if (colouredMap) {
    new Painter(context, colouredMap, camera).draw(selection, focused);
  }
}

/** Gives the canvas one pixel for each of the screen's, so that it is sharp. */
function matchScreenResolution() {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) {
    canvas.width = width;
    canvas.height = height;
  }
}
