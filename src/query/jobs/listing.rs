//! The rows of `ibmon list jobs`.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    model::{
        JobRecord, JobState, JobTable, Judged, fold_host_list,
        inventory::{Answer, Rows},
        plant::{Directory, SelectError},
    },
    query::scope::Scope,
};

const SCHEMA: u32 = 1;

/// A word is a job's ID, or else names hosts or switches, and then means the jobs on them.
pub(crate) fn list_jobs(
    judged: &[Judged],
    table: JobTable,
    words: &[String],
) -> Result<Answer<Rows>, SelectError> {
    let JobTable { mut records, gap } = table;
    let mut unknown = Vec::new();
    if !words.is_empty() {
        let is_id = |word: &String| records.iter().any(|record| record.job.answers_to(word));
        let (ids, names): (Vec<String>, Vec<String>) = words.iter().cloned().partition(is_id);
        let selection = Directory::of(judged.iter().map(|each| &*each.fabric)).select(&names)?;
        let mut hosts = BTreeSet::new();
        for (judged, chosen) in judged.iter().zip(&selection.of_fabric) {
            let plant = judged.fabric.plant();
            let ends = Scope::of_chosen(plant, chosen).own_ports();
            hosts.extend(ends.iter().filter_map(|end| plant.host_of(end.guid)));
        }
        records.retain(|record| {
            ids.iter().any(|id| record.job.answers_to(id))
                || record
                    .fabric_hosts
                    .iter()
                    .any(|host| hosts.contains(host.as_str()))
        });
        unknown = selection.unknown;
    }
    let warnings = gap
        .iter()
        .cloned()
        .chain(words_on_unmatched(&records))
        .collect();
    Ok(Answer {
        schema: SCHEMA,
        body: Rows::Jobs(records),
        unknown,
        warnings,
        jobs_gap: gap,
    })
}

pub(crate) fn words_on_unmatched(records: &[JobRecord]) -> Option<String> {
    let running = records
        .iter()
        .filter(|record| record.state != JobState::Ended);
    let names = running
        .flat_map(|record| record.unmatched.iter())
        .map(String::as_str)
        .collect_vec();
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "found no {} on the fabric; if they are up and cabled, their names differ there, so add a `rename` rule under [jobs]",
        fold_host_list(names)
    ))
}
