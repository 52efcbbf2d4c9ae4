//! The tables of `ibmon events`.

use std::io::{self, Write};

use itertools::Itertools;

use super::{Colour, Column, columns::lines_of};
use crate::model::{
    LoggedEvent, Period, RankedCable, WatchedPeriod, count_of, first_few, local_time, printable,
    time_span,
};

/// The rest of a month's list is noise in a mail, and `--format csv` has it.
const CABLES_SHOWN: usize = 50;

fn row_of(event: &LoggedEvent) -> Vec<String> {
    vec![
        local_time(event.time),
        event.fabric.clone(),
        event.kind.to_string(),
        event.summary_with_jobs(),
    ]
}

pub(crate) fn write_events(
    events: &[LoggedEvent],
    period: Period,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    if events.is_empty() {
        return writeln!(out, "No events {period}");
    }
    let columns = ["TIME", "FABRIC", "EVENT", "WHAT"].map(Column::text);
    colour.table(out, &lines_of(&columns, events.iter().map(row_of)))
}

/// Without headings or columns, for events that come a few at a time.
pub(crate) fn write_event_lines(events: &[LoggedEvent], out: &mut dyn Write) -> io::Result<()> {
    events
        .iter()
        .try_for_each(|event| writeln!(out, "{}", printable(&row_of(event).join("  "))))
}

fn words_on_watch(watched: &WatchedPeriod) -> String {
    let time = time_span(watched.watched_seconds);
    match &watched.unwatched[..] {
        [] => format!("All {time} of that were watched"),
        parts => format!(
            "Only {time} of that were watched, and not the time {}",
            first_few(parts)
        ),
    }
}

pub(crate) fn write_ranking(
    cables: &[RankedCable],
    watched: &WatchedPeriod,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "{} fell or made errors {}",
        count_of(cables.len(), "cable"),
        watched.period
    )?;
    writeln!(out, "{}", words_on_watch(watched))?;
    if cables.is_empty() {
        return Ok(());
    }
    let columns = [
        Column::number("FALLS"),
        Column::number("ERRORS"),
        Column::text("CABLE"),
        Column::text("SERIAL"),
    ];
    let row = |cable: &RankedCable| {
        vec![
            cable.falls.to_string(),
            cable.errors.to_string(),
            cable.ends.iter().join(" to "),
            cable.serials.join(" "),
        ]
    };
    writeln!(out)?;
    colour.table(
        out,
        &lines_of(&columns, cables.iter().take(CABLES_SHOWN).map(row)),
    )?;
    if cables.len() > CABLES_SHOWN {
        writeln!(
            out,
            "and {} more; --format csv has them all",
            cables.len() - CABLES_SHOWN
        )?;
    }
    Ok(())
}
