//! What ibmon has done at the scheduler, and what it could not do. None of it is a fault of a host.

use serde_json::json;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{
        Cause, DrainRecord, End, Group, Hold, HoldKind, Severity, Subject, count_of, first_few,
        host_as_argument,
    },
};

pub(super) fn held(evidence: &Evidence) -> Vec<Fault> {
    let holds = evidence.fabric.drain.holds.iter();
    let own = holds.filter(|(_, hold)| hold.fabric == evidence.fabric.name);
    own.map(|(node, hold)| on_hold(evidence, node, hold))
        .collect()
}

fn on_hold(evidence: &Evidence, node: &str, hold: &Hold) -> Fault {
    let Hold { host, reason, .. } = hold;
    let argument = host_as_argument(host);
    let after_repair = format!("once it is mended, say so with `ibmon repaired {argument}`");
    let drained = format!("ibmon keeps jobs off {node}, for {reason}");
    let (summary, advice) = match hold.kind {
        HoldKind::DryRun => (
            format!("ibmon would drain {node}, for {reason}"),
            "set `act = true` under [drain] in the config to have it done".to_owned(),
        ),
        HoldKind::DueBack => (
            format!("{node} is fit again, but a dry run gives nothing back"),
            "return it by hand, or set `act = true` under [drain] in the config".to_owned(),
        ),
        HoldKind::Own => (
            drained,
            format!("see `ibmon show {argument}`, and {after_repair}"),
        ),
        HoldKind::Found {
            needs_repair,
            lacks_link,
            ..
        } => (
            format!("{drained}, as the mark that it has found there says"),
            match needs_repair {
                true => after_repair,
                false if lacks_link => format!(
                    "it waits for a link that is not up; if that cable has been moved, say so with `ibmon repaired {argument}`"
                ),
                false => format!("wait for `clean_for` to pass, or {after_repair}"),
            },
        ),
    };
    let severity = match hold.kind {
        HoldKind::DryRun => Severity::Info,
        _ => Severity::Warning,
    };
    let plant = evidence.plant;
    let adapter = plant
        .host_named(host)
        .and_then(|it| plant.adapters_of(it).next());
    let end = End::named(adapter.map(|it| it.guid), host);
    let cause = Cause::with_evidence(summary, advice, json!({"node": node}));
    let subject = Subject::Named(Group::of_host(node).to_string());
    Fault::on_fabric(subject, [end], severity, cause).with_extent(Extent::Nowhere)
}

pub(super) fn limit(evidence: &Evidence) -> Vec<Fault> {
    let Some(record) = record_of(evidence) else {
        return Vec::new();
    };
    let nodes = &record.beyond_limit;
    let limit = count_of(record.limit, "drained host");
    let evidence_of_limit = json!({"limit": record.limit, "host_count": nodes.len()});
    let cause = if !nodes.is_empty() {
        Cause::with_evidence(
            format!(
                "the limit of {limit} is reached, and {} may still get jobs: {}",
                count_of(nodes.len(), "unfit host"),
                first_few(nodes)
            ),
            "look for a cause that they share, with `ibmon list hosts --unfit`; \
             if there is none, raise `max_hosts` under [drain]",
            evidence_of_limit,
        )
    } else if record.limit > 0 && record.taken() > record.limit {
        Cause::with_evidence(
            format!(
                "{} nodes bear ibmon's mark, above the limit of {limit}",
                record.taken()
            ),
            "give every monitor the same `max_hosts`, or return some of the nodes by hand",
            evidence_of_limit,
        )
    } else {
        return Vec::new();
    };
    let is_real = record.holds.values().any(|it| it.kind != HoldKind::DryRun);
    let severity = match is_real || !record.strangers.is_empty() {
        true => Severity::Warning,
        false => Severity::Info,
    };
    vec![note(evidence, "", severity, cause)]
}

pub(super) fn failed(evidence: &Evidence) -> Vec<Fault> {
    let failure = record_of(evidence).and_then(|it| it.failure.as_ref());
    let fault_of = |failure: &String| {
        let advice = "mend the scheduler or ibmon's rights there; ibmon keeps trying";
        note(evidence, "", Severity::Warning, Cause::new(failure, advice))
            .with_onset(Onset::OnSecondSweep)
    };
    failure.map(fault_of).into_iter().collect()
}

pub(super) fn skipped(evidence: &Evidence) -> Vec<Fault> {
    let Some(record) = record_of(evidence) else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    let mut tell = |topic, summary: String, advice| {
        faults.push(note(
            evidence,
            topic,
            Severity::Info,
            Cause::new(summary, advice),
        ));
    };
    if let Some(pause) = &record.pause {
        tell(
            "paused",
            format!("no host is drained while {pause}"),
            "mend that first",
        );
    }
    if !record.left_alone.is_empty() {
        let nodes: Vec<&String> = record.left_alone.keys().collect();
        tell(
            "returned",
            format!(
                "someone else has returned or taken over {}, which ibmon still finds unfit",
                first_few(&nodes)
            ),
            "if it is mended, say so with `ibmon repaired HOST`; until then ibmon will not drain it",
        );
    }
    if !record.unmatched.is_empty() {
        tell(
            "unmatched",
            format!(
                "{} is unfit, but matches no node of the scheduler, or several",
                first_few(&record.unmatched)
            ),
            "nothing, if it runs no jobs; otherwise add a `rename` rule under [jobs]",
        );
    }
    if !record.strangers.is_empty() {
        tell(
            "unknown",
            format!(
                "ibmon's mark is on {}, for a switch that this monitor does not know",
                first_few(&record.strangers)
            ),
            "nothing, if another fabric's monitor holds it; otherwise return it by hand",
        );
    }
    faults
}

/// `None` on all fabrics but one.
fn record_of<'a>(evidence: &Evidence<'a>) -> Option<&'a DrainRecord> {
    Some(&*evidence.fabric.drain).filter(|record| record.fabric == evidence.fabric.name)
}

fn note(evidence: &Evidence, topic: &str, severity: Severity, cause: Cause) -> Fault {
    Fault::on_fabric(evidence.topic(topic), [], severity, cause).with_extent(Extent::Nowhere)
}
