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
        for entry in fabric.ports() {
            // A port that was not read has no total, which is not the same as no errors.
            let Some(total) = symbol_errors(&entry) else {
                continue;
            };
            let id = PortId {
                guid: entry.node.guid,
                port: entry.port.number,
            };
            if let Some(last_total) = self.last_totals.insert(id, total)
                && total > last_total
            {
                writeln!(
                    io::stdout(),
                    "{} port {}: {} new symbol errors",
                    entry.node.name,
                    entry.port.number,
                    total - last_total
                )?;
            }
        }
        Ok(())
    }
}

/// The port's total, which never falls, whatever resets its counter.
fn symbol_errors(entry: &PortReading) -> Option<u64> {
    entry.reading?.totals()?.get(Counter::SymbolErrors)
}

fn main() -> ExitCode {
    ibmon::main_with_writers(vec![Box::new(BadCables::default())])
}
