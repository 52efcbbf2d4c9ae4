// Which part of the map the canvas shows.
//
// There are two kinds of coordinates. Map units are those of the daemon's layout. Pixels are CSS
// pixels from the canvas's top left corner.

import { centreOf } from './geometry.js';

/** @import { Rect } from './types.js' */
/** @import { Point } from './geometry.js' */

const SMALLEST_SCALE = 0.01;

/** A camera never changes: moving it gives a new one. */
export class Camera {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Point} centre The point of the map that is in the middle of the canvas.
   * @param {number} scale Pixels for each map unit.
   */
  constructor(canvas, centre, scale) {
    this.canvas = canvas;
    this.centre = centre;
    this.scale = scale;
  }

  /**
   * @param {Point} pixel
   * @returns {Point}
   */
  toMap(pixel) {
    return {
      x: this.centre.x + (pixel.x - this.canvas.clientWidth / 2) / this.scale,
      y: this.centre.y + (pixel.y - this.canvas.clientHeight / 2) / this.scale,
    };
  }

  /** @returns {Rect} In map units. */
  visibleRect() {
    return {
      ...this.toMap({ x: 0, y: 0 }),
      width: this.canvas.clientWidth / this.scale,
      height: this.canvas.clientHeight / this.scale,
    };
  }

  /**
   * @param {number} right In pixels.
   * @param {number} down In pixels.
   */
  panned(right, down) {
    const centre = {
      x: this.centre.x + right / this.scale,
      y: this.centre.y + down / this.scale,
    };
    return new Camera(this.canvas, centre, this.scale);
  }

  /**
   * @param {number} scale
   * @param {Point} pixel What is under it stays put.
   */
  zoomedTo(scale, pixel) {
    const anchor = this.toMap(pixel);
    const centre = {
      x: anchor.x - ((anchor.x - this.centre.x) * this.scale) / scale,
      y: anchor.y - ((anchor.y - this.centre.y) * this.scale) / scale,
    };
    return new Camera(this.canvas, centre, scale);
  }

  /**
   * Centred on a part of the map, and as close as it can be with all of it in sight.
   * @param {Rect} rect
   * @param {{margin: number, largestScale: number}} limits The margin is that of two sides
   *   together, in pixels.
   */
  framing(rect, { margin, largestScale }) {
    const scaleForWidth = (this.canvas.clientWidth - margin) / rect.width;
    const scaleForHeight = (this.canvas.clientHeight - margin) / rect.height;
    const scale = Math.min(largestScale, scaleForWidth, scaleForHeight);
    return new Camera(this.canvas, centreOf(rect), Math.max(SMALLEST_SCALE, scale));
  }
}
