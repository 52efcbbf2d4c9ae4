//! What users stored with a release opens in every later one. The samples never change.
//! They are of `Sim::small`, after a trunk was unplugged and a counter filled and was reset. In
//! that of version 2, another trunk has also gone down five times.

use std::fs;

use serde_json::Value;

use crate::{
    harness::{Desk, Run, Sim, eventually, items, nodes, port, project, wait_until},
    schemas::assert_fits,
};

fn copy_samples(desk: &Desk) {
    for name in ["snapshot.json", "plan.json", "state.db"] {
        let sample = fs::read(project("tests/samples/v1").join(name)).unwrap();
        desk.write(name, sample);
    }
}

/// Whether `whole` is `part`, but for the keys that a later release may add.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(part)) => part.iter().all(|(key, value)| holds(&whole[key], value)),
        (Value::Array(whole), Value::Array(part)) => {
            let mut pairs = whole.iter().zip(part);
            whole.len() == part.len() && pairs.all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}

#[test]
fn a_snapshot_of_version_1_is_read_whole() {
    let desk = Desk::with(&[]);
    copy_samples(&desk);
    let stored = desk.read("snapshot.json");
    assert_fits("snapshot", &stored);

    let read_back = desk
        .ibmon("counters --from snapshot.json --node-name-map /dev/null --json")
        .run()
        .exits(3)
        .json();
    let stored: Value = serde_json::from_str(&stored).unwrap();
    assert!(holds(&read_back, &stored), "{read_back}");
}

/// The port GUID of each node whose counters were read.
fn devices_read(snapshot: &Value) -> Vec<&str> {
    let mut guids = Vec::new();
    for node in nodes(snapshot) {
        let first_port = &node["ports"][0];
        if first_port["counters"].is_object() {
            guids.push(first_port["guid"].as_str().unwrap());
        }
    }
    guids
}

fn devices_planned_for<'a>(plan: &'a Value, sampler: &str) -> Vec<&'a str> {
    let mut guids = Vec::new();
    for (guid, its_sampler) in plan["devices"].as_object().unwrap() {
        if its_sampler == sampler {
            guids.push(guid.as_str());
        }
    }
    guids
}

#[test]
fn a_plan_of_version_1_gives_a_sampler_its_devices() {
    let sim = Sim::small();
    copy_samples(&sim);
    let stored = sim.read("plan.json");
    assert_fits("plan-file", &stored);

    let plan: Value = serde_json::from_str(&stored).unwrap();
    let snapshot = sim
        .daemon("--plan plan.json --sampler node00001")
        .snapshot_until(|_| true);
    assert_eq!(
        devices_read(&snapshot),
        devices_planned_for(&plan, "node00001")
    );
    assert_eq!(snapshot["fabrics"][0]["name"], "compute");
}

#[test]
fn a_state_database_of_version_1_keeps_its_totals_links_findings_and_events() {
    let sim = Sim::small();
    copy_samples(&sim);
    sim.write(
        "long.toml",
        "[state]\nforget_after = '100y'\nkeep_events = '100y'",
    );

    let events = sim
        .ibmon("events --state-dir . --since 100y --json")
        .ok()
        .json();
    let kinds: Vec<&Value> = items(&events["events"])
        .iter()
        .map(|event| &event["kind"])
        .collect();
    assert_eq!(kinds, ["link_down", "counter_reset", "finding_opened"]);

    sim.console(&format!("Unlink {}[5]", sim.id("leaf0003")));
    sim.set("leaf0002", 2, "SymbolErrorCounter", 7);
    let verdict = sim
        .ibmon("check --config long.toml --state-dir . --json")
        .run()
        .json();
    let lost = items(&verdict["findings"])
        .iter()
        .find(|finding| finding["check"] == "link_lost")
        .unwrap();
    assert_eq!(lost["fabric"], "compute");
    assert_eq!(lost["since"], "2026-12-25T16:27:02.13Z");

    let snapshot = sim
        .ibmon("counters --config long.toml --state-dir . --json")
        .run()
        .json();
    let totals = &port(&snapshot, "leaf0002", 2)["totals"];
    assert_eq!(totals["SymbolErrorCounter"], 65_535 + 7);
}

