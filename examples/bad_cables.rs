//! A writer of your own: ibmon's daemon, which also prints each port whose symbol errors rise.
//!
//! Run it as you would ibmon: `cargo run --example bad_cables -- daemon --interval 5s`.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use ibmon::{Counter, Fabric, PortId, PortReading, WriteResult, Writer};

#[derive(Default)]
struct BadCables {
    last_totals: HashMap<PortId, u64>,
}

impl Writer for BadCables {
    fn name(&self) -> String {
        "bad_cables".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        for PortReading {
            node,
            port,
            reading,
            ..
        } in fabric.ports()
        {
            // A port that was not read has no total, which is not the same as no errors.
            let Some(total) =
                reading.and_then(|reading| reading.totals()?.get(Counter::SymbolErrors))
            else {
                continue;
            };
            let last = self.last_totals.insert(
                PortId {
                    guid: node.guid,
                    port: port.number,
                },
                total,
            );
            if let Some(last) = last.filter(|&last| total > last) {
                writeln!(
                    io::stdout(),
                    "{} port {}: {} new symbol errors",
                    node.name,
                    port.number,
                    total - last
                )?;
            }
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    ibmon::main_with_writers(vec![Box::new(BadCables::default())])
}
