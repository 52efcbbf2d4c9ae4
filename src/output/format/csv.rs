//! CSV for spreadsheets and scripts. An empty cell is an unknown value.

use std::io::{self, Write};

use super::{Snapshot, Time};
use crate::model::{Counter, Node, Port, Rate};

/// A spreadsheet would run a name that starts like a formula.
pub(crate) fn guarded(name: &str) -> String {
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    format!("{guard}{name}")
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

const END: [&str; 5] = ["node", "guid", "type", "port", "lid"];
const LINK: [&str; 4] = ["state", "width", "speed", "data_rate_bps"];
const PEER: [&str; 5] = ["peer", "peer_guid", "peer_type", "peer_port", "peer_lid"];

fn end(end: Option<(&Node, &Port)>) -> [String; 5] {
    let Some((node, port)) = end else {
        return Default::default();
    };
    [
        guarded(&node.name),
        node.guid.to_string(),
        node.kind.to_string(),
        port.number.to_string(),
        cell(port.lid),
    ]
}

fn link_cells(fabric: &str, near: (&Node, &Port), far: Option<(&Node, &Port)>) -> Vec<String> {
    let is_slower = |far: &&Port| {
        far.data_rate_bps()
            .is_some_and(|bps| Some(bps) < near.1.data_rate_bps())
    };
    let port = far.map(|far| far.1).filter(is_slower).unwrap_or(near.1);
    let link = [
        cell(port.state),
        cell(port.width),
        cell(port.speed),
        cell(port.data_rate_bps()),
    ];
    [guarded(fabric)]
        .into_iter()
        .chain(end(Some(near)))
        .chain(end(far))
        .chain(link)
        .collect()
}

fn link_header() -> impl Iterator<Item = String> {
    ["fabric"]
        .into_iter()
        .chain(END)
        .chain(PEER)
        .chain(LINK)
        .map(str::to_owned)
}

fn write_rows(
    out: &mut dyn Write,
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in [header].into_iter().chain(rows) {
        // The conversion that the library offers would hide a closed pipe.
        writer
            .write_record(row)
            .map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })?;
    }
    writer.flush()
}

/// A row for each link.
pub(crate) fn write_links(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let rows = snapshot.fabrics.iter().flat_map(|fabric| {
        fabric
            .topology
            .links()
            .map(|[near, far]| link_cells(&fabric.name, near, Some(far)))
    });
    write_rows(out, link_header().collect(), rows)
}

/// A row for each port whose link is up.
pub(crate) fn write_counters(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let has_totals = snapshot.fabrics.iter().any(|fabric| {
        fabric
            .read_ports()
            .any(|(_, _, reading)| reading.totals().is_some())
    });
    let mut header: Vec<_> = link_header().chain(["time".to_owned()]).collect();
    header.extend(
        Counter::ALL
            .iter()
            .map(Counter::to_string)
            .chain(["saturated".to_owned()]),
    );
    if has_totals {
        header.extend(
            Counter::ALL
                .iter()
                .map(|counter| format!("{counter}_total"))
                .chain(["seconds".to_owned()]),
        );
        header.extend(
            Rate::all()
                .map(|rate| rate.to_string())
                .chain(["lower_bounds".to_owned()]),
        );
    }
    let entries = snapshot
        .fabrics
        .iter()
        .flat_map(|fabric| fabric.ports().map(move |entry| (fabric, entry)));
    let rows = entries
        .filter(|(_, entry)| entry.port.is_up())
        .map(|(fabric, entry)| {
            let reading = entry.reading;
            let peer = entry.port.remote.and_then(|id| fabric.topology.port(id));
            let mut row = link_cells(&fabric.name, (entry.node, entry.port), peer);
            row.push(cell(reading.map(|reading| Time(reading.time))));
            row.extend(
                Counter::ALL.iter().map(|&counter| {
                    cell(reading.and_then(|reading| reading.counters.get(counter)))
                }),
            );
            row.push(cell(reading.map(|reading| {
                reading
                    .saturated
                    .iter()
                    .map(Counter::name)
                    .collect::<Vec<_>>()
                    .join(" ")
            })));
            if has_totals {
                let rates = reading.and_then(|reading| reading.rates.as_deref());
                row.extend(Counter::ALL.iter().map(|&counter| {
                    cell(reading.and_then(|reading| reading.totals()?.get(counter)))
                }));
                row.push(cell(rates.map(|rates| rates.seconds)));
                row.extend(Rate::all().map(|rate| cell(rates.and_then(|rates| rates.get(rate)))));
                let bounded = Rate::all()
                    .filter(|&rate| rates.is_some_and(|rates| rates.is_lower_bound(rate)));
                row.push(
                    bounded
                        .map(|rate| rate.into_str())
                        .collect::<Vec<_>>()
                        .join(" "),
                );
            }
            row
        });
    write_rows(out, header, rows)
}
