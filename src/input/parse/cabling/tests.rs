//! Plans as people type and save them.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::input::parse::Problem;

fn describe(link: &PlannedLink) -> String {
    let [node, peer] = &link.ends;
    format!(
        "{}:{} {}:{} {:?} {:?}",
        node.name, node.port, peer.name, peer.port, link.width, link.speed
    )
}

fn links_in(text: &str) -> Vec<String> {
    let links = parse_cabling(text).unwrap().unwrap();
    links.iter().map(describe).collect()
}

/// The ends of the only link, in the order of their names.
fn ends_in(text: &str) -> Vec<String> {
    let links = parse_cabling(text).unwrap().unwrap();
    assert_eq!(links.len(), 1, "{text}");
    let mut ends = links[0]
        .ends
        .clone()
        .map(|end| format!("{}:{}", end.name, end.port));
    ends.sort();
    ends.into()
}

fn problem_in(text: &str) -> Problem {
    parse_cabling(text).unwrap().unwrap_err()
}

#[test]
fn every_way_of_saving_gives_the_same_links() {
    let without_header = "\"leaf, 1\",3,gpu1,1,4X,HDR\nb,4,c,5\n";
    let with_banner = "Rack 7;;;\r\n\r\n\
        Node;Port;Peer;Peer Port;Width;Speed\r\n\
        leaf, 1;3,0;gpu1;1;4;hdr\r\n\
        ;;;\r\n\
        b;4;c;5;;\r\n\
        b;6;;;;\r\n";
    let in_another_order = "note\tSPEED\tnode\tport\tpeer\tpeer_port\twidth\n\
        new\tHDR\tleaf, 1\t3\tgpu1\t1\tx4\n\
        old\t\tb\t4\tc\t5\n";
    let expected = ["leaf, 1:3 gpu1:1 Some(X4) Some(Hdr)", "b:4 c:5 None None"];
    for text in [without_header, with_banner, in_another_order] {
        assert_eq!(links_in(text), expected);
    }
}

#[test]
fn columns_go_by_their_headings() {
    for text in [
        "A-Node Name,A-Type,A-Port,Z-Node Name,Z-Type,Z-Port\ngpu1,Host,2,leaf1,Switch,17",
        "Rack,U,Name,HCA/Port,Rack,U,Name,Port\n7,10,gpu1,2,R2,40,leaf1,17",
        "Host,Port,Switch,Port\ngpu1,2,leaf1,17",
        "Label,Switch Port,Host Port,Length,Switch,Hostname\n5,17,2,3,leaf1,gpu1",
        "Port,Device,Port,Device\n2,gpu1,17,leaf1",
        "Host,\"Host\r\nport\",Switch,\"Switch\nport\",Notes\ngpu1,2,leaf1,17,a",
        "Label,Host,Port,Switch,Port\n#1,gpu1,2,leaf1,17\n# 2,gpu2,2,leaf1,18",
        "Cable name,SRC,SRCPORT,DST,DSTPORT,Patch panel port\nc5,gpu1,2,leaf1,17,9",
        "Device 1,Device 2,Port 1,Port 2,Speed\ngpu1,leaf1,2,17,200G",
        "Name,Switch,Port,Host,Host port\nc5,leaf1,17,gpu1,2",
        "Hall 2, row B, final, by facilities\nFrom,From port,To,To port\ngpu1,2,leaf1,17",
        "#StartDevice,StartPort,EndDevice,EndPort,LinkType\n\
         gpu1,Port 2,leaf1,Port 17,Data\ngpu1,eth0,tor,Gi1,Mgmt",
    ] {
        assert_eq!(ends_in(text), ["gpu1:2", "leaf1:17"], "{text}");
    }
}

