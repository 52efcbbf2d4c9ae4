use std::io::{self, Write};

use super::{Saved, parse_saved};
use crate::{
    analysis::{Structure, diff, propose_names},
    app::testing::{Rig, World},
    model::{Counter, Fabric, Guid, Lid, Speed},
    output::{
        format::{Snapshot, ibnetdiscover, json, map, slurm},
        layout::lay_out,
    },
};

type Writer = fn(&Snapshot, &mut dyn Write) -> io::Result<()>;
const WRITERS: [Writer; 3] = [
    json::write_pretty,
    ibnetdiscover::write_dump,
    ibnetdiscover::write_listing,
];

const OMNI_PATH: &str = "LIDS\n0x0011750101000001;1;FI;a hfi1_0;0x0001\n0x0011750102000001;0;SW;edge;0x000a\n\
    LINKS\nRate;LinkDetails;Port.NodeDesc;Port.PortNum;Port.NodeDesc;Port.PortNum\n100g;;a hfi1_0;1;edge;7\n";

fn written(fabric: &Fabric, write: Writer) -> String {
    let mut out = Vec::new();
    write(&Snapshot::new("admin1", [fabric]), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn read(text: &str) -> Saved {
    parse_saved(text, "f").unwrap().unwrap()
}

#[test]
fn a_snapshot_reads_back_whole() {
    let mut rig = Rig::new(World::tree(2, 3, 1));
    rig.sweep();
    rig.count("node2", 1, Counter::XmitData, (1 << 63) + 5);
    rig.count("leaf1", 2, Counter::SymbolErrors, 1 << 20);
    rig.lab.world().device("node5").refuses = vec![0x15];
    rig.lab.world().unplug("node6", 1);
    rig.rediscover();
    let text = written(&rig.sweep(), json::write);
    assert!(
        [
            "last_remote",
            "saturated",
            "lower_bounds",
            "\"complete\":false",
            "9223372036854775813"
        ]
        .iter()
        .all(|key| text.contains(key))
    );
    assert_eq!(
        written(
            &read(&format!("a banner\r\n{text}$ ")).fabrics[0],
            json::write
        ),
        text
    );
}

#[test]
fn names_survive_every_format_however_it_was_saved() {
    let mut world = World::tree(2, 4, 1);
    for (node, name) in [
        ("node2", "a \"b\" # c, [1]  lid 9 1xSDR"),
        ("node3", "it's' - 'Switch 4"),
        ("leaf2", "Ca 1 \"H-1\" ( x )"),
    ] {
        world.device(node).description = name.into();
    }
    let fabric = Rig::look(&world);
    for text in WRITERS.map(|write| written(&fabric, write)) {
        for text in [
            text.replace('\n', "\r\n"),
            format!("== PuTTY log ==\n\n{}\nroot# ", text.replace('\t', "")),
        ] {
            let saved = read(&text);
            assert_eq!(
                (saved.problems, diff(&fabric, &saved.fabrics[0])),
                (vec![], vec![])
            );
            assert_eq!(saved.fabrics[0].topology.links().count(), 10);
        }
    }
}

#[test]
fn labels_and_suffixes_in_a_dump_are_no_guids() {
    let saved = read(
        "Switch 24 \"S-0000000000001000\" # \"s\" base port 0 lid 65535 lmc 0\n\
         [13][ext 6](1/1/1) \"H-0000000000002000\"[2](2)(2002) # \"h\" lid 4 4xFDR10 s=4 w=2\n\
         [14] \"R-0000000000003000\"[1](3001) # \"r\" lid 5 4xZDR\n\n\
         Ca 2 \"H-0000000000002000\" # \"h\" (scp)\n[2](2)(2002) \"S-0000000000001000\"[13][ext 6] # lid 4 lmc 1 \"s\" lid 65535 4xFDR10\n",
    );
    let (fabric, ports) = (
        &saved.fabrics[0],
        saved.fabrics[0]
            .topology
            .nodes()
            .iter()
            .map(|node| &node.ports)
            .collect::<Vec<_>>(),
    );
    assert_eq!(
        (ports[0].len(), ports[0][0].lid, ports[0][13].speed),
        (24, None, None)
    );
    assert_eq!(
        (
            ports[1][0].guid,
            ports[1][0].lid,
            ports[1][0].lmc,
            ports[1][0].speed
        ),
        (Some(Guid(0x2002)), Lid::new(4), 1, Some(Speed::Fdr10))
    );
    assert_eq!(
        (Rig::gaps(fabric), saved.problems[0].line),
        (vec!["node r:0".to_owned()], 3)
    );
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
    assert_eq!(
        (nodes[0].ports[0].speed, nodes[2].guid_is_port),
        (None, true)
    );
    assert_eq!(
        saved
            .problems
            .iter()
            .map(|problem| problem.line)
            .collect::<Vec<_>>(),
        [4, 5]
    );
    assert_eq!(Rig::gaps(&saved.fabrics[0]), ["peer h:1"]);
}

#[test]
fn an_omni_path_map_joins_by_name() {
    let fabric = &read(OMNI_PATH).fabrics[0];
    let [(switch, port), (host, _)] = fabric.topology.links().next().unwrap();
    assert_eq!(
        (
            switch.name.as_str(),
            port.number,
            port.lid,
            host.name.as_str()
        ),
        ("edge", 7, Lid::new(10), "a hfi1_0")
    );
    assert_eq!(
        read(&OMNI_PATH.replace(";edge;7", ";egde;7"))
            .problems
            .last()
            .unwrap()
            .line,
        6
    );
}

#[test]
fn a_file_that_is_cut_off_gives_gaps_and_no_losses() {
    let fabric = Rig::look(&World::tree(3, 4, 2));
    for text in [json::write_pretty, ibnetdiscover::write_dump].map(|write| written(&fabric, write))
    {
        for tenths in 2..10 {
            let saved = read(&text[..text.len() * tenths / 10]);
            assert!(!saved.problems.is_empty() && !saved.fabrics[0].is_complete());
            assert_eq!(diff(&fabric, &saved.fabrics[0]), []);
        }
    }
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let fabric = Rig::new(World::tree(2, 2, 2)).sweep();
    let samples: Vec<_> = WRITERS
        .map(|write| written(&fabric, write))
        .into_iter()
        .chain([OMNI_PATH.to_owned()])
        .collect();
    let (mut random, mut read_count) = (fastrand::Rng::with_seed(5), 0);
    for sample in samples.iter().cycle().take(2000) {
        let mut bytes = sample.clone().into_bytes();
        for _ in 0..random.usize(1..6) {
            let (at, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
            let piece = bytes[other..(other + random.usize(..90)).min(bytes.len())].to_vec();
            match random.u8(..4) {
                0 => drop(bytes.splice(at..at, piece)),
                1 => bytes[at] = random.u8(..),
                _ => bytes[at..]
                    .iter_mut()
                    .filter(|byte| byte.is_ascii_digit())
                    .take(1)
                    .for_each(|byte| *byte = random.digit(10) as u8),
            }
        }
        let Some(Ok(saved)) = parse_saved(&String::from_utf8_lossy(&bytes), "f") else {
            continue;
        };
        for damaged in &saved.fabrics {
            read_count += 1;
            for write in WRITERS.into_iter().chain([slurm::write as Writer]) {
                written(damaged, write);
            }
            map::write_svg(
                &[(damaged, lay_out(damaged, &Default::default()))],
                &mut io::sink(),
            )
            .unwrap();
            propose_names(&Structure::new(&damaged.topology), &Default::default());
            (diff(&fabric, damaged), diff(damaged, &fabric)).0.clear();
        }
    }
    assert!(read_count > 1000);
}
