//! The `stretches` and `episodes` tables, which with the falls answer for the past.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::to_string;

use super::{
    columns::{read_json, read_optional_timestamp, read_timestamp},
    falls,
    format::read_in,
    pasts,
};
use crate::{
    model::{
        Alterations, Cause, Chronicle, Episode, FabricChronicle, Finding, Focus, Impact, Member,
        Period, Stretch, Time,
    },
    state::{chronicler::Chronicler, entry::EpisodeKey},
};

/// Whatever the retention, a flapping fabric must not fill the disk.
const MAX_ROWS: i64 = 200_000;
const STRETCH_COLUMNS: &str = "since, until, coverage, watcher";

/// With the members, which a finding's public JSON leaves out. Its impact has a column of its own.
#[derive(Serialize, Deserialize)]
struct StoredFinding<F> {
    finding: F,
    members: Box<[Member]>,
}

pub(super) fn save_stretch(connection: &Connection, fabric: &str, stretch: &Stretch) -> Result<()> {
    let mut upsert = connection.prepare_cached(
        "INSERT INTO stretches (fabric, since, until, coverage, watcher) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET until = ?3, coverage = ?4, watcher = ?5",
    )?;
    upsert.execute(params![
        fabric,
        stretch.period.since.as_millisecond(),
        stretch.period.until.as_millisecond(),
        to_string(&stretch.coverage)?,
        to_string(&stretch.watcher)?,
    ])?;
    Ok(())
}

pub(super) fn open_episode(
    connection: &Connection,
    episode: &EpisodeKey,
    since: Time,
    finding: &Finding,
) -> Result<()> {
    let stored = StoredFinding {
        finding,
        members: finding.members.clone(),
    };
    let mut insert = connection.prepare_cached(
        "INSERT INTO episodes (fabric, key, finding_id, opened, since, finding, impact)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(params![
        episode.fabric,
        episode.hash,
        finding.id,
        finding.since.map(Timestamp::as_millisecond),
        since.timestamp().as_millisecond(),
        to_string(&stored)?,
        to_string(&finding.impact)?,
    ])?;
    Ok(())
}

pub(super) fn reword_episode(
    connection: &Connection,
    episode: &EpisodeKey,
    words: &Cause,
) -> Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE episodes INDEXED BY open_episodes SET words = ? WHERE fabric = ? AND key = ? AND until IS NULL",
    )?;
    update.execute(params![to_string(words)?, episode.fabric, episode.hash])?;
    Ok(())
}

pub(super) fn close_episode(
    connection: &Connection,
    episode: &EpisodeKey,
    until: Time,
) -> Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE episodes INDEXED BY open_episodes SET until = ? WHERE fabric = ? AND key = ? AND until IS NULL",
    )?;
    let until = until.timestamp().as_millisecond();
    update.execute(params![until, episode.fabric, episode.hash])?;
    Ok(())
}

pub(super) fn interrupt(connection: &Connection, fabric: &str) -> Result<()> {
    let last = last_stretch(connection, fabric)?;
    connection.execute(
        "UPDATE episodes SET until = max(since, ?) WHERE fabric = ? AND until IS NULL",
        params![
            last.map_or(0, |it| it.period.until.as_millisecond()),
            fabric
        ],
    )?;
    Ok(())
}

/// The three tables are cut at one time, so that no stretch vouches for findings that are gone.
pub(super) fn prune(connection: &Connection, oldest_kept: Timestamp) -> Result<()> {
    let mut cutoff = oldest_kept.as_millisecond();
    for table in ["stretches", "episodes", "falls"] {
        let query = format!("SELECT until FROM {table} ORDER BY until DESC LIMIT 1 OFFSET ?");
        let beyond_limit = connection.query_row(&query, [MAX_ROWS], |row| row.get(0));
        cutoff = cutoff.max(beyond_limit.optional()?.flatten().unwrap_or(0));
    }
    let mut erased = falls::erase_before(connection, cutoff)?;
    for table in [
        "stretches",
        "episodes",
        "old_lids",
        "old_names",
        "old_peers",
    ] {
        erased += connection.execute(&format!("DELETE FROM {table} WHERE until < ?"), [cutoff])?;
    }
    if erased > 0 {
        connection.execute(
            "INSERT INTO chronicle VALUES (1, ?1) ON CONFLICT DO UPDATE SET kept_since = max(kept_since, ?1)",
            [cutoff],
        )?;
    }
    Ok(())
}

