//! `ibmon map`, with the real Graphviz.

use std::{fs, process::Command};

use crate::harness::{Desk, Run, fat_tree};

/// Prints the texts in an SVG file as a Python list, and fails if the file is not well-formed XML.
const PRINT_SVG_TEXTS: &str = "
import sys, xml.etree.ElementTree as tree
print([text.text for text in tree.parse(sys.argv[1]).findall('.//{*}text')])";

/// Its file `saved` has a chassis, and two switches whose names are markup in SVG or DOT.
fn desk() -> Desk {
    let net = fat_tree("40 --radix 8 --chassis")
        .replace("leaf0001", "<b>&lt;\\N\" -- x")
        .replace("core0001", "</svg>");
    Desk::with(&[("saved", &net)])
}

#[test]
fn every_format_is_drawn_and_names_stay_text() {
    let desk = desk();
    let magic_numbers: [(&str, &[u8]); 5] = [
        ("map.png", b"\x89PNG"),
        ("map.gif", b"GIF8"),
        ("map.pdf", b"%PDF"),
        ("map.svg", b"<svg"),
        ("map.dot", b"graph"),
    ];
    for (file, magic) in magic_numbers {
        desk.ibmon(&format!("map --from saved -o {file}")).ok();
        let contents = fs::read(desk.path(file)).unwrap();
        assert!(contents.starts_with(magic), "{file}");
    }

    let rendered = Command::new("dot")
        .arg("-Tsvg")
        .arg(desk.path("map.dot"))
        .ok();
    desk.write("graphviz.svg", rendered.out);
    for file in ["map.svg", "graphviz.svg"] {
        Command::new("python3")
            .args(["-c", PRINT_SVG_TEXTS])
            .arg(desk.path(file))
            .ok()
            .says("'<b>&lt;\\\\N\" -- x'")
            .says("'</svg>'");
    }
}

#[test]
fn a_chassis_can_be_one_box() {
    desk()
        .ibmon("map --from saved --collapse")
        .ok()
        .says("2 chips");
}

#[test]
fn png_needs_graphviz_and_svg_does_not() {
    let desk = desk();
    desk.ibmon("map --from saved -o map.png")
        .env("PATH", "/nonexistent")
        .run()
        .exits(1)
        .says("install the graphviz package");
    desk.ibmon("map --from saved")
        .env("PATH", "/nonexistent")
        .ok();
}
