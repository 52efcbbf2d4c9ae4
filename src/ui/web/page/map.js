// The map's camera, and what the pointer and the keys do to it.

import { byId, element, fill } from './dom.js';
import { Painter, centre, chipRect, overlaps } from './paint.js';
import { href, hrefOf, route } from './route.js';

/** @import { Paint, Rect, Shapes } from './api.js' */

const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById('map'));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
const LARGEST_SCALE = 4;

/** @type {import('./paint.js').Camera} The map's point in the middle of the canvas. */
let camera = { x: 0, y: 0, scale: 1 };
/** @type {?Painter} */
let painter = null;
/** @type {Rect[]} */
let chosen = [];
let isFitted = true;
let isScheduled = false;

/** @param {Rect[]} rects */
function around(rects) {
  const [x, y] = [Math.min(...rects.map((rect) => rect.x)), Math.min(...rects.map((rect) => rect.y))];
  return { x, y, width: Math.max(...rects.map((rect) => rect.x + rect.width)) - x, height: Math.max(...rects.map((rect) => rect.y + rect.height)) - y };
}

/** @type {(rect: Rect, margin: number, largest: number) => import('./paint.js').Camera} */
function framing(rect, margin, largest) {
  const [x, y] = centre(rect);
  return { x, y, scale: Math.max(0.01, Math.min(largest, (canvas.clientWidth - margin) / rect.width, (canvas.clientHeight - margin) / rect.height)) };
}

function wholeMap() {
  const { cards, frames, captions } = painter?.shapes ?? { cards: [], frames: [], captions: [] };
  return cards.length > 0 ? framing(around([...cards, ...frames, ...captions].map(({ rect }) => rect)), 80, 1.5) : camera;
}

/** @type {(left: number, top: number) => [number, number]} */
const toMap = (left, top) => [camera.x + (left - canvas.clientWidth / 2) / camera.scale, camera.y + (top - canvas.clientHeight / 2) / camera.scale];

function visible() {
  const [x, y] = toMap(0, 0);
  return { x, y, width: canvas.clientWidth / camera.scale, height: canvas.clientHeight / camera.scale };
}

/** Draws at once. Anything but a benchmark should let `redraw` pick the moment. */
export function draw() {
  isScheduled = false;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
  if (isFitted) camera = wholeMap();
  const [view, zoom] = [visible(), camera.scale * devicePixelRatio];
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.setTransform(zoom, 0, 0, zoom, -view.x * zoom, -view.y * zoom);
  painter?.draw(pen, view, camera.scale, chosen);
}

function redraw() {
  if (!isScheduled) requestAnimationFrame(draw);
  isScheduled = true;
}

/** @param {import('./paint.js').Camera} to */
function move(to) {
  [camera, isFitted] = [to, false];
  redraw();
}

export function fit() {
  isFitted = true;
  redraw();
}

/** The point under `left` and `top` stays put. */
export function zoom(/** @type {number} */ factor, left = canvas.clientWidth / 2, top = canvas.clientHeight / 2) {
  const [[x, y], scale] = [toMap(left, top), Math.min(LARGEST_SCALE, Math.max(wholeMap().scale / 2, camera.scale * factor))];
  move({ x: x - ((x - camera.x) * camera.scale) / scale, y: y - ((y - camera.y) * camera.scale) / scale, scale });
}

/** @type {(shapes: Shapes, paint: Paint, mode: import('./paint.js').Mode) => void} */
export function show(shapes, paint, mode) {
  painter = new Painter(shapes, paint, mode);
  canvas.dataset.cards = `${shapes.cards.length}`;
  const [closed, open] = [shapes.cards, shapes.frames].map((all) => all.flatMap(({ chassis }) => chassis ?? []));
  const address = toggled(...(closed.length > 0 ? closed : open));
  fill(byId('chassis'), [closed.length + open.length > 0 && element('a', { href: address }, `${closed.length > 0 ? 'Open' : 'Close'} all chassis`)]);
  redraw();
}

/**
 * Outlines a node, or a cable by its ends.
 * @param {{guid?: string, port?: number}[]} ends
 * @param {boolean} isNew Whether to bring it into view.
 */
