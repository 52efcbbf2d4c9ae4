//! `ibdiagnet2.db_csv`: a fabric's topology, counters, devices and subnet managers.
//!
//! The file also holds each port's M_Key and the SM_Key. Only whether an M_Key is zero is kept,
//! and no message quotes a row.

mod counters;
mod devices;
mod run_info;
mod sections;
mod setup;
#[cfg(test)]
mod tests;
mod topology;

use std::sync::Arc;

use run_info::RunInfo;
use sections::{SectionName, Sections};

use super::Saved;
use crate::{
    input::parse::Problem,
    model::{Measurements, Time, sorted_gaps},
};

pub(super) fn is_start(line: &str) -> bool {
    SectionName::starting_at(line) == Some(SectionName::Nodes)
}

/// `name` becomes the fabric's.
pub(super) fn parse(text: &str, name: &str) -> Result<Saved, Problem> {
    let sections = Sections::find(text);
    let mut saved = topology::read(&sections).finish(name)?;
    let run = RunInfo::read(&sections);
    for fabric in &mut saved.fabrics {
        let counted = counters::read(&sections, &fabric.topology, run, &mut saved.problems);
        fabric.time = run.time;
        fabric.readings = counted.readings;
        fabric.gaps.extend(counted.gaps);
        fabric
            .gaps
            .extend(topology::gap_if_cut_off(&sections, &fabric.topology));
        fabric.gaps = sorted_gaps(std::mem::take(&mut fabric.gaps));
        fabric.subnet_managers = devices::subnet_managers(&sections, &fabric.topology);
        let time = run.time.map(Time::new);
        fabric.measurements = Arc::new(Measurements {
            settings: setup::settings(&sections, &fabric.topology, time).map(Arc::new),
            tables: setup::tables(&sections, &fabric.topology, time).map(Arc::new),
            ..devices::measurements(&sections, &fabric.topology)
        });
    }
    saved.problems.extend(sections.cut_off_at().map(|line| {
        Problem::new(
            line,
            "it ends in the midst of a section; is the file cut off?",
        )
    }));
    saved.problems.sort_by_key(|problem| problem.line);
    Ok(saved)
}
