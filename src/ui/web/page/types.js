// The types of the daemon's answers. The Rust types in src/ui/view define them, and say more about
// each field. A number that was not read is `null`, or left out. No browser loads this file.

/**
 * A node, or one of its ports.
 * @typedef {object} End
 * @property {string} [guid]
 * @property {number} [port]
 * @property {string} name
 * @property {string} [label]
 * @property {string} [rack]
 * @property {string} [u]
 */

/** @typedef {'info' | 'warning' | 'critical'} Severity */
/** @typedef {'ok' | 'unread' | 'warning' | 'critical'} Health */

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
 * @property {number} missing_switches
 * @property {number} links
 * @property {?number} traffic Bytes per second that the hosts send.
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
 * @property {?string} serial
 * @property {?number} effective_ber
 * @property {Health} health
 * @property {?number} utilization From 0 to 1.
 * @property {?number} stalled From 0 to 1.
 * @property {?number} errors Per second.
 * @property {?number} error_total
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
 * What the side panel can show.
 * @typedef {object} Target
 * @property {string} [fabric]
 * @property {string} [guid]
 * @property {number} [port]
 * @property {string} [host]
 * @property {string} [job]
 * @property {number} [started] When that run of the job started.
 * @property {string} [serial] That of a cable whose record is meant.
 * @property {string} [finding]
 * @property {string} [bundle] Any value opens all the cables of the line that has that port.
 */

/** @typedef {{label: string, target: ?Target}} NamedTarget */
/** @typedef {'ok' | 'warning' | 'unknown' | 'critical'} StatusWord */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} check The name of the check that made it, such as `link_errors`.
 * @property {Severity} severity
 * @property {string} fabric
 * @property {string} place
 * @property {string} summary
 * @property {string} advice
 * @property {?string} hosts In short, if there are several.
 * @property {{label: string, ids: string[], more: number}[]} jobs
 * @property {?string} since
 * @property {?string} until When it was last seen on a job.
 * @property {?{reason: string, until: string}} silence
 * @property {Target} target
 */

/** @typedef {{shown: Finding[], more: number}} FindingList */
/** @typedef {{finding: Finding, places: NamedTarget[], hosts: string[]}} WholeFinding */
/** @typedef {{total: number, offset: number, page_size: number, order?: ?string}} Paging */
/** @typedef {{kind: string, severity: Severity, count: number}} FindingGroup */
/** @typedef {Paging & {groups: FindingGroup[], findings: Finding[], error: ?string}} Findings */
/** @typedef {Paging & {rows: Row[]}} Rows */

/**
 * @typedef {object} Verdict
 * @property {StatusWord} status
 * @property {?string} error What could not be looked at.
 * @property {number} critical
 * @property {number} warnings
 * @property {number} ports_read
 * @property {number} ports_to_read
 * @property {number} gaps
 */

/**
 * @typedef {object} Status
 * @property {string} host
 * @property {number} interval
 * @property {?string} stale Why the sweeps do not show the present, if they do not.
 * @property {FabricStatus[]} fabrics
 * @property {Verdict} verdict
 * @property {{count: number, names: string}} missing The hosts that are gone.
 * @property {?{running: number, touched: number, is_known: boolean}} jobs
 * @property {string[]} troubles What is wrong with ibmon itself.
 * @property {Zone} zone The daemon's.
 */

/** @typedef {{name: ?string, offset_seconds: number}} Zone */
/** @typedef {{verdict: Verdict, flags: ?string}} PeriodView */

/**
 * A row of the work list.
 * @typedef {object} Repair
 * @property {number} number
 * @property {Severity} severity
 * @property {string} to_do
 * @property {string} why
 * @property {string[][]} ends
 * @property {string[]} cables
 * @property {{words: string, is_grave: boolean}[]} cautions
 * @property {?string} disable
 * @property {?string} enable
 * @property {?string} argument What a command takes for it.
 * @property {?Target} target
 */

/** @typedef {Paging & {repairs: Repair[], notes: string[]}} Repairs */
/** @typedef {{fabric: string, topic: string, summary: string}} Fact */
/** @typedef {{hosts: string[], can_talk?: boolean, reasons: string[]}} Reach */

/**
 * @typedef {object} AuditView
 * @property {Verdict} verdict
 * @property {?string} read_at
 * @property {?Reach} reach
 * @property {Fact[]} facts
 * @property {number} more_partitions
 * @property {FindingList} findings
 * @property {string[]} not_checked
 * @property {string[]} warnings
 */

/**
 * The time that one end of a cable has spent in one port.
 * @typedef {object} Stay
 * @property {End} end
 * @property {End} [peer]
 * @property {string} [since]
 * @property {string} [until]
 * @property {string} [down_since]
 * @property {number} errors
 * @property {number} falls
 * @property {{first: number, lowest: number, last: number}} [rx_power_dbm]
 * @property {number} [worst_effective_ber]
 */

/** @typedef {{title: string, stays: Stay[], repairs: string[]}} RecordView */

/**
 * The hosts or the jobs.
 * @typedef {object} ListContents
 * @property {{title: string, is_number: boolean, is_sorted: boolean}[]} headings
 * @property {{cells: string[], health: Health, target: Target}[]} rows
 * @property {string[]} notes
 */

/** @typedef {Paging & ListContents} List */

/**
 * @typedef {object} GridBlock
 * @property {string} title
 * @property {string[]} rails
 * @property {string[]} hosts
 * @property {string[]} cells For each host, a letter for each rail.
 */

