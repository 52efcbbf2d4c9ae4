-- Format 5 remembers enough of a node to keep its place while it is missing, and how the wall clock
-- stands to the time since boot. v5.rs turns the memos' findings into faults.

ALTER TABLE nodes ADD COLUMN system_guid INTEGER;
ALTER TABLE nodes ADD COLUMN device_id INTEGER;

-- One row, as JSON.
CREATE TABLE clock (id INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- Format 1 has no severity for a finding that opened, but its summary starts with it.
UPDATE events
SET event = json_set(
    event, '$.severity', iif(event ->> '$.summary' LIKE 'critical %', 'critical', 'warning')
)
WHERE json_valid(event) AND event ->> '$.kind' = 'finding_opened' AND event ->> '$.severity' IS NULL;
