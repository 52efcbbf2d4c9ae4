// Drawing the map on its canvas.
//
// A `ColouredMap` is made once for each sweep, and groups the shapes by colour. A `Painter` draws
// it once, in a few passes over those flat lists, so that panning stays smooth on a large fabric.

import { HEALTH, Palette, SCALES } from './colours.js';
import { centreOf, grown, overlaps } from './geometry.js';

/** @import { Caption, Card, Chip, Paint, Rect, Shapes, Wire } from './types.js' */
/** @import { Camera } from './camera.js' */
/** @import { Selection } from './selection.js' */
/** @import { Band, ColourMode } from './colours.js' */

/**
 * A `value` is the shape's health or percentage, whichever the map is coloured by.
 * @typedef {{card: Card, value: number, band: Band, health: number}} ColouredCard
 * @typedef {{chip: Chip, value: number, band: Band}} ColouredChip
 * @typedef {{wire: Wire, value: number, band: Band, path: Path2D}} ColouredWire
 */

const FONT = 'ui-monospace, "DejaVu Sans Mono", monospace';
/** As shares of the font's size. */
const LETTER_WIDTH = 0.6;
const MIDDLE_TO_BASELINE = 0.35;

// In map units, so they grow with the zoom.
const FRAME_RADIUS = 10;
const CARD_RADIUS = 5;
const TAG_RADIUS = 7;
const LABEL_SIZE = 12;
const SMALL_TEXT_SIZE = 10;
const LARGEST_LONE_LABEL_SIZE = 22;
const LABEL_BASELINE = 16;
const LONE_LABEL_BASELINE = 23;
const DETAIL_BASELINE = 29;
const CHIP_TEXT_INDENT = 4;
const CHIP_BASELINE = 11;
/** How far the curve between two selected cards in one row is pulled up. */
const SELECTION_ARCH = 80;

// In pixels, so they stay the same at any zoom.
const SMALLEST_TEXT_PX = 4.5;
const SMALLEST_RADIUS_PX = 2;
const LONE_LABEL_PX = 10;
const TIER_NAME_PX = 11;
const THINNEST_WIRE_PX = 1.2;
const CARD_DASHES_PX = [4, 3];
const WIRE_DASHES_PX = [6, 4];
const SELECTION_LINE_PX = 2.5;
const SELECTION_MARGIN_PX = 3;
const MARKER_RADIUS_PX = 8;
/** How far above its card's corner a marker is, to leave the end of the name clear. */
const MARKER_LIFT_PX = 5;
const MARKER_LINE_PX = 1.5;
const MARKER_TEXT_PX = 11;
const MARKER_BASELINE_PX = 4;

/** The most of a card's width that its label may take. */
const LONE_LABEL_SHARE = 0.92;
const WIRE_OPACITY = 0.9;
const FINE_WIRE_OPACITY = 0.6;
const FINE_NAMED_CHIP_OPACITY = 0.28;
/** How much of all else is covered while a job is lit. */
const VEIL_OPACITY = 0.72;
/** With more in sight than this, the markers are mere dots, or they would hide the map. */
const MOST_FULL_MARKERS = 40;
const DOT_RADIUS_PX = 3;
const LIT_WIRE_PX = 4;

/** The map's shapes, each with the colour that one sweep gives it. */
export class ColouredMap {
  /**
   * @param {Shapes} shapes
   * @param {Paint} paint
   * @param {ColourMode} mode
   */
  constructor(shapes, paint, mode) {
    this.shapes = shapes;
    this.mode = mode;
    this.palette = new Palette();
    this.leftOfCards = Math.min(...shapes.cards.map((card) => card.rect.x));

    const scale = SCALES[mode];
    const values = paint[mode];
    const firstChip = shapes.cards.length;
    const firstWire = firstChip + shapes.chips.length;

    /** @type {ColouredCard[]} */
    this.cards = shapes.cards.map((card, index) => {
      const value = values[index];
      return { card, value, band: bandOf(value, scale), health: paint.health[index] };
    });
    /** @type {ColouredChip[]} */
    this.chips = shapes.chips.map((chip, index) => {
      const value = values[firstChip + index];
      return { chip, value, band: bandOf(value, scale) };
    });
    /** @type {ColouredWire[]} */
    this.wires = shapes.wires.map((wire, index) => {
      const value = values[firstWire + index];
      return { wire, value, band: bandOf(value, scale), path: pathOf(wire) };
    });

    /** In the order of drawing, which leaves the worst on top. */
    this.layers = scale.map((band) => ({
      band,
      chips: this.chips.filter((chip) => chip.band === band),
      wires: this.wires.filter((wire) => wire.band === band),
    }));
  }
}

