//! The `accounts` table: each port's last sample and totals.
//!
//! Each counter has two columns: its baseline, and what was carried over clears. The total is their
//! sum. They are about its wide form, if it has one. Its narrow form is then in the `twins` column,
//! which is all but empty on a healthy port.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use rusqlite::{
    Connection, Row, params_from_iter,
    types::{Type, Value},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::columns::{guid_to_sql, read_guid, time_from_sql, time_to_sql};
use crate::{
    model::{Account, Counter, CounterSet, Form, FormAccount, PortId},
    state::memory::Memory,
};

/// Rows are read and written by position, in this order and then that of the counters.
const LEADING_COLUMNS: [&str; 8] = [
    "guid",
    "port",
    "time",
    "uptime_ns",
    "wide",
    "current",
    "resetting",
    "twins",
];
const TWINS_COLUMN: usize = 7;

/// The narrow forms of the counters that have a wide one too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Twins {
    /// A bit for each such counter.
    counters: u32,
    /// A bit for each that the last sample had.
    current: u32,
    /// A zero is left out of these.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    baselines: BTreeMap<Counter, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    totals: BTreeMap<Counter, u64>,
}

impl Twins {
    fn of(narrow: &FormAccount, counters: CounterSet) -> Self {
        let is_needed =
            |&(counter, value): &(Counter, u64)| counters.contains(counter) && value > 0;
        Self {
            counters: counters.as_repr(),
            current: (narrow.current & counters).as_repr(),
            baselines: narrow.baselines().iter().filter(is_needed).collect(),
            totals: narrow.totals().iter().filter(is_needed).collect(),
        }
    }

    fn add_to(&self, narrow: &mut FormAccount) {
        for counter in CounterSet::from_repr_truncated(self.counters) {
            let baseline = self.baselines.get(&counter).copied().unwrap_or(0);
            let total = self.totals.get(&counter).copied().unwrap_or(0);
            narrow.set(counter, baseline, total);
        }
        narrow.current |= CounterSet::from_repr_truncated(self.current);
    }
}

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
    let uptime_ns: Option<i64> = row.get(3)?;
    let uptime = uptime_ns.map(|nanos| Duration::from_nanos(nanos as u64));
    let mut account = Account {
        time: time_from_sql(row.get(2)?),
        // One that is still to come cannot be from this boot.
        uptime: uptime.filter(|&uptime| uptime <= uptime_now),
        resetting: CounterSet::from_repr_truncated(row.get(6)?),
        ..Account::default()
    };

    let wide = CounterSet::from_repr_truncated(row.get(4)?);
    let current = CounterSet::from_repr_truncated(row.get(5)?);
    for (index, &counter) in Counter::ALL.iter().enumerate() {
        let column = LEADING_COLUMNS.len() + 2 * index;
        let baseline: Option<i64> = row.get(column)?;
        let carried: Option<i64> = row.get(column + 1)?;
        if let Some(baseline) = baseline {
            let total = baseline.wrapping_add(carried.unwrap_or(0));
            let form = &mut account.forms[form_in_columns(counter, wide)];
            form.set(counter, baseline as u64, total as u64);
            form.current |= current & counter;
        }
    }

    if let Some(json) = row.get_ref(TWINS_COLUMN)?.as_str_or_null()? {
        let twins: Twins = serde_json::from_str(json).map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(TWINS_COLUMN, Type::Text, error.into())
        })?;
        twins.add_to(&mut account.forms[Form::Narrow]);
    }
    Ok(account)
}

/// `wide` are the counters that have a wide form.
fn form_in_columns(counter: Counter, wide: CounterSet) -> Form {
    if wide.contains(counter) {
        Form::Wide
    } else {
        Form::Narrow
    }
}

pub(super) fn save(connection: &Connection, memory: &Memory) -> anyhow::Result<()> {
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
            Some(account) => replace.execute(params_from_iter(row_of(id, account)?))?,
            None => connection.execute(
                "DELETE FROM accounts WHERE guid = ? AND port = ?",
                (guid_to_sql(id.guid), id.port),
            )?,
        };
    }
    Ok(())
}

fn row_of(id: PortId, account: &Account) -> serde_json::Result<impl Iterator<Item = Value>> {
    let narrow = &account.forms[Form::Narrow];
    let wide = account.forms[Form::Wide].baselines().present();
    let current = account.forms[Form::Wide].current | (narrow.current - wide);
    let in_both_forms = narrow.baselines().present() & wide;
    let twins = if in_both_forms.is_empty() {
        None
    } else {
        Some(serde_json::to_string(&Twins::of(narrow, in_both_forms))?)
    };
    let leading: [Value; LEADING_COLUMNS.len()] = [
        guid_to_sql(id.guid).into(),
        id.port.into(),
        time_to_sql(account.time).into(),
        account.uptime.map(|uptime| uptime.as_nanos() as i64).into(),
        wide.as_repr().into(),
        current.as_repr().into(),
        account.resetting.as_repr().into(),
        twins.into(),
    ];
    let counters = Counter::ALL.iter().flat_map(move |&counter| {
        let form = &account.forms[form_in_columns(counter, wide)];
        let baseline = form.baselines().get(counter);
        let carried = match (form.totals().get(counter), baseline) {
            (Some(total), Some(baseline)) => Some(total.wrapping_sub(baseline) as i64),
            _ => None,
        };
        [
            baseline.map(|baseline| baseline as i64).into(),
            carried.into(),
        ]
    });
    Ok(leading.into_iter().chain(counters))
}
