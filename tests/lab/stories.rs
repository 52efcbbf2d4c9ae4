//! The main stories of outage and repair, with a real subnet manager. `src/app/testing/stories`
//! tells many more on the in-memory fabric.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Background, Daemon, Run, Sim, eventually, fat_tree, items, project};

/// 32 hosts on eight leaves, whose ports 5 to 8 lead to four spines: 128 linked ports. This host
/// and the subnet manager are on leaf0001.
fn fabric() -> Sim {
    Sim::new(&fat_tree("32 --radix 8"))
}

/// With no regular discovery to wait for.
fn start_daemon(sim: &Sim) -> Daemon {
    sim.daemon("--state-dir state --discover-interval 1h --snapshot-dir .")
}

/// Each as its severity, its check and its first end.
fn alarms(verdict: &Value) -> Vec<String> {
    let findings = items(&verdict["findings"]).iter();
    let in_short = |finding: &Value| {
        let words = [
            &finding["severity"],
            &finding["check"],
            &finding["ends"][0]["name"],
        ];
        words
            .map(|word| word.as_str().unwrap_or("fabric"))
            .join(" ")
    };
    findings
        .filter(|finding| finding["severity"] != "info")
        .map(in_short)
        .collect()
}

#[track_caller]
fn until_alarms_are(daemon: &Daemon, expected: &[&str]) -> Value {
    daemon.json_until("/api/v1/findings", |verdict| {
        if verdict["status"] == "ok" {
            let coverage = &verdict["coverage"];
            assert_eq!(coverage["read"], coverage["expected"]);
            assert!(coverage["read"].as_u64() >= Some(126), "{coverage}");
        }
        alarms(verdict) == expected && (verdict["status"] == "ok" || !expected.is_empty())
    })
}

fn events_of_kind(sim: &Sim, kind: &str) -> Vec<Value> {
    let log = sim
        .work
        .ibmon("events --state-dir state --json")
        .ok()
        .json();
    let events = items(&log["events"]).iter();
    events
        .filter(|event| event["kind"] == kind)
        .cloned()
        .collect()
}

#[track_caller]
fn until_events(sim: &Sim, kind: &str, count: usize) {
    eventually(kind, || {
        (events_of_kind(sim, kind).len() == count).then_some(())
    });
}

fn relink(sim: &Sim, name: &str, port: u64) {
    sim.console(&format!("ReLink {}[{port}]", sim.id(name)));
}

#[test]
fn a_monitor_that_is_cut_off_says_so_and_recovers() {
    let sim = fabric();
    let daemon = start_daemon(&sim);
    until_alarms_are(&daemon, &[]);
    (5..=8).for_each(|uplink| sim.unlink("leaf0001", uplink));
    let verdict = until_alarms_are(&daemon, &["critical link_lost leaf0001"]);
    assert_eq!(verdict["coverage"]["read"], 8);
    assert_eq!(verdict["coverage"]["expected"], 128);
    assert_eq!(items(&verdict["findings"][0]["hosts"]).len(), 28);

    (5..=8).for_each(|uplink| relink(&sim, "leaf0001", uplink));
    until_alarms_are(&daemon, &[]);
}

#[test]
fn a_spine_dies_and_returns_while_a_host_flaps_and_a_restart_changes_nothing() {
    let sim = fabric();
    sim.set("leaf0003", 2, "LinkDownedCounter", 255);
    let mut daemon = start_daemon(&sim);
    until_alarms_are(&daemon, &["warning counter_saturated leaf0003"]);
    for flap in 1..=5 {
        sim.unlink("leaf0003", 2);
        until_events(&sim, "link_down", flap);
        relink(&sim, "leaf0003", 2);
        until_events(&sim, "link_up", flap);
    }
    let flapping = "warning link_flapping leaf0003";
    until_alarms_are(&daemon, &[flapping]);

    sim.console(&format!("Unlink {}", sim.id("spine0002")));
    let both = ["critical link_lost spine0002", flapping];
    until_alarms_are(&daemon, &both);
    let opened = events_of_kind(&sim, "finding_opened");

    // A check beside the daemon, and one of its snapshot, know what it knows.
    sim.write("daemon.toml", "[state]\ndir = 'state'");
    for flags in [
        "--window 100ms --config daemon.toml",
        "--window 100ms --state-dir state",
        "--from latest.json",
    ] {
        eventually(flags, || {
            let verdict = sim.ibmon(&format!("check --json {flags}")).run().json();
            (alarms(&verdict) == both).then_some(())
        });
    }

    daemon.process.terminate();
    let daemon = start_daemon(&sim);
    let first = daemon.json_until("/api/v1/findings", |verdict| {
        verdict["coverage"]["read"] != 0
    });
    assert_eq!(alarms(&first), both);
    assert_eq!(events_of_kind(&sim, "finding_opened"), opened);

    sim.console(&format!("ReLink {}", sim.id("spine0002")));
    until_alarms_are(&daemon, &[flapping]);
}

#[test]
fn a_hung_spine_is_one_finding_and_leaves_none() {
    let sim = fabric();
    let daemon = start_daemon(&sim);
    until_alarms_are(&daemon, &[]);
    sim.console(&format!("Error {} 100", sim.id("spine0001")));
    until_alarms_are(&daemon, &["critical node_silent spine0001"]);
    sim.console(&format!("Error {} 0", sim.id("spine0001")));
    until_alarms_are(&daemon, &[]);
    assert_eq!(events_of_kind(&sim, "finding_opened").len(), 1);
}

#[test]
fn a_subnet_manager_that_is_restarted_is_found_again() {
    let sim = fabric();
    let daemon = start_daemon(&sim);
    until_alarms_are(&daemon, &[]);
    Command::new("kill").arg(&sim.sm_pid).ok();
    until_alarms_are(&daemon, &["critical sm_missing fabric"]);

    let mut opensm = sim.tool("");
    opensm
        .arg(project("target/lab/bin/opensm"))
        .args(["-s", "0", "-f", "opensm.log"]);
    opensm
        .env("OSM_CACHE_DIR", sim.root())
        .env("OSM_TMP_DIR", sim.root());
    let _opensm = Background::start(&mut opensm, sim.root());
    until_alarms_are(&daemon, &[]);
}

#[test]
fn a_check_from_cron_is_unknown_on_a_damaged_database() {
    let sim = Sim::small();
    sim.write("state/state.db", [b'x'; 5000]);
    sim.ibmon("check --window 100ms --state-dir state")
        .run()
        .exits(3)
        .says("it is damaged");
}
