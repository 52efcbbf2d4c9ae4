use std::{fs, process::Command};

use crate::harness::{Desk, Run, fat_tree};

#[test]
fn every_format_is_drawn_and_names_stay_text() {
    let net = fat_tree("40 --radix 8 --chassis")
        .replace("leaf0001", "<b>&lt;\\N\" -- x")
        .replace("core0001", "</svg>");
    let desk = Desk::with(&[("saved", &net)]);
    for (extension, magic) in [
        ("png", &b"\x89PNG"[..]),
        ("gif", b"GIF8"),
        ("pdf", b"%PDF"),
        ("svg", b"<svg"),
        ("dot", b"graph"),
    ] {
        desk.ibmon(&format!("map --from saved -o map.{extension}"))
            .ok();
        assert!(
            fs::read(desk.path(&format!("map.{extension}")))
                .unwrap()
                .starts_with(magic)
        );
    }
    desk.write(
        "graphviz.svg",
        Command::new("dot")
            .arg("-Tsvg")
            .arg(desk.path("map.dot"))
            .ok()
            .out,
    );
    for file in ["map.svg", "graphviz.svg"] {
        let script = "import sys, xml.etree.ElementTree as x; print([t.text for t in x.parse(sys.argv[1]).findall('.//{*}text')])";
        Command::new("python3")
            .args(["-c", script])
            .arg(desk.path(file))
            .ok()
            .says("'<b>&lt;\\\\N\" -- x'")
            .says("'</svg>'");
    }
    desk.ibmon("map --from saved --collapse")
        .ok()
        .says("2 chips");
    desk.ibmon("map --from saved -o map.png")
        .env("PATH", "/nonexistent")
        .run()
        .exits(1)
        .says("install the graphviz package");
    desk.ibmon("map --from saved")
        .env("PATH", "/nonexistent")
        .ok();
}
