//! Reads back what ibmon writes, and small files that show the quirks of other tools.

use std::{
    io::{self, Write},
    sync::Arc,
};

use super::{Saved, parse_saved};
use crate::{
    app::testing::{Rig, World},
    model::{Counter, Fabric, FileFlaw, GapCause, Guid, Judged, Lid, Rate, Speed, Width},
    output::{
        format::{Snapshot, ibnetdiscover, json, map, slurm},
        layout::lay_out,
    },
    query::inventory::{Listing, list},
    tools::{diff, name_proposals},
};

type Writer = fn(&Snapshot, &mut dyn Write) -> io::Result<()>;

/// The formats that ibmon both writes and reads.
const WRITERS: [Writer; 3] = [
    json::write_pretty,
    ibnetdiscover::write_dump,
    ibnetdiscover::write_listing,
];

const OMNI_PATH: &str = "\
LIDS
0x0011750101000001;1;FI;a hfi1_0;0x0001
0x0011750102000001;0;SW;edge;0x000a
LINKS
Rate;LinkDetails;Port.NodeDesc;Port.PortNum;Port.NodeDesc;Port.PortNum
100g;;a hfi1_0;1;edge;7
";

/// One switch with two hosts at 4X HDR: from `iblinkinfo`, its `-l`, a `.lst` and a `db_csv`.
const OTHER_TOOLS: [&str; 4] = [
    r#"CA: a mlx5_0:
 0x00000000000000a1 1 1[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> 3 1[  ] "top, "1": ==( }" ( )
CA: b mlx5_0:
 0x00000000000000b1 2 1[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> 3 2[  ] "top, "1": ==( }" ( )
Switch: 0x00000000000000c0 top, "1": ==( }:
 3 1[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> 1 1[  ] "a mlx5_0" (Could be 12X )
 3 2[  ] ==( 4X 53.125 Gbps Active/  LinkUp)==> 2 1[  ] "b mlx5_0" ( )
 3 3[  ] ==(                Down/ Polling)==>      [  ] "" ( )
"#,
    r#"0x00000000000000a1 "  a mlx5_0" 1 1[  ] ==( 4X 53.125 Gbps Active/ LinkUp)==> 0x00000000000000c0 3 1[  ] "top, "1": ==( }" ( )
0x00000000000000b1 "  b mlx5_0" 2 1[  ] ==( 4X 53.125 Gbps Active/ LinkUp)==> 0x00000000000000c0 3 2[  ] "top, "1": ==( }" ( )
0x00000000000000c0 "top, "1": ==( }" 3 1[  ] ==( 4X 53.125 Gbps Active/ LinkUp)==> 0x00000000000000a1 1 1[  ] "a mlx5_0" ( )
0x00000000000000c0 "top, "1": ==( }" 3 2[  ] ==( 4X 53.125 Gbps Active/ LinkUp)==> 0x00000000000000b1 2 1[  ] "b mlx5_0" ( )
"#,
    r#"{ SW-SM Ports:03 NodeGUID:00000000000000c0 DevID:D2F0 {top, "1": ==( }} LID:0003 PN:01 } { CA Ports:01 NodeGUID:00000000000000a0 DevID:101B0000 {a mlx5_0} LID:0001 PN:01 } PHY=4x LOG=ACT SPD=50
{ SW-SM Ports:03 NodeGUID:00000000000000c0 DevID:D2F0 {top, "1": ==( }} LID:0003 PN:02 } { CA Ports:01 NodeGUID:00000000000000b0 DevID:101B0000 {b mlx5_0} LID:0002 PN:01 } PHY=4x LOG=ACT SPD=50
"#,
    r#"START_NODES
NodeDesc,NumPorts,NodeType,NodeGUID
"a mlx5_0",1,1,0xa0
"b mlx5_0",1,1,0xb0
"top, ""1"": ==( }",3,2,0xc0
END_NODES
START_LINKS
nodeguid1,portnum1,nodeguid2,portnum2
0xa0,1,0xc0,1
0xb0,1,0xc0,2
END_LINKS
START_PORTS
NodeGuid,PortNum,MKey,LID,PortState,LinkWidthActv,LinkSpeedActv
0xa0,1,0x5ec2e7,1,4,2,1025
0xb0,1,0x5ec2e7,2,4,2,0x400
0xc0,0,0x5ec2e7,3,4,N/A,N/A
0xc0,1,0x5ec2e7,0,4,2,1025
0xc0,2,0x5ec2e7,0,4,2,1025
END_PORTS
"#,
];

fn written(fabric: &Fabric, write: Writer) -> String {
    let mut out = Vec::new();
    write(&Snapshot::new("admin1", [fabric]), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn read(text: &str) -> Saved {
    parse_saved(text, "f").unwrap().unwrap()
}

fn problem_lines(saved: &Saved) -> Vec<usize> {
    saved.problems.iter().map(|problem| problem.line).collect()
}

#[test]
fn a_snapshot_reads_back_whole() {
    const PORT_INFO_ATTRIBUTE: u16 = 0x15;
    let mut rig = Rig::new(World::tree(2, 3, 1));
    rig.sweep();
    rig.count("node2", 1, Counter::XmitData, (1 << 63) + 5);
    rig.count("leaf1", 2, Counter::SymbolErrors, 1 << 20);
    rig.lab.world().device("node5").refuses = vec![PORT_INFO_ATTRIBUTE];
    rig.lab.world().unplug("node6", 1);
    rig.rediscover();
    let text = written(&rig.sweep(), json::write);
    for part in [
        "last_remote",
        "saturated",
        "lower_bounds",
        "\"complete\":false",
        "9223372036854775813",
    ] {
        assert!(text.contains(part), "{part}");
    }

    let saved = read(&format!("a banner\r\n{text}$ "));
    assert_eq!(written(&saved.fabrics[0], json::write), text);
}

#[test]
fn a_snapshot_may_have_keys_and_words_of_a_later_release() {
    let saved = read(
        r#"{"schema": 1, "later": 1, "fabrics": [{"name": "f", "nodes": [{
            "guid": "0x1", "type": "ca", "later": {"a": [1]},
            "ports": [{
                "number": 1, "width": "4X", "speed": "ZDR", "later": "x",
                "supported": {"widths": ["4X", "16X"], "speeds": ["ZDR", "HDR"]},
                "time": "2026-01-01T00:00:00Z",
                "counters": {"Later": 1, "SymbolErrorCounter": 2}, "saturated": ["Later"],
                "rates": {"seconds": 10, "later": [], "utilization": 0.5, "stalled": "much"}
            }]}]}]}"#,
    );
    let fabric = &saved.fabrics[0];
    assert_eq!(*fabric.measurements, Default::default());

    let entry = fabric.ports_read().next().unwrap();
    assert_eq!(entry.port.width, Some(Width::X4));
    assert_eq!(entry.port.speed, None);
    let speeds: Vec<_> = entry.port.supported.unwrap().speeds().collect();
    assert_eq!(speeds, [Speed::Hdr]);
    let counters: Vec<_> = entry.reading.counters().iter().collect();
    assert_eq!(counters, [(Counter::SymbolErrors, 2)]);
    let rates: Vec<_> = entry.reading.rates.as_ref().unwrap().iter().collect();
    assert_eq!(rates, [(Rate::Utilization, 0.5)]);
}

