// What the daemon answers. The shapes are those of src/view.

/**
 * @typedef {{guid?: string, port?: number, name: string}} End
 * @typedef {{id: string, check: string, severity: string, fabric: string, ends: End[], summary: string,
 *   advice: string, silence?: {reason: string}}} Finding
 * @typedef {{name: string, sequence: number, wiring: string, age: number, shape: string, links: number,
 *   traffic: ?number}} FabricStatus
 * @typedef {{status: string, error?: string, findings: Finding[], silenced?: Finding[],
 *   coverage: {ports: number, read: number, gaps: number}}} Verdict
 * @typedef {{host: string, interval: number, stale: ?string, fabrics: FabricStatus[], verdict: Verdict,
 *   findings_left_out: number}} Status
 * @typedef {{near: End, far: ?End, is_up: boolean, link: string, sent: ?number, received: ?number, health: string,
 *   utilization: ?number, stalled: ?number, errors: ?number, error_total: ?number}} Row
 * @typedef {{name: string, facts: string, ports: Row[], findings: Finding[]}} NodeView
 * @typedef {{time: number, sent: ?number, received: ?number, wait: ?number, errors: ?number}} Point
 * @typedef {{end: End, facts: string, counters: [string, string][], stall_factor: ?number, recent: Point[],
 *   steps: Point[]}} EndView
 * @typedef {{row: Row, ends: EndView[], findings: Finding[]}} LinkView
 * @typedef {{time: string, kind: string, fabric: string, ends: End[], summary: string}} FabricEvent
 * @typedef {{x: number, y: number, width: number, height: number}} Rect
 * @typedef {{rect: Rect, guids: string[], label: string, detail: string, chassis?: number}} Card
 * @typedef {[card: number, node: number, port: number, x: number, y: number, width: number, height: number,
 *   label: string]} Chip
 * @typedef {{curve: [number, number][], cables: number, thickness: number, guid: string, port: number,
 *   ends: {card?: number}[]}} Wire
 * @typedef {{frames: {rect: Rect, kind: string, chassis?: number}[], cards: Card[], chips: Chip[], wires: Wire[],
 *   captions: {rect: Rect, text: string, size: number, is_tag: boolean}[]}} Shapes
 * @typedef {{wiring: string, health: number[], utilization: number[], congestion: number[]}} Paint
 */

const PATIENCE_MS = 8000;

/**
 * Gives `null` for a node or port that is not on the fabric.
 * @param {string} path
 * @param {Record<string, string | undefined>} query
 * @returns {Promise<any>}
 */
export async function ask(path, query = {}) {
  // A browser refuses to fetch from an address with credentials in it, and sends those that it has anyway.
  const url = new URL(path, location.origin + location.pathname);
  Object.entries(query).forEach(([key, value]) => value && url.searchParams.set(key, value));
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`it answered ${response.status}`);
  return response.json();
}