pub(super) fn load_chroniclers(connection: &Connection) -> Result<FxHashMap<String, Chronicler>> {
    let mut chroniclers = FxHashMap::default();
    let mut open =
        connection.prepare("SELECT key FROM episodes WHERE fabric = ? AND until IS NULL")?;
    for fabric in watched_fabrics(connection)? {
        let mut chronicler = Chronicler::default();
        chronicler.last = last_stretch(connection, &fabric)?;
        chronicler.open = open
            .query_map([&fabric], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        chroniclers.insert(fabric, chronicler);
    }
    Ok(chroniclers)
}

/// It takes no lock, and changes nothing, so it works while a daemon is using the directory.
pub(crate) fn read_chronicle(
    directory: &Path,
    period: Period,
    focus: &dyn Focus,
    alterations: Arc<Alterations>,
) -> Result<Chronicle> {
    read_in(directory, |connection| {
        let records = pasts::load_fabrics(connection)?;
        let mut names = watched_fabrics(connection)?;
        names.extend(records.keys().cloned());
        let mut fabrics = Vec::new();
        for name in names {
            let last_stretch = last_stretch(connection, &name)?;
            // The last sweep stands for the time since, if the next is not overdue.
            let last_sweep = last_stretch.map_or(period.since, |it| it.period.until);
            let up_to_last_sweep = Period {
                since: period.since.min(last_sweep),
                ..period
            };
            let episodes = episodes_in(connection, &name, up_to_last_sweep, focus, &alterations)?;
            // An episode is weighed by the falls at its own ports.
            let mut nodes = focus.nodes(&name);
            if let Some(nodes) = &mut nodes {
                let ports = episodes.iter().flat_map(|it| &it.finding.impact.ports);
                nodes.extend(ports.map(|id| id.guid));
            }
            fabrics.push(FabricChronicle {
                is_current: records
                    .get(&name)
                    .is_some_and(|it| !it.local_ports.is_empty()),
                stretches: stretches_in(connection, &name, up_to_last_sweep)?,
                last_stretch,
                episodes,
                falls: falls::falls_around(connection, &name, period, nodes.as_ref())?,
                name,
            });
        }
        let kept_since = connection.query_row("SELECT kept_since FROM chronicle", [], |row| {
            read_timestamp(row, 0)
        });
        Ok(Chronicle {
            fabrics,
            kept_since: kept_since.optional()?.unwrap_or_default(),
            is_being_written: false,
            alterations,
        })
    })
}

fn watched_fabrics(connection: &Connection) -> rusqlite::Result<BTreeSet<String>> {
    let mut statement = connection.prepare("SELECT DISTINCT fabric FROM stretches")?;
    statement.query_map([], |row| row.get(0))?.collect()
}

fn last_stretch(connection: &Connection, fabric: &str) -> rusqlite::Result<Option<Stretch>> {
    let query =
        format!("SELECT {STRETCH_COLUMNS} FROM stretches WHERE +fabric = ? ORDER BY id DESC");
    connection
        .query_row(&query, [fabric], stretch_in)
        .optional()
}

fn stretches_in(
    connection: &Connection,
    fabric: &str,
    period: Period,
) -> rusqlite::Result<Vec<Stretch>> {
    let mut statement = connection.prepare(&format!(
        "SELECT {STRETCH_COLUMNS} FROM stretches WHERE fabric = ? AND until >= ? AND since <= ?"
    ))?;
    let bounds = params![
        fabric,
        period.since.as_millisecond(),
        period.until.as_millisecond()
    ];
    statement.query_map(bounds, stretch_in)?.collect()
}

fn stretch_in(row: &Row) -> rusqlite::Result<Stretch> {
    Ok(Stretch {
        period: Period {
            since: read_timestamp(row, 0)?,
            until: read_timestamp(row, 1)?,
        },
        coverage: read_json(row, 2)?,
        watcher: read_json(row, 3)?,
    })
}

fn episodes_in(
    connection: &Connection,
    fabric: &str,
    period: Period,
    focus: &dyn Focus,
    alterations: &Alterations,
) -> rusqlite::Result<Vec<Episode>> {
    let mut impacts = connection.prepare(
        "SELECT id, impact, until FROM episodes
         WHERE +fabric = ? AND (until IS NULL OR until >= ?) AND since <= ?",
    )?;
    // A finding has closed when the last of its episodes has. The unread ports have no `opened`.
    let mut by_id = connection.prepare(
        "SELECT since, until, finding, words, iif(opened IS NULL, until, (
             SELECT max(until) FROM episodes WHERE finding_id = own.finding_id AND opened = own.opened
             AND NOT EXISTS (
                 SELECT 1 FROM episodes
                 WHERE finding_id = own.finding_id AND opened = own.opened AND until IS NULL
             )
         ))
         FROM episodes AS own WHERE id = ?",
    )?;
    let mut rows = impacts.query(params![
        fabric,
        period.since.as_millisecond(),
        period.until.as_millisecond()
    ])?;
    let mut episodes = BTreeMap::new();
    while let Some(row) = rows.next()? {
        let id: i64 = row.get(0)?;
        let mut impact: Impact = read_json(row, 1)?;
        // The first episode under a new name reaches back to the sweep before the change, and the
        // last under the old one ends with it. So the names are those of an episode's end.
        let end = read_optional_timestamp(row, 2)?.unwrap_or(Timestamp::MAX);
        let mut involved = BTreeSet::new();
        if alterations.has_renames() {
            involved.extend(impact.ports.iter().map(|id| id.guid));
            impact.hosts = alterations.all_hosts_now(&impact.hosts, end, &involved);
            impact.sources = alterations.all_hosts_now(&impact.sources, end, &involved);
        }
        if focus.is_touched_by(fabric, &impact) {
            let mut episode = by_id.query_row([id], |row| episode_in(row, impact))?;
            if alterations.has_renames() {
                let hosts = &mut episode.finding.hosts;
                *hosts = alterations.all_hosts_now(hosts.iter(), end, &involved);
            }
            episodes.insert(id, episode);
        }
    }
    Ok(episodes.into_values().collect())
}

fn episode_in(row: &Row, impact: Impact) -> rusqlite::Result<Episode> {
    let stored: StoredFinding<Finding> = read_json(row, 2)?;
    let words: Option<Cause> = read_json(row, 3)?;
    let period = Period {
        since: read_timestamp(row, 0)?,
        until: read_optional_timestamp(row, 1)?.unwrap_or(Timestamp::MAX),
    };
    let mut finding = Finding {
        members: stored.members,
        impact: Arc::new(impact),
        until: read_optional_timestamp(row, 4)?,
        ..stored.finding
    };
    finding.since.get_or_insert(period.since);
    if let Some(words) = words {
        finding.cause = words;
    }
    Ok(Episode { period, finding })
}