/**
 * @param {number} value
 * @param {Band[]} scale
 */
function bandOf(value, scale) {
  return scale.findLast((band) => value >= band.least) ?? scale[0];
}

/** @param {number} health */
function colourOfFault(health) {
  if (health === HEALTH.critical) {
    return 'critical';
  }
  return health === HEALTH.warning ? 'warning' : null;
}

/** @param {Wire} wire */
function pathOf(wire) {
  const [start, firstControl, secondControl, end] = wire.curve;
  // An SVG path. As text, each point is `x,y`.
  return new Path2D(`M${start}C${firstControl} ${secondControl} ${end}`);
}

/** Draws the map once, as one camera sees it. */
export class Painter {
  /**
   * @param {CanvasRenderingContext2D} context Already transformed to map units.
   * @param {ColouredMap} map
   * @param {Camera} camera
   */
  constructor(context, map, camera) {
    this.context = context;
    this.map = map;
    this.palette = map.palette;
    this.scale = camera.scale;
    this.view = camera.visibleRect();
  }

  /**
   * @param {Selection} selection
   * @param {?Rect} focused The shape that the keyboard is on.
   */
  draw(selection, focused) {
    this.drawFrames();
    this.drawWires();
    this.drawCards();
    if (!this.isFar()) {
      this.drawChips();
    }
    this.drawCardLabels(this.map.cards);
    this.drawLitWire(selection);
    this.drawCaptions();
    if (selection.kind === 'job') {
      this.drawJob(selection);
    } else {
      const shapes = [...selection.chips, ...selection.cards];
      const rects = shapes.map(({ rect }) => rect);
      this.drawOutlines(rects, 'text');
      this.drawFaultMarkers(this.map.cards);
    }
    this.drawOutlines(focused ? [focused] : [], 'accent');
  }

  /**
   * That many pixels, in map units.
   * @param {number} count
   */
  pixels(count) {
    return count / this.scale;
  }

  /** @param {number} size A font's, in map units. */
  isReadable(size) {
    return size * this.scale >= SMALLEST_TEXT_PX;
  }

  /** From afar a card is too small to show its hosts or its outline. */
  isFar() {
    return CARD_RADIUS * this.scale < SMALLEST_RADIUS_PX;
  }

  /**
   * What is not known is dashed.
   * @param {Band} band
   * @param {number[]} dashesPx
   */
  setDashes(band, dashesPx) {
    this.context.setLineDash(band.isUnknown ? dashesPx.map((length) => this.pixels(length)) : []);
  }

  /**
   * A rounded rectangle. If its corners are too small to see, it is a plain one with no outline,
   * which is much faster.
   * @param {Rect} rect
   * @param {{fill: string, outline?: string, radius: number}} style With names from the palette.
   */
  drawBox(rect, { fill, outline, radius }) {
    const { context } = this;
    context.fillStyle = this.palette.get(fill);
    if (radius * this.scale < SMALLEST_RADIUS_PX) {
      context.fillRect(rect.x, rect.y, rect.width, rect.height);
      return;
    }
    context.beginPath();
    context.roundRect(rect.x, rect.y, rect.width, rect.height, radius);
    context.fill();
    if (outline) {
      context.strokeStyle = this.palette.get(outline);
      context.stroke();
    }
  }