#[test]
fn ports_go_by_their_labels() {
    for label in [
        "18", "P18", "port 18", "9/2", "1/18", "1/9/2", "IB1/9/2", "sw9p2",
    ] {
        assert_eq!(
            ends_in(&format!("a,{label},b,1")),
            ["a:18", "b:1"],
            "{label}"
        );
    }
    for text in [
        "gpu1,mlx5_3,leaf1,5",
        "gpu1,mlx5_3/1,leaf1,5",
        "gpu1,gpu1 mlx5_3,leaf1,5",
        "Host,HCA,Switch,Port\ngpu1,mlx5_3,leaf1,5",
        "Host,HCA,Port,Switch,Port\ngpu1,mlx5_3,1,leaf1,5",
    ] {
        assert_eq!(ends_in(text), ["gpu1 mlx5_3:1", "leaf1:5"], "{text}");
    }
}

#[test]
fn ambiguous_headings_are_named_and_nothing_is_guessed() {
    let message = |text| problem_in(text).to_string();
    assert!(message("Switch,Host,Port,Port\na,b,1,2").starts_with(
        "line 1: cannot tell which of \"Switch\" (column 1), \"Host\" (column 2) the column \
         \"Port\" (column 3) belongs to"
    ));
    assert!(message("Node,Port,Peer,Port,Port\na,1,b,2,3").contains("\"Port\" (column 5)"));
    assert!(message("Schrank,Platz,Knoten,Anschluss\n7,10,gpu1,1").contains("\"Schrank\""));
}

#[test]
fn a_bad_row_is_named() {
    assert!(
        problem_in("a,1,b,2\na,3/3,b,2")
            .to_string()
            .starts_with("line 2: \"3/3\" is no port")
    );
    assert_eq!(problem_in("a,1,b,x\na,2,b,2").line, 1);
    assert_eq!(problem_in("a,1,b,1\na;2;b;2").line, 2);
    assert!(
        problem_in("a,1,b,1\nm\u{fffd}ller,2,b,2")
            .message
            .contains("not UTF-8")
    );
}

#[test]
fn a_note_may_run_over_several_lines() {
    let text = "Switch,Port,Host,Host port,Expected speed,Note\n\
        a,1,b,1,EDR,\"rack 1,\nrack 2,3\"\n";
    assert_eq!(links_in(text), ["a:1 b:1 None Some(Edr)"]);
}

#[test]
fn other_text_is_no_plan() {
    assert!(parse_cabling("hello, world").is_none());
}

#[test]
fn a_workbook_gives_the_links_of_all_its_sheets() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write(1_000_000, 16_000, "Cover")
        .unwrap();
    for (name, host) in [("Rack 1", "gpu1"), ("Rack 2", "gpu2")] {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 1, "Cabling").unwrap();
        sheet
            .write_row(2, 1, ["Host", "Port", "Switch", "Port"])
            .unwrap();
        sheet.write_row(3, 1, [host, "1", "leaf, 1"]).unwrap();
        sheet.write(3, 4, 17.0).unwrap();
    }
    let links = parse_workbook(&workbook.save_to_buffer().unwrap()).unwrap();
    let described: Vec<_> = links.iter().map(describe).collect();
    assert_eq!(
        described,
        ["gpu1:1 leaf, 1:17 None None", "gpu2:1 leaf, 1:17 None None"]
    );

    let sheet = workbook.worksheet_from_name("Rack 2").unwrap();
    sheet
        .write_row(6, 1, ["gpu3", "1", "leaf", "left"])
        .unwrap();
    let error = parse_workbook(&workbook.save_to_buffer().unwrap()).unwrap_err();
    assert!(
        error.to_string().starts_with("sheet \"Rack 2\", line 7:"),
        "{error}"
    );
}

