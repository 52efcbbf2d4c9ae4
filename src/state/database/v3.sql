-- Version 3 remembers what is plugged into each port, so that a new cable is noticed, and each
-- port's errors by the hour, so that cables can be ranked.

CREATE TABLE modules (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    serial TEXT NOT NULL,
    -- When it was seen to have taken another's place.
    replaced INTEGER,
    -- The port's bit counts just after that, as JSON.
    first_counts TEXT,
    PRIMARY KEY (guid, port)
) WITHOUT ROWID;

CREATE TABLE link_errors (
    -- Counted from 1970.
    hour INTEGER NOT NULL,
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    errors REAL NOT NULL,
    PRIMARY KEY (hour, guid, port)
) WITHOUT ROWID;
