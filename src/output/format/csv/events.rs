//! The event log, and the ranking of cables.

use std::io::{self, Write};

use super::{
    findings::{END_TITLES, add_end},
    row::{JOB_TITLES, Row},
};
use crate::model::{LoggedEvent, RankedCable, fold_host_list};

/// Of an event with many ends, the first two have columns.
pub(crate) fn write_events(
    events: &[LoggedEvent],
    has_header: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    if has_header {
        row.add_each(["time", "fabric", "kind"]);
        row.add_each(END_TITLES);
        row.add_each(["hosts", "summary"]);
        row.add_each(JOB_TITLES);
        row.write_to(&mut writer)?;
    }
    for event in events {
        row.add(event.time);
        row.add_name(&event.fabric);
        row.add_name(&event.kind.to_string());
        add_end(&mut row, event.ends.first());
        add_end(&mut row, event.ends.get(1));
        row.add_name(&fold_host_list(event.hosts.iter().map(String::as_str)));
        row.add_name(&event.summary);
        row.add_jobs(event.jobs.as_ref());
        row.write_to(&mut writer)?;
    }
    writer.flush()
}

pub(crate) fn write_ranking(cables: &[RankedCable], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_each(["falls", "errors"]);
    row.add_each(END_TITLES);
    row.add("serials");
    row.write_to(&mut writer)?;
    for cable in cables {
        row.add_each([cable.falls, cable.errors]);
        add_end(&mut row, cable.ends.first());
        add_end(&mut row, cable.ends.get(1));
        row.add_name(&cable.serials.join(" "));
        row.write_to(&mut writer)?;
    }
    writer.flush()
}
