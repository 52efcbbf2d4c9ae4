// Points and rectangles. `y` grows downwards.

/** @import { Rect } from './types.js' */
/** @typedef {{x: number, y: number}} Point */

/**
 * @param {Rect} rect
 * @returns {Point}
 */
export function centreOf(rect) {
  return { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
}

/**
 * Touching counts.
 * @param {Rect} a
 * @param {Rect} b
 */
export function overlaps(a, b) {
  return a.x <= b.x + b.width
    && b.x <= a.x + a.width
    && a.y <= b.y + b.height
    && b.y <= a.y + a.height;
}

/**
 * @param {Rect} rect
 * @param {Point} point
 */
export function contains(rect, point) {
  return point.x >= rect.x
    && point.x <= rect.x + rect.width
    && point.y >= rect.y
    && point.y <= rect.y + rect.height;
}

/**
 * The smallest rectangle that holds them all.
 * @param {Rect[]} rects
 * @returns {Rect}
 */
export function boundsOf(rects) {
  const left = Math.min(...rects.map((rect) => rect.x));
  const top = Math.min(...rects.map((rect) => rect.y));
  const right = Math.max(...rects.map((rect) => rect.x + rect.width));
  const bottom = Math.max(...rects.map((rect) => rect.y + rect.height));
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/**
 * @param {Rect} rect
 * @param {number} margin What to add on each side.
 * @returns {Rect}
 */
export function grown(rect, margin) {
  return {
    x: rect.x - margin,
    y: rect.y - margin,
    width: rect.width + 2 * margin,
    height: rect.height + 2 * margin,
  };
}