  drawFrames() {
    this.context.lineWidth = this.pixels(1);
    const frames = this.map.shapes.frames.filter((frame) => overlaps(frame.rect, this.view));
    // Blocks lie inside the others, so they come last.
    for (const frame of frames.filter(({ kind }) => kind !== 'block')) {
      const outline = frame.kind === 'chassis' ? 'accent' : 'line';
      this.drawBox(frame.rect, { fill: 'frame', outline, radius: FRAME_RADIUS });
    }
    for (const block of frames.filter(({ kind }) => kind === 'block')) {
      this.drawBox(block.rect, { fill: 'block', radius: FRAME_RADIUS });
    }
  }

  drawWires() {
    const { context } = this;
    for (const { band, wires } of this.map.layers) {
      context.globalAlpha = band.isFine ? FINE_WIRE_OPACITY : WIRE_OPACITY;
      context.strokeStyle = this.palette.get(band.colour);
      this.setDashes(band, WIRE_DASHES_PX);
      for (const { wire, path } of wires) {
        context.lineWidth = Math.max(wire.thickness, this.pixels(THINNEST_WIRE_PX));
        context.stroke(path);
      }
    }
    context.globalAlpha = 1;
  }

  drawCards() {
    for (const { card, band } of this.map.cards) {
      if (!overlaps(card.rect, this.view)) {
        continue;
      }
      this.context.lineWidth = this.pixels(band.isFine ? 1 : 2);
      this.setDashes(band, CARD_DASHES_PX);
      this.drawBox(card.rect, {
        // With neither hosts nor an outline to show its colour, the card takes it itself.
        fill: this.isFar() ? band.colour : 'card',
        outline: band.isFine ? 'edge' : band.colour,
        radius: CARD_RADIUS,
      });
    }
    this.context.setLineDash([]);
  }

  drawChips() {
    const { context } = this;
    context.lineWidth = this.pixels(1);
    context.font = `${SMALL_TEXT_SIZE}px ${FONT}`;
    context.textAlign = 'left';
    for (const { band, chips } of this.map.layers) {
      context.strokeStyle = this.palette.get(band.colour);
      for (const { chip } of chips) {
        if (overlaps(chip.rect, this.view)) {
          this.drawChip(chip, band);
        }
      }
    }
  }

  /**
   * @param {Chip} chip
   * @param {Band} band
   */
  drawChip({ rect, label }, band) {
    const { context } = this;
    context.globalAlpha = label && band.isFine ? FINE_NAMED_CHIP_OPACITY : 1;
    if (band.isUnknown) {
      context.strokeRect(rect.x, rect.y, rect.width, rect.height);
    } else {
      context.fillStyle = this.palette.get(band.colour);
      context.fillRect(rect.x, rect.y, rect.width, rect.height);
    }
    context.globalAlpha = 1;

    if (label && this.isReadable(SMALL_TEXT_SIZE)) {
      context.fillStyle = this.palette.get(band.isStrong ? 'sheet' : 'text');
      context.fillText(label, rect.x + CHIP_TEXT_INDENT, rect.y + CHIP_BASELINE);
    }
  }

  /** @param {ColouredCard[]} cards */
  drawCardLabels(cards) {
    this.context.textAlign = 'center';
    for (const { card, band } of cards) {
      if (!overlaps(card.rect, this.view)) {
        continue;
      }
      this.context.fillStyle = this.palette.get(this.isFar() && band.isStrong ? 'sheet' : 'text');
      if (this.isReadable(SMALL_TEXT_SIZE)) {
        this.drawLabel(card, LABEL_SIZE, LABEL_BASELINE);
        this.drawDetail(card);
      } else {
        this.drawLoneLabel(card);
      }
    }
  }

  /**
   * With no room for its detail, a name grows to fill the card.
   * @param {Card} card
   */
  drawLoneLabel(card) {
    const fittingSize = (LONE_LABEL_SHARE * card.rect.width) / (LETTER_WIDTH * card.label.length);
    const size = Math.min(this.pixels(LONE_LABEL_PX), LARGEST_LONE_LABEL_SIZE, fittingSize);
    if (this.isReadable(size)) {
      this.drawLabel(card, size, LONE_LABEL_BASELINE);
    }
  }

