//! The `accounts` table: each port's last sample and totals.
//!
//! Each counter has two columns: its baseline, and what was carried over clears. The total is their
//! sum. Both are unsigned numbers stored bit for bit, so the arithmetic wraps.

use std::{sync::Arc, time::Duration};

use rusqlite::{Connection, Row, params_from_iter};
use rustc_hash::FxHashMap;

use super::columns::{guid_to_sql, read_guid, time_from_sql, time_to_sql};
use crate::{
    model::{Account, Counter, CounterSet, Counts, PortId},
    state::memory::Memory,
};

/// Rows are read and written by position, in this order and then that of the counters.
const LEADING_COLUMNS: [&str; 7] = [
    "guid",
    "port",
    "time",
    "uptime_ns",
    "wide",
    "current",
    "resetting",
];

pub(super) fn column_names() -> Vec<String> {
    let mut names = LEADING_COLUMNS.map(String::from).to_vec();
    for counter in Counter::ALL {
        names.push(counter.name().to_owned());
        names.push(format!("{counter}_carried"));
    }
    names
}

pub(super) fn load(
    connection: &Connection,
    uptime_now: Duration,
) -> rusqlite::Result<FxHashMap<PortId, Arc<Account>>> {
    let query = format!("SELECT {} FROM accounts", column_names().join(", "));
    let mut statement = connection.prepare(&query)?;
    let rows = statement.query_map([], |row| {
        let id = PortId {
            guid: read_guid(row, 0)?,
            port: row.get(1)?,
        };
        Ok((id, Arc::new(read_account(row, uptime_now)?)))
    })?;
    rows.collect()
}

pub(super) fn read_account(row: &Row, uptime_now: Duration) -> rusqlite::Result<Account> {
    let mut baselines = Counts::default();
    let mut totals = Counts::default();
    for (index, &counter) in Counter::ALL.iter().enumerate() {
        let column = LEADING_COLUMNS.len() + 2 * index;
        let baseline: Option<i64> = row.get(column)?;
        let carried: Option<i64> = row.get(column + 1)?;
        if let Some(baseline) = baseline {
            let total = baseline.wrapping_add(carried.unwrap_or(0));
            baselines.set(counter, Some(baseline as u64));
            totals.set(counter, Some(total as u64));
        }
    }
    let uptime_ns: Option<i64> = row.get(3)?;
    let uptime = uptime_ns.map(|nanos| Duration::from_nanos(nanos as u64));
    Ok(Account {
        baselines,
        totals,
        time: time_from_sql(row.get(2)?),
        // One that is still to come cannot be from this boot.
        uptime: uptime.filter(|&uptime| uptime <= uptime_now),
        wide: CounterSet::from_repr_truncated(row.get(4)?),
        current: CounterSet::from_repr_truncated(row.get(5)?),
        resetting: CounterSet::from_repr_truncated(row.get(6)?),
    })
}

pub(super) fn save(connection: &Connection, memory: &Memory) -> rusqlite::Result<()> {
    let columns = column_names();
    let mut replace = connection.prepare_cached(&format!(
        "REPLACE INTO accounts ({}) VALUES ({})",
        columns.join(", "),
        vec!["?"; columns.len()].join(", ")
    ))?;
    // In key order, each page of the file is visited once.
    let mut ids: Vec<PortId> = memory.unsaved.accounts.iter().copied().collect();
    ids.sort_unstable();
    for id in ids {
        match memory.accounts.get(&id) {
            Some(account) => replace.execute(params_from_iter(row_of(id, account)))?,
            None => connection.execute(
                "DELETE FROM accounts WHERE guid = ? AND port = ?",
                (guid_to_sql(id.guid), id.port),
            )?,
        };
    }
    Ok(())
}

fn row_of(id: PortId, account: &Account) -> impl Iterator<Item = Option<i64>> {
    let leading = [
        Some(guid_to_sql(id.guid)),
        Some(id.port.into()),
        Some(time_to_sql(account.time)),
        account.uptime.map(|uptime| uptime.as_nanos() as i64),
        Some(account.wide.as_repr().into()),
        Some(account.current.as_repr().into()),
        Some(account.resetting.as_repr().into()),
    ];
    let counters = Counter::ALL.iter().flat_map(|&counter| {
        let baseline = account.baselines.get(counter);
        let carried = match (account.totals.get(counter), baseline) {
            (Some(total), Some(baseline)) => Some(total.wrapping_sub(baseline) as i64),
            _ => None,
        };
        [baseline.map(|baseline| baseline as i64), carried]
    });
    leading.into_iter().chain(counters)
}
