//! A link below what its ends enable, below its own past, or below its siblings.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    analysis::{
        check::evidence::{Evidence, id_of, on_link},
        is_sizeable, slow_links,
    },
    model::{End, Finding, Link, LinkRate, Severity, count_of, link_rate},
};

const ADVICE: &str = "reseat the cable, then replace it";

fn best_enabled([(_, near), (_, far)]: Link) -> Option<LinkRate> {
    near.enabled?.best_with(far.enabled?)
}

fn is_below(rate: LinkRate, other: &LinkRate) -> bool {
    rate.bps() < other.bps()
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (mut odd, mut design, mut explained) = (
        BTreeMap::new(),
        BTreeMap::<_, Vec<Link>>::new(),
        BTreeSet::new(),
    );
    let mut blame = |link, reason: String| {
        odd.entry(id_of((link as Link)[0]))
            .or_insert((link, Vec::new()))
            .1
            .push(reason)
    };
    for group in slow_links(&evidence.structure) {
        if group.is_design {
            explained.extend(group.links.iter().map(|link| id_of(link[0])));
            design
                .entry((group.rate, group.usual))
                .or_default()
                .extend(group.links);
        } else {
            let verb = if group.usual_count == 1 {
                "runs"
            } else {
                "run"
            };
            group.links.into_iter().for_each(|link| {
                blame(
                    link,
                    format!(
                        "its {} {verb} at {}",
                        count_of(group.usual_count, "sibling link"),
                        group.usual
                    ),
                )
            });
        }
    }
    let mut below_enabled = BTreeMap::<_, Vec<Link>>::new();
    for (link, rate) in evidence
        .links
        .iter()
        .filter_map(|&link| Some((link, link_rate(link)?)))
    {
        if let Some(best) = link
            .iter()
            .filter_map(|(_, port)| port.best_rate)
            .find(|best| is_below(rate, best))
        {
            blame(link, format!("it ran at {best} before"));
        }
        if let Some(best) = best_enabled(link)
            .filter(|best| is_below(rate, best) && !explained.contains(&id_of(link[0])))
        {
            below_enabled.entry((rate, best)).or_default().push(link);
        }
    }
    // A cable does not tell its limits, so many links that fall short alike are taken for older or split cables.
    for ((rate, best), links) in below_enabled {
        match is_sizeable(rate, links.len(), evidence.links.len() - links.len()) {
            true => design.entry((rate, best)).or_default().extend(links),
            false => links
                .into_iter()
                .for_each(|link| blame(link, format!("both ends enable {best}"))),
        }
    }

    let groups = design.into_iter().filter_map(|((rate, usual), mut links)| {
        links.retain(|link| !odd.contains_key(&id_of(link[0])));
        let summary = format!(
            "{} at {rate} and not {usual}, which looks like design",
            count_of(links.len(), "link")
        );
        let (topic, ends) = (
            format!("{rate}-{usual}").replace(' ', ""),
            links.iter().map(|link| End::port(link[1])).collect(),
        );
        (!links.is_empty()).then(|| {
            evidence.on_fabric(
                &topic,
                ends,
                Severity::Info,
                summary,
                "nothing, if they are older adapters, or older or split cables",
            )
        })
    });
    let cables = odd.values().filter_map(|(link, reasons)| {
        Some(on_link(
            *link,
            Severity::Warning,
            format!(
                "running at {}; {}",
                link_rate(*link)?,
                reasons.join(", and ")
            ),
            ADVICE,
        ))
    });
    cables.chain(groups).collect()
}
