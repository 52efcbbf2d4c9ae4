// Asking the daemon, and the types of its answers. The Rust types in src/ui/view define them, and
// say more about each field. A number that was not read is `null`.

/**
 * A node, or one of its ports.
 * @typedef {object} End
 * @property {string} [guid]
 * @property {number} [port]
 * @property {string} name
 */

/** @typedef {'info' | 'warning' | 'critical'} Severity */
/** @typedef {'ok' | 'unread' | 'warning' | 'critical'} Health */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} check The name of the check that made it, such as `link_errors`.
 * @property {Severity} severity
 * @property {string} fabric
 * @property {End[]} ends
 * @property {string} summary
 * @property {string} advice
 * @property {{reason: string}} [silence]
 */

/**
 * @typedef {object} Verdict
 * @property {'ok' | 'warning' | 'unknown' | 'critical'} status
 * @property {string} [error] What could not be looked at.
 * @property {Finding[]} findings
 * @property {Finding[]} [silenced]
 * @property {{ports: number, read: number, gaps: number}} coverage
 */

/**
 * @typedef {object} StructureCounts
 * @property {number} hosts
 * @property {{name: string, switches: number}[]} tiers
 * @property {boolean} is_tree
 * @property {number} pods
 * @property {number} directors
 */

/**
 * @typedef {object} FabricStatus
 * @property {string} name
 * @property {number} sequence Rises with each sweep.
 * @property {string} wiring Changes with the topology.
 * @property {number} age Seconds since the sweep.
 * @property {string} shape The structure in words.
 * @property {?StructureCounts} structure `null` while the fabric is unreachable.
 * @property {number} links
 * @property {?number} traffic Bytes per second that the hosts send.
 */

/**
 * @typedef {object} Status
 * @property {string} host
 * @property {number} interval
 * @property {?string} stale Why the sweeps do not show the present, if they do not.
 * @property {FabricStatus[]} fabrics
 * @property {Verdict} verdict
 * @property {number} findings_left_out
 */

/**
 * A link, as seen from `near`.
 * @typedef {object} Row
 * @property {End} near
 * @property {?End} far The peer, or else the last one that it had.
 * @property {boolean} is_up
 * @property {string} link Its width and speed, or else its state.
 * @property {?number} sent Bytes per second.
 * @property {?number} received Bytes per second.
 * @property {Health} health
 * @property {?number} utilization From 0 to 1.
 * @property {?number} stalled From 0 to 1.
 * @property {?number} errors Per second.
 * @property {?number} error_total
 */

/** @typedef {{total: number, rows: Row[]}} Rows */

/**
 * @typedef {object} NodeView
 * @property {string} name
 * @property {boolean} is_switch
 * @property {string} facts Its kind and addresses, in words.
 * @property {Row[]} ports
 * @property {Finding[]} findings
 */

/**
 * A port's rates at one time, per second.
 * @typedef {object} HistoryPoint
 * @property {number} time In milliseconds since 1970.
 * @property {?number} sent Bytes.
 * @property {?number} received Bytes.
 * @property {?number} wait Ticks.
 * @property {?number} errors
 */

/**
 * One end of a link.
 * @typedef {object} EndView
 * @property {End} end
 * @property {string} facts
 * @property {[name: string, total: string][]} counters Empty if the port was not read.
 * @property {string[]} saturated The counters whose totals are lower bounds.
 * @property {string[]} with_errors The error counters that are above 0.
 * @property {?number} stall_factor Turns wait ticks per second into the share of time stalled.
 * @property {HistoryPoint[]} recent
 * @property {HistoryPoint[]} steps
 */

/**
 * @typedef {object} LinkView
 * @property {Row} row
 * @property {EndView[]} ends The near end, and the far one if it is in sight.
 * @property {Finding[]} findings
 */

/** @typedef {[target: End, facts: string]} SearchHit */

