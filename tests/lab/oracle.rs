//! ibmon beside the stock tools, which are the oracle for what is on a fabric.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::harness::{Run, Sim, fat_tree, items, nodes, port, unpacked};

/// Each linked port that ibnetdiscover lists, as
/// `lid port guid width speed peer-lid peer-port peer-guid`.
pub fn stock_links(sim: &Sim) -> BTreeSet<String> {
    links_in(&sim.tool("ibnetdiscover -p").ok().out)
}

/// The same, from what `ibnetdiscover -p` has printed.
pub fn links_in(listing: &str) -> BTreeSet<String> {
    let mut links = BTreeSet::new();
    for line in listing.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if let [_kind, lid, number, guid, width, speed, "-", peer @ ..] = &words[..]
            && let [_peer_kind, peer_lid, peer_number, peer_guid, ..] = peer
        {
            let width = width.to_uppercase();
            links.insert(format!(
                "{lid} {number} {guid} {width} {speed} {peer_lid} {peer_number} {peer_guid}"
            ));
        }
    }
    links
}

/// Each linked port of a snapshot, in the form of `stock_links`.
pub fn own_links(snapshot: &Value) -> BTreeSet<String> {
    let id = |guid: &Value, number: &Value| format!("{guid}:{number}");
    let mut ports_by_id = BTreeMap::new();
    for node in nodes(snapshot) {
        for port in items(&node["ports"]) {
            ports_by_id.insert(id(&node["guid"], &port["number"]), port);
        }
    }

    let mut links = BTreeSet::new();
    for port in ports_by_id.values() {
        let remote = &port["remote"];
        let Some(peer) = ports_by_id.get(&id(&remote["guid"], &remote["port"])) else {
            continue;
        };
        let words = [
            &port["lid"],
            &port["number"],
            &port["guid"],
            &port["width"],
            &port["speed"],
            &peer["lid"],
            &peer["number"],
            &peer["guid"],
        ];
        let unquoted = words.map(|word| word.to_string().replace('"', ""));
        links.insert(unquoted.join(" "));
    }
    links
}

/// The counters of a snapshot's port, as perfquery reads them now with those flags.
fn perfquery(sim: &Sim, flags: &str, port: &Value) -> BTreeMap<String, u64> {
    let command = format!("perfquery {flags} {} {}", port["lid"], port["number"]);
    counters_in(&sim.tool(&command).ok().out)
}

/// From what perfquery has printed, in such lines as `SymbolErrorCounter:..............7`.
pub fn counters_in(listing: &str) -> BTreeMap<String, u64> {
    let mut counters = BTreeMap::new();
    for line in listing.lines() {
        if let Some((name, padded)) = line.split_once(":.")
            && let Ok(value) = padded.trim_start_matches('.').parse()
        {
            counters.insert(name.to_owned(), value);
        }
    }
    counters
}

/// Every counter of a snapshot's port, in its extended form where it has one.
fn stock_counters(sim: &Sim, port: &Value) -> BTreeMap<String, u64> {
    let mut counters = perfquery(sim, "", port);
    counters.extend(perfquery(sim, "-x", port));
    counters
}

/// Changes the rate of the link of the host with that number, at both its ends.
fn with_host_rate(net: &str, host: u32, rate: &str) -> String {
    let port_guid = format!("(c42a1030000{:04x})", 16 * host + 1);
    let mut changed = String::new();
    for line in net.lines() {
        if line.contains(&port_guid) {
            changed.push_str(&line.replace("4xHDR", rate));
        } else {
            changed.push_str(line);
        }
        changed.push('\n');
    }
    changed
}

#[test]
fn the_topology_is_that_of_ibnetdiscover() {
    let mut net = fat_tree("70 --radix 8 --sharp");
    for (host, rate) in [
        (2, "1xSDR"),
        (3, "4xDDR"),
        (4, "8xQDR"),
        (5, "4xFDR"),
        (6, "12xEDR"),
        (7, "2xHDR"),
    ] {
        net = with_host_rate(&net, host, rate);
    }
    let sim = Sim::new(&net);
    let snapshot = sim.ibmon("discover --json").ok().json();

    let links = own_links(&snapshot);
    assert_eq!(links, stock_links(&sim));
    assert!(links.len() > 400);
    assert!(links.iter().any(|line| line.contains("12X EDR")));

    let node_list = sim.tool("ibnetdiscover -l").ok().out;
    let stock_nodes = node_list.lines().filter(|line| line.contains(" : 0x"));
    assert_eq!(nodes(&snapshot).len(), stock_nodes.count());
    let subnet_manager = &snapshot["fabrics"][0]["subnet_managers"][0];
    assert_eq!(subnet_manager["state"], "master");

    let from_switch = sim
        .ibmon("counters --json")
        .env("SIM_HOST", sim.host_id("spine0003"))
        .ok()
        .json();
    assert_eq!(own_links(&from_switch), links);
}

/// The simulator never fills in the last extended counter.
fn is_simulated(counter: &str) -> bool {
    !counter.contains("MulticastRcv")
}

/// A value other than zero that fits the counter, and differs from that of its neighbours.
fn test_value(counter: &str, ordinal: u64) -> u64 {
    const NARROWEST_MAX: u64 = 15;
    if counter.ends_with("Data") {
        (1 << 40) + ordinal
    } else {
        ordinal % NARROWEST_MAX + 1
    }
}

