//! Building one row of cells that are safe in a spreadsheet.

use std::io::{self, Write};

use crate::model::TouchedJobs;

/// Puts a `'` before a name that starts like a formula, which a spreadsheet would run.
pub(crate) fn guarded(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}

/// The cells of the row that is being built. Each group of columns has a method for its titles,
/// and one for its values.
#[derive(Default)]
pub(super) struct Row {
    cells: Vec<String>,
}

impl Row {
    /// Leaves the row empty, for the next one.
    pub fn write_to(&mut self, writer: &mut csv::Writer<&mut dyn Write>) -> io::Result<()> {
        let written = writer.write_record(self.cells.drain(..));
        // The conversion that the library offers would hide a closed pipe.
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    pub fn add(&mut self, value: impl ToString) {
        self.cells.push(value.to_string());
    }

    pub fn add_each(&mut self, values: impl IntoIterator<Item: ToString>) {
        for value in values {
            self.add(value);
        }
    }

    pub fn add_if_known(&mut self, value: Option<impl ToString>) {
        match value {
            Some(value) => self.add(value),
            None => self.add_unknown(1),
        }
    }

    pub fn add_unknown(&mut self, count: usize) {
        self.cells.resize(self.cells.len() + count, String::new());
    }

    pub fn add_name(&mut self, name: &str) {
        self.cells.push(guarded(name));
    }

    /// One cell, with spaces between the words.
    pub fn add_words(&mut self, words: impl Iterator<Item = &'static str>) {
        let words: Vec<_> = words.collect();
        self.cells.push(words.join(" "));
    }
}

impl Row {
    /// Two cells: all the jobs, and those that are hit at their own hosts.
    pub fn add_jobs(&mut self, touched: Option<&TouchedJobs>) {
        use itertools::Itertools;

        use crate::model::Exposure;

        let Some(touched) = touched else {
            return self.add_unknown(JOB_TITLES.len());
        };
        self.add_name(&touched.ids().join(" "));
        self.add_name(&touched.at_least(Exposure::Own).join(" "));
    }
}

pub(super) const JOB_TITLES: [&str; 2] = ["jobs", "jobs_hit"];
