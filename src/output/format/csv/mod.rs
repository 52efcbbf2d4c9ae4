//! CSV for spreadsheets and scripts. An empty cell is an unknown value.

mod events;
mod findings;
mod inventory;
mod repairs;
mod row;

use std::io::{self, Write};

pub(crate) use events::{write_events, write_ranking};
pub(crate) use findings::{write_burn_in, write_findings};
pub(crate) use inventory::{Figures, write_rows, write_rows_with};
use row::Row;
pub(crate) use row::guarded;

use super::{Snapshot, Time};
use crate::model::{Counter, Counts, Fabric, Port, PortRef, Rate, Rates, Reading};

const NEAR_END_TITLES: [&str; 5] = ["node", "guid", "type", "port", "lid"];
const FAR_END_TITLES: [&str; 5] = ["peer", "peer_guid", "peer_type", "peer_port", "peer_lid"];
const LINK_TITLES: [&str; 4] = ["state", "width", "speed", "data_rate_bps"];

/// A row for each link.
pub(crate) fn write_links(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_link_titles();
    row.write_to(&mut writer)?;

    for fabric in &snapshot.fabrics {
        for link in fabric.topology.all_links() {
            row.add_link(fabric, link.near, Some(link.far));
            row.write_to(&mut writer)?;
        }
    }
    writer.flush()
}

/// A row for each port whose link is up. It has totals and rates too, if any port has totals.
pub(crate) fn write_counters(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let has_totals = snapshot.fabrics.iter().copied().any(has_totals);
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_link_titles();
    row.add_reading_titles();
    if has_totals {
        row.add_total_titles();
        row.add_rate_titles();
    }
    row.write_to(&mut writer)?;

    for fabric in &snapshot.fabrics {
        for entry in fabric.ports().filter(|entry| entry.port.is_up()) {
            let near = PortRef {
                node: entry.node,
                port: entry.port,
            };
            let far = entry
                .port
                .remote
                .and_then(|id| fabric.topology.find_port(id));
            row.add_link(fabric, near, far);
            row.add_reading(entry.reading);
            if has_totals {
                row.add_counts(entry.reading.and_then(Reading::totals));
                row.add_rates(entry.reading.and_then(|reading| reading.rates.as_deref()));
            }
            row.write_to(&mut writer)?;
        }
    }
    writer.flush()
}

fn has_totals(fabric: &Fabric) -> bool {
    let mut ports = fabric.ports_read();
    ports.any(|entry| entry.reading.totals().is_some())
}

/// The ends of a link are read at different moments, so they can disagree about its rate.
fn slower_end<'a>(near: &'a Port, far: &'a Port) -> &'a Port {
    match (near.data_rate_bps(), far.data_rate_bps()) {
        (Some(near_bps), Some(far_bps)) if far_bps < near_bps => far,
        _ => near,
    }
}

impl Row {
    fn add_link_titles(&mut self) {
        self.add("fabric");
        self.add_each(NEAR_END_TITLES);
        self.add_each(FAR_END_TITLES);
        self.add_each(LINK_TITLES);
    }

    fn add_link(&mut self, fabric: &Fabric, near: PortRef, far: Option<PortRef>) {
        self.add_name(&fabric.name);
        self.add_end(near);
        match far {
            Some(far) => self.add_end(far),
            None => self.add_unknown(FAR_END_TITLES.len()),
        }
        let port = far.map_or(near.port, |far| slower_end(near.port, far.port));
        self.add_if_known(port.state);
        self.add_if_known(port.width);
        self.add_if_known(port.speed);
        self.add_if_known(port.data_rate_bps());
    }

    fn add_end(&mut self, end: PortRef) {
        self.add_name(&end.node.name);
        self.add(end.node.guid);
        self.add(end.node.kind);
        self.add(end.port.number);
        self.add_if_known(end.port.lid);
    }

    fn add_reading_titles(&mut self) {
        self.add("time");
        self.add_each(Counter::ALL);
        self.add("saturated");
    }

    fn add_reading(&mut self, reading: Option<&Reading>) {
        self.add_if_known(reading.map(|reading| Time(reading.time)));
        self.add_counts(reading.map(Reading::counters));
        match reading {
            Some(reading) => self.add_words(reading.saturated.iter().map(Counter::name)),
            None => self.add_unknown(1),
        }
    }

    fn add_total_titles(&mut self) {
        for counter in Counter::ALL {
            self.add(format_args!("{counter}_total"));
        }
    }

    fn add_counts(&mut self, counts: Option<&Counts>) {
        for &counter in Counter::ALL {
            self.add_if_known(counts.and_then(|counts| counts.get(counter)));
        }
    }

    fn add_rate_titles(&mut self) {
        self.add("seconds");
        self.add_each(Rate::all());
        self.add("lower_bounds");
    }

    fn add_rates(&mut self, rates: Option<&Rates>) {
        self.add_if_known(rates.map(|rates| rates.seconds));
        for rate in Rate::all() {
            self.add_if_known(rates.and_then(|rates| rates.get(rate)));
        }
        let lower_bounds = rates.map(Rates::lower_bounds).unwrap_or_default();
        self.add_words(lower_bounds.iter().map(|rate| rate.into_str()));
    }
}