/**
 * @typedef {object} FabricEvent
 * @property {string} time
 * @property {string} kind Such as `link_down`.
 * @property {string} fabric
 * @property {End[]} ends
 * @property {string} summary
 * @property {?Severity} severity That of the finding that opened or closed.
 */

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/**
 * On the map: the background of a pod, an open chassis, or switches that share a wire.
 * @typedef {object} Frame
 * @property {Rect} rect
 * @property {'chassis' | 'pod' | 'block'} kind
 * @property {number} [chassis] The number of the open chassis.
 */

/**
 * On the map: a switch, or a closed chassis.
 * @typedef {object} Card
 * @property {Rect} rect
 * @property {string[]} guids
 * @property {string} label
 * @property {string} detail
 * @property {number} [chassis] The number of the closed chassis.
 */

/**
 * On the map: a host, inside the card of its switch.
 * @typedef {object} Chip
 * @property {Rect} rect
 * @property {Card} card
 * @property {string} guid The switch's.
 * @property {number} port The switch's.
 * @property {string} label Empty on a large fabric.
 */

/**
 * A chip as it is sent.
 * @typedef {[cardIndex: number, guidIndex: number, port: number, x: number, y: number,
 *   width: number, height: number, label: string]} PackedChip
 */

/**
 * On the map: a bundle of cables.
 * @typedef {object} Wire
 * @property {[x: number, y: number][]} curve The four points of a cubic Bézier curve.
 * @property {number} cables
 * @property {number} thickness
 * @property {string} guid With `port`, one end of its first cable.
 * @property {number} port
 * @property {{card?: number}[]} ends The index of each end's card, unless it ends at a frame.
 */

/**
 * On the map: text that stands alone.
 * @typedef {object} Caption
 * @property {Rect} rect
 * @property {string} text
 * @property {number} size
 * @property {boolean} is_tag It lies on a wire, and needs a background.
 */

/**
 * @typedef {object} Shapes
 * @property {Frame[]} frames
 * @property {Card[]} cards
 * @property {Chip[]} chips
 * @property {Wire[]} wires
 * @property {Caption[]} captions
 */

/**
 * What colours the shapes. Each list has the cards, then the chips, then the wires.
 * @typedef {object} Paint
 * @property {string} wiring That of the shapes that it fits.
 * @property {number[]} health As in `HEALTH` in colours.js.
 * @property {number[]} utilization In percent, or -1 if unknown.
 * @property {number[]} congestion In percent, or -1 if unknown.
 */

/** @typedef {Record<string, string | undefined>} Query Empty values are left out. */

const TIMEOUT_MS = 8000;

/**
 * Gives `null` for a fabric, node or port that is not there. Throws if there is no good answer.
 * @param {string} view
 * @param {Query} query
 * @returns {Promise<any>}
 */
export async function fetchView(view, query = {}) {
  // A browser refuses to fetch from an address with credentials in it, so the base has none. It
  // sends those that it has anyway.
  const url = new URL(`ui/${view}`, location.origin + location.pathname);
  for (const [key, value] of Object.entries(query)) {
    if (value) {
      url.searchParams.set(key, value);
    }
  }
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) {
    throw new Error(`it answered ${response.status}`);
  }
  return response.json();
}

/**
 * @param {Query} query
 * @returns {Promise<?Shapes>}
 */
export async function fetchShapes(query) {
  const shapes = await fetchView('map', query);
  if (!shapes) {
    return null;
  }
  /** @type {PackedChip[]} */
  const packed = shapes.chips;
  return { ...shapes, chips: packed.map((chip) => unpackChip(chip, shapes.cards)) };
}

/**
 * @param {PackedChip} packed
 * @param {Card[]} cards
 * @returns {Chip}
 */
function unpackChip(packed, cards) {
  const [cardIndex, guidIndex, port, x, y, width, height, label] = packed;
  const card = cards[cardIndex];
  return { rect: { x, y, width, height }, card, guid: card.guids[guidIndex], port, label };
}
