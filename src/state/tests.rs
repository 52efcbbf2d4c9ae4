//! What is kept between runs, and what happens when it cannot be.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rusqlite::Connection;

use super::{Boot, State, read_events};
use crate::{
    app::testing::{Logs, Rig, SimAdapter, World},
    model::{Counter::*, EventKind, Fabric, Guid, PortId, Severity, Topology},
    output::format::{Snapshot, prometheus},
};

fn rig() -> Rig {
    Rig::new(World::tree(1, 3, 0)).resetting_at(80)
}

fn state_dir(rig: &Rig) -> PathBuf {
    rig.dir.path().join("state")
}

/// Sweeps, and returns node2's total of symbol errors.
fn swept_total(rig: &mut Rig) -> Option<u64> {
    let fabric = rig.sweep();
    rig.total(&fabric, "node2", 1, SymbolErrors)
}

/// The symbol errors that node2 itself holds.
fn on_device(rig: &Rig) -> u64 {
    rig.lab.world().port("node2", 1).narrow[SymbolErrors as usize]
}

#[test]
fn totals_outlive_restarts_reboots_absence_and_new_lids() {
    const PAST_SIGNED_RANGE: u64 = (1 << 63) + 5;
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    rig.count("node2", 1, XmitData, PAST_SIGNED_RANGE);
    assert_eq!(swept_total(&mut rig), Some(60_000));

    rig.stop();
    rig.count("node2", 1, SymbolErrors, 40);
    assert_eq!(swept_total(&mut rig), Some(60_040));

    rig.lab.world().unplug("node2", 1);
    rig.stop();
    assert_eq!(swept_total(&mut rig), None);

    rig.lab.world().port("node2", 1).reboot();
    rig.lab.world().port("node2", 1).lid = 77;
    rig.lab.world().plug(("node2", 1), ("leaf1", 4));
    rig.count("node2", 1, SymbolErrors, 2);
    rig.rediscover();
    let fabric = rig.sweep();
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(60_042));
    assert_eq!(
        rig.total(&fabric, "node2", 1, XmitData),
        Some(PAST_SIGNED_RANGE)
    );
}

#[test]
fn rates_span_runs_but_not_a_reboot_of_this_host() {
    let mut rig = rig();
    let mut run_has_rates = |boot_id| {
        rig.boot_id = String::from(boot_id);
        let fabric = rig.sweep();
        rig.stop();
        let rates = rig.reading(&fabric, "node2", 1).unwrap().rates.as_ref();
        rates.is_some_and(|rates| rates.iter().next().is_some())
    };
    assert!(!run_has_rates("first"));
    assert!(run_has_rates("first"));
    assert!(!run_has_rates("second"));
}

#[test]
fn while_nothing_can_be_stored_nothing_is_reset_and_that_is_said_once() {
    let mut rig = rig();
    rig.sweep();
    rig.state().execute("PRAGMA query_only = ON");
    rig.count("node2", 1, SymbolErrors, 60_000);
    Logs::take();
    for _ in 0..3 {
        let fabric = rig.sweep();
        assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(60_000));
        assert_eq!(fabric.faults.len(), 1);
    }
    assert!(rig.record().permit.is_none());
    assert_eq!(on_device(&rig), 60_000);
    assert_eq!(Logs::take().len(), 1);

    rig.state().execute("PRAGMA query_only = OFF");
    assert!(rig.sweep().faults.is_empty());
    assert!(Logs::take()[0].contains("no longer"));
    rig.stop();
    assert_eq!(on_device(&rig), 0);
    assert_eq!(swept_total(&mut rig), Some(60_000));
}

/// `words` must be in the fault that the sweep reports.
#[track_caller]
fn assert_spoilt_database_is_left_alone(words: &str, spoil: fn(&Path)) {
    let mut rig = rig();
    rig.sweep();
    rig.stop();
    let path = state_dir(&rig).join("state.db");
    spoil(&path);
    let before = fs::read(&path).unwrap();

    rig.count("node2", 1, SymbolErrors, 60_000);
    let fabric = rig.sweep();
    rig.stop();
    assert!(fabric.faults[0].contains(words), "{:?}", fabric.faults);
    assert_eq!(fabric.ports_read().count(), 6);
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), None);
    assert_eq!(on_device(&rig), 60_000);
    assert!(fs::read(&path).unwrap() == before);
}

fn set_pragma(path: &Path, name: &str, value: i32) {
    let connection = Connection::open(path).unwrap();
    connection.pragma_update(None, name, value).unwrap();
}

#[test]
fn a_damaged_foreign_or_newer_database_is_left_as_it_is() {
    assert_spoilt_database_is_left_alone("damaged", |path| fs::write(path, [b'x'; 5000]).unwrap());
    assert_spoilt_database_is_left_alone("not ibmon's", |path| {
        set_pragma(path, "application_id", 7)
    });
    assert_spoilt_database_is_left_alone("upgrade ibmon", |path| {
        set_pragma(path, "user_version", 99)
    });
}

#[test]
fn a_second_user_of_the_directory_is_told_who_has_it_but_a_reader_needs_no_lock() {
    let mut rig = rig();
    rig.sweep();
    let second = State::open(&state_dir(&rig), "second", Duration::MAX, Boot::current());
    let refusal = second.err().unwrap().to_string();
    assert!(refusal.contains("held by a test (pid"), "{refusal}");

    let reader = Connection::open(state_dir(&rig).join("state.db")).unwrap();
    let accounts = reader.query_row("SELECT count(*) FROM accounts", [], |row| row.get(0));
    assert_eq!(accounts, Ok(6));
}

