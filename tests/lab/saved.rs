//! Saved fabrics, cabling plans and name maps, read and written beside the stock tools.

use std::{collections::BTreeSet, fs::File, io::Write};

use flate2::{Compression, write::GzEncoder};

use crate::{
    harness::{Desk, Run, Sim, fat_tree, nodes},
    oracle::{own_links, stock_links},
};

/// The lines of a port listing that have a peer, in any order.
fn linked_ports(listing: &str) -> BTreeSet<&str> {
    listing
        .lines()
        .filter(|line| line.contains(" - "))
        .collect()
}

#[test]
fn it_reads_what_the_stock_tool_writes_and_ibsim_loads_what_it_writes() {
    let sim = Sim::new(&fat_tree("40 --radix 8 --sharp --chassis"));
    let links = stock_links(&sim);
    for flags in ["", "-g", "-f", "-p", "-s"] {
        let stock_output = sim.tool(&format!("ibnetdiscover {flags}")).ok().out;
        sim.write("saved", stock_output);
        let snapshot = sim.ibmon("discover --json --from saved").ok().json();
        assert_eq!(own_links(&snapshot), links, "{flags}");
        sim.ibmon("diff saved").ok().says("No change");
    }

    let own_listing = sim.ibmon("discover --format ports").ok().out;
    let stock_listing = sim.tool("ibnetdiscover -p").ok().out;
    assert_eq!(linked_ports(&own_listing), linked_ports(&stock_listing));

    let own_dump = sim.ibmon("discover --format ibnetdiscover").ok().out;
    assert_eq!(stock_links(&Sim::new(&own_dump)), links);
}

