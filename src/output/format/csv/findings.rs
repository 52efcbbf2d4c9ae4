//! Findings as work lists.

use std::io::{self, Write};

use itertools::Itertools;

use super::row::{JOB_TITLES, Row};
use crate::model::{BurnInCable, Doubt, End, LinkChange, Verdict, fold_host_list};

pub(super) const END_TITLES: [&str; 6] = ["node", "guid", "port", "peer", "peer_guid", "peer_port"];

const LABEL_TITLES: [&str; 2] = ["label", "peer_label"];

/// A row for each finding that is not silenced.
pub(crate) fn write_findings(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_each(["severity", "check", "fabric"]);
    row.add_each(END_TITLES);
    row.add_each(["hosts", "summary", "advice", "id"]);
    row.add_each(JOB_TITLES);
    row.add_each(LABEL_TITLES);
    row.write_to(&mut writer)?;
    for finding in &verdict.findings {
        row.add(finding.severity);
        row.add_name(finding.check.as_ref());
        row.add_name(&finding.fabric);
        let peer = finding.ends.get(1).filter(|_| finding.is_on_cable());
        let ends = [finding.ends.first(), peer];
        ends.into_iter().for_each(|end| add_end(&mut row, end));
        row.add_name(&fold_host_list(finding.hosts.iter().map(String::as_str)));
        row.add_name(&finding.summary());
        row.add_name(&finding.advice());
        row.add_name(&finding.id);
        row.add_jobs(finding.jobs.as_ref());
        add_labels(&mut row, ends);
        row.write_to(&mut writer)?;
    }
    writer.flush()
}

/// A row for each cable that has not passed.
pub(crate) fn write_burn_in(cables: &[BurnInCable], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_each(["result", "fabric"]);
    row.add_each(END_TITLES);
    row.add_each([
        "host", "errors", "falls", "discards", "detail", "serial", "length_m",
    ]);
    row.add_each(LABEL_TITLES);
    row.write_to(&mut writer)?;
    for cable in cables {
        match (cable.link, cable.doubt()) {
            (LinkChange::Gone, _) => row.add("gone"),
            (_, Some(doubt)) if !cable.has_failed() => row.add(doubt),
            _ => row.add("failed"),
        }
        row.add_name(&cable.fabric);
        for each in &cable.ends {
            add_end(&mut row, Some(&each.end));
        }
        row.add_name(&cable.hosts.iter().join(" "));
        let is_uncounted = matches!(cable.doubt(), Some(Doubt::Unread | Doubt::NotInBaseline));
        let are_counts_known = cable.link != LinkChange::Gone && !is_uncounted;
        for count in [cable.errors(), cable.falls(), cable.discards()] {
            row.add_if_known((are_counts_known || count > 0).then_some(count));
        }
        row.add_name(&cable.to_string());
        let module = cable.module();
        row.add_name(
            module
                .and_then(|module| module.serial.as_deref())
                .unwrap_or_default(),
        );
        row.add_if_known(module.and_then(|module| module.length_m));
        add_labels(&mut row, cable.ends.each_ref().map(|it| Some(&it.end)));
        row.write_to(&mut writer)?;
    }
    writer.flush()
}

pub(super) fn add_end(row: &mut Row, end: Option<&End>) {
    row.add_name(end.map_or("", |end| end.name.trim()));
    row.add_if_known(end.and_then(|end| end.guid));
    row.add_if_known(end.and_then(|end| end.port));
}

fn add_labels(row: &mut Row, ends: [Option<&End>; 2]) {
    for end in ends {
        row.add_if_known(end.and_then(|end| end.label));
    }
}