#[test]
fn a_sweep_in_which_nothing_changed_writes_nothing() {
    let mut rig = rig();
    rig.sweep();
    let log = state_dir(&rig).join("state.db-wal");
    let before = fs::read(&log).unwrap();
    rig.rediscover();
    rig.sweep();
    assert!(fs::read(&log).unwrap() == before);
}

#[test]
fn a_port_that_is_gone_for_long_is_forgotten() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    rig.sweep();
    let much_later = SystemTime::now() + Duration::from_secs(91 * 86_400);
    let nothing = Topology::default();
    let uptime = rig.lab.now() + Duration::from_secs(91 * 86_400);
    rig.state()
        .read_clock(crate::model::Time::new(much_later), uptime);
    rig.state().keep_up("mlx5_0:1", &nothing, much_later);
    rig.state().save().unwrap();
    rig.stop();
    assert_eq!(swept_total(&mut rig), Some(0));
}

#[test]
fn names_of_fabrics_and_of_rebooting_hosts_are_remembered() {
    let mut rig = rig();
    rig.sweep();
    rig.stop();
    let other_host = rig.lab.world().index("node3");
    let rebooting = rig.lab.world().id("node2", 1).guid;
    rig.lab.world().adapters = vec![SimAdapter::new("mlx5_7", other_host)];
    rig.lab.world().device("node2").description = "localhost HCA-1".into();
    let fabric = rig.sweep();
    let node = fabric.topology.node(rebooting).unwrap();
    assert_eq!(fabric.name(), "mlx5_0:1");
    assert_eq!(node.name, "localhost HCA-1");
    assert_eq!(node.label(), "node2 mlx5_0");
}

#[test]
fn nothing_is_reset_once_the_database_has_been_replaced() {
    let mut rig = rig();
    rig.sweep();
    let path = state_dir(&rig).join("state.db");
    fs::copy(&path, path.with_extension("backup")).unwrap();
    fs::rename(path.with_extension("backup"), path).unwrap();
    rig.count("node2", 1, SymbolErrors, 60_000);
    assert!(rig.sweep().faults[0].contains("replaced"));
    assert_eq!(on_device(&rig), 60_000);
}

#[test]
fn an_event_of_format_1_gets_its_severity_from_its_summary() {
    let directory = tempfile::tempdir().unwrap();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/state.db");
    fs::copy(sample, directory.path().join("state.db")).unwrap();
    let mut events = read_events(directory.path(), Duration::MAX, 1000).unwrap();
    events.retain(|event| event.kind == EventKind::FindingOpened);
    assert!(!events.is_empty());
    for event in events {
        let severity = event.severity.unwrap_or(Severity::Info);
        assert!(event.summary.starts_with(&severity.to_string()));
    }
}

#[test]
fn a_database_that_is_emptied_under_a_running_daemon_gets_all_the_totals_again() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    rig.sweep();
    fs::write(state_dir(&rig).join("state.db"), "").unwrap();
    rig.count("node3", 1, SymbolErrors, 60_000);
    let fabric = rig.sweep();
    assert!(fabric.faults.is_empty());
    assert!(
        fabric
            .past
            .unwrap()
            .trouble
            .as_ref()
            .unwrap()
            .error
            .contains("lost its events")
    );
    rig.stop();
    assert_eq!(on_device(&rig), 0);
    assert_eq!(swept_total(&mut rig), Some(60_000));
}

#[test]
fn no_total_is_exported_while_the_stored_ones_cannot_be_read() {
    let mut rig = rig();
    let exports_totals = |fabric: Fabric| {
        let snapshot = Snapshot::new("admin1", [&fabric]);
        let mut metrics = Vec::new();
        prometheus::write_once(&snapshot, &Default::default(), &mut metrics).unwrap();
        String::from_utf8(metrics)
            .unwrap()
            .contains("ibmon_port_symbol_error_total{")
    };
    assert!(exports_totals(rig.sweep()));
    rig.stop();
    fs::write(state_dir(&rig).join("state.db"), [b'x'; 5000]).unwrap();
    assert!(!exports_totals(rig.sweep()));
}

#[test]
fn no_rate_is_drawn_across_an_outage() {
    let mut rig = rig();
    rig.sweep();
    rig.lab.pass(3600);
    rig.count("node2", 1, XmitData, 1000);
    rig.count("node2", 1, SymbolErrors, 7);
    let fabric = rig.sweep();
    let rates = rig
        .reading(&fabric, "node2", 1)
        .unwrap()
        .rates
        .as_ref()
        .unwrap();
    assert_eq!(rates.iter().count(), 0);
    assert_eq!(rates.rise(SymbolErrors), 7);
}

#[test]
fn the_falls_and_the_master_in_a_memo_of_format_1_are_migrated() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.db");
    fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/state.db"),
        &path,
    )
    .unwrap();
    let add_falls = "UPDATE memos SET memo = json_set(memo, '$.failures', json(?))";
    let falls = r#"[["0x0c42a10300000010", 1, 600.0, 2], ["0x0c42a10300000010", 1, 30.0, 1]]"#;
    Connection::open(&path)
        .unwrap()
        .execute(add_falls, [falls])
        .unwrap();

    let state = State::open(directory.path(), "a test", Duration::MAX, Boot::current()).unwrap();
    let guid = Guid::from(0x0c42_a103_0000_0010);
    let record = &state.memory.fabrics["compute"];
    assert_eq!(record.last_master, Some(guid));
    let falls = state.memory.pasts[&PortId { guid, port: 1 }].falls.iter();
    let ages = falls
        .clone()
        .map(|fall| record.swept_at.unwrap().since(fall.until).as_secs());
    assert!(ages.eq([600, 30]));
    assert!(falls.map(|fall| fall.count).eq([2, 1]));
}
