//! What users stored with a release opens in every later one. The samples never change.
//! They are of `Sim::small`, after a trunk was unplugged and a counter filled and was reset.

use std::fs;

use serde_json::{Value, json};

use crate::{
    harness::{Desk, Run, Sim, items, nodes, port, project},
    schemas::assert_fits,
};

fn copy_samples(desk: &Desk) {
    for name in ["snapshot.json", "plan.json", "state.db"] {
        desk.write(
            name,
            fs::read(project("tests/samples/v1").join(name)).unwrap(),
        );
    }
}

/// A later release may add keys.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(part)) => part.iter().all(|(key, value)| holds(&whole[key], value)),
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len()
                && whole
                    .iter()
                    .zip(part)
                    .all(|(whole, part)| holds(whole, part))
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
    let read = desk
        .ibmon("counters --from snapshot.json --node-name-map /dev/null --json")
        .run()
        .exits(3)
        .json();
    assert!(
        holds(&read, &serde_json::from_str(&stored).unwrap()),
        "{read}"
    );
}

#[test]
fn a_plan_of_version_1_gives_a_sampler_its_devices() {
    let sim = Sim::small();
    copy_samples(&sim);
    assert_fits("plan-file", &sim.read("plan.json"));
    let plan: Value = serde_json::from_str(&sim.read("plan.json")).unwrap();
    let snapshot = sim
        .daemon("--plan plan.json --sampler node00001")
        .snapshot_until(|_| true);
    let read = nodes(&snapshot)
        .iter()
        .map(|node| &node["ports"][0])
        .filter(|port| port["counters"].is_object());
    let planned = plan["devices"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|entry| entry.1 == "node00001");
    assert_eq!(
        read.map(|port| port["guid"].as_str().unwrap())
            .collect::<Vec<_>>(),
        planned.map(|entry| entry.0).collect::<Vec<_>>()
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
    let kinds: Vec<_> = items(&events["events"])
        .iter()
        .map(|event| &event["kind"])
        .collect();
    assert_eq!(
        json!(kinds),
        json!(["link_down", "counter_reset", "finding_opened"])
    );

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
    assert_eq!(
        (&lost["fabric"], &lost["since"]),
        (&json!("compute"), &json!("2026-12-25T16:27:02.13Z"))
    );
    let snapshot = sim
        .ibmon("counters --config long.toml --state-dir . --json")
        .run()
        .json();
    assert_eq!(
        port(&snapshot, "leaf0002", 2)["totals"]["SymbolErrorCounter"],
        65_535 + 7
    );
}
