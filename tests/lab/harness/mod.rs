//! Starting the real parts, and stopping them whatever happens. The benchmarks use it too.

mod browser;
mod process;
mod servers;
mod sim;

use std::{
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use browser::Browser;
pub use process::{Background, Desk, Run, get, ibmon};
use serde_json::Value;
pub use servers::{InfluxDb, Prometheus, free_port};
pub use sim::{Sim, fat_tree};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that `scripts/setup tests` unpacked.
pub fn unpacked(name: &str) -> PathBuf {
    let path = project("target/lab/bin").join(name);
    assert!(path.exists(), "{name} is missing; run scripts/test");
    path
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(90) {
        match look() {
            Some(found) => return found,
            None => thread::sleep(Duration::from_millis(50)),
        }
    }
    panic!("never saw {what}");
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub fn nodes(snapshot: &Value) -> &[Value] {
    items(&snapshot["fabrics"][0]["nodes"])
}

/// By the start of the node's name. `Null` if there is none.
pub fn port<'a>(snapshot: &'a Value, name: &str, number: u64) -> &'a Value {
    let node = nodes(snapshot)
        .iter()
        .find(|node| node["name"].as_str().unwrap().starts_with(name));
    node.and_then(|node| {
        items(&node["ports"])
            .iter()
            .find(|port| port["number"] == number)
    })
    .unwrap_or(&Value::Null)
}