export function choose(ends, isNew) {
  const { cards = [], chips = [] } = painter?.shapes ?? {};
  const chip = chips.find(([card, node, port]) => ends.some((end) => end.port === port && end.guid === cards[card].guids[node]));
  chosen = chip ? [chipRect(chip)] : cards.filter((card) => ends.some((end) => end.guid && card.guids.includes(end.guid))).map((card) => card.rect);
  canvas.dataset.chosen = `${chosen.length}`;
  if (isNew && chosen.length > 0) {
    const [now, target] = [isFitted ? wholeMap() : camera, framing(around(chosen), 240, 1.1)];
    const isInSight = isFitted || chosen.every((rect) => overlaps(rect, visible()));
    if (!isInSight || now.scale < Math.min(0.5, target.scale)) move(target);
  }
  redraw();
}

/** @param {...(number | undefined)} numbers Those of chassis. */
function toggled(...numbers) {
  const all = new Set((route().toggle ?? '').split('.').filter(Boolean));
  new Set(numbers).forEach((chassis) => chassis === undefined || all.delete(`${chassis}`) || all.add(`${chassis}`));
  return href({ toggle: [...all].join('.') });
}

/**
 * What is under the pointer.
 * @param {MouseEvent} event
 * @returns {?{text: string, href: string, index: number}}
 */
function target({ offsetX, offsetY }) {
  if (!painter) return null;
  const [{ cards, chips, wires, frames }, [x, y]] = [painter.shapes, toMap(offsetX, offsetY)];
  const spot = { x, y, width: 0, height: 0 };
  const chip = camera.scale < 0.4 ? -1 : painter.chipRects.findIndex((rect) => overlaps(rect, spot));
  if (chip >= 0) {
    const [card, node, port] = chips[chip];
    return { text: `${cards[card].label} port ${port}`, href: hrefOf({ guid: cards[card].guids[node], port }), index: cards.length + chip };
  }
  const index = cards.findIndex((card) => overlaps(card.rect, spot));
  if (index >= 0) {
    const { label, guids, chassis } = cards[index];
    return chassis === undefined ? { text: label, href: hrefOf({ guid: guids[0] }), index } : { text: `${label}: click to open`, href: toggled(chassis), index };
  }
  pen.resetTransform();
  const wire = painter.curves.findLastIndex((curve, at) => {
    pen.lineWidth = Math.max(wires[at].thickness, 8 / camera.scale);
    return pen.isPointInStroke(curve, x, y);
  });
  if (wire >= 0) {
    const { cables, guid, port } = wires[wire];
    return { text: cables > 1 ? `${cables} cables` : '1 cable', href: hrefOf(cables > 1 ? { guid } : { guid, port }), index: painter.firstWire + wire };
  }
  const chassis = frames.find((frame) => frame.chassis !== undefined && overlaps(frame.rect, spot))?.chassis;
  return chassis === undefined ? null : { text: 'Click to close the chassis', href: toggled(chassis), index: -1 };
}

/** @param {PointerEvent} event */
function hover(event) {
  const [tip, found] = [byId('tip'), target(event)];
  const value = found && painter?.mode !== 'health' ? (painter?.values[found.index] ?? -1) : -1;
  tip.hidden = !found;
  tip.textContent = `${found?.text}${value < 0 ? '' : ` · up to ${value}%`}`;
  tip.style.left = `${Math.min(event.offsetX + 14, canvas.clientWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${Math.min(event.offsetY + 16, canvas.clientHeight - 30)}px`;
  canvas.style.cursor = found ? 'pointer' : '';
}

export function startMap() {
  let dragged = 0;
  const pan = (/** @type {number} */ right, /** @type {number} */ down) => move({ ...camera, x: camera.x + right / camera.scale, y: camera.y + down / camera.scale });
  canvas.addEventListener('pointerdown', (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!event.buttons) return hover(event);
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    if (dragged > 4) pan(-event.movementX, -event.movementY);
  });
  canvas.addEventListener('pointerleave', () => { byId('tip').hidden = true; });
  canvas.addEventListener('click', (event) => {
    if (dragged <= 4) location.hash = target(event)?.href ?? hrefOf({});
  });
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), event.offsetX, event.offsetY);
  }, { passive: false });
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(-80, 0), ArrowRight: () => pan(80, 0), ArrowUp: () => pan(0, -80), ArrowDown: () => pan(0, 80),
    '+': () => zoom(1.4), '=': () => zoom(1.4), '-': () => zoom(1 / 1.4), 0: fit,
  };
  addEventListener('keydown', (event) => {
    const isForMap = event.target === canvas || (event.target === document.body && canvas.offsetParent);
    if (!isForMap || !keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  Object.entries({ 'zoom-in': '+', 'zoom-out': '-', 'zoom-fit': '0' }).forEach(([id, key]) => byId(id).addEventListener('click', keys[key]));
  new ResizeObserver(redraw).observe(canvas);
}
