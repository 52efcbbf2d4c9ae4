// Drawing the map. Shapes of one colour are gathered first, so a frame is a few passes over flat lists.

/** @import { Chip, Paint, Rect, Shapes } from './api.js' */
/** @typedef {'health' | 'utilization' | 'congestion'} Mode */
/** @typedef {{x: number, y: number, scale: number}} Camera */

/** For each mode: the least value of each colour, its CSS variable, and its words. */
export const SCALES = /** @type {Record<Mode, [number, string, string][]>} */ ({
  health: [[0, 'calm', 'Fine'], [1, 'unread', 'Gone or not read'], [2, 'warning', '▲ Warning'], [3, 'critical', '✖ Critical']],
  utilization: [[-1, 'none', 'Unknown'], ...[0, 10, 25, 50, 75, 90].map((least, index) => [least, `load-${index}`, `${least}%`])],
  congestion: [[-1, 'none', 'Unknown'], ...[0, 1, 5, 10, 25, 50].map((least, index) => [least, `stall-${index}`, `${least}%`])],
});

const FONT = 'ui-monospace, "DejaVu Sans Mono", monospace';
const LETTER_WIDTH = 0.6;
const SMALLEST_TEXT = 4.5;
const MOST_MARKERS = 300;

/** @param {Chip} chip */
export const chipRect = ([, , , x, y, width, height]) => ({ x, y, width, height });

/** @type {(a: Rect, b: Rect) => boolean} */
export const overlaps = (a, b) => a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** @type {(rect: Rect) => [number, number]} */
export const centre = (rect) => [rect.x + rect.width / 2, rect.y + rect.height / 2];

export class Painter {
  /**
   * @param {Shapes} shapes
   * @param {Paint} paint
   * @param {Mode} mode
   */
  constructor(shapes, paint, mode) {
    const style = getComputedStyle(document.documentElement);
    /** @type {Record<string, string>} */
    const known = {};
    this.colour = (/** @type {string} */ name) => (known[name] ??= style.getPropertyValue(`--${name}`));
    this.shapes = shapes;
    this.left = Math.min(...shapes.cards.map(({ rect }) => rect.x));
    this.mode = mode;
    this.health = paint.health;
    this.values = paint[mode];
    this.levels = this.values.map((value) => SCALES[mode].findLastIndex(([least]) => value >= least));
    this.inks = SCALES[mode].map(([, name]) => this.colour(name));
    /** What is not known is drawn dashed or hollow, so that it differs by more than its hue. */
    this.unknownLevel = mode === 'health' ? 1 : 0;
    this.firstWire = shapes.cards.length + shapes.chips.length;
    this.chipRects = shapes.chips.map(chipRect);
    /** @type {number[][]} */
    this.chipsByLevel = this.inks.map(() => []);
    shapes.chips.forEach((_, index) => this.chipsByLevel[this.levels[shapes.cards.length + index]].push(index));
    this.curves = shapes.wires.map(({ curve: [a, b, c, d] }) => new Path2D(`M${a}C${b} ${c} ${d}`));
  }

  /**
   * @param {CanvasRenderingContext2D} pen Set to the map's coordinates.
   * @param {Rect} view
   * @param {number} scale
   * @param {Rect[]} chosen One thing, or the two ends of a cable.
   */
  draw(pen, view, scale, chosen) {
    /** @type {(rect: Rect, fill: ?string, stroke: ?string, radius: number) => void} */
    const box = ({ x, y, width, height }, fill, stroke, radius) => {
      if (fill) pen.fillStyle = fill;
      if (radius * scale < 2) {
        if (fill) pen.fillRect(x, y, width, height);
        return;
      }
      pen.beginPath();
      pen.roundRect(x, y, width, height, radius);
      if (fill) pen.fill();
      if (stroke) pen.strokeStyle = stroke;
      if (stroke) pen.stroke();
    };
    pen.lineWidth = 1 / scale;
    for (const isBlock of [false, true]) {
      for (const { rect, kind } of this.shapes.frames.filter((frame) => (frame.kind === 'block') === isBlock && overlaps(frame.rect, view))) {
        box(rect, this.colour(isBlock ? 'block' : 'frame'), isBlock ? null : this.colour(kind === 'chassis' ? 'accent' : 'line'), 10);
      }
    }
    this.drawWires(pen, scale);
    // From afar a card is too small for its hosts to show, so it takes the colour itself.
    const isFar = 5 * scale < 2;
    this.shapes.cards.forEach(({ rect }, index) => {
      if (!overlaps(rect, view)) return;
      const [level, isPlain] = [this.levels[index], this.mode === 'health' && this.levels[index] === 0];
      pen.lineWidth = isPlain ? 1 / scale : 2 / scale;
      pen.setLineDash(level === this.unknownLevel ? [4 / scale, 3 / scale] : []);
      box(rect, isFar ? this.inks[level] : this.colour('card'), isPlain ? this.colour('edge') : this.inks[level], 5);
    });
    pen.setLineDash([]);
    if (!isFar) this.drawChips(pen, view, scale);
    this.drawText(pen, view, scale, box);
    this.drawChosen(pen, scale, chosen);
    this.drawMarkers(pen, scale);
  }

  /** @type {(pen: CanvasRenderingContext2D, scale: number) => void} */
  drawWires(pen, scale) {
    const order = this.curves.map((_, index) => index).sort((a, b) => this.levels[this.firstWire + a] - this.levels[this.firstWire + b]);
    for (const index of order) {
      const level = this.levels[this.firstWire + index];
      pen.globalAlpha = this.mode === 'health' && level === 0 ? 0.6 : 0.9;
      pen.strokeStyle = this.inks[level];
      pen.lineWidth = Math.max(this.shapes.wires[index].thickness, 1.2 / scale);
      pen.setLineDash(level === this.unknownLevel ? [6 / scale, 4 / scale] : []);
      pen.stroke(this.curves[index]);
    }
    pen.globalAlpha = 1;
  }

