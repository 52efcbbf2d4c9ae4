//! A page of the work list, in the words of `ibmon list repairs`.

use serde::Serialize;

use super::{filter::Filter, query::Query, target::Target};
use crate::{
    model::{
        End, RepairRecord, Severity,
        inventory::{Answer, Rows},
    },
    output::format::work_words::{Caution, cable_lines, cautions, closing_lines, end_rows},
};

const PAGE_SIZE: usize = 50;

#[derive(Debug, Serialize)]
pub(super) struct Repairs {
    total: usize,
    offset: usize,
    page_size: usize,
    repairs: Vec<RepairView>,
    /// What holds for the whole list, and what it may lack.
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct RepairView {
    /// Its place in the whole list, from 1.
    number: usize,
    severity: Severity,
    to_do: String,
    why: String,
    /// For each: its role, device, rack, U, cage and port.
    ends: Vec<[String; 6]>,
    cables: Vec<String>,
    cautions: Vec<Caution>,
    disable: Option<String>,
    enable: Option<String>,
    /// What `ibmon repaired` takes for it.
    argument: Option<String>,
    target: Option<Target>,
}

pub(super) fn repairs(answer: &Answer<Rows>, filter: &Filter, query: &Query) -> Option<Repairs> {
    let Rows::Repairs(all) = &answer.body else {
        return None;
    };
    let numbered = all.iter().zip(1..);
    let wanted: Vec<_> = numbered
        .filter(|(repair, _)| matches(repair, filter))
        .collect();
    let page = query.page_of(wanted.len(), PAGE_SIZE);
    let for_all = closing_lines(all).into_iter().map(str::to_owned);
    Some(Repairs {
        total: wanted.len(),
        offset: page.start,
        page_size: PAGE_SIZE,
        repairs: wanted[page]
            .iter()
            .map(|&(it, number)| RepairView::new(it, number))
            .collect(),
        notes: answer
            .warnings
            .iter()
            .chain(&answer.jobs_gap)
            .cloned()
            .chain(for_all)
            .collect(),
    })
}

fn matches(repair: &RepairRecord, filter: &Filter) -> bool {
    let has_end = |end: &End| {
        end.place().is_some_and(|id| filter.has_port(id, &end.name))
            || end.rack.as_ref().is_some_and(|rack| filter.is_word(rack))
    };
    filter.is_in(&repair.to_do)
        || filter.is_word(repair.severity)
        || repair.ends.iter().any(|it| has_end(&it.end))
}

impl RepairView {
    fn new(repair: &RepairRecord, number: usize) -> Self {
        let first = repair.ends.first().map(|it| &it.end);
        let take_out = repair.take_out.as_ref();
        Self {
            number,
            severity: repair.severity,
            to_do: repair.to_do.clone(),
            why: repair.why.clone(),
            ends: end_rows(repair).collect(),
            cables: cable_lines(repair),
            cautions: cautions(repair),
            disable: take_out.and_then(|it| it.disable.clone()),
            enable: take_out.and_then(|it| it.enable.clone()),
            argument: first.filter(|end| end.guid.is_some()).map(End::as_argument),
            target: first.and_then(|end| Target::at(&repair.fabric, end)),
        }
    }
}