  /**
   * @param {Card} card
   * @param {number} size
   * @param {number} baseline From the card's top.
   */
  drawLabel(card, size, baseline) {
    this.context.font = `bold ${size.toFixed(0)}px ${FONT}`;
    this.context.fillText(card.label, centreOf(card.rect).x, card.rect.y + baseline);
  }

  /** @param {Card} card */
  drawDetail(card) {
    this.context.font = `${SMALL_TEXT_SIZE}px ${FONT}`;
    this.context.fillStyle = this.palette.get('quiet');
    this.context.fillText(card.detail, centreOf(card.rect).x, card.rect.y + DETAIL_BASELINE);
  }

  drawCaptions() {
    this.context.textAlign = 'center';
    this.context.lineWidth = this.pixels(1);
    for (const caption of this.map.shapes.captions) {
      const size = this.sizeOfCaption(caption);
      if (this.isReadable(size) && overlaps(caption.rect, this.view)) {
        this.drawCaption(caption, size);
      }
    }
  }

  /**
   * A tier's name stands in the left margin, where it can stay readable at any zoom.
   * @param {Caption} caption
   */
  sizeOfCaption({ rect, size }) {
    const isInMargin = rect.x + rect.width <= this.map.leftOfCards;
    return isInMargin ? Math.max(size, this.pixels(TIER_NAME_PX)) : size;
  }

  /**
   * @param {Caption} caption
   * @param {number} size If that is more than its own, it grows to the left, away from the cards.
   */
  drawCaption(caption, size) {
    if (caption.is_tag) {
      this.drawBox(caption.rect, { fill: 'sheet', outline: 'line', radius: TAG_RADIUS });
    }
    const centre = centreOf(caption.rect);
    const extraWidth = (size - caption.size) * LETTER_WIDTH * caption.text.length;
    const baseline = centre.y + MIDDLE_TO_BASELINE * size;
    this.context.font = `${size}px ${FONT}`;
    this.context.fillStyle = this.palette.get('quiet');
    this.context.fillText(caption.text, centre.x - extraWidth / 2, baseline);
  }

  /**
   * @param {Rect[]} rects
   * @param {string} colour
   */
  drawOutlines(rects, colour) {
    const { context } = this;
    const margin = this.pixels(SELECTION_MARGIN_PX);
    context.strokeStyle = this.palette.get(colour);
    context.lineWidth = this.pixels(SELECTION_LINE_PX);
    context.beginPath();
    for (const rect of rects) {
      const outline = grown(rect, margin);
      context.roundRect(outline.x, outline.y, outline.width, outline.height, 2 * margin);
    }
    context.stroke();
  }

  /**
   * The line of the chosen cable or bundle.
   * @param {Selection} selection
   */
  drawLitWire({ kind, cards, wire }) {
    const { context } = this;
    context.strokeStyle = this.palette.get('text');
    context.lineWidth = Math.max(wire?.thickness ?? 0, this.pixels(LIT_WIRE_PX));
    if (wire) {
      context.stroke(pathOf(wire));
    } else if (kind === 'cable' && cards.length === 2) {
      context.beginPath();
      this.traceCable(
        cards.map(({ rect }) => rect),
        this.pixels(SELECTION_MARGIN_PX),
      );
      context.stroke();
    }
  }

  /**
   * Dims the map, and draws the job's hosts and switches over that, with their faults.
   * @param {Selection} selection
   */
  drawJob({ chips }) {
    const { context, view } = this;
    context.globalAlpha = VEIL_OPACITY;
    context.fillStyle = this.palette.get('sheet');
    context.fillRect(view.x, view.y, view.width, view.height);
    context.globalAlpha = 1;

    const leaves = new Set(chips.map(({ card }) => card));
    const cards = this.map.cards.filter(({ card }) => leaves.has(card));
    // A job on one switch uses no trunk.
    if (leaves.size > 1) {
      this.drawWorstWiresOf(leaves);
    }
    for (const { card, health } of cards) {
      const colour = colourOfFault(health) ?? 'accent';
      if (this.isFar()) {
        this.drawBox(card.rect, { fill: colour, radius: CARD_RADIUS });
      } else {
        this.drawOutlines([card.rect], colour);
      }
    }
    if (!this.isFar()) {
      this.drawHostsOfJob(chips);
      this.drawCardLabels(cards);
    }
    this.drawFaultMarkers(cards);
  }

