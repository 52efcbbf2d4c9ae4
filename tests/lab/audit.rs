//! `ibmon audit` under a real OpenSM with several partitions, with `smpquery` and `saquery` as oracles.

use std::{collections::BTreeMap, process::Command};

use itertools::Itertools;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    harness::{Background, Run, Sim, Webhook, items, wait_until},
    schemas::assert_fits,
};

fn host(number: usize) -> String {
    format!("node{number:05}")
}

/// node00001 manages. Two tenants share node00011, of which they are only limited members, and
/// node00012 belongs to nobody.
fn with_tenants() -> (Sim, Background) {
    let sim = Sim::small();
    let snapshot = sim.ibmon("discover --json").ok().json();
    let guid_of = |number: usize| {
        let nodes = items(&snapshot["fabrics"][0]["nodes"]).iter();
        let mut named = nodes.filter(|it| it["name"].as_str().unwrap().starts_with(&host(number)));
        named.next().unwrap()["ports"][0]["guid"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let members = |numbers: std::ops::RangeInclusive<usize>, membership: &str| {
        numbers
            .map(|it| format!("{}={membership}", guid_of(it)))
            .join(", ")
    };
    let lines = [
        "Default=0x7fff : ALL=limited, ALL_SWITCHES=full, SELF=full ;".to_owned(),
        format!("red=0x10 : {} ;", members(2..=6, "full")),
        format!("blue=0x20 : {} ;", members(7..=10, "full")),
        format!(
            "storage=0x30 : {}, {} ;",
            members(11..=11, "full"),
            members(5..=8, "limited")
        ),
    ];
    sim.write("partitions.conf", lines.join("\n") + "\n");
    Command::new("kill").arg(&sim.sm_pid).ok();
    wait_until("the first manager's end", || {
        !sim.ibmon("sm --json").run().out.contains("master")
    });
    let opensm = sim.take_over_from(&host(1), "-P partitions.conf");
    (sim, opensm)
}

/// What a snapshot's `settings` or `tables` have for that port.
fn record_of<'a>(by_port: &'a Value, guid: &str, port: &Value) -> &'a Value {
    let has_it = |it: &&Value| {
        it["ports"][guid]
            .as_array()
            .is_some_and(|ports| ports.contains(port))
    };
    items(&by_port["alike"]).iter().find(has_it).unwrap()
}

fn partitions_in(smpquery: &str) -> Value {
    let words = smpquery.split_whitespace();
    let pkeys = words.filter_map(|it| u16::from_str_radix(it.strip_prefix("0x")?, 16).ok());
    let entry = |pkey: u16| {
        let membership = if pkey >= 0x8000 { "full" } else { "limited" };
        (format!("{:#06x}", pkey & 0x7FFF), membership)
    };
    json!(
        pkeys
            .filter(|it| it & 0x7FFF != 0)
            .map(entry)
            .collect::<BTreeMap<_, _>>()
    )
}

fn field_in<'a>(smpquery: &'a str, name: &str) -> &'a str {
    let value = smpquery
        .lines()
        .find_map(|it| it.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap().trim_start_matches('.')
}

#[test]
fn every_table_and_setting_agrees_with_smpquery() {
    let (sim, _opensm) = with_tenants();
    let saved = sim.ibmon("discover --audit --json").ok();
    assert_fits("snapshot", &saved.out);
    let fabric = &saved.json()["fabrics"][0];
    let mut tables_compared = 0;
    for node in items(&fabric["nodes"]) {
        let is_switch = node["type"] == "switch";
        for port in items(&node["ports"])
            .iter()
            .filter(|it| it["state"] == "active")
        {
            let (guid, number) = (node["guid"].as_str().unwrap(), &port["number"]);
            let ask = |what| {
                sim.tool(&format!("smpquery {what} {} {number}", port["lid"]))
                    .ok()
                    .out
            };
            let tables = record_of(&fabric["tables"], guid, number);
            if !tables["partitions"].is_null() {
                assert_eq!(tables["partitions"], partitions_in(&ask("pkeys")));
                tables_compared += 1;
            }
            let sl_to_vl = ask("sl2vl");
            let cells = sl_to_vl.lines().last().unwrap().split('|');
            let lanes: Vec<u8> = cells.filter_map(|it| it.trim().parse().ok()).collect();
            assert_eq!(tables["sl_to_vl"], json!(lanes), "{guid} {number}");

            let (settings, info) = (
                record_of(&fabric["settings"], guid, number),
                ask("portinfo"),
            );
            assert_eq!(settings["mtu"].to_string(), field_in(&info, "NeighborMTU"));
            let last_lane = settings["data_lanes"].as_u64().unwrap() - 1;
            assert_eq!(format!("VL0-{last_lane}"), field_in(&info, "OperVLs"));
            if is_switch {
                assert_eq!(settings["hoq_life"].to_string(), field_in(&info, "HoqLife"));
            }
        }
    }
    assert_eq!(tables_compared, 24);

    sim.write("saved.json", saved.out);
    let live = sim.ibmon("audit --json").ok();
    assert_fits("audit", &live.out);
    let from_file = sim.ibmon("audit --from saved.json --json").ok().json();
    assert_eq!(from_file["partitions"], live.json()["partitions"]);
    assert_eq!(from_file["facts"], live.json()["facts"]);
    sim.ibmon("audit")
        .ok()
        .says("1 full: node00011; 4 limited: node[00005-00008]");
}

