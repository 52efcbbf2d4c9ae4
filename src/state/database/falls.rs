//! The `falls` table: each time that a link went down, with what explains it.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde_json::{json, to_string};

use super::columns::{guid_to_sql, read_json, read_timestamp};
use crate::model::{FallCause, Guid, LoggedFall, Period, PortId, Time};

const COLUMNS: &str = "ends, since, until, times, cause, silence, renewed";
/// The same as `LoggedFall::points_at_cable`.
const POINTS_AT_CABLE: &str = "cause = 'unexplained' AND silence IS NULL";
/// A host that is down at the start of a period may have begun its restart this long before.
const LONGEST_RESTART: Duration = Duration::from_hours(1);
/// A repair is reported, or a new serial read, within this time of the unplugging.
const LONGEST_REPAIR: Duration = Duration::from_hours(8);

fn name_of(cause: FallCause) -> &'static str {
    cause.into()
}

pub(super) fn add(connection: &Connection, fabric: &str, fall: &LoggedFall) -> Result<()> {
    let ports: Vec<String> = fall.ports().map(|id| id.to_string()).collect();
    let mut insert = connection.prepare_cached(&format!(
        "INSERT INTO falls (fabric, near, far, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)"
    ))?;
    insert.execute(params![
        fabric,
        ports.first(),
        ports.last(),
        to_string(&fall.ends)?,
        fall.period.since.as_millisecond(),
        fall.period.until.as_millisecond(),
        fall.times,
        name_of(fall.cause),
        fall.silence.as_ref().map(to_string).transpose()?,
    ])?;
    Ok(())
}

/// A host's restart stays the cause, even if its switch restarted too.
pub(super) fn explain_by_restart(
    connection: &Connection,
    port: PortId,
    since: Time,
    cause: FallCause,
) -> Result<()> {
    let mut update = connection.prepare_cached(
        "UPDATE falls SET cause = ?3
         WHERE ((near = ?1 AND until >= ?2) OR (far = ?1 AND until >= ?2)) AND cause != 'restart'",
    )?;
    let since = since.timestamp().as_millisecond();
    update.execute(params![port.to_string(), since, name_of(cause)])?;
    Ok(())
}

/// Sets the port's falls apart from those to come. The last of them is the technician's.
pub(super) fn renew(connection: &Connection, port: PortId, time: Time) -> Result<()> {
    let port = port.to_string();
    connection.execute(
        "UPDATE falls SET cause = ?3
         WHERE id = (SELECT max(id) FROM falls WHERE near = ?1 OR far = ?1)
         AND renewed = 0 AND times = 1 AND cause = 'unexplained' AND until >= ?2",
        params![
            port,
            time.before(LONGEST_REPAIR).timestamp().as_millisecond(),
            name_of(FallCause::Repair)
        ],
    )?;
    connection.execute(
        "UPDATE falls SET renewed = ?2 WHERE (near = ?1 OR far = ?1) AND renewed = 0",
        params![port, time.timestamp().as_millisecond()],
    )?;
    Ok(())
}

/// The stays keep the count of theirs. Returns how many rows are gone.
pub(super) fn erase_before(connection: &Connection, cutoff: i64) -> Result<usize> {
    let mut old = connection.prepare(&format!("SELECT {COLUMNS} FROM falls WHERE until < ?"))?;
    let mut add = connection.prepare(
        "UPDATE stays SET old_falls = old_falls + ?1 WHERE guid = ?2 AND port = ?3
         AND ?4 > coalesce(since, 0) AND ?4 <= coalesce(until, ?4)",
    )?;
    for fall in old.query_map([cutoff], fall_in)? {
        let fall = fall?;
        for id in fall.ports().filter(|_| fall.points_at_cable()) {
            let time = fall.period.until.as_millisecond();
            add.execute(params![fall.times, guid_to_sql(id.guid), id.port, time])?;
        }
    }
    Ok(connection.execute("DELETE FROM falls WHERE until < ?", [cutoff])?)
}

/// Those of that port which point at its cable, and were noticed after the period's start.
pub(super) fn count_in(connection: &Connection, port: PortId, period: Period) -> Result<u64> {
    let mut sum = connection.prepare_cached(&format!(
        "SELECT coalesce(sum(times), 0) FROM falls
         WHERE (near = ?1 OR far = ?1) AND +until > ?2 AND +until <= ?3 AND {POINTS_AT_CABLE}"
    ))?;
    let [since, until] = [period.since, period.until].map(Timestamp::as_millisecond);
    let count: i64 = sum.query_row(params![port.to_string(), since, until], |row| row.get(0))?;
    Ok(count.unsigned_abs())
}

/// Those that may be in the period, and the restarts that may have lasted into it. With `nodes`,
/// only the falls of their cables.
pub(super) fn falls_around(
    connection: &Connection,
    fabric: &str,
    period: Period,
    nodes: Option<&BTreeSet<Guid>>,
) -> rusqlite::Result<Vec<LoggedFall>> {
    // An end is `GUID:PORT`, and `;` follows `:` in ASCII.
    const AT_NODES: &str = "id IN (
        SELECT falls.id FROM json_each(?6) CROSS JOIN falls
        ON near > value || ':' AND near < value || ';' AND +until >= ?2
        UNION ALL
        SELECT falls.id FROM json_each(?6) CROSS JOIN falls
        ON far > value || ':' AND far < value || ';' AND +until >= ?2
    )";
    const ANYWHERE: &str = "until >= ?2 AND ?6 IS NULL";

    let places = nodes.map_or(ANYWHERE, |_| AT_NODES);
    let mut statement = connection.prepare(&format!(
        "SELECT {COLUMNS} FROM falls
         WHERE {places} AND fabric = ?1 AND since <= ?4 AND (+until >= ?3 OR cause = ?5) ORDER BY until, id"
    ))?;
    let earlier = Time::from(period.since).before(LONGEST_RESTART).timestamp();
    let [earlier, since, until] =
        [earlier, period.since, period.until].map(Timestamp::as_millisecond);
    let restart = name_of(FallCause::Restart);
    let nodes = nodes.map(|nodes| json!(nodes).to_string());
    let bounds = params![fabric, earlier, since, until, restart, nodes];
    statement.query_map(bounds, fall_in)?.collect()
}

/// The nodes at either end of any fall that is kept.
pub(super) fn nodes_with_falls(
    connection: &Connection,
    fabric: &str,
) -> rusqlite::Result<BTreeSet<Guid>> {
    let mut statement = connection.prepare("SELECT near, far FROM falls WHERE fabric = ?")?;
    let mut rows = statement.query([fabric])?;
    let mut nodes = BTreeSet::new();
    while let Some(row) = rows.next()? {
        for column in 0..2 {
            let end = row.get_ref(column)?.as_str()?;
            nodes.extend(PortId::parse(end).map(|id| id.guid));
        }
    }
    Ok(nodes)
}

fn fall_in(row: &Row) -> rusqlite::Result<LoggedFall> {
    let cause: String = row.get(4)?;
    Ok(LoggedFall {
        ends: read_json(row, 0)?,
        period: Period {
            since: read_timestamp(row, 1)?,
            until: read_timestamp(row, 2)?,
        },
        times: row.get(3)?,
        cause: cause.parse().unwrap_or(FallCause::Unexplained),
        silence: read_json(row, 5)?,
        renewed: Some(read_timestamp(row, 6)?).filter(|&time| time > Timestamp::UNIX_EPOCH),
    })
}
