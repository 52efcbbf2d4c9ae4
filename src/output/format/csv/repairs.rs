//! The work list for a spreadsheet.

use itertools::Itertools;

use super::row::Row;
use crate::{
    model::{RepairRecord, fold_host_list},
    output::format::work_words::{cautions, end_rows, looks_like_a_date, marks_in_words},
};

pub(super) const TITLES: [&str; 27] = [
    "severity",
    "action",
    "to_do",
    "node",
    "rack",
    "u",
    "cage",
    "port",
    "peer",
    "peer_rack",
    "peer_u",
    "peer_cage",
    "peer_port",
    "other_ends",
    "cable_id",
    "length_m",
    "serials",
    "other_cable",
    "hosts",
    "also_takes_down",
    "safe",
    "cautions",
    "disable",
    "enable",
    "why",
    "fabric",
    "finding",
];
const CELLS_OF_AN_END: usize = 5;

pub(super) fn add_repair(row: &mut Row, repair: &RepairRecord) {
    row.add(repair.severity);
    row.add(repair.action);
    row.add_name(&repair.to_do);
    let mut ends = end_rows(repair);
    for _ in 0..2 {
        let Some([_role, node, rack, u, cage, port]) = ends.next() else {
            row.add_unknown(CELLS_OF_AN_END);
            continue;
        };
        let cage = if looks_like_a_date(&cage) {
            format!("cage {cage}")
        } else {
            cage
        };
        [node, rack, u, cage, port]
            .iter()
            .for_each(|cell| row.add_name(cell));
    }
    let mut other_ends = repair
        .ends
        .iter()
        .skip(2)
        .map(|it| match it.end.site_in_words() {
            Some(site) => format!("{} in {site}", it.end),
            None => it.end.to_string(),
        });
    row.add_name(&other_ends.join("; "));
    row.add_name(repair.cable.cable_id.as_deref().unwrap_or_default());
    row.add_if_known(repair.cable.length_m);
    row.add_name(&repair.cable.serials.join(" "));
    row.add_name(
        &repair
            .other_cable
            .as_ref()
            .and_then(marks_in_words)
            .unwrap_or_default(),
    );
    for hosts in [&repair.hosts, &repair.also_takes_down] {
        row.add_name(&fold_host_list(hosts.iter().map(String::as_str)));
    }
    let take_out = repair.take_out.as_ref();
    row.add_if_known(take_out.map(|it| it.safe));
    row.add_name(&cautions(repair).iter().map(|it| &it.words).join(" "));
    row.add_if_known(take_out.and_then(|it| it.disable.as_ref()));
    row.add_if_known(take_out.and_then(|it| it.enable.as_ref()));
    row.add_name(&repair.why);
    row.add_name(&repair.fabric);
    row.add_name(&repair.finding);
}
