//! The words of a work list, which its table, its CSV and its page share.

use itertools::Itertools;

use crate::model::{
    CableMarks, End, Hazard, NodeKind, PortLabel, RepairRecord, TakeOut, WorkEnd, WorkKind,
    count_of, first_few, fold_host_list,
};

pub(crate) const END_TITLES: [&str; 6] = ["", "DEVICE", "RACK", "U", "CAGE", "PORT"];

/// A row under `END_TITLES` for each of its ends. What is not known is empty.
pub(crate) fn end_rows(repair: &RepairRecord) -> impl Iterator<Item = [String; 6]> {
    let roles: &[&str] = match repair.action {
        WorkKind::Swap => &["swap", "with", "the first leads to", "the second leads to"],
        WorkKind::Move => &["from", "to", "it leads to"],
        WorkKind::Inspect => &["at", "and"],
        _ => &["one end", "other end"],
    };
    repair.ends.iter().zip(roles).map(|(work, &role)| {
        let end = &work.end;
        [
            role.to_owned(),
            end.node_in_words(),
            end.rack.as_deref().unwrap_or_default().to_owned(),
            end.u.as_deref().unwrap_or_default().to_owned(),
            cage_of(repair, work),
            end.port.map(|port| port.to_string()).unwrap_or_default(),
        ]
    })
}

fn cage_of(repair: &RepairRecord, WorkEnd { end, kind }: &WorkEnd) -> String {
    match (end.label, end.port) {
        _ if *kind != NodeKind::Switch => String::new(),
        (Some(label), _) => label.to_string(),
        (None, Some(_)) => "unknown".to_owned(),
        (None, None) if repair.action == WorkKind::Inspect => String::new(),
        (None, None) => "any free".to_owned(),
    }
}

/// Whether a spreadsheet would take that cell for a date.
pub(super) fn looks_like_a_date(cage: &str) -> bool {
    cage.contains('/') && cage.parse::<PortLabel>().is_ok()
}

