use std::{fs, path::Path, sync::Arc, time::Duration};

use rusqlite::Connection;

use super::{Boot, State};
use crate::{
    app::testing::{Logs, Rig, World},
    model::{Counter::*, Fabric},
};

fn rig() -> Rig {
    Rig::new(World::tree(1, 3, 0)).resetting_at(80)
}

fn symbol_errors(rig: &mut Rig) -> Option<u64> {
    let fabric = rig.sweep();
    rig.total(&fabric, "node2", 1, SymbolErrors)
}

fn on_device(rig: &Rig) -> u64 {
    rig.lab.world().jack("node2", 1).narrow[SymbolErrors as usize]
}

fn execute(rig: &Rig, sql: &str) {
    rig.running.as_ref().unwrap().1.state.lock().execute(sql);
}

#[test]
fn totals_outlive_restarts_reboots_absence_and_new_lids() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    rig.count("node2", 1, XmitData, (1 << 63) + 5);
    assert_eq!(symbol_errors(&mut rig), Some(60_000));
    rig.stop();
    rig.count("node2", 1, SymbolErrors, 40);
    assert_eq!(symbol_errors(&mut rig), Some(60_040));

    rig.lab.world().unplug("node2", 1);
    rig.stop();
    assert_eq!(symbol_errors(&mut rig), None);
    rig.lab.world().jack("node2", 1).reboot();
    rig.lab.world().jack("node2", 1).lid = 77;
    rig.lab.world().plug(("node2", 1), ("leaf1", 4));
    rig.count("node2", 1, SymbolErrors, 2);
    rig.rediscover();
    let fabric = rig.sweep();
    assert_eq!(
        [SymbolErrors, XmitData].map(|counter| rig.total(&fabric, "node2", 1, counter)),
        [Some(60_042), Some((1 << 63) + 5)]
    );
}

#[test]
fn rates_span_runs_but_not_a_reboot_of_this_host() {
    let mut rig = rig();
    for (boot_id, has_rates) in [("first", false), ("first", true), ("second", false)] {
        rig.boot_id = boot_id;
        let fabric = rig.sweep();
        assert_eq!(
            rig.reading(&fabric, "node2", 1).unwrap().rates.is_some(),
            has_rates
        );
        rig.stop();
    }
}

#[test]
fn while_nothing_can_be_stored_nothing_is_reset_and_that_is_said_once() {
    let mut rig = rig();
    rig.sweep();
    execute(&rig, "PRAGMA query_only = ON");
    rig.count("node2", 1, SymbolErrors, 60_000);
    Logs::take();
    for _ in 0..3 {
        let fabric = rig.sweep();
        assert_eq!(
            (
                rig.total(&fabric, "node2", 1, SymbolErrors),
                fabric.faults.len()
            ),
            (Some(60_000), 1)
        );
    }
    assert_eq!((on_device(&rig), Logs::take().len()), (60_000, 1));
    execute(&rig, "PRAGMA query_only = OFF");
    assert!(rig.sweep().faults.is_empty());
    assert!(Logs::take()[0].contains("no longer"));
    rig.stop();
    assert_eq!(
        (on_device(&rig), symbol_errors(&mut rig)),
        (0, Some(60_000))
    );
}

#[test]
fn a_damaged_foreign_or_newer_database_is_left_as_it_is() {
    let spoilers: [(_, fn(&Path)); 3] = [
        ("damaged", |path| fs::write(path, [b'x'; 5000]).unwrap()),
        ("not ibmon's", |path| {
            Connection::open(path)
                .unwrap()
                .pragma_update(None, "application_id", 7)
                .unwrap()
        }),
        ("upgrade ibmon", |path| {
            Connection::open(path)
                .unwrap()
                .pragma_update(None, "user_version", 99)
                .unwrap()
        }),
    ];
    for (words, spoil) in spoilers {
        let mut rig = rig();
        rig.sweep();
        rig.stop();
        let path = rig.dir.path().join("state/state.db");
        spoil(&path);
        let before = fs::read(&path).unwrap();
        rig.count("node2", 1, SymbolErrors, 60_000);
        let fabric = rig.sweep();
        rig.stop();
        assert!(fabric.faults[0].contains(words), "{:?}", fabric.faults);
        assert_eq!(
            (
                fabric.read_ports().count(),
                rig.total(&fabric, "node2", 1, SymbolErrors)
            ),
            (6, None)
        );
        assert!(on_device(&rig) == 60_000 && fs::read(&path).unwrap() == before);
    }
}

#[test]
fn a_second_user_of_the_directory_is_told_who_has_it_but_a_reader_needs_no_lock() {
    let mut rig = rig();
    rig.sweep();
    let path = rig.dir.path().join("state");
    let refusal = State::open(&path, "second", Duration::MAX, Boot::current())
        .err()
        .unwrap()
        .to_string();
    assert!(refusal.contains("held by a test (pid"), "{refusal}");
    let reader = Connection::open(path.join("state.db")).unwrap();
    assert_eq!(
        reader.query_row("SELECT count(*) FROM accounts", [], |row| row.get(0)),
        Ok(6)
    );
}

#[test]
fn a_sweep_in_which_nothing_changed_writes_nothing() {
    let mut rig = rig();
    rig.sweep();
    let log = rig.dir.path().join("state/state.db-wal");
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
    let mut much_later = Fabric::new("mlx5_0:1".into(), Arc::default());
    much_later.time = Some(std::time::SystemTime::now() + Duration::from_secs(91 * 86_400));
    rig.running
        .as_ref()
        .unwrap()
        .1
        .state
        .lock()
        .record(&mut much_later)
        .unwrap();
    rig.stop();
    assert_eq!(symbol_errors(&mut rig), Some(0));
}

#[test]
fn names_of_fabrics_and_of_rebooting_hosts_are_remembered() {
    let mut rig = rig();
    rig.sweep();
    rig.stop();
    let (host, id) = {
        let world = rig.lab.world();
        (world.index("node3"), world.id("node2", 1))
    };
    rig.lab.world().adapters = vec![("mlx5_7".into(), host)];
    rig.lab.world().device("node2").description = "localhost HCA-1".into();
    let fabric = rig.sweep();
    let node = fabric.topology.node(id.guid).unwrap();
    assert_eq!(
        (fabric.name(), node.name.as_str(), node.label()),
        ("mlx5_0:1", "localhost HCA-1", "node2 mlx5_0")
    );
}

#[test]
fn nothing_is_reset_once_the_database_has_been_replaced() {
    let mut rig = rig();
    rig.sweep();
    let path = rig.dir.path().join("state/state.db");
    fs::copy(&path, path.with_extension("backup")).unwrap();
    fs::rename(path.with_extension("backup"), path).unwrap();
    rig.count("node2", 1, SymbolErrors, 60_000);
    assert!(rig.sweep().faults[0].contains("replaced"));
    assert_eq!(on_device(&rig), 60_000);
}