#[test]
fn a_state_database_of_version_2_keeps_its_totals_findings_and_events() {
    let sim = Sim::small();
    sim.write(
        "state.db",
        fs::read(project("tests/samples/v2/state.db")).unwrap(),
    );
    sim.write(
        "long.toml",
        "[state]\nforget_after = '100y'\nkeep_events = '100y'",
    );
    sim.unlink("leaf0003", 5);
    sim.ibmon("check --config long.toml --state-dir . --window 100ms")
        .run()
        .exits(1);

    let log = sim
        .ibmon("events --state-dir . --since 100y --json")
        .ok()
        .json();
    let is_about_the_loss = |event: &&Value| {
        event["finding"]
            .as_str()
            .is_some_and(|id| id.starts_with("link_lost/"))
    };
    let of_the_loss: Vec<&Value> = items(&log["events"])
        .iter()
        .filter(is_about_the_loss)
        .collect();
    assert_eq!(of_the_loss.len(), 1);
    assert_eq!(items(&of_the_loss[0]["hosts"]).len(), 4);

    let snapshot = sim
        .ibmon("counters --config long.toml --state-dir . --json")
        .run()
        .json();
    assert_eq!(
        port(&snapshot, "leaf0002", 2)["totals"]["SymbolErrorCounter"],
        65_535
    );
}

/// The sample owes its target the death of a spine, which is now back.
#[test]
fn silences_and_owed_notifications_of_version_1_are_kept() {
    let sim = Sim::small();
    for name in ["silences.json", "notify-f247cb2e.json"] {
        let sample = fs::read(project("tests/samples/v1").join(name)).unwrap();
        sim.write(&format!("state/{name}"), sample);
    }
    sim.ibmon("silence list --state-dir state")
        .ok()
        .says("node00005  link_errors  a cable is on order");

    sim.write(
        "ibmon.toml",
        "[[notify]]\nname = 'file'\ncommand = ['tee', '-a', 'told']",
    );
    sim.write("told", "");
    let _daemon = sim.daemon("--config ibmon.toml --state-dir state");
    let messages = eventually("two messages", || {
        let told = sim.read("told");
        let messages: Vec<Value> = told.lines().flat_map(serde_json::from_str).collect();
        (messages.len() == 2).then_some(messages)
    });
    assert_eq!(messages[0]["opened"][0]["ends"][0]["name"], "spine0002");
    assert_eq!(
        messages[1]["closed"][0]["id"],
        messages[0]["opened"][0]["id"]
    );
}

/// In the sample, the target has been told of these three faults. One is then repaired.
fn tells_only_of_the_repair(sample: &str) {
    let sim = Sim::small();
    for name in ["state.db", "notify-f247cb2e.json"] {
        let path = project("tests/samples").join(sample).join(name);
        sim.write(&format!("state/{name}"), fs::read(path).unwrap());
    }
    sim.unlink("leaf0003", 5);
    sim.console(&format!("Unlink {}", sim.id("spine0002")));
    sim.console(&format!("Error {} 100", sim.id("node00007")));
    wait_until("routes around the faults", || {
        let snapshot = sim.ibmon("counters --json").run().json();
        items(&snapshot["fabrics"][0]["gaps"]).len() == 1
    });

    sim.write(
        "ibmon.toml",
        "[state]\nforget_after = '100y'\n[[notify]]\nname = 'file'\ncommand = ['tee', '-a', 'told']",
    );
    sim.write("told", "");
    let daemon = sim.daemon("--config ibmon.toml --state-dir state");
    daemon.wait_for_sweeps(4);
    sim.ibmon(&format!("check --url {}", daemon.url()))
        .run()
        .says("1 critical, 2 warnings");

    sim.console(&format!("ReLink {}[5]", sim.id("leaf0003")));
    let first: Value = eventually("a message", || {
        serde_json::from_str(sim.read("told").lines().next()?).ok()
    });
    assert_eq!(items(&first["opened"]).len(), 0, "{first}");
    assert_eq!(items(&first["closed"]).len(), 1, "{first}");
    assert_eq!(first["closed"][0]["id"], "link_lost/0xb8cef603000000f0:5");
}

#[test]
fn what_was_told_with_a_state_database_of_version_3_is_not_told_again() {
    tells_only_of_the_repair("v3/told");
}

#[test]
fn what_was_told_with_a_state_database_of_version_5_is_not_told_again() {
    tells_only_of_the_repair("v5/told");
}

/// In the sample, job 4711 met a bad cable and ended. The daemon stopped while 4712 was running.
#[test]
fn jobs_of_version_1_keep_their_verdicts() {
    let sim = Sim::small();
    sim.write(
        "state/jobs.db",
        fs::read(project("tests/samples/v1/jobs.db")).unwrap(),
    );
    sim.write("ibmon.toml", "[state]\nkeep_events = '100y'");
    sim.write("jobs.csv", "id,user,name,start,hosts\n");
    let daemon = sim.daemon("--config ibmon.toml --state-dir state --jobs jobs.csv");
    daemon.wait_for_sweeps(2);
    let check = |id: &str| {
        sim.ibmon(&format!("check --job {id} --url {}", daemon.url()))
            .run()
    };

    check("4711")
        .exits(2)
        .says("Job 4711 (train) of alice on node[00005-00008]")
        .says("18.4 kb/s out")
        .says("leaf0002 port 2 counted SymbolErrorCounter 60000");
    check("4712").exits(0).says("watched for 22s");
}

