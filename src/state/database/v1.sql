-- Released migrations never change. GUIDs and counters are unsigned 64-bit numbers stored in
-- SQLite's signed integers, bit for bit. Times are milliseconds since 1970.

CREATE TABLE boot (id TEXT NOT NULL) STRICT;

CREATE TABLE nodes (
    guid INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    fabric TEXT,
    seen INTEGER NOT NULL,
    is_switch INTEGER NOT NULL,
    is_lost INTEGER NOT NULL
) STRICT;

CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, event TEXT NOT NULL) STRICT;
CREATE INDEX events_by_time ON events (time);

-- What the checks remember of each fabric, as JSON.
CREATE TABLE memos (fabric TEXT PRIMARY KEY, memo TEXT NOT NULL) STRICT;

CREATE TABLE links (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    peer_guid INTEGER NOT NULL,
    peer_port INTEGER NOT NULL,
    rate TEXT,
    best_rate TEXT,
    is_down INTEGER NOT NULL,
    since INTEGER,
    PRIMARY KEY (guid, port)
) STRICT, WITHOUT ROWID;

-- A counter's total is its baseline plus what was carried over clears. SQLite stores a zero in no
-- bytes, so a healthy port's row is little more than its traffic counters.
CREATE TABLE accounts (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    time INTEGER NOT NULL,
    uptime_ns INTEGER,
    -- A bit for each counter, in the order of the columns below.
    wide INTEGER NOT NULL,
    current INTEGER NOT NULL,
    SymbolErrorCounter INTEGER, SymbolErrorCounter_carried INTEGER,
    LinkErrorRecoveryCounter INTEGER, LinkErrorRecoveryCounter_carried INTEGER,
    LinkDownedCounter INTEGER, LinkDownedCounter_carried INTEGER,
    PortRcvErrors INTEGER, PortRcvErrors_carried INTEGER,
    PortRcvRemotePhysicalErrors INTEGER, PortRcvRemotePhysicalErrors_carried INTEGER,
    PortRcvSwitchRelayErrors INTEGER, PortRcvSwitchRelayErrors_carried INTEGER,
    PortXmitDiscards INTEGER, PortXmitDiscards_carried INTEGER,
    PortXmitConstraintErrors INTEGER, PortXmitConstraintErrors_carried INTEGER,
    PortRcvConstraintErrors INTEGER, PortRcvConstraintErrors_carried INTEGER,
    LocalLinkIntegrityErrors INTEGER, LocalLinkIntegrityErrors_carried INTEGER,
    ExcessiveBufferOverrunErrors INTEGER, ExcessiveBufferOverrunErrors_carried INTEGER,
    VL15Dropped INTEGER, VL15Dropped_carried INTEGER,
    QP1Dropped INTEGER, QP1Dropped_carried INTEGER,
    PortXmitData INTEGER, PortXmitData_carried INTEGER,
    PortRcvData INTEGER, PortRcvData_carried INTEGER,
    PortXmitPkts INTEGER, PortXmitPkts_carried INTEGER,
    PortRcvPkts INTEGER, PortRcvPkts_carried INTEGER,
    PortUnicastXmitPkts INTEGER, PortUnicastXmitPkts_carried INTEGER,
    PortUnicastRcvPkts INTEGER, PortUnicastRcvPkts_carried INTEGER,
    PortMulticastXmitPkts INTEGER, PortMulticastXmitPkts_carried INTEGER,
    PortMulticastRcvPkts INTEGER, PortMulticastRcvPkts_carried INTEGER,
    PortXmitWait INTEGER, PortXmitWait_carried INTEGER,
    PRIMARY KEY (guid, port)
) STRICT, WITHOUT ROWID;
