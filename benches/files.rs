//! Reading and drawing saved fabrics. `BENCH_FILE` adds one of your own.

mod common;

use std::{env, fs};

use common::{
    harness::{Desk, fat_tree},
    time_command,
};

fn main() {
    let own = env::var("BENCH_FILE")
        .ok()
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()));
    let generated = ["4000 --radix 64", "40000 --radix 64"]
        .map(|args| (format!("fattree {args}"), fat_tree(args)));
    for (name, text) in generated.into_iter().chain(own) {
        let desk = Desk::with(&[("saved", &text)]);
        let [read, map] = ["discover --format csv", "map"].map(|command| {
            1e3 * time_command(5, &mut desk.ibmon(&format!("{command} --from saved")), &[0])
        });
        println!(
            "{name}, {:.1} MB: read and listed in {read:.0} ms, read and mapped in {map:.0} ms",
            text.len() as f64 / 1e6
        );
    }
}