  /** @type {(pen: CanvasRenderingContext2D, view: Rect, scale: number) => void} */
  drawChips(pen, view, scale) {
    pen.lineWidth = 1 / scale;
    pen.font = `10px ${FONT}`;
    pen.textAlign = 'left';
    this.chipsByLevel.forEach((indexes, level) => {
      for (const index of indexes) {
        const [rect, label] = [this.chipRects[index], this.shapes.chips[index][7]];
        if (!overlaps(rect, view)) continue;
        const isPlain = this.mode === 'health' && level === 0;
        pen.globalAlpha = label && isPlain ? 0.28 : 1;
        pen.fillStyle = pen.strokeStyle = this.inks[level];
        pen[level === this.unknownLevel ? 'strokeRect' : 'fillRect'](rect.x, rect.y, rect.width, rect.height);
        pen.globalAlpha = 1;
        if (!label || 10 * scale < SMALLEST_TEXT) continue;
        pen.fillStyle = this.colour((this.mode === 'health' ? level > 1 : level > 3) ? 'sheet' : 'text');
        pen.fillText(label, rect.x + 4, rect.y + 11);
      }
    });
  }

  /** @type {(pen: CanvasRenderingContext2D, view: Rect, scale: number, box: (rect: Rect, fill: string, stroke: string, radius: number) => void) => void} */
  drawText(pen, view, scale, box) {
    pen.textAlign = 'center';
    const [cards, isDetailed] = [this.shapes.cards.filter((card) => overlaps(card.rect, view)), 10 * scale >= SMALLEST_TEXT];
    for (const { rect, label, detail } of cards) {
      // With no room for its detail, a name grows to fill the card.
      const size = isDetailed ? 12 : Math.min(10 / scale, 22, (0.92 * rect.width) / (LETTER_WIDTH * label.length));
      if (size * scale < SMALLEST_TEXT) continue;
      pen.font = `bold ${size.toFixed(0)}px ${FONT}`;
      pen.fillStyle = this.colour('text');
      pen.fillText(label, centre(rect)[0], rect.y + (isDetailed ? 16 : 23));
      if (!isDetailed) continue;
      pen.font = `10px ${FONT}`;
      pen.fillStyle = this.colour('quiet');
      pen.fillText(detail, centre(rect)[0], rect.y + 29);
    }
    pen.lineWidth = 1 / scale;
    for (const { rect, text, size: given, is_tag: isTag } of this.shapes.captions) {
      // A tier's name stands in the margin, where it can stay readable at any zoom.
      const size = rect.x + rect.width <= this.left ? Math.max(given, 11 / scale) : given;
      if (size * scale < SMALLEST_TEXT || !overlaps(rect, view)) continue;
      if (isTag) box(rect, this.colour('sheet'), this.colour('line'), 7);
      pen.font = `${size}px ${FONT}`;
      pen.fillStyle = this.colour('quiet');
      pen.fillText(text, centre(rect)[0] - ((size - given) * LETTER_WIDTH * text.length) / 2, centre(rect)[1] + 0.35 * size);
    }
  }

  /**
   * A sign of the same size at any zoom and in any mode, on each switch with a fault.
   * @type {(pen: CanvasRenderingContext2D, scale: number) => void}
   */
  drawMarkers(pen, scale) {
    pen.font = `bold ${11 / scale}px system-ui, sans-serif`;
    pen.lineWidth = 1.5 / scale;
    const faulty = this.shapes.cards.map(({ rect }, index) => ({ rect, health: this.health[index] })).filter(({ health }) => health > 1);
    for (const { rect, health } of faulty.slice(0, MOST_MARKERS)) {
      pen.beginPath();
      pen.arc(rect.x + rect.width, rect.y, 8 / scale, 0, 7);
      [pen.fillStyle, pen.strokeStyle] = [this.colour(health > 2 ? 'critical' : 'warning'), this.colour('sheet')];
      pen.fill();
      pen.stroke();
      pen.fillStyle = this.colour('sheet');
      pen.fillText(health > 2 ? '✖' : '!', rect.x + rect.width, rect.y + 4 / scale);
    }
  }

  /** @type {(pen: CanvasRenderingContext2D, scale: number, chosen: Rect[]) => void} */
  drawChosen(pen, scale, chosen) {
    pen.strokeStyle = this.colour('text');
    pen.lineWidth = 2.5 / scale;
    pen.beginPath();
    const margin = 3 / scale;
    chosen.forEach(({ x, y, width, height }) => pen.roundRect(x - margin, y - margin, width + 2 * margin, height + 2 * margin, 2 * margin));
    const isChosen = (/** @type {{card?: number}} */ { card = -1 }) => chosen.includes(this.shapes.cards[card]?.rect);
    const wire = this.shapes.wires.findIndex(({ ends }) => ends.every(isChosen));
    if (wire >= 0) pen.stroke(this.curves[wire]);
    else if (chosen.length === 2) {
      const [upper, lower] = [...chosen].sort((a, b) => a.y - b.y);
      const [top, bottom] = [upper.y === lower.y ? upper.y - margin : upper.y + upper.height + margin, lower.y - margin];
      const bend = upper.y === lower.y ? top - 80 : (top + bottom) / 2;
      pen.moveTo(centre(upper)[0], top);
      pen.bezierCurveTo(centre(upper)[0], bend, centre(lower)[0], bend, centre(lower)[0], bottom);
    }
    pen.stroke();
  }
}
