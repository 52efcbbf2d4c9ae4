//! The time to read and to draw saved fabrics. `BENCH_FILE` adds one of your own.

mod common;

use std::{env, fs};

use common::{
    harness::{Desk, fat_tree},
    time_command,
};

const RUNS: usize = 5;

struct SavedFabric {
    name: String,
    text: String,
}

fn saved_fabrics() -> Vec<SavedFabric> {
    let mut fabrics = Vec::new();
    for args in ["4000 --radix 64", "40000 --radix 64"] {
        fabrics.push(SavedFabric {
            name: format!("fattree {args}"),
            text: fat_tree(args),
        });
    }
    if let Ok(path) = env::var("BENCH_FILE") {
        let text = fs::read_to_string(&path).unwrap();
        fabrics.push(SavedFabric { name: path, text });
    }
    fabrics
}

fn millis_of(desk: &Desk, line: &str) -> f64 {
    1e3 * time_command(RUNS, &mut desk.ibmon(line), &[0])
}

fn main() {
    for SavedFabric { name, text } in saved_fabrics() {
        let desk = Desk::with(&[("saved", &text)]);
        let list = millis_of(&desk, "discover --format csv --from saved");
        let map = millis_of(&desk, "map --from saved");
        println!(
            "{name}, {:.1} MB: read and listed in {list:.0} ms, read and mapped in {map:.0} ms",
            text.len() as f64 / 1e6
        );
    }
}
