//! `ibmon routes` against `dump_fts` and `ibdmchk`, on tables that a real OpenSM has made.

use std::{collections::BTreeMap, process::Command};

use serde_json::{Value, json};

use crate::{
    harness::{Run, Sim, fat_tree, items, nodes, unpacked},
    schemas::assert_fits,
};

/// Routes the fabric once, and leaves the dumps that `ibdmchk` reads.
fn route(sim: &Sim, flags: &str) {
    sim.write("opensm.log", "");
    let mut command = sim.tool("");
    command
        .arg(unpacked("opensm"))
        .args("-o -D 0x43 -f opensm.log --dump_files_dir .".split(' '))
        .args(flags.split(' '))
        .env("OSM_CACHE_DIR", ".")
        .env("OSM_TMP_DIR", ".");
    command.ok();
    let engine = flags.split(' ').nth(1).unwrap();
    assert!(
        sim.read("opensm.log")
            .contains(&format!("{engine} tables configured on all switches"))
    );
}

/// It may crash after its verdict, so only its text counts.
fn ibdmchk(sim: &Sim) -> String {
    let mut command = Command::new("stdbuf");
    command.arg("-oL").arg(unpacked("ibdmchk"));
    command.args("-s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs".split(' '));
    command.current_dir(sim.root()).run().out
}

fn checks(report: &Value) -> Vec<&str> {
    items(&report["findings"])
        .iter()
        .map(|finding| finding["check"].as_str().unwrap())
        .collect()
}

/// Gives ibmon's report, after comparing its pairs and its credit loops with those of `ibdmchk`.
fn judged_like_ibdmchk(sim: &Sim) -> Value {
    let ran = sim
        .ibmon("routes --json")
        .env("MADTAP_STATS", "stats")
        .run();
    assert_fits("routes", &ran.out);
    assert_eq!(sim.stats()["sets"], 0);
    let report = ran.json();
    let oracle = ibdmchk(sim);
    let Value::Object(pairs) = &report["pairs"] else {
        panic!("{report}")
    };
    let (all, unreachable) = (&pairs["all"], &pairs["unreachable"]);
    if unreachable == 0 {
        assert!(
            oracle.contains(&format!("Scanned:{all} CA to CA paths")),
            "{report}\n{oracle}"
        );
        assert_eq!(
            oracle.contains("no credit loops found"),
            !checks(&report).contains(&"credit_loop"),
            "{oracle}"
        );
    } else {
        assert!(
            oracle.contains(&format!(
                "Found {unreachable} missing paths out of:{all} paths"
            )),
            "{report}\n{oracle}"
        );
    }
    report
}

/// How many pairs cross the cable in that port, by a walk through the tables that `dump_fts` prints.
fn pairs_by_dump_fts(sim: &Sim, name: &str, port: u64) -> usize {
    let mut exits = BTreeMap::new();
    let dump = sim.tool("dump_fts -n").ok().out;
    let mut switch = "";
    for line in dump.lines() {
        if let Some((_, rest)) = line.split_once(" guid ") {
            switch = &rest[..18];
        } else if let [lid, exit] = line.split_whitespace().collect::<Vec<_>>()[..]
            && let Some(lid) = lid.strip_prefix("0x")
        {
            exits.insert(
                (switch, u64::from_str_radix(lid, 16).unwrap()),
                exit.parse::<u64>().unwrap(),
            );
        }
    }
    let snapshot = sim.ibmon("discover --json").ok().json();
    let cable = crate::harness::port(&snapshot, name, port);
    let peer_of = |guid: &Value, number: u64| {
        let node = nodes(&snapshot)
            .iter()
            .find(|node| node["guid"] == *guid)
            .unwrap();
        &node["ports"][number as usize - 1]
    };
    let hosts: Vec<_> = nodes(&snapshot)
        .iter()
        .filter(|node| node["type"] == "ca")
        .map(|node| &node["ports"][0])
        .collect();
    let crosses = |from: &Value, to: &Value| {
        let mut exit = from;
        loop {
            let far = &exit["remote"];
            if exit == cable || peer_of(&far["guid"], far["port"].as_u64().unwrap()) == cable {
                return true;
            }
            match exits.get(&(far["guid"].as_str().unwrap(), to["lid"].as_u64().unwrap())) {
                Some(&number) => exit = peer_of(&far["guid"], number),
                None => return false,
            }
        }
    };
    itertools::iproduct!(&hosts, &hosts)
        .filter(|(from, to)| from != to && crosses(from, to))
        .count()
}