#[test]
fn who_reaches_whom_agrees_with_the_path_records() {
    let (sim, _opensm) = with_tenants();
    let mut answers = Vec::new();
    for (first, second) in [1, 2, 5, 6, 7, 9, 11, 12]
        .into_iter()
        .map(host)
        .tuple_combinations()
    {
        let lids = format!("{}:{}", sim.lid(&first), sim.lid(&second));
        let paths = sim
            .tool(&format!("saquery -p --src-to-dst {lids}"))
            .ok()
            .out;
        let answer = sim.ibmon(&format!("audit {first} {second} --json")).ok();
        assert_fits("audit", &answer.out);
        let can_talk = paths.contains("PathRecord");
        assert_eq!(
            answer.json()["reach"]["can_talk"],
            can_talk,
            "{first} {second}"
        );
        answers.push(can_talk);
    }
    assert!(answers.contains(&true) && answers.contains(&false));
    sim.ibmon("audit node00002")
        .run()
        .exits(3)
        .says("name two hosts");
}

#[test]
fn the_daemon_notifies_of_a_second_opensm_and_of_the_partitions_that_it_opens() {
    let sim = Sim::small();
    let webhook = Webhook::start();
    let notify = format!(
        "[sweep]\ndiscover_interval = '1s'\n[[notify]]\nurl = '{}'\n",
        webhook.url
    );
    sim.write("ibmon.toml", &notify);
    let line = "daemon --listen 127.0.0.1:0 --interval 200ms --config ibmon.toml --state-dir state";
    let daemon = sim.daemon_from(&mut sim.ibmon(line));
    daemon.wait_for_sweeps(2);
    let wait_for_news = |check: &str, severity: &str| {
        wait_until(check, || {
            let bodies = webhook.bodies();
            let mut opened = bodies.iter().flat_map(|body| items(&body["opened"]));
            opened.any(|it| it["check"] == check && it["severity"] == severity)
        });
    };
    let _intruder = sim.take_over_from("node00009", "");
    wait_for_news("sm_unexpected", "warning");
    sim.ibmon("audit")
        .run()
        .exits(1)
        .says("12 full")
        .says("sm_unexpected: node00009");

    let policy = "[policy]\nsubnet_managers = ['node00001']\nisolated = true\n";
    sim.write("ibmon.toml", notify + policy);
    daemon.process.signal(Signal::HUP);
    wait_for_news("sm_unexpected", "critical");
    wait_for_news("partition_open", "critical");
    let asked = sim.ibmon("audit --json").run().exits(2);
    assert_fits("audit", &asked.out);
    assert_eq!(
        asked.json()["partitions"],
        daemon.json_until("/api/v1/audit", |_| true)["partitions"]
    );
    assert_fits("snapshot", &daemon.fetch("/api/v1/fabrics").body);
}

#[test]
fn constraint_errors_name_the_host_that_sends_them() {
    let sim = Sim::small();
    let check = "check --window 100ms --state-dir state";
    sim.ibmon(check).ok();
    sim.set("leaf0002", 1, "PortRcvConstraintErrors", 200);
    sim.ibmon(check)
        .run()
        .exits(1)
        .says("node00005 has sent 200 packets");
}
