-- Version 3 remembers what is plugged into each port, so that a new cable is noticed.

CREATE TABLE modules (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    serial TEXT NOT NULL,
    -- When it was seen to have taken another's place.
    replaced INTEGER,
    PRIMARY KEY (guid, port)
) WITHOUT ROWID;
