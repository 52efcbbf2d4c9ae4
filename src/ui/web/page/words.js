// Numbers, times and places as text. What was not read is a dash, and never 0.

/** @import { End, Zone } from './types.js' */

export const DASH = '–';
export const BITS_PER_BYTE = 8;

const SI_PREFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];
/** At three digits 999.5 rounds to 1000, so it must take the next prefix already. */
const ROUNDING_ALLOWANCE = 1.0005;

/**
 * Three digits and an SI prefix, such as `12.3 kb/s`.
 * @param {?number} value
 */
export function scaled(value, unit = '') {
  if (value === null) {
    return DASH;
  }
  const thousands = Math.floor(Math.log10(value * ROUNDING_ALLOWANCE) / 3);
  const power = Math.max(0, Math.min(SI_PREFIXES.length - 1, thousands));
  const digits = Number((value / 1000 ** power).toPrecision(3));
  return `${digits} ${SI_PREFIXES[power]}${unit}`.trim();
}

/** @param {?number} bytesPerSecond */
export function bitRate(bytesPerSecond) {
  if (bytesPerSecond === null) {
    return DASH;
  }
  return scaled(BITS_PER_BYTE * bytesPerSecond, 'b/s');
}

/** @param {?number} share From 0 to 1. */
export function percent(share) {
  if (share === null) {
    return DASH;
  }
  return `${Math.round(100 * share)}%`;
}

/**
 * Such as `1 link` or `1,024 links`.
 * @param {number} count
 * @param {string} singular
 */
export function countOf(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString()} ${count === 1 ? singular : plural}`;
}

/** @param {End} end */
export function endName(end) {
  const name = withShortNames(end.name);
  return end.port ? `${name} port ${portName(end)}` : name;
}

/**
 * Such as `24 (12/2)`: the number, and the label where that is another.
 * @param {{port?: number, label?: ?string}} end
 */
export function portName({ port, label }) {
  return label && label !== `${port}` ? `${port} (${label})` : `${port}`;
}

/**
 * Makes `leaf1` of `MF0;leaf1:MQM9700/U1`. A director's chip keeps the ending that tells it apart.
 * @param {string} text
 */
export function withShortNames(text) {
  return text.replace(/MF0;([^:\s]+):[\w-]+(?:\/U1\b)?/g, '$1');
}

/** @param {string} name Such as `link_down`. */
export function withSpaces(name) {
  return name.replaceAll('_', ' ');
}

/** @type {Zone} */
let zone = { name: 'UTC', offset_seconds: 0 };

/**
 * The daemon's sentences have times in its own zone, so all other times are written in that too.
 * @param {Zone} daemons
 */
export function useZone(daemons) {
  zone = daemons;
}

export function zoneName() {
  const hours = zone.offset_seconds / 3600;
  return zone.name ?? `UTC${hours < 0 ? '' : '+'}${hours}`;
}

/**
 * @param {number | string} time
 * @param {Intl.DateTimeFormatOptions} options
 */
export function inZone(time, options) {
  const shift = zone.name ? 0 : 1000 * zone.offset_seconds;
  const date = new Date(new Date(time).getTime() + shift);
  return date.toLocaleString(undefined, { ...options, timeZone: zone.name ?? 'UTC' });
}

/** @param {number | string} time */
export function timeOfDay(time) {
  return inZone(time, { timeStyle: 'medium', hourCycle: 'h23' });
}

/**
 * With the day, unless that is today.
 * @param {number | string} time
 */
export function moment(time) {
  const [day, today] = [time, Date.now()].map((each) => inZone(each, { dateStyle: 'medium' }));
  return day === today ? timeOfDay(time) : `${day} ${timeOfDay(time)}`;
}

/** @param {number} seconds */
export function timeSpan(seconds) {
  const units = [
    { name: 'days', length: 86_400 },
    { name: 'h', length: 3600 },
    { name: 'min', length: 60 },
  ];
  const unit = units.find(({ length }) => seconds >= 2 * length) ?? { name: 's', length: 1 };
  return `${Math.round(seconds / unit.length)} ${unit.name}`;
}

/**
 * It is empty for a rate that was not read.
 * @param {?number} [rate]
 */
export function errorRate(rate) {
  return rate === 0 ? '0' : (rate?.toExponential(0) ?? '');
}

/**
 * It is empty for a value that was not read.
 * @param {number | undefined} value
 * @param {string} unit
 */
export function withUnit(value, unit) {
  return value === undefined ? '' : `${Number(value.toFixed(1))} ${unit}`;
}
