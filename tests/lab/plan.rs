use std::fs;

use crate::harness::{Desk, Prometheus, Run, Sim, fat_tree, items};

#[test]
fn three_daemons_give_prometheus_every_port_exactly_once() {
    let sim = Sim::start(&fat_tree("48 --radix 8"), true);
    sim.write("samplers", "node00001\nnode00020 mlx5_0\nnode00040\n");
    sim.ibmon("plan --samplers samplers --out ib --fabric-name compute")
        .ok()
        .says("node00020 mlx5_0");
    let daemons = ["node00001", "node00020", "node00040"].map(|host| {
        let mut command = sim.ibmon(&format!("daemon --listen 127.0.0.1:0 --interval 500ms --state-dir {host} --plan ib.plan.json --sampler {host}"));
        sim.daemon_from(command.env("SIM_HOST", sim.id(host).trim_matches('"')))
    });
    let prometheus =
        Prometheus::scraping(&daemons.each_ref().map(|daemon| daemon.address.as_str()));
    prometheus.query("count(ibmon_gaps{what='counters'} == 0) == 3");
    for metric in ["ibmon_port_symbol_error_total", "ibmon_port_link_info"] {
        let counts = prometheus.query(&format!(
            "count by (guid, port) ({metric}{{fabric='compute'}})"
        ));
        assert!(
            counts.len() == 288 && counts.iter().all(|series| series["value"][1] == "1"),
            "{}",
            counts.len()
        );
    }
    assert_eq!(
        prometheus.query("count(ibmon_finding_info{check='sm_no_standby'})")[0]["value"][1],
        "1"
    );
    sim.write(
        "shard.json",
        sim.ibmon(&format!("counters --json --url {}", daemons[1].url()))
            .ok()
            .out,
    );
    sim.ibmon("counters --from shard.json node00020")
        .ok()
        .says("leaf0005");
    sim.ibmon("check --from shard.json")
        .run()
        .exits(3)
        .says("only a shard's ports");
    sim.write("samplers", "node00001\nnode00020\n");
    sim.ibmon("plan --samplers samplers --out ib")
        .ok()
        .says("Fabric compute")
        .says("node00040.conf is left from an earlier plan");
    daemons[2].process.signal(rustix::process::Signal::HUP);
    daemons[2].process.logs("ibmon stopped");
    sim.ibmon("daemon --plan ib.plan.json --sampler node7")
        .run()
        .exits(2)
        .says("choose among");
}

#[test]
fn the_files_are_those_of_the_ldms_generator() {
    let map = "LIDS\n0x0011750101000001;1;FI;admin1 hfi1_0;0x0001\n0x0011750101000002;1;FI;it's hfi1_0;0x0000\n\
        0x0011750102000002;0;SW;edge;0x000b\n0x0011750102000003;0;SW;core;0x000c\nLINKS\nRate;Port.NodeDesc;Port.PortNum;Port.NodeDesc;Port.PortNum\n\
        100g;admin1 hfi1_0;1;edge;3\n100g;it's hfi1_0;1;edge;4\n100g;edge;5;core;1\n100g;edge;6;core;2\n";
    let desk = Desk::with(&[
        ("map", map),
        ("samplers", "admin1\n"),
        ("wrong", "admin1\nadmin7\n"),
    ]);
    desk.ibmon("plan --opa map --samplers wrong --out p")
        .run()
        .exits(2)
        .says("wrong, line 2")
        .says("\"admin1\"");
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 3);
    desk.ibmon("plan --opa map --samplers samplers --out p --annotate --csv --dump_tiers --info")
        .ok()
        .says("leave out 1 port with no LID")
        .says("core: tier 2");
    let expected = "# sampled switches for admin1\n# core\n12 0x0011750102000003 2 *\n# edge\n# empty ports: 1, 2\n11 0x0011750102000002 4 3, 4, 5, 6\n\
        # sampled HCAs for admin1\n# admin1 hfi1_0\n1 0x0011750101000001 1 1\n";
    assert_eq!(desk.read("p.hostorder.sampler.admin1.conf"), expected);
    assert!(
        desk.read("p.db.lids.csv")
            .contains("\n11,'edge','edge',SW,1\n")
            && desk.read("p.db.links.csv").contains("\n11,5,SW,12,1,SW\n")
    );
    assert_eq!(
        desk.ibmon("plan --opa map --lidnames").ok().out,
        "0x0001,admin1\n0x000b,edge\n0x000c,core\n"
    );
}

#[test]
fn tier_plots_run_graphviz_and_unnamed_sharp_nodes_go_by_their_port() {
    let desk = Desk::with(&[
        ("dump", &fat_tree("10 --radix 4 --sharp")),
        ("samplers", "node00001\nnode00009"),
    ]);
    desk.write(
        "listing",
        desk.ibmon("discover --from dump --format ports")
            .ok()
            .out
            .replace("Mellanox Technologies Aggregation Node", "an x"),
    );
    let line = "plan --net listing --samplers samplers --out p --sharp 5 --info --circo-tiers c --tier0 --tier1 --tier2 --sfdp-tiers s --json";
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
    assert_eq!(
        items(&summary["samplers"])
            .iter()
            .map(|sampler| sampler["ports"].as_u64().unwrap())
            .sum::<u64>(),
        94
    );
    for name in ["c0_1", "c.merged0_1", "c1_2", "c2_3", "s1_2"]
        .into_iter()
        .flat_map(|name| ["gv", "pos.gv", "png", "pdf"].map(|end| format!("{name}.{end}")))
    {
        assert!(desk.path(&name).metadata().unwrap().len() > 100, "{name}");
    }
    assert!(desk.path("p.subtier11.c2.samp").exists());
}