#[test]
fn a_healthy_tree_raises_nothing_under_any_engine() {
    for shape in ["32 --radix 8", "64 --radix 8"] {
        let sim = Sim::without_sm(&fat_tree(shape));
        let top = if sim.net.contains("core0001") {
            "# \"core"
        } else {
            "# \"spine"
        };
        let roots = sim
            .net
            .lines()
            .filter(|line| line.starts_with("Switch") && line.contains(top));
        let guid_of = |line: &str| format!("0x{}\n", &line.split_once("\"S-").unwrap().1[..16]);
        sim.write("roots", String::from_iter(roots.map(guid_of)));
        for engine in ["-R minhop", "-R updn -a roots", "-R ftree"] {
            route(&sim, engine);
            let report = judged_like_ibdmchk(&sim);
            assert_eq!(
                (&report["status"], checks(&report)),
                (&json!("ok"), vec![]),
                "{shape} {engine}"
            );
            for (name, port) in [("leaf0002", 1), ("leaf0002", 6), ("spine0002", 5)] {
                let ran = sim
                    .ibmon(&format!("routes --through {name}:{port} --json"))
                    .ok();
                assert_fits("routes-through", &ran.out);
                assert_eq!(
                    ran.json()["pairs"],
                    pairs_by_dump_fts(&sim, name, port),
                    "{shape} {engine} {name}:{port}"
                );
            }
        }
    }
}

fn ring(size: usize) -> String {
    let mut net = String::new();
    for at in 0..size {
        let [before, after] = [(at + size - 1) % size, (at + 1) % size];
        net += &format!("Hca 1 \"h{at}\"\n[1] \"s{at}\"[1]\n\n");
        net += &format!(
            "Switch 4 \"s{at}\"\n[1] \"h{at}\"[1]\n[2] \"s{after}\"[3]\n[3] \"s{before}\"[2]\n\n"
        );
    }
    net
}

#[test]
fn a_ring_has_a_credit_loop_under_minhop_and_none_under_updn() {
    let sim = Sim::without_sm(&ring(5));
    route(&sim, "-R minhop");
    let report = judged_like_ibdmchk(&sim);
    assert_eq!(checks(&report), ["credit_loop"]);
    assert_eq!(items(&report["findings"][0]["ends"]).len(), 5);
    sim.ibmon("routes").run().exits(1).says("virtual lanes");
    sim.ibmon("routes --virtual-lanes")
        .ok()
        .says("INFO credit_loop");

    sim.write(
        "roots",
        report["findings"][0]["ends"][0]["guid"].as_str().unwrap(),
    );
    route(&sim, "-R updn -a roots");
    assert_eq!(judged_like_ibdmchk(&sim)["status"], "ok");
}

#[test]
fn a_planted_hole_is_found_at_its_switch() {
    let sim = Sim::without_sm(&fat_tree("12 --radix 8"));
    sim.ibmon("routes")
        .run()
        .exits(2)
        .says("132 of 132 pairs unreachable");
    route(&sim, "-R minhop");
    let dump = sim.tool("dump_fts").ok().out;
    let (before, rest) = dump.split_once("(leaf0002):").unwrap();
    let entry = rest
        .lines()
        .find(|line| line.contains("node00011"))
        .unwrap();
    sim.write(
        "tables",
        format!(
            "{before}(leaf0002):{}",
            rest.replacen(&format!("{entry}\n"), "", 1)
        ),
    );
    route(&sim, "-R file -U tables");

    let report = judged_like_ibdmchk(&sim);
    assert_eq!(report["pairs"], json!({"all": 132, "unreachable": 4}));
    assert_eq!(checks(&report), ["route_missing"]);
    assert_eq!(report["findings"][0]["ends"][0]["name"], "leaf0002");
    sim.ibmon("routes").run().exits(2).says("(node00011)");
    sim.ibmon("routes --through leaf0002")
        .run()
        .exits(3)
        .says("name one");
}