#[test]
fn a_diff_with_a_snapshot_tells_a_silent_node_from_a_missing_one() {
    let sim = Sim::new(&fat_tree("40 --radix 8 --sharp --chassis"));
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

/// A directory with a gzipped fabric of 12 hosts in `saved`, and other text in `notes`.
fn desk_with_saved_fabric() -> Desk {
    let desk = Desk::with(&[("notes", "hello\n")]);
    let file = File::create(desk.path("saved")).unwrap();
    let mut gzip = GzEncoder::new(file, Compression::default());
    gzip.write_all(fat_tree("12 --radix 8").as_bytes()).unwrap();
    gzip.finish().unwrap();
    desk
}

#[test]
fn a_file_may_come_gzipped_on_stdin() {
    let desk = desk_with_saved_fabric();
    desk.ibmon("discover --from -")
        .stdin(File::open(desk.path("saved")).unwrap())
        .ok()
        .says("5 switches, 12 adapters, 24 links");
}

#[test]
fn other_text_and_huge_files_are_refused() {
    let desk = desk_with_saved_fabric();
    desk.ibmon("discover --from notes")
        .run()
        .exits(1)
        .says("notes is no saved fabric");
    desk.ibmon("diff notes saved").run().exits(2);

    let huge = File::create(desk.path("huge")).unwrap();
    huge.set_len(2 << 30).unwrap();
    desk.ibmon("discover --from huge")
        .run()
        .exits(1)
        .says("over the limit of 1024 MiB");
}

#[test]
fn a_cabling_plan_may_come_from_a_spreadsheet_or_from_ibmon() {
    let desk = desk_with_saved_fabric();
    desk.write(
        "plan.csv",
        "\u{feff}Node;Port;Peer;Peer port\r\nleaf0001;1;node00002;1\r\n",
    );
    desk.ibmon("diff plan.csv saved")
        .run()
        .exits(1)
        .says("it should be on leaf0001 port 1");

    desk.ibmon("discover --from saved -o links.csv").ok();
    desk.ibmon("diff links.csv saved").ok();
}

#[test]
fn a_saved_fabric_gives_a_slurm_topology() {
    let desk = desk_with_saved_fabric();
    desk.ibmon("discover --from saved --format slurm")
        .ok()
        .says("SwitchName=leaf0003 Nodes=node[00009-00012]\n")
        .says("SwitchName=spine0002 Switches=leaf[0001-0003]\n");
}

#[test]
fn names_extend_a_map_that_the_stock_tools_then_read() {
    let net = fat_tree("8 --radix 8 --sharp")
        .replace("\"leaf0002\"", "\"Quantum Mellanox Technologies\"")
        .replace("node00003 mlx5_0", "HCA-1");
    let sim = Sim::new(&net);
    let own_lines = "# ours\n0x0c42a10300000010 \"admin\" # rack 1";
    sim.write("names", own_lines);

    sim.ibmon("names -o names").ok();
    let map = sim.read("names");
    assert!(map.starts_with(&format!("{own_lines}\n")), "{map}");
    assert_eq!(map.lines().count(), 6, "{map}");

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

/// A switch chip in a Voltaire ISR9288 chassis.
struct Blade {
    guid: u64,
    /// The port by which each blade of the other kind reaches this one.
    peers_port: u8,
}

/// The blade's record in ibnetdiscover's format, with a link to each of `peers`.
fn blade_record(blade: &Blade, device_id: u16, peers: &[Blade]) -> String {
    let guid = blade.guid;
    let mut record = format!(
        "\nvendid=0x8f1\ndevid={device_id:#x}\nsysimgguid={guid:#x}\nswitchguid={guid:#x}\n\
         Switch\t24 \"S-{guid:016x}\"\t# \"ISR9288 Voltaire\" base port 0 lid 0 lmc 0\n"
    );
    for peer in peers {
        record += &format!(
            "[{}]\t\"S-{:016x}\"[{}]\t# \"x\" lid 0 4xSDR\n",
            peer.peers_port, peer.guid, blade.peers_port
        );
    }
    record
}

/// Two spine blades and two line blades.
fn voltaire_chassis() -> String {
    const SPINE_DEVICE_ID: u16 = 0x5a08;
    const LINE_DEVICE_ID: u16 = 0x5a09;
    let blade = |guid, peers_port| Blade { guid, peers_port };
    let spines = [blade(0x8f1040040001, 1), blade(0x8f1040040002, 5)];
    let lines = [blade(0x8f1040030001, 2), blade(0x8f1040030002, 7)];
    let mut net = String::new();
    for spine in &spines {
        net += &blade_record(spine, SPINE_DEVICE_ID, &lines);
    }
    for line in &lines {
        net += &blade_record(line, LINE_DEVICE_ID, &spines);
    }
    net
}

#[test]
fn voltaire_blades_are_those_of_ibnetdiscover_g() {
    let sim = Sim::without_sm(&voltaire_chassis());
    let grouped = sim.tool("ibnetdiscover -g").ok().out;
    let name_map = sim.ibmon("names").ok().out;
    assert_eq!(name_map.lines().count(), 4);
    for entry in name_map.lines() {
        // A name ends with the chassis's GUID, and then the blade's place in it.
        let (_, place) = entry.split_once("040001-").unwrap();
        let place = place.trim_end_matches('"').replace('-', " ");
        let digits = entry.strip_prefix("0x0000").unwrap();
        let (guid, _name) = digits.split_once(char::is_whitespace).unwrap();
        let record = grouped
            .lines()
            .find(|record| record.starts_with(&format!("switchguid=0x{guid}")))
            .unwrap();
        assert!(record.ends_with(&place), "{record} is not {place}");
    }
}

#[test]
fn chosen_nodes_read_back_whole_and_are_never_taken_for_the_fabric() {
    let sim = Sim::small();
    let saved = sim.ibmon("counters leaf0001:2 --json").ok();
    sim.write("part.json", &saved.out);

    let read_back = sim.ibmon("counters --from part.json --json").ok().json();
    assert_eq!(nodes(&read_back), nodes(&saved.json()));
    sim.ibmon("counters --from part.json")
        .ok()
        .says("node00002 mlx5_0:1");
    sim.ibmon("diff part.json")
        .run()
        .exits(2)
        .says("save the whole fabric");

    let without_its_end = saved.out.trim_end().strip_suffix("]}]}").unwrap();
    sim.write("cut.json", without_its_end);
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
    let status = desk.ibmon("diff old new").stdout(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}
