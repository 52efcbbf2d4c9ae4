//! The physical layer on the emulated firmware, with NVIDIA's own tools as the oracle.

use std::{collections::BTreeMap, process::Command};

use serde_json::{Value, json};

use crate::{
    harness::{Run, Sim, items, nodes, port, project},
    schemas::assert_fits,
};

const SWITCHES: [&str; 5] = ["leaf0001", "leaf0002", "leaf0003", "spine0001", "spine0002"];

/// In `lines`, a node's name at the start of a line stands for its LID.
fn set_firmware(sim: &Sim, lines: &str) {
    let mut text = String::new();
    for switch in SWITCHES {
        let lid = sim.lid(switch);
        text += &format!("{lid} kind switch\n{lid} ports 8\n");
    }
    for line in lines.lines().map(str::trim) {
        let (name, rest) = line.split_at(line.find([':', ' ']).unwrap());
        text += &format!("{}{rest}\n", sim.lid(name));
    }
    sim.write("firmware.new", text);
    std::fs::rename(sim.path("firmware.new"), sim.path("firmware")).unwrap();
}

fn with_firmware(sim: &Sim, mut command: Command) -> Command {
    command.env("FIRMWARE_FILE", sim.path("firmware"));
    command.env("FIRMWARE_STATS", sim.path("firmware-stats"));
    command
}

fn ibmon(sim: &Sim, line: &str) -> Command {
    with_firmware(sim, sim.ibmon(line))
}

/// Each `Name : value` that mstlink prints, or `name | value` of mstreg's.
fn nvidia(sim: &Sim, line: &str) -> BTreeMap<String, String> {
    let mut command = sim.beside(&project("scripts/lab/mstflint"));
    command.args(line.split(' '));
    let out = with_firmware(sim, command).ok().out;
    let pairs = out.lines().filter_map(|line| line.split_once([':', '|']));
    pairs
        .map(|(name, value)| (name.trim().to_owned(), without_colours(value)))
        .collect()
}

fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text)
        .to_string()
        .trim()
        .to_owned()
}

/// The numbers before any range in brackets, as in `-1.000,-2.503 [-10..5]` or `51 [-10..80]`.
fn numbers(text: &str) -> Vec<f64> {
    let values = text.split('[').next().unwrap().split(',');
    values
        .map(|value| value.trim().parse().unwrap_or_else(|_| panic!("{text}")))
        .collect()
}

fn range(text: &str) -> Vec<f64> {
    let range = text.split(['[', ']']).nth(1).unwrap();
    range
        .split("..")
        .map(|limit| limit.parse().unwrap())
        .collect()
}

#[track_caller]
fn assert_near(own: &Value, theirs: &[f64], tolerance: f64) {
    let own = if own.is_array() {
        items(own).to_vec()
    } else {
        vec![own.clone()]
    };
    assert_eq!(own.len(), theirs.len(), "{own:?} {theirs:?}");
    for (own, theirs) in own.iter().zip(theirs) {
        assert!(
            (own.as_f64().unwrap() - theirs).abs() <= tolerance,
            "{own} {theirs}"
        );
    }
}

fn hardware<'a>(snapshot: &'a Value, name: &str) -> &'a Value {
    let mut nodes = nodes(snapshot).iter();
    &nodes.find(|node| node["name"] == name).unwrap()["hardware"]
}

