-- Format 2 keeps all that the checks go by, so that a restart changes no verdict.

-- A bit for each counter whose reset has been decided on, and whose outcome is not known yet.
ALTER TABLE accounts ADD COLUMN resetting INTEGER NOT NULL DEFAULT 0;

-- Each port's recent errors and falls, as the JSON that a snapshot has for them.
CREATE TABLE port_pasts (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    past TEXT NOT NULL,
    PRIMARY KEY (guid, port)
) STRICT;

-- When each fabric was last swept and judged, and its subnet managers, as JSON.
CREATE TABLE fabrics (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- Format 1 has the master and the falls in the memos, and dates a fall by its age in seconds at the
-- last run. The newest account tells when that run was.
CREATE TEMP VIEW last_run AS SELECT coalesce(max(time), 0) / 1000.0 AS seconds FROM accounts;

INSERT INTO fabrics
SELECT fabric, json_object(
    'swept_at', strftime('%Y-%m-%dT%H:%M:%fZ', seconds, 'unixepoch'),
    'last_master', memo ->> '$.master.guid'
)
FROM memos, last_run
WHERE json_valid(memo);

WITH
    falls AS MATERIALIZED (
        SELECT
            value ->> 0 AS guid_text,
            value ->> 1 AS port,
            strftime('%Y-%m-%dT%H:%M:%fZ', max(seconds - (value ->> 2), 0), 'unixepoch') AS time,
            value ->> 3 AS count
        FROM (SELECT memo FROM memos WHERE json_valid(memo)), json_each(memo, '$.failures'), last_run
    ),
    guids AS MATERIALIZED (SELECT guid, printf('0x%016x', guid) AS guid_text FROM nodes)
INSERT INTO port_pasts
SELECT guid, port, json_object(
    'falls',
    json_group_array(
        json_object('from', time, 'until', time, 'count', count, 'returned', time) ORDER BY time
    )
)
FROM falls JOIN guids USING (guid_text)
GROUP BY guid, port;

DROP VIEW last_run;
