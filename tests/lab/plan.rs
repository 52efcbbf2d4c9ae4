//! `ibmon plan`: its files, and daemons that share a fabric by them.

use std::fs;

use rustix::process::Signal;

use crate::harness::{Daemon, Desk, Prometheus, Run, Sim, fat_tree, items};

/// A daemon on that host, which reads its share of `ib.plan.json`.
fn start_shard(sim: &Sim, host: &str) -> Daemon {
    let mut command = sim.ibmon(&format!(
        "daemon --listen 127.0.0.1:0 --interval 500ms --state-dir {host} \
         --plan ib.plan.json --sampler {host}"
    ));
    sim.daemon_from(command.env("SIM_HOST", sim.host_id(host)))
}

fn assert_nothing_is_missing_or_reported_twice(prometheus: &Prometheus) {
    // This waits until each shard has read all its ports.
    prometheus.query("count(ibmon_gaps{what='counters'} == 0) == 3");
    for metric in ["ibmon_port_symbol_error_total", "ibmon_port_link_info"] {
        let query = format!("count by (guid, port) ({metric}{{fabric='compute'}})");
        let counts = prometheus.query(&query);
        assert_eq!(counts.len(), 288, "{metric}");
        for series in counts {
            assert_eq!(series["value"][1], "1", "{series}");
        }
    }
    let fabric_wide = prometheus.query("count(ibmon_finding_info{check='sm_no_standby'})");
    assert_eq!(fabric_wide[0]["value"][1], "1");
}

#[test]
fn three_daemons_give_prometheus_every_port_exactly_once() {
    let sim = Sim::new(&fat_tree("48 --radix 8"));
    sim.write("samplers", "node00001\nnode00020 mlx5_0\nnode00040\n");
    sim.ibmon("plan --samplers samplers --out ib --fabric-name compute")
        .ok()
        .says("node00020 mlx5_0");
    let shards = ["node00001", "node00020", "node00040"].map(|host| start_shard(&sim, host));
    let addresses = shards.each_ref().map(|shard| shard.address.as_str());
    let prometheus = Prometheus::scraping(&addresses);
    assert_nothing_is_missing_or_reported_twice(&prometheus);

    // One shard's snapshot can be read, but not judged.
    let line = format!("counters --json --url {}", shards[1].url());
    sim.write("shard.json", sim.ibmon(&line).ok().out);
    sim.ibmon("counters --from shard.json node00020")
        .ok()
        .says("leaf0005");
    sim.ibmon("check --from shard.json")
        .run()
        .exits(3)
        .says("only a shard's ports");

    // A new plan keeps the fabric's name, and the shard that it leaves out stops.
    sim.write("samplers", "node00001\nnode00020\n");
    sim.ibmon("plan --samplers samplers --out ib")
        .ok()
        .says("Fabric compute")
        .says("node00040.conf is left from an earlier plan");
    shards[2].process.signal(Signal::HUP);
    shards[2].process.logs("ibmon stopped");

    sim.ibmon("daemon --plan ib.plan.json --sampler node7")
        .run()
        .exits(2)
        .says("choose among");
}

/// Two hosts, of which one has no LID, on an edge switch under a core switch.
const OMNI_PATH_MAP: &str = "\
LIDS
0x0011750101000001;1;FI;admin1 hfi1_0;0x0001
0x0011750101000002;1;FI;it's hfi1_0;0x0000
0x0011750102000002;0;SW;edge;0x000b
0x0011750102000003;0;SW;core;0x000c
LINKS
Rate;Port.NodeDesc;Port.PortNum;Port.NodeDesc;Port.PortNum
100g;admin1 hfi1_0;1;edge;3
100g;it's hfi1_0;1;edge;4
100g;edge;5;core;1
100g;edge;6;core;2
";

const ANNOTATED_PORT_LIST: &str = "\
# sampled switches for admin1
# core
12 0x0011750102000003 2 *
# edge
# empty ports: 1, 2
11 0x0011750102000002 4 3, 4, 5, 6
# sampled HCAs for admin1
# admin1 hfi1_0
1 0x0011750101000001 1 1
";

#[test]
fn an_unknown_sampler_is_refused_before_any_file_is_written() {
    let inputs = [("map", OMNI_PATH_MAP), ("wrong", "admin1\nadmin7\n")];
    let desk = Desk::with(&inputs);
    desk.ibmon("plan --opa map --samplers wrong --out p")
        .run()
        .exits(2)
        .says("wrong, line 2")
        .says("\"admin1\"");
    assert_eq!(fs::read_dir(desk.root()).unwrap().count(), inputs.len());
}

#[test]
fn the_files_are_those_of_the_ldms_generator() {
    let desk = Desk::with(&[("map", OMNI_PATH_MAP), ("samplers", "admin1\n")]);
    desk.ibmon("plan --opa map --samplers samplers --out p --annotate --csv --dump_tiers --info")
        .ok()
        .says("leave out 1 port with no LID")
        .says("core: tier 2");
    assert_eq!(
        desk.read("p.hostorder.sampler.admin1.conf"),
        ANNOTATED_PORT_LIST
    );
    assert!(
        desk.read("p.db.lids.csv")
            .contains("\n11,'edge','edge',SW,1\n")
    );
    assert!(desk.read("p.db.links.csv").contains("\n11,5,SW,12,1,SW\n"));

    let lid_names = desk.ibmon("plan --opa map --lidnames").ok().out;
    assert_eq!(lid_names, "0x0001,admin1\n0x000b,edge\n0x000c,core\n");
}

#[test]
fn tier_plots_run_graphviz_and_unnamed_sharp_nodes_go_by_their_port() {
    let desk = Desk::with(&[
        ("dump", &fat_tree("10 --radix 4 --sharp")),
        ("samplers", "node00001\nnode00009"),
    ]);
    let listing = desk.ibmon("discover --from dump --format ports").ok().out;
    let unnamed = listing.replace("Mellanox Technologies Aggregation Node", "an x");
    desk.write("listing", unnamed);

    let line = "plan --net listing --samplers samplers --out p --sharp 5 --info \
                --circo-tiers c --tier0 --tier1 --tier2 --sfdp-tiers s --json";
    desk.ibmon(line)
        .env("PATH", "/nonexistent")
        .run()
        .exits(1)
        .says("install the graphviz package");
    let summary = desk
        .ibmon(line)
        .ok()
        .says("10 hosts, 15 switches (5 leaf, 6 spine, 4 core), 3 pods")
        .json();
    let ports: u64 = items(&summary["samplers"])
        .iter()
        .map(|sampler| sampler["ports"].as_u64().unwrap())
        .sum();
    assert_eq!(ports, 94);

    for plot in ["c0_1", "c.merged0_1", "c1_2", "c2_3", "s1_2"] {
        for extension in ["gv", "pos.gv", "png", "pdf"] {
            let name = format!("{plot}.{extension}");
            assert!(desk.path(&name).metadata().unwrap().len() > 100, "{name}");
        }
    }
    assert!(desk.path("p.subtier11.c2.samp").exists());
}
