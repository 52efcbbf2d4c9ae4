//! A CSV file of running jobs, with the header `id,user,name,start,hosts`.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::listed::{Fields, LIMIT_MIB, ListBuilder, Listed};
use crate::{
    input::{
        files::read_text,
        parse::{SEPARATORS, split_cells},
    },
    model::JobPhase,
};

pub(super) fn read(path: &Path) -> Result<Listed> {
    parse(&read_text(path, LIMIT_MIB)?, &path.display().to_string())
}

/// The header says which separator the file has, and where each column is.
struct Header {
    line: usize,
    separator: u8,
    titles: Vec<String>,
}

impl Header {
    fn find(text: &str) -> Option<Self> {
        for (line, text) in (1..).zip(text.lines()) {
            for separator in SEPARATORS {
                let cells = split_cells(text.trim_start_matches('#'), separator);
                let titles = cells
                    .iter()
                    .map(|cell| cell.trim().to_lowercase())
                    .collect();
                let header = Self {
                    line,
                    separator,
                    titles,
                };
                if header.column("id").is_some() && header.column("hosts").is_some() {
                    return Some(header);
                }
            }
        }
        None
    }

    fn column(&self, title: &str) -> Option<usize> {
        self.titles.iter().position(|each| each == title)
    }
}

pub(crate) fn parse(text: &str, origin: &str) -> Result<Listed> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let header = Header::find(&text).with_context(|| {
        format!("{origin} has no header; begin it with the line id,user,name,start,hosts")
    })?;
    let body = text
        .splitn(header.line + 1, '\n')
        .nth(header.line)
        .unwrap_or_default();
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(header.separator)
        .from_reader(body.as_bytes());

    let width = header.titles.len();
    let mut list = ListBuilder::for_lines_of(body);
    for record in reader.records() {
        let record = record.with_context(|| format!("cannot read {origin}"))?;
        // The reader's position is before any blank lines that it skipped.
        let position = record
            .position()
            .cloned()
            .unwrap_or_else(csv::Position::new);
        let blank_lines = body
            .bytes()
            .skip(position.byte() as usize)
            .take_while(|&byte| byte == b'\n');
        let line = header.line + position.line() as usize + blank_lines.count();
        let is_comment = record.get(0).is_some_and(|cell| cell.starts_with('#'));
        let is_header = record
            .iter()
            .map(str::to_lowercase)
            .eq(header.titles.iter().cloned());
        if is_comment || is_header || record.iter().all(str::is_empty) {
            continue;
        }
        let cell = |title| {
            header
                .column(title)
                .and_then(|column| record.get(column))
                .unwrap_or_default()
        };
        let are_hosts_last = header.column("hosts") == Some(width - 1);
        if record.len() < width || (record.len() > width && !are_hosts_last) {
            list.skip(
                line,
                format!("it has {} cells, and the header {width}", record.len()),
            );
            continue;
        }
        // A host list in the last column needs no quotes round its commas.
        let hosts = if are_hosts_last {
            record.iter().skip(width - 1).join(",")
        } else {
            cell("hosts").to_owned()
        };
        if hosts.is_empty() {
            list.skip(line, "it has no hosts");
            continue;
        }
        let fields = Fields {
            id: cell("id"),
            alias: "",
            phase: JobPhase::Running,
            user: cell("user"),
            name: cell("name"),
            start: cell("start"),
            hosts: &hosts,
        };
        list.add(line, &fields).with_context(|| origin.to_owned())?;
    }
    Ok(list.finish(origin))
}