/**
 * @typedef {object} FabricEvent
 * @property {string} time
 * @property {string} kind Such as `link_down`.
 * @property {string} fabric
 * @property {?Severity} severity That of the finding that opened or closed.
 * @property {string} summary
 * @property {?Target} target The one cable or node that it happened to.
 * @property {NamedTarget[]} places Each of them, if there are several.
 */

/** @typedef {{key: string, headline: FabricEvent, causes: number, events: FabricEvent[]}} Entry */
/** @typedef {{entries: Entry[], older: ?number, error: ?string}} Timeline */

/**
 * @typedef {object} Hardware
 * @property {string} [firmware]
 * @property {string} [psid]
 * @property {string} [serial]
 * @property {string} [part]
 * @property {number} [uptime_seconds]
 * @property {number} [temperature_c]
 * @property {{index: number, rpm?: number, ok?: boolean}[]} [fans]
 */

/**
 * @typedef {object} Module
 * @property {string} [vendor]
 * @property {string} [part]
 * @property {string} [serial]
 * @property {number} [length_m]
 * @property {number} [temperature_c]
 * @property {number[]} [rx_power_dbm]
 * @property {number[]} [tx_power_dbm]
 * @property {string} [replaced]
 * @property {{temperature_high_c?: number, rx_power_low_dbm?: number,
 *   tx_power_low_dbm?: number}} [limits]
 */

/**
 * @typedef {object} Phy
 * @property {string} time
 * @property {number} [raw_ber]
 * @property {number} [effective_ber]
 * @property {number} [symbol_ber]
 * @property {{reason: string}} [last_down]
 */

/**
 * @typedef {object} NodeView
 * @property {string} name
 * @property {?string} host The host that it is in, if it is an adapter.
 * @property {string} facts Its kind and addresses, in words.
 * @property {?Hardware} hardware
 * @property {Row[]} ports
 * @property {FindingList} findings
 * @property {?FabricEvent[]} events
 */

/**
 * One end of a link.
 * @typedef {object} EndView
 * @property {End} end
 * @property {string} facts
 * @property {boolean} is_in_sight
 * @property {{name: string, count: string, has_errors: boolean}[]} counters
 * @property {?string} read_at When they were read, if not by the last sweep.
 * @property {?number} stall_factor Turns wait ticks per second into the share of time stalled.
 * @property {?Phy} phy
 * @property {?Module} module
 * @property {HistoryPoint[]} recent
 * @property {HistoryPoint[]} steps
 */

/**
 * @typedef {object} LinkView
 * @property {Row} row
 * @property {EndView[]} ends The near end, and the far one if it has ever had one.
 * @property {boolean} has_planes
 * @property {string} argument What a command takes for it.
 * @property {?End} wire What its line on the map is known by.
 * @property {?string} same_rate_since
 * @property {FindingList} findings
 * @property {?FabricEvent[]} events
 */

/**
 * @typedef {object} CableEnd
 * @property {string} short_name
 * @property {Record<string, number>} [errors]
 * @property {Phy} [phy]
 * @property {Module} [module]
 */

/**
 * One of a host's links.
 * @typedef {object} Rail
 * @property {string} fabric
 * @property {?string} adapter
 * @property {?number} lid
 * @property {?number} rail
 * @property {Row} row As the adapter sees it.
 * @property {CableEnd[]} ends The adapter's is first.
 * @property {(?number)[]} ber_limits For each end, the limit that its error rate is over.
 * @property {(?number)[]} heat_limits The same for its module's temperature.
 * @property {?Hardware} hardware
 */

/**
 * @typedef {object} HostView
 * @property {string} argument What a command takes for it.
 * @property {string} name
 * @property {string} state
 * @property {?string} down_since
 * @property {?StatusWord} status
 * @property {Health} health
 * @property {?number} unit
 * @property {?string} unfit Why it should get no job.
 * @property {boolean} is_drained
 * @property {Rail[]} rails
 * @property {FindingList} findings
 * @property {?{id: string, user: string, name: string, status: StatusWord, health: Health}[]} jobs
 * @property {?FabricEvent[]} events
 */

/**
 * @typedef {object} JobRecord
 * @property {string} id
 * @property {string} user
 * @property {string} name
 * @property {string} [start]
 * @property {string} last_seen
 * @property {'running' | 'suspended' | 'ended' | 'unknown'} state
 * @property {StatusWord} status
 * @property {string[]} hosts
 * @property {string[]} fabric_hosts
 * @property {string[]} [shared_hosts]
 * @property {number} [transmit_bytes_per_second]
 * @property {number} [receive_bytes_per_second]
 * @property {number} [stalled]
 * @property {number} watched_seconds
 * @property {boolean} is_watched
 * @property {boolean} [has_more_findings]
 */

/**
 * @typedef {object} JobView
 * @property {JobRecord} record
 * @property {Health} health
 * @property {?string} error
 * @property {string} host_list
 * @property {boolean} is_last_run
 * @property {FindingList} findings
 * @property {FindingList} earlier
 * @property {?FabricEvent[]} events
 * @property {{guid: string, port: number}[]} places The switch ports of its hosts.
 */

/**
 * @typedef {object} Hits
 * @property {{title: string, facts: string, target: Target}[]} hits
 * @property {Record<string, number>} more By the tab that lists them.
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
 * @property {?string} portLabel What is written at that port.
 * @property {string} label Empty on a large fabric.
 */

/**
 * A chip as it is sent.
 * @typedef {[cardIndex: number, guidIndex: number, port: number, x: number, y: number,
 *   width: number, height: number, label: string, portLabel: ?string]} PackedChip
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

export {};