#[test]
fn a_merged_cell_counts_in_each_of_its_rows() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_row(0, 0, ["Switch", "Port", "Host", "Port"])
        .unwrap();
    sheet
        .merge_range(1, 0, 2, 0, "leaf1", &Default::default())
        .unwrap();
    sheet.write_row(1, 1, ["1", "gpu1", "1"]).unwrap();
    sheet.write_row(2, 1, ["2", "gpu2", "1"]).unwrap();
    let links = parse_workbook(&workbook.save_to_buffer().unwrap()).unwrap();
    assert_eq!(describe(&links[1]), "leaf1:2 gpu2:1 None None");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_order_of_columns_gives_the_same_link(
        order in Just((0..7).collect::<Vec<usize>>()).prop_shuffle(),
        separator in prop::sample::select(&[",", ";", "\t"][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r\n\r\n"][..]),
        is_upper_case in any::<bool>(),
    ) {
        let headings = ["Host", "Host port", "Switch", "Switch port", "Label", "Rack", "Length"];
        let cells = ["gpu1", "2", "leaf1", "17", "c5", "7", "3"];
        let row = |cells: [&str; 7]| order.iter().map(|&at| cells[at]).collect::<Vec<_>>().join(separator);
        let headings = if is_upper_case { row(headings).to_uppercase() } else { row(headings) };
        let text = ["Cabling of hall 2", &headings, &row(cells)].join(line_end);
        prop_assert_eq!(ends_in(&text), ["gpu1:2", "leaf1:17"]);
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_line(
        text in "((node|port|peer|1|255|9/2|0/0|é|mlx5_0|\"|#| )?[,;\n]){0,30}",
    ) {
        match parse_cabling(&text) {
            Some(Ok(links)) => prop_assert!(links.iter().flat_map(|link| &link.ends).all(|end| end.port > 0)),
            Some(Err(problem)) => prop_assert!(problem.line <= text.split('\n').count()),
            None => {}
        }
    }
}

#[test]
fn ports_are_taken_as_ufm_writes_them() {
    let row = |cells: &str| {
        ends_in(&format!(
            "#Fields:StartDevice,StartPort,EndDevice,EndPort\n{cells}"
        ))
    };
    assert_eq!(
        row("core1,Blade 16_Port 2/20,leaf1,Port 21"),
        ["core1/L16/U2:20", "leaf1:21"]
    );
    assert_eq!(
        row("leaf1,Port 1/12/2,gpu1 mlx5_0,Port B193D0F0/0/0/1"),
        ["gpu1 mlx5_0:1", "leaf1:24"]
    );
    assert_eq!(
        row("leaf1,Port sw37p1,leaf2,12/2/1"),
        ["leaf1:73", "leaf2:47"]
    );
}

#[test]
fn racks_ids_and_lengths_go_with_their_ends_whatever_the_layout() {
    for text in [
        "Cable ID,Rack,U,Name,Port,Rack,U,Name,Port,Length\nC7,R1,40,a,1,R2,U10,b,2,3m",
        "A Device,A Port,A Rack,A RU,Z Device,Z Port,Z Rack,Z RU,Cable,Length (m)\na,1,R1,40,b,2,R2,10,C7,3",
        "Switch Rack,Host Rack,Switch,Port,Host,Port,Switch U,Host U,Cable #,Length (ft)\nR1,R2,a,1,b,2,40,10,C7,9.85",
        "rack #,U height,#Fields:StartDevice,StartPort,StartDeviceLocation,EndDevice,EndPort,\
         EndDeviceLocation,U height_1,LinkType,Speed,_2,Cable Length,State,Label\n\
         R1,40,a,Port 1,,b,Port 2,R2,10,Data,400000,,3,Active,C7\n,,a,Port 2,,c,Port 1,,,,,,,Disabled,",
        "ID,Label,Device A,Termination A,Rack A,U A,Device B,Termination B,Rack B,U B,Type,Status,Length\n\
         1,C7,a,1,R1,40,b,2,R2,10,AOC,Connected,3 Meters\n2,,pdu,Outlet 3,,,b,PSU1,,,Power,Connected,\n\
         3,,tor,Ethernet1/1,,,b,eno1,,,,Connected,",
    ] {
        let links = parse_cabling(text).unwrap().unwrap();
        let [link] = &links[..] else { panic!("{text}") };
        let sites = link
            .ends
            .iter()
            .flat_map(|end| [&end.site.rack, &end.site.u]);
        let sites: Vec<_> = sites.map(|cell| cell.as_deref().unwrap_or("-")).collect();
        assert_eq!(sites, ["R1", "40", "R2", "10"], "{text}");
        assert_eq!(
            (link.cable.id.as_deref(), link.cable.length_m),
            (Some("C7"), Some(3.0)),
            "{text}"
        );
    }
}