/// Such as `CBL-0007, 3 m, serial MT2214FT04417`.
pub(super) fn marks_in_words(marks: &CableMarks) -> Option<String> {
    let mut parts = Vec::from_iter(marks.cable_id.as_deref().map(str::to_owned));
    parts.extend(marks.length_m.map(|metres| format!("{metres} m")));
    if !marks.serials.is_empty() {
        parts.push(format!("serial {}", marks.serials.join(" and ")));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The cables that the row is about.
pub(crate) fn cable_lines(repair: &RepairRecord) -> Vec<String> {
    let first = marks_in_words(&repair.cable);
    let Some(other) = &repair.other_cable else {
        return Vec::from_iter(first.map(|it| format!("Cable: {it}")));
    };
    let first = first.map(|it| format!("Cable now in the first: {it}"));
    let second = marks_in_words(other).map(|it| format!("Cable now in the second: {it}"));
    first.into_iter().chain(second).collect()
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct Caution {
    pub words: String,
    /// It tells of harm, and not that there is none.
    pub is_grave: bool,
}

/// All that someone must know before touching it.
pub(crate) fn cautions(repair: &RepairRecord) -> Vec<Caution> {
    let mut cautions = Vec::new();
    let mut add = |words, is_grave| cautions.push(Caution { words, is_grave });
    match &repair.take_out {
        Some(take_out) if take_out.safe => add(verdict_in_words(take_out), false),
        Some(take_out) => {
            let advice =
                "Leave it until a new list says that it is safe, or the jobs have been stopped.";
            add(format!("{} {advice}", verdict_in_words(take_out)), true);
        }
        None => {}
    }
    if let Some(words) = cage_in_words(&repair.shares_cage, repair.safe_with_cage) {
        add(words, repair.safe_with_cage == Some(false));
    }
    if !repair.also_takes_down.is_empty() {
        let hosts = host_list(&repair.also_takes_down);
        add(format!("Also takes down: {hosts}."), true);
    }
    if let Some(jobs) = repair.jobs.as_ref().filter(|jobs| !jobs.is_empty()) {
        let noun = if jobs.len() == 1 { "job" } else { "jobs" };
        let jobs = first_few(jobs);
        add(
            format!("In use by {noun} {jobs}: ask before you start."),
            true,
        );
    }
    cautions
}

pub(super) fn command_lines(take_out: &TakeOut) -> Vec<String> {
    let before = take_out.disable.iter().map(|it| format!("Before: {it}"));
    let after = take_out.enable.iter().map(|it| format!("After:  {it}"));
    before.chain(after).collect()
}

/// For `show` and `routes --through`.
pub(super) fn take_out_lines(take_out: &TakeOut) -> Vec<String> {
    let mut lines = vec![verdict_in_words(take_out)];
    lines.extend(cage_in_words(
        &take_out.shares_cage,
        take_out.safe_with_cage,
    ));
    match take_out.disable.as_ref().zip(take_out.enable.as_ref()) {
        Some((disable, enable)) => {
            lines.push(format!("To disable it: {disable}"));
            lines.push(format!("To enable it:  {enable}"));
        }
        None => lines.push("Disable and enable it on the switch's own console.".to_owned()),
    }
    lines
}

fn verdict_in_words(take_out: &TakeOut) -> String {
    let left = take_out.uplinks_left.zip(take_out.uplinks_by_design);
    let left = take_out
        .switch
        .as_ref()
        .zip(left)
        .map(|(switch, (left, by_design))| {
            format!(
                "{switch} would have {left} of {} left",
                count_of(by_design, "uplink")
            )
        });
    let hosts = host_list(&take_out.takes_down);
    let hazard = match take_out.hazard {
        Some(Hazard::HostLink) => Some(format!("it is a link of {hosts}")),
        Some(Hazard::SplitsFabric) if hosts.is_empty() => {
            Some("it is the only way to a switch".to_owned())
        }
        Some(Hazard::SplitsFabric) => Some(format!("it would cut off {hosts}")),
        Some(Hazard::NoCommonSpine) => Some("some leaves would have no spine in common".to_owned()),
        Some(Hazard::CutsOffPlane) => Some("one of its planes would have none".to_owned()),
        Some(Hazard::TooLittleBandwidth) => {
            Some("those are too slow to carry half of its traffic".to_owned())
        }
        Some(Hazard::TooFewUplinks) | None => None,
    };
    let verdict = if take_out.safe {
        "It is safe to take out"
    } else {
        "It is NOT safe to take out"
    };
    match left.into_iter().chain(hazard).join(", and ") {
        reasons if reasons.is_empty() => format!("{verdict}."),
        reasons => format!("{verdict}: {reasons}."),
    }
}

fn cage_in_words(links: &[[End; 2]], is_safe: Option<bool>) -> Option<String> {
    let links = links.iter().map(|[near, far]| format!("{near} to {far}"));
    let links = links.reduce(|first, next| format!("{first}, and {next}"))?;
    let verdict = match is_safe {
        Some(true) => ", which is safe",
        Some(false) => ", which is NOT safe",
        None => "",
    };
    Some(format!(
        "Pulling the whole module, or a splitter, also takes down {links}{verdict}."
    ))
}

fn host_list(hosts: &[String]) -> String {
    fold_host_list(hosts.iter().map(String::as_str))
}

/// What holds for the whole list.
pub(crate) fn closing_lines(repairs: &[RepairRecord]) -> Vec<&'static str> {
    let mut lines = Vec::new();
    let rows = || repairs.iter().flat_map(end_rows);
    if rows().any(|[.., cage, _]| cage == "unknown") {
        lines.push(
            "Where the cage is unknown, the port's number need not be the one on the panel: \
             go by the cable's label, or by the switch's manual.",
        );
    }
    let changes_cabling =
        |it: &&RepairRecord| !matches!(it.action, WorkKind::Reseat | WorkKind::Inspect);
    let take_outs = || repairs.iter().filter_map(|it| it.take_out.as_ref());
    if repairs.iter().filter(changes_cabling).count() > 1 || take_outs().count() > 1 {
        lines.push("Do the rows in order, and finish each before you start the next.");
    }
    if take_outs().any(|it| it.disable.is_some()) {
        lines.push("The commands are for root, on the host that has read the fabric.");
    }
    lines
}
