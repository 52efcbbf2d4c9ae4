//! The commands that look once.

use serde_json::Value;

use super::{
    FIRST_CABLE, activate_first_port, boot, leave_first_port_in_init, plug_storage_in,
    unplug_storage, wait_for_state,
};
use crate::{
    harness::{Guest, items, port},
    oracle::{counters_in, links_in, own_links},
};

const CHECK: &str = "ibmon check --window 1s";
/// Without `-C` it takes the adapter that sysfs lists first, which differs from boot to boot.
const QUERY: &str = "perfquery -C mlx5_0 18 3";
const LEAF_PORT: &str = r#""S-b8cef60300000120"[3]"#;

/// The adapter that each fabric is swept from.
fn adapters_in_use(snapshot: &Value) -> Vec<&str> {
    let fabrics = items(&snapshot["fabrics"]).iter();
    let adapters = fabrics.map(|fabric| fabric["sources"][0]["ca"].as_str());
    adapters.map(Option::unwrap).collect()
}

#[test]
fn they_agree_with_the_stock_tools_and_name_each_own_port_that_is_of_no_use() {
    let guest = boot(&[]);
    each_adapter_shows_what_the_stock_tools_do(&guest);
    a_reset_clears_only_what_is_full(&guest);
    a_known_fabric_whose_port_is_down_is_not_forgotten(&guest);
    a_cable_that_passes_nothing_does_not_silence_its_switch(&guest);
    an_active_port_is_preferred(&guest);
    a_link_that_falls_in_a_discovery_ends_it(&guest);
    let kernel_log = guest.ok("dmesg").out;
    assert!(!kernel_log.contains("Call Trace"), "{kernel_log}");
}

fn each_adapter_shows_what_the_stock_tools_do(guest: &Guest) {
    for (adapter, linked_ports) in [("mlx5_0", 64), ("mlx5_1", 64), ("mlx5_2", 12)] {
        let snapshot = guest
            .ok(&format!("ibmon discover --json -C {adapter}"))
            .json();
        let stock = links_in(&guest.ok(&format!("ibnetdiscover -p -C {adapter}")).out);
        assert_eq!(stock.len(), linked_ports);
        assert_eq!(own_links(&snapshot), stock);
    }
    let snapshot = guest.ok("ibmon discover --json").json();
    assert_eq!(adapters_in_use(&snapshot), ["mlx5_0", "mlx5_2"]);
    guest.ok(CHECK).says("read 76 of 76 ports");
    guest.ok("ibmon check --local --expect-ports 3");
}

fn a_reset_clears_only_what_is_full(guest: &Guest) {
    for (counter, value) in [("SymbolErrorCounter", 60_000), ("PortRcvErrors", 77)] {
        guest.ok(&format!(
            "sim 'PerformanceSet {LEAF_PORT} PortCounters.{counter}={value}'"
        ));
    }
    let before = counters_in(&guest.ok(QUERY).out);
    let snapshot = guest
        .ok("ibmon counters --json --reset-threshold 80")
        .json();
    let own = &port(&snapshot, "leaf0002", 3)["counters"];
    for counter in ["SymbolErrorCounter", "PortRcvErrors"] {
        assert_eq!(own[counter], before[counter]);
    }
    let after = counters_in(&guest.ok(QUERY).out);
    assert_eq!(after["SymbolErrorCounter"], 0);
    assert_eq!(after["PortRcvErrors"], 77);
}

fn a_known_fabric_whose_port_is_down_is_not_forgotten(guest: &Guest) {
    let with_state = format!("{CHECK} --state-dir /run/state");
    guest.write("named.toml", "[fabrics]\nstorage = ['mlx5_2']\n");
    guest.ok(&with_state);
    unplug_storage(guest);
    guest.run(&with_state).exits(3).says("mlx5_2:1 is down");
    guest
        .run(&format!("{CHECK} --config named.toml"))
        .exits(3)
        .says("storage")
        .says("mlx5_2:1 is down");
    guest
        .ok("ibmon events --state-dir /run/state")
        .says("local_port_lost");
    plug_storage_in(guest);
    guest.ok(&with_state).says("read 76 of 76 ports");
}

fn a_cable_that_passes_nothing_does_not_silence_its_switch(guest: &Guest) {
    guest.ok("wire mlx5_0 loss=100");
    let snapshot = guest.run("ibmon discover --json").json();
    assert_eq!(adapters_in_use(&snapshot), ["mlx5_1", "mlx5_2"]);
    let ran = guest
        .run(CHECK)
        .says("mlx5_0:1, which has a link that is up but passes nothing");
    assert!(!ran.out.contains("node_silent"), "{}", ran.out);
    guest.ok("wire mlx5_0");
}

fn an_active_port_is_preferred(guest: &Guest) {
    leave_first_port_in_init(guest);
    let snapshot = guest.run("ibmon counters --json").json();
    assert_eq!(adapters_in_use(&snapshot), ["mlx5_1", "mlx5_2"]);
    assert_eq!(
        port(&snapshot, "leaf0002", 3)["counters"]["PortRcvErrors"],
        77
    );
    activate_first_port(guest);
}

/// Without a word from the driver, every request would time out in turn and leave a gap.
fn a_link_that_falls_in_a_discovery_ends_it(guest: &Guest) {
    guest.ok("wire mlx5_0 delay=150 log=1; : >/run/lab/mlx5_0.log");
    guest.ok("ibmon discover -C mlx5_0 >/run/fall.log 2>&1 &");
    guest.ok("until [ $(wc -l </run/lab/mlx5_0.log) -gt 30 ]; do sleep 0.1; done");
    guest.ok(&format!("sim 'Unlink {FIRST_CABLE}'"));
    guest.run("wait $!").exits(1);
    guest.ok("cat /run/fall.log").says("the local link is down");
    wait_for_state(guest, "mlx5_0", "DOWN");
}

#[test]
fn a_hung_adapter_holds_up_nothing_but_itself() {
    let guest = boot(&[]);
    guest.write("include.toml", "[sweep]\ninclude = ['mlx5_0']\n");
    guest.ok("hca hang mlx5_2");
    // A word to its firmware blocks for 60 s.
    let promptly = |line: &str| guest.run(&format!("timeout 50 {line}"));
    promptly("ibmon discover -C mlx5_0").exits(0);
    promptly(&format!("{CHECK} --config include.toml")).exits(0);
    promptly("ibmon report -C mlx5_0 -o /run/one.tar.gz").exits(0);
    let hangs = "does not answer: its firmware hangs";
    promptly(CHECK).exits(3).says(hangs).says("read 64 of");
    promptly("ibmon report -o /run/all.tar.gz")
        .exits(3)
        .says(hangs);
    promptly("ibmon check --local --expect-ports 3")
        .exits(2)
        .says("mlx5_2:1");
    guest.ok("hca resume mlx5_2");
    guest.until_it_says(CHECK, "read 76 of 76 ports");
}