#[test]
fn every_field_of_a_port_agrees_with_mstlink() {
    let sim = Sim::small();
    set_firmware(
        &sim,
        "leaf0001 local_ports 9 3 40 1 22 7 8 2
         leaf0001:3 raw_ber 7e-6
         leaf0001:3 effective_ber 5e-11
         leaf0001:3 symbol_ber 2e-15
         leaf0001:3 rx_power -1 -2.5 -12 2
         leaf0001:3 down_reason 23
         leaf0001:3 module_temperature 63
         leaf0002:2 first_lane 4
         leaf0002:2 rx_power -40 -40 -40 -40 1 0.5 -3 -4
         leaf0003 old_firmware 1
         leaf0003:1 rx_power -3 -4 2 0
         node00002 effective_ber 3e-14",
    );
    let text = ibmon(&sim, "counters --phy --json").ok().out;
    assert_fits("snapshot", &text);
    let snapshot: Value = serde_json::from_str(&text).unwrap();

    for (name, number) in [
        ("leaf0001", 3),
        ("leaf0002", 2),
        ("leaf0003", 1),
        ("node00002", 1),
    ] {
        let which = if name.starts_with("leaf") {
            format!(" -p {number}")
        } else {
            String::new()
        };
        let theirs = nvidia(
            &sim,
            &format!("mstlink -d lid-{}{which} -m -c", sim.lid(name)),
        );
        let own = port(&snapshot, name, number);
        let (phy, module) = (&own["phy"], &own["module"]);
        for (key, title) in [
            ("raw_ber", "Raw Physical BER"),
            ("effective_ber", "Effective Physical BER"),
            ("symbol_ber", "Symbol BER"),
        ] {
            assert_near(&phy[key], &numbers(&theirs[title]), 1e-200);
        }
        let errors = numbers(&theirs["Effective Physical Errors"]);
        assert_near(
            &phy["counts"]["effective_errors"],
            &errors,
            0.05 * errors[0],
        );
        for (key, title) in [
            ("vendor", "Vendor Name"),
            ("part", "Vendor Part Number"),
            ("serial", "Vendor Serial Number"),
        ] {
            assert_eq!(module[key], theirs[title]);
        }
        assert_near(
            &module["length_m"],
            &numbers(&theirs["Transfer Distance [m]"]),
            0.0,
        );
        assert_near(
            &module["temperature_c"],
            &numbers(&theirs["Temperature [C]"]),
            0.0,
        );
        let limits = &module["limits"];
        assert_near(
            &limits["temperature_high_c"],
            &range(&theirs["Temperature [C]"])[1..],
            0.0,
        );
        for (key, title) in [
            ("rx_power", "Rx Power Current [dBm]"),
            ("tx_power", "Tx Power Current [dBm]"),
        ] {
            assert_near(
                &module[format!("{key}_dbm")],
                &numbers(&theirs[title]),
                0.006,
            );
            assert_near(
                &limits[format!("{key}_low_dbm")],
                &range(&theirs[title])[..1],
                0.02,
            );
        }
    }
    assert_eq!(
        port(&snapshot, "leaf0001", 3)["phy"]["last_down"]["code"],
        23
    );
}

#[test]
fn every_field_of_a_switch_agrees_with_mstreg() {
    let sim = Sim::small();
    set_firmware(
        &sim,
        "leaf0001 slow_fan 3\nleaf0001 chip_temperature 61.5\nleaf0001 firmware 27.2010.34",
    );
    let snapshot = ibmon(&sim, "counters --phy --json leaf0001").ok().json();
    let own = hardware(&snapshot, "leaf0001");
    let register = |flags: &str| {
        nvidia(
            &sim,
            &format!(
                "mstreg -d lid-{} --get --reg_name {flags}",
                sim.lid("leaf0001")
            ),
        )
    };
    let number = |text: &String| u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap();
    let text_in = |register: &BTreeMap<String, String>, field: &str| {
        let words = register
            .iter()
            .filter(|(name, _)| name.starts_with(&format!("{field}[")));
        let bytes = words.flat_map(|(_, word)| number(word).to_be_bytes());
        bytes
            .filter(|&byte| byte != 0)
            .map(char::from)
            .collect::<String>()
    };

    let identity = register("MSGI");
    assert_eq!(own["serial"], text_in(&identity, "serial_number"));
    assert_eq!(own["part"], text_in(&identity, "part_number"));
    let sensor = register("MTMP --indexes sensor_index=0,slot_index=0,asic_index=0,ig=0,i=0");
    assert_eq!(
        own["temperature_c"],
        f64::from(number(&sensor["temperature"])) / 8.0
    );
    assert_eq!(
        own["temperature_high_c"],
        f64::from(number(&sensor["temperature_threshold_hi"])) / 8.0
    );
    let too_slow = number(&register("FORE")["fan_under_limit"]);
    assert_eq!(
        items(&own["fans"]).len(),
        number(&register("MFCR")["tacho_active"]).count_ones() as usize
    );
    for index in [1, 3] {
        let rpm = number(&register(&format!("MFSM --indexes tacho={index}"))["rpm"]);
        let ok = (too_slow >> index) & 1 == 0;
        assert_eq!(
            own["fans"][index - 1],
            json!({"index": index, "rpm": rpm, "ok": ok})
        );
    }
    let general = register("MGIR");
    let [major, minor, patch] =
        ["major", "minor", "sub_minor"].map(|part| number(&general[&format!("extended_{part}")]));
    assert_eq!(own["firmware"], format!("{major}.{minor}.{patch:04}"));
    let stock = with_firmware(
        &sim,
        sim.tool(&format!("vendstat -N {}", sim.lid("leaf0001"))),
    )
    .ok();
    stock.says(own["psid"].as_str().unwrap());
}

