-- Format 6 keeps what a question about the past needs, and each cable's life.

-- When a node was first seen. It is null for one that an earlier format knew.
ALTER TABLE nodes ADD COLUMN first_seen INTEGER;

-- The addresses that a port last had, by which a job's log names it.
ALTER TABLE links ADD COLUMN lid INTEGER;
ALTER TABLE links ADD COLUMN port_guid INTEGER;

CREATE TABLE old_lids (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    lid INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;

-- One row. Stretches, episodes and falls from before that time have been erased.
CREATE TABLE chronicle (id INTEGER PRIMARY KEY, kept_since INTEGER NOT NULL) STRICT;

CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    fabric TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    -- These two are JSON.
    coverage TEXT NOT NULL,
    watcher TEXT NOT NULL,
    UNIQUE (fabric, since)
) STRICT;

CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    fabric TEXT NOT NULL,
    -- A hash of all that stays the same in it.
    key INTEGER NOT NULL,
    -- The finding's id and its `since`, which several episodes in a row may share.
    finding_id TEXT NOT NULL,
    opened INTEGER,
    since INTEGER NOT NULL,
    until INTEGER,
    -- As JSON: the finding as it began, with its members and impact, and its latest words.
    finding TEXT NOT NULL,
    words TEXT
) STRICT;
CREATE INDEX open_episodes ON episodes (fabric, key) WHERE until IS NULL;
CREATE INDEX episodes_by_end ON episodes (until);
CREATE INDEX episodes_by_finding ON episodes (finding_id, opened, until);

-- In this table and the next, `renewed` is when that cable was repaired or replaced, or else 0.
CREATE TABLE falls (
    id INTEGER PRIMARY KEY,
    fabric TEXT NOT NULL,
    -- As GUID:PORT, and then both with their names, as JSON.
    near TEXT NOT NULL,
    far TEXT NOT NULL,
    ends TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    times INTEGER NOT NULL,
    cause TEXT NOT NULL,
    silence TEXT,
    renewed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX falls_by_time ON falls (until);
CREATE INDEX falls_by_near ON falls (near, until);
CREATE INDEX falls_by_far ON falls (far, until);

CREATE TABLE hourly_errors (
    -- Counted from 1970.
    hour INTEGER NOT NULL,
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    errors REAL NOT NULL,
    renewed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (hour, guid, port, renewed)
) STRICT, WITHOUT ROWID;
CREATE INDEX hourly_errors_by_port ON hourly_errors (guid, port);

-- The time that a serial has spent in a port.
CREATE TABLE stays (
    id INTEGER PRIMARY KEY,
    serial TEXT NOT NULL COLLATE NOCASE,
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    since INTEGER,
    until INTEGER,
    errors REAL NOT NULL DEFAULT 0,
    -- Only those that `falls` no longer has.
    old_falls INTEGER NOT NULL DEFAULT 0,
    -- The rest, as JSON.
    stay TEXT NOT NULL
) STRICT;
CREATE INDEX stays_by_serial ON stays (serial);
CREATE INDEX stays_by_port ON stays (guid, port, until);

-- The earlier formats date a replacement only by the module, whose hour goes to the old cable.
INSERT INTO hourly_errors
SELECT hour, guid, port, errors, iif(hour * 3600000 <= replaced, replaced, 0)
FROM link_errors LEFT JOIN modules USING (guid, port);
DROP TABLE link_errors;

-- They have the falls only as events, whose ends come in pairs.
WITH pairs AS MATERIALIZED (
    SELECT
        events.id, time, event, value AS near, event -> '$.ends' -> (key + 1) AS far
    FROM (SELECT * FROM events WHERE json_valid(event) AND event ->> '$.kind' = 'link_down') AS events,
        json_each(event, '$.ends')
    WHERE key % 2 = 0
),
replaced AS MATERIALIZED (
    SELECT printf('0x%016x:%d', guid, port) AS place, replaced FROM modules WHERE replaced IS NOT NULL
)
INSERT INTO falls (fabric, near, far, ends, since, until, times, cause, renewed)
SELECT
    event ->> '$.fabric',
    (near ->> '$.guid') || ':' || (near ->> '$.port'),
    (far ->> '$.guid') || ':' || (far ->> '$.port'),
    json_array(json(near), json(far)),
    coalesce(CAST(1000 * unixepoch(event ->> '$.after', 'subsec') AS INTEGER), time),
    time,
    coalesce(event ->> '$.times', 1),
    'unexplained',
    iif(time <= replaced, replaced, 0)
FROM pairs LEFT JOIN replaced ON place = (near ->> '$.guid') || ':' || (near ->> '$.port')
WHERE near ->> '$.port' IS NOT NULL AND far ->> '$.port' IS NOT NULL
ORDER BY id;

INSERT INTO stays (serial, guid, port, since, errors, stay)
SELECT
    serial, guid, port, replaced,
    (SELECT total(errors) FROM hourly_errors AS own
        WHERE own.guid = modules.guid AND own.port = modules.port AND renewed = 0),
    json_object('end', json_object(
        'guid', printf('0x%016x', guid), 'port', port, 'name', coalesce(name, printf('0x%016x', guid))
    ))
FROM modules LEFT JOIN nodes USING (guid);
