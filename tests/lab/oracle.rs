//! ibmon beside the stock tools.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::harness::{Run, Sim, fat_tree, items, nodes, port};

/// Each linked port as `lid port guid width speed peer-lid peer-port peer-guid`.
pub fn stock_links(sim: &Sim) -> BTreeSet<String> {
    let listing = sim.tool("ibnetdiscover -p").ok().out;
    let lines = listing
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|words| words.get(6) == Some(&"-"));
    lines
        .map(|words| {
            [&words[1..6], &words[8..11]]
                .concat()
                .join(" ")
                .replace("x ", "X ")
        })
        .collect()
}

pub fn own_links(snapshot: &Value) -> BTreeSet<String> {
    let ports = || {
        nodes(snapshot)
            .iter()
            .flat_map(|node| items(&node["ports"]).iter().map(move |port| (node, port)))
    };
    let by_id: BTreeMap<_, _> = ports()
        .map(|(node, port)| (format!("{}{}", node["guid"], port["number"]), port))
        .collect();
    let line = |port: &Value| {
        let peer = by_id.get(&format!(
            "{}{}",
            port["remote"]["guid"], port["remote"]["port"]
        ))?;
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
        Some(
            words
                .map(|word| word.to_string().replace('"', ""))
                .join(" "),
        )
    };
    ports().filter_map(|(_, port)| line(port)).collect()
}

fn perfquery(sim: &Sim, flags: &str, port: &Value) -> BTreeMap<String, u64> {
    let text = sim
        .tool(&format!(
            "perfquery {flags} {} {}",
            port["lid"], port["number"]
        ))
        .ok()
        .out;
    let pairs = text.lines().filter_map(|line| line.split_once(":."));
    pairs
        .filter_map(|(name, value)| {
            Some((name.to_owned(), value.trim_start_matches('.').parse().ok()?))
        })
        .collect()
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
        let guid = format!("(c42a1030000{:04x})", 16 * host + 1);
        let slow = |line: &str| {
            if line.contains(&guid) {
                line.replace("4xHDR", rate)
            } else {
                line.to_owned()
            }
        };
        net = net.lines().map(|line| slow(line) + "\n").collect();
    }
    let sim = Sim::start(&net, true);
    let snapshot = sim.ibmon("discover --json").ok().json();
    let links = own_links(&snapshot);
    assert_eq!(links, stock_links(&sim));
    assert!(links.len() > 400 && links.iter().any(|line| line.contains("12X EDR")));
    assert_eq!(
        nodes(&snapshot).len(),
        sim.tool("ibnetdiscover -l")
            .ok()
            .out
            .lines()
            .filter(|line| line.contains(" : 0x"))
            .count()
    );
    assert_eq!(
        snapshot["fabrics"][0]["subnet_managers"][0]["state"],
        "master"
    );

    let from_switch = sim
        .ibmon("counters --json")
        .env("SIM_HOST", sim.id("spine0003").trim_matches('"'))
        .ok()
        .json();
    assert_eq!(own_links(&from_switch), links);
}

#[test]
fn every_counter_is_that_of_perfquery() {
    let sim = Sim::small();
    for (name, number) in [("leaf0002", 3), ("node00007", 1)] {
        let counters = sim.ibmon("counters --json").ok().json();
        let place = port(&counters, name, number);
        let names: Vec<_> = place["counters"].as_object().unwrap().keys().collect();
        // The simulator never fills in the last extended counter.
        for (value, counter) in (1..)
            .zip(&names)
            .filter(|(_, counter)| !counter.contains("MulticastRcv"))
        {
            sim.set(
                name,
                number,
                counter,
                if counter.ends_with("Data") {
                    (1 << 40) + value
                } else {
                    value % 15 + 1
                },
            );
        }
        let stock = || {
            perfquery(&sim, "", place)
                .into_iter()
                .chain(perfquery(&sim, "-x", place))
                .collect::<BTreeMap<_, _>>()
        };
        let (before, own, after) = (stock(), sim.ibmon("counters --json").ok().json(), stock());
        assert_eq!(names.len(), 21);
        for counter in names {
            let value = port(&own, name, number)["counters"][counter]
                .as_u64()
                .unwrap();
            assert!(
                (before[counter]..=after[counter]).contains(&value),
                "{counter} of {name}"
            );
            assert!(
                value > 0 || counter.contains("MulticastRcv"),
                "{counter} of {name}"
            );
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
    assert_eq!(
        (left["SymbolErrorCounter"], left["LinkDownedCounter"]),
        (7, 0)
    );
    let snapshot = sim
        .ibmon("counters --json --state-dir state leaf0002:3")
        .ok()
        .json();
    assert_eq!(
        port(&snapshot, "leaf0002", 3)["totals"]["LinkDownedCounter"],
        250
    );
}

#[test]
fn other_hardware_and_lost_packets_leave_no_gap() {
    let sim = Sim::small();
    sim.set("node00003", 1, "PortRcvErrors", 11);
    for (setting, value, speed, has_wait) in [
        ("MADTAP_PMA", "modern", "HDR", true),
        ("MADTAP_PMA", "legacy", "HDR", false),
        ("MADTAP_SPEED", "ndr", "NDR", true),
        ("MADTAP_LOSS_PERCENT", "3", "HDR", true),
    ] {
        let snapshot = sim.ibmon("counters --json").env(setting, value).ok().json();
        let port = port(&snapshot, "node00003", 1);
        assert_eq!(
            (&port["counters"]["PortRcvErrors"], &port["speed"]),
            (&11.into(), &speed.into()),
            "{value}"
        );
        assert_eq!(port["counters"]["PortXmitWait"].is_u64(), has_wait);
    }
}

#[test]
fn what_is_silent_is_a_gap_and_the_exit_code_says_so() {
    let sim = Sim::small();
    let lid = port(&sim.ibmon("discover --json").ok().json(), "leaf0002", 1)["lid"].to_string();
    let snapshot = sim
        .ibmon("counters --json")
        .env("MADTAP_DEAD_LID", lid)
        .run()
        .exits(3)
        .json();
    assert_eq!(items(&snapshot["fabrics"][0]["gaps"]).len(), 8);
    assert!(
        port(&snapshot, "leaf0002", 1)["counters"].is_null()
            && port(&snapshot, "node00005", 1)["counters"].is_object()
    );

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
    let sim = Sim::start(&fat_tree("12 --radix 8"), false);
    sim.ibmon("discover")
        .ok()
        .says("5 switches, 12 adapters, 24 links")
        .says("No master subnet manager");
}