#[test]
fn only_gets_are_sent_one_at_a_time_and_a_bad_device_costs_only_its_own_values() {
    let sim = Sim::small();
    set_firmware(
        &sim,
        "leaf0002 silent 1\nnode00003 unsupported 1\nspine0001 refuses 0x5031",
    );
    let requests = || -> Value {
        serde_json::from_str(sim.read("firmware-stats").lines().last().unwrap()).unwrap()
    };
    ibmon(&sim, "counters --json").ok();
    assert_eq!(requests()["requests"], 0);

    let snapshot = ibmon(&sim, "counters --phy --json").run().exits(3).json();
    for (key, value) in [
        ("sets", 0),
        ("clears", 0),
        ("max_in_flight", 1),
        ("after_silence", 0),
    ] {
        assert_eq!(requests()[key], value, "{key}");
    }
    let gaps = items(&snapshot["fabrics"][0]["gaps"]).iter();
    let mut causes: Vec<_> = gaps.map(|gap| gap["cause"].as_str().unwrap()).collect();
    causes.sort_unstable();
    assert_eq!(causes, ["refused", "timed_out", "unsupported"]);
    assert!(port(&snapshot, "leaf0002", 1)["counters"].is_object());
    assert!(port(&snapshot, "spine0001", 1)["phy"]["raw_ber"].is_number());
}

#[test]
fn healthy_oddities_raise_nothing_and_each_fault_one_finding() {
    let sim = Sim::small();
    let oddities = "leaf0001:1 module_type copper
         leaf0001:2 raw_ber 5e-5
         leaf0002:2 first_lane 4
         leaf0002:2 rx_power -40 -40 -40 -40 0 0 0 0
         leaf0003 old_firmware 1
         leaf0003 firmware 27.2008.2102";
    set_firmware(&sim, oddities);
    ibmon(&sim, "check --phy --window 100ms")
        .ok()
        .says("firmware_mixed");
    ibmon(&sim, "counters --phy -o before.json").ok();

    let faults = "leaf0001:3 effective_ber 5e-11
         node00003 rx_power 0 -15 0 0
         leaf0001:3 module_serial NEW1
         leaf0002:5 module_temperature 76
         spine0001 slow_fan 2
         spine0001 chip_temperature 108";
    set_firmware(&sim, &format!("{oddities}\n{faults}"));
    let verdict = ibmon(&sim, "check --phy --window 100ms --json")
        .run()
        .exits(2)
        .json();
    let alarms = items(&verdict["findings"])
        .iter()
        .filter(|finding| finding["severity"] != "info");
    let checks: Vec<_> = alarms.map(|finding| &finding["check"]).collect();
    assert_eq!(
        checks,
        ["hardware", "link_signal", "link_signal"],
        "{verdict}"
    );

    let shown = ibmon(&sim, "show node00003 --phy --window 100ms").ok();
    shown
        .says("5e-11")
        .says("0.0 -14.9 0.0 0.0")
        .says("NEW1, 30 m");
    for listing in ["hosts", "switches", "cables"] {
        assert_fits(
            "list",
            &ibmon(&sim, &format!("list {listing} --phy --json"))
                .ok()
                .out,
        );
    }
    ibmon(&sim, "check --phy --baseline before.json --format csv")
        .run()
        .exits(2)
        .says("effective bit error rate");
    ibmon(&sim, "counters --phy -o after.json").ok();
    sim.ibmon("diff before.json after.json")
        .run()
        .exits(1)
        .says("is now NEW1");
}

#[test]
fn a_daemon_exports_the_values_and_logs_a_new_cable() {
    let sim = Sim::small();
    set_firmware(&sim, "leaf0001:3 effective_ber 5e-11");
    sim.write("phy.toml", "[phy]\nenabled = true\ninterval = \"1s\"\n");
    let line = "daemon --config phy.toml --state-dir state --listen 127.0.0.1:0 --interval 200ms";
    let daemon = sim.daemon_from(&mut ibmon(&sim, line));
    daemon.json_until("/api/v1/findings", |verdict| {
        verdict["findings"][0]["check"] == "link_signal"
    });
    let metrics = daemon.fetch("/metrics").body;
    for name in [
        "ibmon_port_effective_ber{",
        "ibmon_module_rx_power_dbm{",
        "ibmon_node_fan_rpm{",
    ] {
        assert!(metrics.contains(name), "{name}");
    }

    set_firmware(&sim, "leaf0001:3 module_serial NEW1");
    daemon.json_until("/api/v1/findings", |verdict| verdict["status"] == "ok");
    daemon.json_until("/api/v1/events", |log| {
        items(&log["events"])
            .iter()
            .any(|event| event["kind"] == "cable_replaced")
    });
}

#[test]
fn a_support_bundle_has_the_raw_replies_and_not_the_key() {
    let sim = Sim::small();
    set_firmware(&sim, "leaf0001 slow_fan 0");
    sim.write("key", "0x5ec2e75ec2e7\n");
    ibmon(
        &sim,
        "report --phy --vs-key-file key --sysfs-root absent -o bundle.tar.gz",
    )
    .run();
    let all = sim
        .tool("tar -xzOf bundle.tar.gz")
        .ok()
        .says("0x5008 Signal")
        .out;
    assert!(!all.contains("5ec2e75ec2e7"));
}