#[test]
fn names_survive_every_format_however_it_was_saved() {
    let mut world = World::tree(2, 4, 1);
    world.device("node2").description = "a \"b\" # c, [1]  lid 9 1xSDR".into();
    world.device("node3").description = "it's' - 'Switch 4".into();
    world.device("leaf2").description = "Ca 1 \"H-1\" ( x )".into();
    let fabric = Rig::look(&world);
    for write in WRITERS {
        let text = written(&fabric, write);
        let from_windows = text.replace('\n', "\r\n");
        let terminal_log = format!("== PuTTY log ==\n\n{}\nroot# ", text.replace('\t', ""));
        for text in [from_windows, terminal_log] {
            let saved = read(&text);
            assert_eq!(saved.problems, []);
            assert_eq!(diff(&fabric, &saved.fabrics[0]), []);
            assert_eq!(saved.fabrics[0].topology.all_links().count(), 10);
        }
    }
}

#[test]
fn labels_and_suffixes_in_a_dump_are_no_guids() {
    let saved = read(
        r#"Switch 24 "S-0000000000001000" # "s" base port 0 lid 65535 lmc 0
        [13][ext 6](1/1/1) "H-0000000000002000"[2](2)(2002) # "h" lid 4 4xFDR10 s=4 w=2
        [14] "R-0000000000003000"[1](3001) # "r" lid 5 4xZDR

        Ca 2 "H-0000000000002000" # "h" (scp)
        [2](2)(2002) "S-0000000000001000"[13][ext 6] # lid 4 lmc 1 "s" lid 65535 4xFDR10
        "#,
    );
    let fabric = &saved.fabrics[0];
    let nodes = fabric.topology.nodes();

    let switch_ports = &nodes[0].ports;
    assert_eq!(switch_ports.len(), 24);
    assert_eq!(switch_ports[0].lid, None);
    assert_eq!(switch_ports[13].speed, None);

    let host_port = &nodes[1].ports[0];
    assert_eq!(host_port.guid, Some(Guid::from(0x2002)));
    assert_eq!(host_port.lid, Lid::new(4));
    assert_eq!(host_port.lmc, 1);
    assert_eq!(host_port.speed, Some(Speed::Fdr10));

    assert_eq!(Rig::gaps(fabric), ["node r:0"]);
    assert_eq!(fabric.gaps[0].cause, GapCause::InFile(FileFlaw::NoRecord));
    assert_eq!(saved.problems[0].line, 3);
}

