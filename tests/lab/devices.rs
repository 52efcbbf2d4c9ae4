//! Devices whose counters are not what they claim, and counters that have filled up.

use std::fs;

use serde_json::Value;

use crate::harness::{Ran, Run, Sim, items, port, project};

/// With every agent behaving as a ConnectX-7 does.
fn on_connectx7(sim: &Sim, line: &str) -> Ran {
    sim.ibmon(line).env("MADTAP_PMA", "connectx7").run()
}

fn finding_of<'a>(verdict: &'a Value, check: &str) -> &'a Value {
    let mut findings = items(&verdict["findings"]).iter();
    findings.find(|finding| finding["check"] == check).unwrap()
}

#[test]
fn symbol_errors_are_found_although_their_64_bit_counter_stays_at_zero() {
    let sim = Sim::small();
    on_connectx7(&sim, "check --state-dir state --window 100ms").exits(0);
    sim.set("node00003", 1, "SymbolErrorCounter", 40_000);
    sim.set("node00003", 1, "PortRcvErrors", 311);
    on_connectx7(&sim, "check --state-dir state")
        .exits(2)
        .says("node00003 mlx5_0 port 1 counted SymbolErrorCounter 40000, PortRcvErrors 311");
}

#[test]
fn a_64_bit_value_that_cannot_be_reaches_no_output() {
    let sim = Sim::small();
    on_connectx7(&sim, "counters --state-dir state").exits(0);
    sim.set("node00003", 1, "PortRcvErrors", 65_535);
    let snapshot = on_connectx7(&sim, "counters --state-dir state --json").json();
    let port = port(&snapshot, "node00003", 1);
    assert_eq!(port["counters"]["PortRcvErrors"], 65_535);
    assert_eq!(port["totals"]["PortRcvErrors"], 65_535);
    assert_eq!(port["rates"]["new_errors"]["PortRcvErrors"], 65_535);
    assert_eq!(items(&port["saturated"]), ["PortRcvErrors"]);
}

/// In the sample, node00003 gave 2^64 - 40 receive errors. So did node00004, and then 10.
#[test]
fn a_state_database_of_version_3_loses_its_impossible_totals_and_nothing_else() {
    let sim = Sim::small();
    let sample = project("tests/samples/v3/state-with-impossible-totals.db");
    sim.write("state.db", fs::read(sample).unwrap());
    sim.write("long.toml", "[state]\nforget_after = '100y'");
    sim.set("node00003", 1, "PortRcvErrors", 65_535);
    sim.set("node00004", 1, "PortRcvErrors", 10);

    let snapshot = on_connectx7(&sim, "counters --config long.toml --state-dir . --json").json();
    let total = |name, counter: &str| port(&snapshot, name, 1)["totals"][counter].clone();
    assert_eq!(total("node00003", "PortRcvErrors"), 65_535);
    assert_eq!(total("node00004", "PortRcvErrors"), 10);
    assert_eq!(total("node00003", "PortXmitDiscards"), 7);
    assert_eq!(total("node00005", "PortRcvErrors"), 3);

    let verdict = on_connectx7(&sim, "check --config long.toml --state-dir . --json");
    assert!(!verdict.out.contains("4294967295"));
    let ranking = sim
        .ibmon("events --state-dir . --since 100y --summary --json")
        .ok();
    assert!(!ranking.out.contains("184467440"));
}

#[test]
fn the_command_in_the_advice_clears_the_full_counters_and_no_other() {
    let sim = Sim::small();
    sim.set("leaf0002", 3, "LinkDownedCounter", 255);
    sim.set("leaf0002", 3, "PortXmitDiscards", 65_535);
    sim.set("leaf0002", 3, "PortRcvErrors", 9);
    sim.set("node00003", 1, "PortXmitWait", u32::MAX.into());
    sim.set("node00003", 1, "PortRcvErrors", 8);

    for _ in ["the errors", "the waiting"] {
        let verdict = sim.ibmon("check --window 100ms --json").run().json();
        let advice = finding_of(&verdict, "counter_saturated")["advice"].clone();
        let mut quoted = advice.as_str().unwrap().split('`').skip(1).step_by(2);
        sim.tool(quoted.next().unwrap()).ok();
        assert_eq!(quoted.next(), Some("reset_threshold = 80"));
    }

    let snapshot = sim.ibmon("counters --json").ok().json();
    let on_switch = &port(&snapshot, "leaf0002", 3)["counters"];
    assert_eq!(on_switch["LinkDownedCounter"], 0);
    assert_eq!(on_switch["PortXmitDiscards"], 0);
    assert_eq!(on_switch["PortRcvErrors"], 9);
    let on_host = &port(&snapshot, "node00003", 1)["counters"];
    assert_eq!(on_host["PortXmitWait"], 0);
    assert_eq!(on_host["PortRcvErrors"], 8);
}

#[test]
fn the_packaged_config_clears_no_counter() {
    let sim = Sim::small();
    sim.write(
        "ibmon.toml",
        fs::read(project("packaging/ibmon.toml")).unwrap(),
    );
    sim.set("leaf0002", 3, "SymbolErrorCounter", 65_535);
    let daemon = sim.daemon("--config ibmon.toml --state-dir state");
    daemon.wait_for_sweeps(3);
    sim.tool(&format!("perfquery {} 3", sim.lid("leaf0002")))
        .ok()
        .says("65535");
}