#[test]
fn every_counter_is_that_of_perfquery() {
    let sim = Sim::small();
    for (name, number) in [("leaf0002", 3), ("node00007", 1)] {
        let first_snapshot = sim.ibmon("counters --json").ok().json();
        let tested = port(&first_snapshot, name, number);
        let counters: Vec<_> = tested["counters"].as_object().unwrap().keys().collect();
        assert_eq!(counters.len(), 21);
        for (ordinal, counter) in (1..).zip(&counters) {
            if is_simulated(counter) {
                sim.set(name, number, counter, test_value(counter, ordinal));
            }
        }

        // The queries themselves move the traffic counters, so ibmon reads between two of them.
        let before = stock_counters(&sim, tested);
        let snapshot = sim.ibmon("counters --json").ok().json();
        let after = stock_counters(&sim, tested);
        let own = &port(&snapshot, name, number)["counters"];
        for counter in counters {
            let value = own[counter].as_u64().unwrap();
            let expected = before[counter]..=after[counter];
            assert!(expected.contains(&value), "{counter} of {name}");
            assert!(value > 0 || !is_simulated(counter), "{counter} of {name}");
        }
    }
}

#[test]
fn only_a_threshold_makes_it_send_a_set() {
    let sim = Sim::small();
    sim.set("leaf0002", 3, "SymbolErrorCounter", 7);
    sim.set("leaf0002", 3, "LinkDownedCounter", 250);
    let snapshot = sim
        .ibmon("counters --json --state-dir state")
        .env("MADTAP_STATS", "stats")
        .ok()
        .json();
    let stats = sim.stats();
    assert_eq!(stats["sets"], 0, "{stats}");

    sim.ibmon("counters --state-dir state --reset-threshold 80")
        .env("MADTAP_LOSE_SET_REPLIES", "1")
        .ok()
        .says("reset LinkDownedCounter at 250");
    let left = perfquery(&sim, "", port(&snapshot, "leaf0002", 3));
    assert_eq!(left["SymbolErrorCounter"], 7);
    assert_eq!(left["LinkDownedCounter"], 0);

    let snapshot = sim
        .ibmon("counters --json --state-dir state leaf0002:3")
        .ok()
        .json();
    let totals = &port(&snapshot, "leaf0002", 3)["totals"];
    assert_eq!(totals["LinkDownedCounter"], 250);
}

#[test]
fn other_hardware_and_lost_packets_leave_no_gap() {
    let sim = Sim::small();
    sim.set("node00003", 1, "PortRcvErrors", 11);
    let read_port_with = |variable: &str, value: &str| {
        let snapshot = sim
            .ibmon("counters --json")
            .env(variable, value)
            .ok()
            .json();
        let port = port(&snapshot, "node00003", 1);
        assert_eq!(port["counters"]["PortRcvErrors"], 11, "{variable}={value}");
        port.clone()
    };
    let has_xmit_wait = |port: &Value| port["counters"]["PortXmitWait"].is_u64();

    let modern = read_port_with("MADTAP_PMA", "modern");
    assert_eq!(modern["speed"], "HDR");
    assert!(has_xmit_wait(&modern));

    let legacy = read_port_with("MADTAP_PMA", "legacy");
    assert_eq!(legacy["speed"], "HDR");
    assert!(!has_xmit_wait(&legacy));

    let ndr = read_port_with("MADTAP_SPEED", "ndr");
    assert_eq!(ndr["speed"], "NDR");
    assert!(has_xmit_wait(&ndr));

    let lossy = read_port_with("MADTAP_LOSS_PERCENT", "3");
    assert_eq!(lossy["speed"], "HDR");
    assert!(has_xmit_wait(&lossy));
}

#[test]
fn what_is_silent_is_a_gap_and_the_exit_code_says_so() {
    let sim = Sim::small();
    let snapshot = sim
        .ibmon("counters --json")
        .env("MADTAP_DEAD_LID", sim.lid("leaf0002"))
        .run()
        .exits(3)
        .json();
    assert_eq!(items(&snapshot["fabrics"][0]["gaps"]).len(), 8);
    assert!(port(&snapshot, "leaf0002", 1)["counters"].is_null());
    assert!(port(&snapshot, "node00005", 1)["counters"].is_object());

    // This host now drops every packet.
    sim.console(&format!("Error {} 100", sim.id("node00012")));
    sim.ibmon("discover")
        .run()
        .exits(3)
        .says("Could not read the peer of leaf0003")
        .says("port 4");
    sim.ibmon("discover --allow-gaps").ok();
}

#[test]
fn it_discovers_with_no_subnet_manager() {
    let sim = Sim::without_sm(&fat_tree("12 --radix 8"));
    sim.ibmon("discover")
        .ok()
        .says("5 switches, 12 adapters, 24 links")
        .says("No master subnet manager");
}

#[test]
fn the_files_of_the_stock_tools_give_the_links_that_ibnetdiscover_sees() {
    let sim = Sim::without_sm(&fat_tree("12 --radix 8"));
    let opensm = unpacked("opensm");
    let once_with_dumps = "-F /dev/null -o -D 0x43 -f opensm.log --dump_files_dir .";
    let in_this_directory = "env OSM_CACHE_DIR=. OSM_TMP_DIR=.";
    sim.tool(&format!(
        "{in_this_directory} {} {once_with_dumps}",
        opensm.display()
    ))
    .ok();
    sim.write("plain", sim.tool("iblinkinfo").ok().out);
    sim.write("lines", sim.tool("iblinkinfo -l").ok().out);

    let expected = stock_links(&sim);
    for file in ["plain", "lines", "opensm-subnet.lst"] {
        let ran = sim.ibmon(&format!("discover --json --from {file}")).ok();
        assert_eq!(ran.err, "", "{file}");
        assert_eq!(own_links(&ran.json()), expected, "{file}");
        let switches = sim
            .ibmon(&format!("list switches --json --from {file}"))
            .ok()
            .json();
        assert_eq!(items(&switches["switches"]).len(), 5, "{file}");
    }
}
