-- How a switch's ports are labelled, as `Panel` spells it. NULL where that is not known.
ALTER TABLE nodes ADD COLUMN panel TEXT;

-- The IDs that a cabling plan gives its cables, at both ends of each.
CREATE TABLE cable_ids (
    fabric TEXT NOT NULL,
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (guid, port)
) WITHOUT ROWID;