#[test]
fn a_state_of_version_3_remembers_its_cables() {
    let sim = Sim::small();
    sim.write(
        "state/state.db",
        std::fs::read(project("tests/samples/v3/state.db")).unwrap(),
    );
    // The sample's age must not make ibmon forget it.
    sim.write("old.toml", "[state]\nforget_after = \"36500d\"\n");
    set_firmware(&sim, "leaf0001:3 module_serial NEW1");
    ibmon(&sim, "counters --phy --config old.toml --state-dir state").ok();
    sim.ibmon("events --state-dir state")
        .ok()
        .says("is now NEW1, in place of MT");
}

/// The checks of the alarms that a one-shot check with those flags finds.
fn alarms(sim: &Sim, flags: &str) -> Vec<String> {
    let line = format!("check --state-dir state --window 300ms --json {flags}");
    let verdict = ibmon(sim, &line).run().json();
    let alarms = items(&verdict["findings"])
        .iter()
        .filter(|finding| finding["severity"] != "info");
    let mut checks: Vec<_> = alarms
        .map(|finding| finding["check"].as_str().unwrap().to_owned())
        .collect();
    checks.sort();
    checks
}

#[test]
fn a_swap_that_does_not_help_leaves_a_finding() {
    let sim = Sim::small();
    set_firmware(&sim, "leaf0001:3 effective_ber 5e-12");
    assert_eq!(alarms(&sim, "--phy"), ["link_signal"]);
    set_firmware(
        &sim,
        "leaf0001:3 effective_ber 5e-12\nleaf0001:3 module_serial NEW1",
    );
    alarms(&sim, "--phy");
    crate::harness::wait_until("the new cable's own errors", || {
        alarms(&sim, "--phy") == ["link_signal"]
    });
}

#[test]
fn a_finding_closes_only_when_its_own_values_are_read_again() {
    let sim = Sim::small();
    let faults = "leaf0001:3 rx_power -15 0 0 0\nleaf0002 slow_fan 2";
    let both = ["hardware", "link_signal"];
    set_firmware(&sim, faults);
    assert_eq!(alarms(&sim, "--phy"), both);
    assert_eq!(alarms(&sim, ""), both);
    set_firmware(
        &sim,
        &format!("{faults}\nleaf0001 refuses 0x5031\nleaf0002 refuses 0x9007"),
    );
    assert_eq!(alarms(&sim, "--phy"), both);

    set_firmware(&sim, "leaf0001 refuses 0x5008\nleaf0002 refuses 0x900a");
    assert!(alarms(&sim, "--phy").is_empty());
}

#[test]
fn a_marginal_cable_is_not_mended_by_going_down() {
    let sim = Sim::small();
    set_firmware(&sim, "leaf0001:3 effective_ber 5e-11");
    let line = "daemon --phy --state-dir state --listen 127.0.0.1:0 --interval 200ms";
    let daemon = sim.daemon_from(&mut ibmon(&sim, line));
    let has = |verdict: &Value, check| {
        items(&verdict["findings"])
            .iter()
            .any(|finding| finding["check"] == check)
    };
    daemon.json_until("/api/v1/findings", |verdict| has(verdict, "link_signal"));
    sim.unlink("leaf0001", 3);
    daemon.json_until("/api/v1/findings", |verdict| has(verdict, "link_lost"));
    daemon.wait_for_sweeps(5);
    assert!(
        !daemon
            .fetch("/api/v1/events")
            .body
            .contains("finding_closed")
    );
}

#[test]
fn a_hot_module_is_looked_at_and_not_cleaned_and_its_hosts_panel_has_the_limit() {
    let sim = Sim::small();
    set_firmware(&sim, "node00002:1 module_temperature 78");
    let daemon = sim.daemon_from(&mut ibmon(
        &sim,
        "daemon --listen 127.0.0.1:0 --interval 500ms --phy",
    ));
    let list = daemon.json_until("/api/v1/repairs", |it| it["repairs"][0].is_object());
    let row = &list["repairs"][0];
    assert_eq!(row["action"], "inspect");
    let to_do = "Look at node00002 mlx5_0 port 1: check the airflow";
    assert!(row["to_do"].as_str().unwrap().starts_with(to_do), "{row}");
    assert_eq!(items(&list["repairs"]).len(), 1);
    let host = daemon.json_until("/ui/host?host=node00002", Value::is_object);
    assert_eq!(host["rails"][0]["heat_limits"], json!([70.0, null]));
}
