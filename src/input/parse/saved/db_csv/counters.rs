//! The sections PM_INFO and PM_DELTA: each port's counters, and how far they rose in the run.

use std::time::{Duration, SystemTime};

use super::{
    run_info::RunInfo,
    sections::{Row, SectionName, Sections},
};
use crate::{
    input::parse::Problem,
    model::{
        Counter, CounterGroup, Counts, FileFlaw, Form, Gap, GapKind, Rates, Reading, Sample,
        Topology,
    },
};

#[derive(Default)]
pub(super) struct Counted {
    /// By `Topology::port_index`. Empty if ibdiagnet was told to skip the counters.
    pub readings: Vec<Option<Reading>>,
    /// The linked ports that have no reading.
    pub gaps: Vec<Gap>,
}

/// Where one form of a counter is.
struct Column {
    counter: Counter,
    form: Form,
    heading: String,
}

pub(super) fn read(
    sections: &Sections,
    topology: &Topology,
    run: RunInfo,
    problems: &mut Vec<Problem>,
) -> Counted {
    let Some(first) = sections.rows(SectionName::PmInfo).next() else {
        let message = "the file has no PM_INFO, so no counters are judged";
        problems.extend(
            run.time
                .map(|_| Problem::new(sections.last_line(), message)),
        );
        return Counted::default();
    };
    if run.time.is_none() {
        let message = "the file has no date in RUN_INFO, so its counters are dated 1970";
        problems.push(Problem::new(first.line, message));
    }
    let time = run.time.unwrap_or(SystemTime::UNIX_EPOCH);
    let columns = columns();

    if let Some(row) = sections
        .rows(SectionName::PmInfo)
        .find(Row::has_rounded_number)
    {
        let message = "a spreadsheet has rounded counters such as this, which are left out; \
                       use the file as ibdiagnet wrote it";
        problems.push(Problem::new(row.line, message));
    }

    let mut readings = vec![None; topology.port_count()];
    for row in sections.rows(SectionName::PmInfo) {
        let Some(index) = index_of(&row, topology) else {
            continue;
        };
        match sample_in(&row, &columns, time) {
            Some(sample) => readings[index] = Some(Reading::of(&sample)),
            None => problems.push(Problem::new(
                row.line,
                "skipped; this row of PM_INFO is cut short, or has no error counter",
            )),
        }
    }
    for row in sections.rows(SectionName::PmDelta) {
        if !run.pause.is_zero()
            && let Some(index) = index_of(&row, topology)
            && let Some(rises) = sample_in(&row, &columns, time)
            && let Some(reading) = readings[index].take()
        {
            let rates = rates_of(&rises, &reading, run.pause);
            readings[index] = Some(reading.with_past(None, Some(rates)));
        }
    }

    let flaw = if sections.is_whole(SectionName::PmInfo) {
        FileFlaw::NoLine
    } else {
        FileFlaw::EndsEarly
    };
    let mut gaps = Vec::new();
    for (end, reading) in topology.all_ports().zip(&readings) {
        if reading.is_none() && end.port.is_up() && !end.node.is_further_plane(end.port) {
            gaps.push(Gap::at(end.id(), GapKind::Counters, flaw));
        }
    }
    Counted { readings, gaps }
}

/// `None` unless the row is about a port that has a link.
fn index_of(row: &Row, topology: &Topology) -> Option<usize> {
    let id = row.port_id()?;
    topology.find_port(id).filter(|end| end.port.is_up())?;
    topology.port_index(id)
}

/// The narrow forms go by the IBTA's names, and the wide ones mostly by those with a suffix.
fn columns() -> Vec<Column> {
    let mut columns = Vec::new();
    for &counter in Counter::ALL {
        let suffix = match counter.spec().group {
            CounterGroup::Traffic => "Extended",
            CounterGroup::Cast => "",
            CounterGroup::Errors | CounterGroup::Wait => "Ext",
        };
        columns.push(Column {
            counter,
            form: Form::Wide,
            heading: format!("{counter}{suffix}"),
        });
        if counter.spec().narrow.is_some() {
            columns.push(Column {
                counter,
                form: Form::Narrow,
                heading: counter.to_string(),
            });
        }
    }
    columns
}

/// `None` if the row could not show a bad cable.
fn sample_in(row: &Row, columns: &[Column], time: SystemTime) -> Option<Sample> {
    if row.is_cut_short() {
        return None;
    }
    let mut sample = Sample::new(time, Duration::ZERO);
    for column in columns {
        if let Some(value) = row.number(&column.heading) {
            sample.set(column.form, column.counter, value);
        }
    }
    let has_errors = !sample
        .present()
        .is_disjoint(CounterGroup::Errors.counters());
    has_errors.then_some(sample)
}

/// The readings were at least the pause apart. That is good enough for errors, but no rate of
/// traffic is made of it.
fn rates_of(rises: &Sample, reading: &Reading, pause: Duration) -> Rates {
    let is_new_error = |&(counter, rise): &(Counter, u64)| {
        // No counter has risen by more than it holds. One that seems to was cleared, or is nonsense.
        let is_possible = Some(rise) <= reading.counters.get(counter);
        counter.spec().group == CounterGroup::Errors && rise > 0 && is_possible
    };
    let new_errors: Counts = rises.counters().iter().filter(is_new_error).collect();
    let mut rates = Rates::over(pause.as_secs_f64());
    if !new_errors.present().is_empty() {
        rates.rises = Some(Box::new(new_errors));
    }
    rates
}
