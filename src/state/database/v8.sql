-- Format 8 lets a question about one host be answered without reading all that is stored, and after
-- that host has been renamed or moved.

-- An adapter has a row only if the name of its host has changed.
CREATE TABLE old_names (
    guid INTEGER NOT NULL,
    name TEXT NOT NULL,
    new_name TEXT NOT NULL,
    until INTEGER NOT NULL
) STRICT;

CREATE TABLE old_peers (
    guid INTEGER NOT NULL,
    port INTEGER NOT NULL,
    peer_guid INTEGER NOT NULL,
    peer_port INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;

-- As JSON. A reader looks at it first, and reads only the findings that touch its subject.
ALTER TABLE episodes ADD COLUMN impact TEXT NOT NULL DEFAULT '{}';
UPDATE episodes SET impact = finding -> '$.impact', finding = json_remove(finding, '$.impact')
WHERE json_valid(finding);

-- One row. The revision changes whenever a name, an address, a cable or a serial does, so a reader
-- can tell that its copy of the cabling is still right. It is random, since the file may be replaced.
CREATE TABLE cabling (id INTEGER PRIMARY KEY, revision INTEGER NOT NULL) STRICT;
INSERT INTO cabling VALUES (1, random());

-- Rows of these four tables are only ever replaced or deleted.
CREATE TRIGGER node_changed BEFORE INSERT ON nodes WHEN NOT EXISTS (
    SELECT 1 FROM nodes WHERE guid = new.guid
    AND (name, fabric, is_switch, system_guid, device_id, first_seen, panel)
    IS (new.name, new.fabric, new.is_switch, new.system_guid, new.device_id, new.first_seen, new.panel)
) BEGIN UPDATE cabling SET revision = random(); END;

CREATE TRIGGER link_changed BEFORE INSERT ON links WHEN NOT EXISTS (
    SELECT 1 FROM links WHERE guid = new.guid AND port = new.port
    AND (peer_guid, peer_port, lid, port_guid) IS (new.peer_guid, new.peer_port, new.lid, new.port_guid)
) BEGIN UPDATE cabling SET revision = random(); END;

CREATE TRIGGER module_changed BEFORE INSERT ON modules WHEN NOT EXISTS (
    SELECT 1 FROM modules WHERE guid = new.guid AND port = new.port AND serial = new.serial
) BEGIN UPDATE cabling SET revision = random(); END;

CREATE TRIGGER cable_id_added BEFORE INSERT ON cable_ids BEGIN UPDATE cabling SET revision = random(); END;

CREATE TRIGGER node_forgotten AFTER DELETE ON nodes BEGIN UPDATE cabling SET revision = random(); END;
CREATE TRIGGER link_forgotten AFTER DELETE ON links BEGIN UPDATE cabling SET revision = random(); END;
CREATE TRIGGER module_forgotten AFTER DELETE ON modules BEGIN UPDATE cabling SET revision = random(); END;
CREATE TRIGGER cable_id_forgotten AFTER DELETE ON cable_ids BEGIN UPDATE cabling SET revision = random(); END;