#[test]
fn a_listing_shows_no_link_for_a_lone_speed_and_warns_of_a_contradiction() {
    let saved = read(
        "SW 1 1 0x0000000000001000 4x SDR 'a'\n\
         SW 1 2 0x0000000000001000 4x QDR - CA 3 1 0x0000000000003001 ( 'a' - 'h' )\n\
         CA 3 1 0x0000000000003001 4x QDR - SW 1 2 0x0000000000001000 ( 'h' - 'a' )\n\
         SW 2 9 0x0000000000002000 4x QDR - CA 3 1 0x0000000000003001 ( 'b' - 'h' )\n\
         SW 2 x 0x0000000000002000 4x QDR 'b'\n",
    );
    let nodes = saved.fabrics[0].topology.nodes();
    assert_eq!(nodes[0].ports[0].speed, None);
    assert!(nodes[2].guid_is_port);
    assert_eq!(problem_lines(&saved), [4, 5]);
    assert_eq!(Rig::gaps(&saved.fabrics[0]), ["peer h:1"]);
}

#[test]
fn an_omni_path_map_joins_by_name() {
    let saved = read(OMNI_PATH);
    let link = saved.fabrics[0].topology.all_links().next().unwrap();
    assert_eq!(link.near.node.name, "edge");
    assert_eq!(link.near.port.number, 7);
    assert_eq!(link.near.port.lid, Lid::new(10));
    assert_eq!(link.far.node.name, "a hfi1_0");

    let misspelt = read(&OMNI_PATH.replace(";edge;7", ";egde;7"));
    assert_eq!(problem_lines(&misspelt).last(), Some(&6));
}

#[test]
fn a_file_that_is_cut_off_gives_gaps_and_no_losses() {
    let fabric = Rig::look(&World::tree(3, 4, 2));
    for write in [json::write_pretty, ibnetdiscover::write_dump] {
        let text = written(&fabric, write);
        for tenths in 2..10 {
            let saved = read(&text[..text.len() * tenths / 10]);
            assert!(!saved.problems.is_empty());
            assert!(!saved.fabrics[0].is_complete());
            assert_eq!(diff(&fabric, &saved.fabrics[0]), []);
        }
    }
}

/// Repeats a piece of the text elsewhere, or changes a byte, or changes a digit.
fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let place = random.usize(..bytes.len());
    let piece_start = random.usize(..bytes.len());
    let piece_end = bytes.len().min(piece_start + random.usize(..90));
    match random.u8(..4) {
        0 => {
            let piece = bytes[piece_start..piece_end].to_vec();
            bytes.splice(place..place, piece);
        }
        1 => bytes[place] = random.u8(..),
        _ => {
            if let Some(digit) = bytes[place..].iter_mut().find(|byte| byte.is_ascii_digit()) {
                *digit = random.digit(10) as u8;
            }
        }
    }
}

