use std::{fs::File, io::Write};

use crate::{
    harness::{Desk, Run, Sim, fat_tree, nodes},
    oracle::{own_links, stock_links},
};

#[test]
fn it_reads_what_the_stock_tool_writes_and_ibsim_loads_what_it_writes() {
    let sim = Sim::start(&fat_tree("40 --radix 8 --sharp --chassis"), true);
    let links = stock_links(&sim);
    for flags in ["", "-g", "-f", "-p", "-s"] {
        sim.write(
            "saved",
            sim.tool(&format!("ibnetdiscover {flags}")).ok().out,
        );
        assert_eq!(
            own_links(&sim.ibmon("discover --json --from saved").ok().json()),
            links,
            "{flags}"
        );
        sim.ibmon("diff saved").ok().says("No change");
    }
    let sorted = |text: String| {
        text.lines()
            .filter(|line| line.contains(" - "))
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(
        sorted(sim.ibmon("discover --format ports").ok().out),
        sorted(sim.tool("ibnetdiscover -p").ok().out)
    );
    assert_eq!(
        stock_links(&Sim::start(
            &sim.ibmon("discover --format ibnetdiscover").ok().out,
            true
        )),
        links
    );

    sim.ibmon("counters -o before.json").ok();
    sim.console(&format!("Error {} 100", sim.id("node00040")));
    sim.ibmon("diff before.json")
        .run()
        .exits(2)
        .says("No change in what could be read");
    sim.console(&format!("Unlink {}[2]", sim.id("leaf0002")));
    let changes = sim.ibmon("diff before.json --json").run().exits(1).json();
    assert_eq!(
        changes["changes"][0]["summary"],
        "node00006 mlx5_0 is missing; it was on leaf0002 port 2"
    );
    sim.ibmon("counters --from before.json node00006")
        .ok()
        .says("read 1 of 1");
}

#[test]
fn files_come_gzipped_or_on_stdin_and_others_are_refused() {
    let desk = Desk::with(&[
        ("notes", "hello\n"),
        (
            "plan.csv",
            "\u{feff}Node;Port;Peer;Peer port\r\nleaf0001;1;node00002;1\r\n",
        ),
    ]);
    let mut gzip = flate2::write::GzEncoder::new(
        File::create(desk.path("saved")).unwrap(),
        Default::default(),
    );
    gzip.write_all(fat_tree("12 --radix 8").as_bytes()).unwrap();
    gzip.finish().unwrap();
    desk.ibmon("discover --from -")
        .stdin(File::open(desk.path("saved")).unwrap())
        .ok()
        .says("5 switches, 12 adapters, 24 links");
    desk.ibmon("discover --from notes")
        .run()
        .exits(1)
        .says("notes is no saved fabric");
    File::create(desk.path("huge"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    desk.ibmon("discover --from huge")
        .run()
        .exits(1)
        .says("over the limit of 1024 MiB");
    desk.ibmon("diff plan.csv saved")
        .run()
        .exits(1)
        .says("it should be on leaf0001 port 1");
    desk.ibmon("diff notes saved").run().exits(2);
    desk.ibmon("discover --from saved -o links.csv").ok();
    desk.ibmon("diff links.csv saved").ok();
    let slurm = desk.ibmon("discover --from saved --format slurm").ok();
    slurm
        .says("SwitchName=leaf0003 Nodes=node00009,node00010,node00011,node00012\n")
        .says("SwitchName=spine0002 Switches=leaf0001,leaf0002,leaf0003\n");
}

#[test]
fn names_extend_a_map_that_the_stock_tools_then_read() {
    let net = fat_tree("8 --radix 8 --sharp")
        .replace("\"leaf0002\"", "\"Quantum Mellanox Technologies\"")
        .replace("node00003 mlx5_0", "HCA-1");
    let sim = Sim::start(&net, true);
    sim.write("names", "# ours\n0x0c42a10300000010 \"admin\" # rack 1");
    sim.ibmon("names -o names").ok();
    let map = sim.read("names");
    assert!(
        map.starts_with("# ours\n0x0c42a10300000010 \"admin\" # rack 1\n")
            && map.lines().count() == 6,
        "{map}"
    );
    sim.ibmon("names -o names").ok();
    assert_eq!(sim.read("names"), map);
    sim.tool("ibnetdiscover --node-name-map names")
        .ok()
        .says("\"leaf-node00005\"")
        .says("\"leaf0001-sharp\"");
    sim.ibmon("names --lint --node-name-map names")
        .ok()
        .says("has no faults")
        .says("leaf0001 port 3")
        .says("rdma-ndd");
}

#[test]
fn voltaire_blades_are_those_of_ibnetdiscover_g() {
    let header = |guid: u64, device: &str| {
        format!(
            "\nvendid=0x8f1\ndevid={device}\nsysimgguid={guid:#x}\nswitchguid={guid:#x}\nSwitch\t24 \"S-{guid:016x}\"\t# \"ISR9288 Voltaire\" base port 0 lid 0 lmc 0\n"
        )
    };
    let (spines, lines) = (
        [(0x8f1040040001_u64, 1), (0x8f1040040002, 5)],
        [(0x8f1040030001_u64, 2), (0x8f1040030002, 7)],
    );
    let mut net = String::new();
    for (near, far, device) in [(spines, lines, "0x5a08"), (lines, spines, "0x5a09")] {
        for (guid, far_port) in near {
            net += &header(guid, device);
            far.iter().for_each(|(peer, port)| {
                net += &format!("[{port}]\t\"S-{peer:016x}\"[{far_port}]\t# \"x\" lid 0 4xSDR\n")
            });
        }
    }
    let sim = Sim::start(&net, false);
    let (stock, own) = (
        sim.tool("ibnetdiscover -g").ok().out,
        sim.ibmon("names").ok().out,
    );
    assert_eq!(own.lines().count(), 4);
    for line in own.lines() {
        let blade = line
            .split_once("040001-")
            .unwrap()
            .1
            .trim_end_matches('"')
            .replace('-', " ");
        let record = stock
            .lines()
            .find(|record| record.starts_with(&format!("switchguid=0x{}", &line[6..18])))
            .unwrap();
        assert!(record.ends_with(&blade), "{record} is not {blade}");
    }
}

#[test]
fn chosen_nodes_read_back_whole_and_are_never_taken_for_the_fabric() {
    let sim = Sim::small();
    let saved = sim.ibmon("counters leaf0001:2 --json").ok();
    sim.write("part.json", &saved.out);
    assert_eq!(
        nodes(&sim.ibmon("counters --from part.json --json").ok().json()),
        nodes(&saved.json())
    );
    sim.ibmon("counters --from part.json")
        .ok()
        .says("node00002 mlx5_0:1");
    sim.ibmon("diff part.json")
        .run()
        .exits(2)
        .says("save the whole fabric");
    sim.write(
        "cut.json",
        saved.out.trim_end().strip_suffix("]}]}").unwrap(),
    );
    sim.ibmon("counters --from cut.json")
        .run()
        .exits(3)
        .says("cut off");
}

#[test]
fn a_closed_pipe_does_not_make_a_difference_the_same() {
    let desk = Desk::with(&[("old", &fat_tree("8")), ("new", &fat_tree("9"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        desk.ibmon("diff old new")
            .stdout(writer)
            .status()
            .unwrap()
            .code(),
        Some(1)
    );
}
