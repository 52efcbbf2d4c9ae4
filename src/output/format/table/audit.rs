//! The answer of `ibmon audit`.

use std::io::{self, Write};

use itertools::Itertools;

use super::{
    colour::{Colour, Tone},
    findings::{Detail, FirstLine, VerdictStyle, write_each_finding},
    plain_text::sanitized,
    routes::write_gaps,
};
use crate::model::{
    audit::{AuditReport, Partition, PartitionMembers, Reach},
    count_of, fold_host_list, hosts_in_words, local_time,
};

const PARTITIONS_SHOWN: usize = 20;

/// The style's detail also says whether to list every partition, with all its hosts.
pub(crate) fn write_audit(
    report: &AuditReport,
    style: VerdictStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let VerdictStyle { detail, colour, .. } = style;
    let coverage = report.verdict.coverage;
    let mut read = format!(
        "read {} of {}",
        coverage.read,
        count_of(coverage.to_read(), "port")
    );
    if let Some(time) = report.read_at {
        read += &format!(" at {}", local_time(time.timestamp()));
    }
    if report.partitions.is_empty() && coverage.read > 0 {
        read += ", but no partitions";
    }
    let first_line = FirstLine {
        what_was_read: read,
        ..FirstLine::of(&report.verdict)
    };
    first_line.write(style, out)?;
    write_gaps(&report.warnings, colour, out)?;
    match &report.reach {
        Some(reach) => write_reach(reach, colour, out)?,
        None => write_setup(report, detail, colour, out)?,
    }
    write_each_finding(&report.verdict, style, out)?;
    if !report.not_checked.is_empty() {
        writeln!(out)?;
        colour.line(out, Tone::Quiet, "Not checked:")?;
    }
    for what in &report.not_checked {
        colour.line(out, Tone::Quiet, &format!("  {}", sanitized(what)))?;
    }
    Ok(())
}

fn write_reach(reach: &Reach, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let [first, second] = &reach.hosts;
    let title = match reach.can_talk {
        Some(true) => format!("{first} and {second} can talk"),
        Some(false) => format!("{first} and {second} cannot talk"),
        None => format!("It is unknown whether {first} and {second} can talk"),
    };
    writeln!(out)?;
    colour.line(out, Tone::Heading, &sanitized(&title))?;
    for reason in &reach.reasons {
        writeln!(out, "  {}", sanitized(reason))?;
    }
    Ok(())
}

fn write_setup(
    report: &AuditReport,
    detail: Detail,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let of_partitions = report.partitions.iter().map(|it| &it.fabric);
    let of_facts = report.facts.iter().map(|it| &it.fabric);
    for fabric in of_facts.chain(of_partitions).unique() {
        writeln!(out)?;
        colour.line(out, Tone::Heading, &sanitized(&format!("Fabric {fabric}")))?;
        let mut row = |title: &str, text: &str| {
            writeln!(out, "  {:<19}{}", sanitized(title), sanitized(text))
        };
        let own = report.partitions.iter().filter(|it| it.fabric == *fabric);
        let mut partitions = own.sorted_by_key(|it| it.pkey != Partition::DEFAULT);
        let shown = match detail {
            Detail::Brief => PARTITIONS_SHOWN,
            Detail::All => usize::MAX,
        };
        for partition in partitions.by_ref().take(shown) {
            row(
                &partition_title(partition),
                &members_in_words(partition, detail),
            )?;
        }
        if partitions.len() > 0 {
            row(
                "",
                &format!("and {} more; --all shows them", partitions.len()),
            )?;
        }
        for fact in report.facts.iter().filter(|it| it.fabric == *fabric) {
            row(&fact.topic, &fact.summary)?;
        }
    }
    Ok(())
}

pub(crate) fn partition_title(partition: &PartitionMembers) -> String {
    match partition.pkey {
        Partition::DEFAULT => format!("Default {}", partition.pkey),
        pkey => format!("Partition {pkey}"),
    }
}

pub(crate) fn members_in_words(partition: &PartitionMembers, detail: Detail) -> String {
    let groups = [("full", &partition.full), ("limited", &partition.limited)];
    let in_words = |(membership, hosts): (&str, &Vec<String>)| {
        let list = match detail {
            Detail::Brief => hosts_in_words(hosts),
            Detail::All => fold_host_list(hosts.iter().map(String::as_str)),
        };
        format!("{} {membership}: {list}", hosts.len())
    };
    groups
        .into_iter()
        .filter(|(_, hosts)| !hosts.is_empty())
        .map(in_words)
        .join("; ")
}
