//! The answer of `ibmon audit`, from fabrics that have been judged under a policy.

use std::collections::BTreeSet;

use anyhow::ensure;
use itertools::Itertools;

use super::{
    Setup,
    facts::{facts, not_checked},
    reach::{Pair, reach},
};
use crate::model::{
    CheckKind, Coverage, Fabric, Finding, GapKind, Judged, Measurements, Verdict,
    audit::{AuditReport, Membership, PartitionMembers},
    compare_names,
    plant::Directory,
    printable,
};

const NEVER_CHECKED: [&str; 2] = [
    "the keys of the subnet manager, the SA and SHARP, which no port tells",
    "virtual ports, which have partitions of their own",
];

#[derive(Debug, thiserror::Error)]
#[error("name two hosts, as in `ibmon audit gpu1 gpu2`, or none")]
pub(crate) struct NotTwoHosts;

/// `words` are none, or name two hosts. `staleness` is why the fabrics do not show the present.
pub(crate) fn report(
    judged: &[Judged],
    words: &[String],
    staleness: Option<String>,
) -> anyhow::Result<AuditReport> {
    let setups: Vec<Setup> = judged.iter().map(|it| Setup::of(&it.fabric)).collect();
    let pair = (!words.is_empty())
        .then(|| two_hosts(judged, words))
        .transpose()?;
    let is_meant = |host: &str| {
        pair.as_ref()
            .is_none_or(|pair| pair.hosts.iter().any(|it| it == host))
    };
    let concerns_them = |it: &Finding| {
        pair.is_none()
            || it.check == CheckKind::SmUnexpected
            || it.hosts.iter().any(|host| is_meant(host))
    };

    let verdicts: Vec<Verdict> = judged
        .iter()
        .map(|it| verdict_of(it, concerns_them))
        .collect();
    let reach = pair.as_ref().map(|pair| reach(&setups, pair));
    let is_open = reach.as_ref().is_some_and(|it| it.can_talk.is_none());
    let unknown = verdicts.iter().find_map(|it| it.error.clone());
    let unanswered = is_open.then(|| "it is unknown whether they can talk".to_owned());
    let empty = judged.is_empty().then(|| "there is no fabric".to_owned());
    let error = staleness.or(unknown).or(unanswered).or(empty);
    let mut report = AuditReport::of(Verdict {
        about: words.to_vec(),
        ..Verdict::merge(verdicts.iter(), error)
    });
    report.reach = reach;
    let times = judged
        .iter()
        .map(|it| it.fabric.measurements.tables.as_ref()?.time);
    report.read_at = times.min().flatten();
    for &setup in setups.iter().filter(|it| !it.fabric.is_unreachable()) {
        report.partitions.extend(partitions(setup, is_meant));
        report.warnings.extend(gaps_in_words(setup.fabric));
        if pair.is_none() {
            let facts = facts(setup);
            report.not_checked.extend(not_checked(setup, &facts));
            report.facts.extend(facts);
        }
    }
    let not_checked = report.not_checked.into_iter().unique();
    report.not_checked = not_checked
        .chain(NEVER_CHECKED.map(str::to_owned))
        .collect();
    Ok(report)
}

fn two_hosts(judged: &[Judged], words: &[String]) -> anyhow::Result<Pair> {
    let directory = Directory::of_judged(judged);
    let mut hosts = Vec::new();
    let mut ports = BTreeSet::new();
    for word in words.chunks(1) {
        let selection = directory.select(word)?;
        ensure!(selection.unknown.is_empty(), NotTwoHosts);
        for (each, chosen) in judged.iter().zip(selection.of_fabric) {
            for guid in chosen.nodes() {
                hosts.push(each.fabric.plant().host_of(guid).ok_or(NotTwoHosts)?);
            }
            ports.extend(chosen.ports);
        }
    }
    let hosts = hosts.into_iter().unique().map(str::to_owned);
    let hosts = hosts.collect_array().ok_or(NotTwoHosts)?;
    Ok(Pair { hosts, ports })
}

fn verdict_of(judged: &Judged, is_wanted: impl Fn(&Finding) -> bool) -> Verdict {
    let Judged { fabric, verdict } = judged;
    if fabric.is_unreachable() {
        return Verdict::clone(verdict);
    }
    let all = verdict.all_findings();
    let findings = all.filter(|it| it.check.is_shown_by_audit() && is_wanted(it));
    let coverage = coverage_of(fabric);
    Verdict::new(coverage, findings.cloned().collect(), why_unknown(fabric))
}

fn why_unknown(fabric: &Fabric) -> Option<String> {
    let Measurements {
        settings,
        tables,
        is_audited,
        ..
    } = &*fabric.measurements;
    let setup = Setup::of(fabric);
    let error = if settings.is_none() {
        "the file does not say how the ports are set up; give one from `ibmon discover --audit --json` or ibdiagnet"
    } else if *is_audited && tables.is_none() {
        "the daemon has not ended its first audit yet"
    } else if setup.adapter_ports().next().is_none() {
        "no host has an active port; is a subnet manager running?"
    } else if tables.is_some() && setup.adapter_ports().all(|it| it.partitions.is_none()) {
        "no host's partitions could be read"
    } else {
        return None;
    };
    Some(error.to_owned())
}

/// A port that has come up since the reading is not expected.
fn coverage_of(fabric: &Fabric) -> Coverage {
    let setup = Setup::of(fabric);
    let mut coverage = Coverage {
        gaps: gaps_in_words(fabric).len(),
        ..Coverage::default()
    };
    for end in fabric.topology.all_ports().filter(|end| end.port.is_up()) {
        let has_failed = setup.tables(end.id()).is_some_and(|it| it.error.is_some());
        let is_read = setup.settings(end.id()).is_some() && !has_failed;
        coverage.ports += 1;
        coverage.expected += usize::from(is_read || has_failed);
        coverage.read += usize::from(is_read);
    }
    coverage
}

fn gaps_in_words(fabric: &Fabric) -> Vec<String> {
    let name = &fabric.name;
    let read = fabric.measurements.tables.iter().flat_map(|it| it.iter());
    let failed = read.filter_map(|(id, tables)| Some((id.guid, tables.error.as_ref()?)));
    let of_tables = failed.dedup().map(|(guid, error)| {
        let node = fabric.topology.name_of(guid);
        printable(&format!(
            "{name}: could not read the tables of {node} ({guid}): {error}"
        ))
    });
    let groups = fabric.gap_groups().into_iter();
    let of_discovery = groups
        .filter(|gap| gap.what != GapKind::Counters)
        .map(|gap| format!("{name}: could not read {}: {}", gap.subject, gap.error));
    of_tables.chain(of_discovery).collect()
}

fn partitions(setup: Setup, is_meant: impl Fn(&str) -> bool) -> Vec<PartitionMembers> {
    let mut all = Vec::new();
    for (pkey, members) in setup.partitions() {
        let with = |membership: Membership| -> Vec<String> {
            let chosen = members
                .iter()
                .filter(|&(host, &it)| it == membership && is_meant(host));
            let hosts = chosen.map(|(&host, _)| host.to_owned());
            hosts.sorted_by(|a, b| compare_names(a, b)).collect()
        };
        all.push(PartitionMembers {
            fabric: setup.fabric.name.clone(),
            pkey,
            full: with(Membership::Full),
            limited: with(Membership::Limited),
        });
    }
    all.retain(|it| !it.full.is_empty() || !it.limited.is_empty());
    all
}
