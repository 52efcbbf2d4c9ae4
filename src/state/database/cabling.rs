//! The cabling as it is stored, for questions about the past.
//!
//! Reading that of a large fabric takes far longer than any answer, so the last copy is kept.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::{
    alterations,
    cables::{load_ids, port_in},
    falls,
    format::read_in,
    records,
};
use crate::{
    model::{Alterations, End, Guid, KnownFabric, KnownPlant, Period},
    state::memory::Memory,
};

/// Each port has the LID that it had at that time.
pub(crate) fn read_known_fabrics(directory: &Path, time: Timestamp) -> Result<Vec<KnownFabric>> {
    read_in(directory, |connection| {
        Ok(load_known_fabrics(connection, time)?)
    })
}

fn load_known_fabrics(
    connection: &Connection,
    time: Timestamp,
) -> rusqlite::Result<Vec<KnownFabric>> {
    let mut memory = Memory {
        nodes: records::load_nodes(connection)?,
        links: records::load_links(connection)?,
        modules: records::load_modules(connection)?,
        cable_ids: load_ids(connection)?,
        ..Memory::default()
    };
    let mut changes = connection
        .prepare("SELECT guid, port, lid FROM old_lids WHERE until > ? ORDER BY until DESC")?;
    let mut rows = changes.query([time.as_millisecond()])?;
    while let Some(row) = rows.next()? {
        if let Some(link) = memory.links.get_mut(&port_in(row)?) {
            link.lid = row.get(2)?;
        }
    }
    Ok(memory.known_fabrics())
}

#[derive(Default)]
pub(crate) struct CablingCache(Mutex<Option<Cached>>);

struct Cached {
    version: Version,
    forgotten: Vec<Forgotten>,
    /// Those of the forgotten nodes' ports that its plants have.
    restored: Vec<Vec<End>>,
    cabling: Arc<Cabling>,
}

pub(crate) struct Cabling {
    pub plants: Vec<KnownPlant>,
    pub alterations: Arc<Alterations>,
}

#[derive(PartialEq)]
struct Version {
    revision: i64,
    /// How many changes of LID have to be undone, the latest first.
    later_lids: i64,
}

/// The nodes of one fabric that only its falls still name.
struct Forgotten {
    fabric: String,
    nodes: BTreeSet<Guid>,
}

impl CablingCache {
    /// Each port has the LID that it had at the period's start. A node that has been forgotten is
    /// there if its link fell in the period.
    pub fn during(&self, directory: &Path, period: Period) -> Result<Arc<Cabling>> {
        read_in(directory, |connection| {
            Ok(self.refreshed(connection, period)?)
        })
    }

    fn refreshed(&self, connection: &Connection, period: Period) -> rusqlite::Result<Arc<Cabling>> {
        let mut cache = self.0.lock();
        let version = Version::at(connection, period.since)?;
        if let Some(cached) = &*cache
            && cached.version == version
            && cached.restored == ends_in_falls(connection, &cached.forgotten, period)?
        {
            return Ok(cached.cabling.clone());
        }
        // So that there are never two copies.
        *cache = None;

        let fabrics = load_known_fabrics(connection, period.since)?;
        let forgotten = fabrics.iter().map(|it| Forgotten::on(connection, it));
        let forgotten = forgotten.collect::<Result<Vec<_>, _>>()?;
        let restored = ends_in_falls(connection, &forgotten, period)?;
        let with_ends = fabrics.into_iter().zip(&restored);
        let fabrics = with_ends.map(|(fabric, ends)| fabric.with_ends(ends));
        let cabling = Arc::new(Cabling {
            plants: fabrics.map(KnownPlant::new).collect(),
            alterations: Arc::new(alterations::load(connection)?),
        });
        *cache = Some(Cached {
            version,
            forgotten,
            restored,
            cabling: cabling.clone(),
        });
        Ok(cabling)
    }
}

impl Version {
    fn at(connection: &Connection, time: Timestamp) -> rusqlite::Result<Self> {
        let query = "SELECT revision, (SELECT count(*) FROM old_lids WHERE until > ?) FROM cabling";
        connection.query_row(query, [time.as_millisecond()], |row| {
            Ok(Self {
                revision: row.get(0)?,
                later_lids: row.get(1)?,
            })
        })
    }
}

impl Forgotten {
    fn on(connection: &Connection, fabric: &KnownFabric) -> rusqlite::Result<Self> {
        let mut nodes = falls::nodes_with_falls(connection, &fabric.name)?;
        nodes.retain(|&guid| !fabric.has_node(guid));
        Ok(Self {
            fabric: fabric.name.clone(),
            nodes,
        })
    }
}

/// For each fabric, the ports of its forgotten nodes that fell in the period.
fn ends_in_falls(
    connection: &Connection,
    forgotten: &[Forgotten],
    period: Period,
) -> rusqlite::Result<Vec<Vec<End>>> {
    let of_fabric = |Forgotten { fabric, nodes }: &Forgotten| {
        let falls = falls::falls_around(connection, fabric, period, Some(nodes))?;
        let ends = falls.into_iter().flat_map(|fall| fall.ends);
        let own = ends.filter(|end| end.guid.is_some_and(|guid| nodes.contains(&guid)));
        Ok(own.unique_by(End::place).collect())
    };
    forgotten.iter().map(of_fabric).collect()
}