  /** @param {Set<Card>} cards */
  drawWorstWiresOf(cards) {
    const { context, map } = this;
    /** @type {(end: {card?: number}) => boolean} */
    const isOwn = ({ card }) => card !== undefined && cards.has(map.shapes.cards[card]);
    for (const { wire, band, path } of map.wires) {
      if (band.isStrong && wire.ends.some(isOwn)) {
        context.strokeStyle = this.palette.get(band.colour);
        context.lineWidth = Math.max(wire.thickness, this.pixels(THINNEST_WIRE_PX));
        context.stroke(path);
      }
    }
  }

  /** @param {Chip[]} chips */
  drawHostsOfJob(chips) {
    const { context, view } = this;
    const own = new Set(chips);
    context.font = `${SMALL_TEXT_SIZE}px ${FONT}`;
    context.textAlign = 'left';
    context.lineWidth = this.pixels(1);
    for (const { chip, band } of this.map.chips) {
      if (own.has(chip) && overlaps(chip.rect, view)) {
        context.strokeStyle = this.palette.get(band.colour);
        this.drawChip(
          chip,
          band.isFine ? { ...band, colour: 'accent', isFine: false, isStrong: true } : band,
        );
      }
    }
  }

  /**
   * Adds a curve between two cards to the path, for a cable whose wire ends at a block instead.
   * @param {Rect[]} ends
   * @param {number} margin
   */
  traceCable(ends, margin) {
    const [upper, lower] = [...ends].sort((a, b) => a.y - b.y);
    const isInOneRow = upper.y === lower.y;
    const startX = centreOf(upper).x;
    const startY = isInOneRow ? upper.y - margin : upper.y + upper.height + margin;
    const endX = centreOf(lower).x;
    const endY = lower.y - margin;
    const controlY = isInOneRow ? startY - SELECTION_ARCH : (startY + endY) / 2;
    this.context.moveTo(startX, startY);
    this.context.bezierCurveTo(startX, controlY, endX, controlY, endX, endY);
  }

  /** @param {ColouredCard[]} faulty */
  drawFaultDots(faulty) {
    // From afar, a card has the colour of its health already.
    if (this.isFar() && this.map.mode === 'health') {
      return;
    }
    const radius = this.pixels(DOT_RADIUS_PX);
    for (const { card, health } of faulty) {
      const { rect } = card;
      this.context.fillStyle = this.palette.get(colourOfFault(health) ?? 'none');
      this.context.fillRect(rect.x + rect.width - radius, rect.y - radius, 2 * radius, 2 * radius);
    }
  }

  /**
   * A symbol on each switch with a fault. It has the same size at any zoom, and in any mode.
   * @param {ColouredCard[]} cards
   */
  drawFaultMarkers(cards) {
    const { context } = this;
    context.font = `bold ${this.pixels(MARKER_TEXT_PX)}px system-ui, sans-serif`;
    context.textAlign = 'center';
    context.lineWidth = this.pixels(MARKER_LINE_PX);
    context.strokeStyle = this.palette.get('sheet');
    const faulty = cards.filter(
      ({ card, health }) => health >= HEALTH.warning && overlaps(card.rect, this.view),
    );
    if (faulty.length > MOST_FULL_MARKERS) {
      this.drawFaultDots(faulty);
      return;
    }
    for (const { card, health } of faulty) {
      const isCritical = health === HEALTH.critical;
      const right = card.rect.x + card.rect.width;
      const top = card.rect.y - this.pixels(MARKER_LIFT_PX);
      context.beginPath();
      context.arc(right, top, this.pixels(MARKER_RADIUS_PX), 0, 2 * Math.PI);
      context.fillStyle = this.palette.get(isCritical ? 'critical' : 'warning');
      context.fill();
      context.stroke();
      context.fillStyle = this.palette.get('sheet');
      context.fillText(isCritical ? '✖' : '!', right, top + this.pixels(MARKER_BASELINE_PX));
    }
  }
}