/// Does to a fabric all that the commands can do to a saved one.
fn write_draw_and_compare(damaged: &Fabric, original: &Fabric) {
    for write in WRITERS {
        written(damaged, write);
    }
    written(damaged, slurm::write);
    let scene = lay_out(damaged, &Default::default());
    let picture = map::Picture {
        fabric: damaged,
        scene,
    };
    map::svg::write(&[picture], &mut io::sink()).unwrap();
    name_proposals(damaged.plant().structure(), &Default::default());
    diff(original, damaged);
    diff(damaged, original);
    let judged = [Judged::unchecked(Arc::new(damaged.clone()))];
    for listing in [Listing::Hosts, Listing::Switches, Listing::Cables] {
        list(&judged, listing, None);
    }
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let fabric = Rig::new(World::tree(2, 2, 2)).sweep();
    let mut samples = WRITERS.map(|write| written(&fabric, write)).to_vec();
    samples.push(OMNI_PATH.to_owned());
    samples.extend(OTHER_TOOLS.map(str::to_owned));

    let mut random = fastrand::Rng::with_seed(5);
    let mut read_count = 0;
    for sample in samples.iter().cycle().take(4000) {
        let mut bytes = sample.clone().into_bytes();
        for _ in 0..random.usize(1..6) {
            damage(&mut bytes, &mut random);
        }
        let Some(Ok(saved)) = parse_saved(&String::from_utf8_lossy(&bytes), "f") else {
            continue;
        };
        for damaged in &saved.fabrics {
            write_draw_and_compare(damaged, &fabric);
            read_count += 1;
        }
    }
    assert!(read_count > 2000);
}

#[test]
fn the_files_of_other_tools_give_one_fabric_however_they_were_saved() {
    let savings: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n\r\n"),
        |text| format!("Last login: today\n$ cat file\n{text}"),
    ];
    for (text, save) in itertools::iproduct!(OTHER_TOOLS, savings) {
        let saved = read(&save(text));
        assert_eq!(saved.problems, [], "{text}");
        let fabric = &saved.fabrics[0];
        assert!(fabric.is_complete());
        let links: Vec<_> = fabric.topology.all_links().collect();
        assert_eq!(links.len(), 2);
        for link in links {
            assert!(link.near.node.is_switch());
            assert_eq!(link.near.node.name, "top, \"1\": ==( }");
            assert_eq!(link.near.port.lid, Lid::new(3));
            assert_eq!(link.far.port.lid, Lid::new(link.near.port.number.into()));
            assert_eq!(link.rate().unwrap().to_string(), "4X HDR");
        }
    }
}

#[test]
fn a_file_of_another_tool_that_is_cut_off_has_gaps() {
    for (text, lines) in [
        (OTHER_TOOLS[0], 6),
        (OTHER_TOOLS[1], 3),
        (OTHER_TOOLS[3], 9),
    ] {
        let start: Vec<_> = text.lines().take(lines).collect();
        assert!(!read(&start.join("\n")).fabrics[0].is_complete(), "{text}");
    }
}

#[test]
fn a_lone_adapter_is_kept_in_every_format() {
    let saved = read("caguid=0xa0\nCa 1 \"H-00000000000000a0\" # \"a mlx5_0\"\n");
    for write in WRITERS {
        let again = read(&written(&saved.fabrics[0], write));
        assert_eq!(again.fabrics[0].topology.nodes()[0].name, "a mlx5_0");
    }
}

#[test]
fn slurm_gets_each_unit_of_rails_as_one_leaf() {
    let text = written(&Rig::look(&World::rails(2, 4, 4, 3)), slurm::write);
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(
        lines,
        [
            "SwitchName=unit1 Nodes=gpu[1-4]",
            "SwitchName=unit2 Nodes=gpu[5-8]",
            "SwitchName=spine1 Switches=unit[1-2]",
        ]
    );
}