/// In the sample, of ConnectX-7 devices, node00003 counted 60,000 symbol errors, was reset, and counted
/// 5 more.
#[test]
fn a_state_database_of_version_4_keeps_the_totals_of_both_forms() {
    let sim = Sim::small();
    let sample = fs::read(project("tests/samples/v4/state.db")).unwrap();
    sim.write("state.db", sample);
    sim.write("long.toml", "[state]\nforget_after = '100y'");
    sim.set("node00003", 1, "SymbolErrorCounter", 7);
    let mut counters = sim.ibmon("counters --config long.toml --state-dir . --json");
    let snapshot = counters.env("MADTAP_PMA", "connectx7").ok().json();
    let totals = &port(&snapshot, "node00003", 1)["totals"];
    assert_eq!(totals["SymbolErrorCounter"], 60_007);
}

/// In the sample, node00006's cable fell twice and was then repaired, and node00003's fell once.
#[test]
fn a_state_database_of_version_6_keeps_its_falls_and_repairs() {
    let desk = Desk::with(&[]);
    let sample = fs::read(project("tests/samples/v6/state.db")).unwrap();
    desk.write("state.db", sample);
    desk.ibmon("check node00006 --state-dir . --since 100y")
        .run()
        .says("went down 2 times");
    desk.ibmon("events node00006 --state-dir . --since 100y")
        .ok()
        .says("new cable");
    let ranking = desk
        .ibmon("events --summary --state-dir . --since 100y")
        .ok();
    assert!(ranking.out.contains("node00003"), "{}", ranking.out);
    assert!(!ranking.out.contains("node00006"), "{}", ranking.out);
}

#[test]
fn the_falls_in_the_events_of_version_2_are_ranked() {
    let desk = Desk::with(&[]);
    let sample = fs::read(project("tests/samples/v2/state.db")).unwrap();
    desk.write("state.db", sample);
    desk.ibmon("events --summary --state-dir . --since 100y")
        .ok()
        .says("leaf0003 port 5");
}

/// In the sample, of NDR switches, the plan calls gpu2's cable CBL-7, and that has been unplugged.
#[test]
fn a_state_database_of_version_7_keeps_its_labels_and_cable_ids() {
    let desk = Desk::with(&[]);
    let sample = fs::read(project("tests/samples/v7/state.db")).unwrap();
    desk.write("state.db", sample);
    for what in ["CBL-7", "0xfc6a1c0300200040:1/2"] {
        desk.ibmon(&format!("events {what} --state-dir . --since 100y"))
            .ok()
            .says("port 2 (cage 1/2) to gpu2 mlx5_0 port 1 went down");
    }
    desk.ibmon("check gpu2 --state-dir . --since 100y")
        .run()
        .says("WARNING miscabled");
}

/// In the sample, node00003's cable has errors, and node00002 has left.
#[test]
fn a_state_database_of_version_8_tells_whom_its_findings_touched() {
    let desk = Desk::with(&[]);
    let sample = fs::read(project("tests/samples/v8/state.db")).unwrap();
    desk.write("state.db", sample);
    let checks_of = |host: &str| {
        let line = format!("check {host} --state-dir . --since 100y --json");
        let verdict = desk.ibmon(&line).run().json();
        let findings = items(&verdict["findings"]).iter();
        Vec::from_iter(findings.map(|it| it["check"].clone()))
    };
    assert!(checks_of("node00001").is_empty());
    assert_eq!(checks_of("node00002"), ["link_lost"]);
    assert_eq!(checks_of("node00003"), ["link_errors"]);
}

/// In the sample, node00002 is held for its errors.
#[test]
fn a_record_of_drains_of_version_1_is_told_of_until_the_scheduler_answers() {
    let sim = Sim::small();
    sim.write(
        "drain.json",
        fs::read(project("tests/samples/v1/drain.json")).unwrap(),
    );
    sim.write(
        "ibmon.toml",
        "[drain]\nscheduler = 'slurm'\nscontrol = 'false'",
    );
    let daemon = sim.daemon("--config ibmon.toml --state-dir .");
    daemon
        .process
        .logs("ibmon keeps jobs off node00002, for link_errors on mlx5_0");
}
