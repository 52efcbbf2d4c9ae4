//! A link that was up. A port that was never cabled is no news.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    analysis::check::evidence::{Evidence, id_of, on_ends, span},
    model::{End, Finding, LastRemote, Node, PhysState, Port, Severity, count_of},
};

/// From this many hosts on one switch, the cause is not in their cables.
const HOSTS_OF_ONE_CAUSE: usize = 4;

type Loss<'a> = ((&'a Node, &'a Port), &'a LastRemote);

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (fabric, mut findings) = (evidence.fabric, Vec::new());
    let age = |peer: &LastRemote| {
        peer.since
            .zip(fabric.time)
            .and_then(|(since, now)| now.duration_since(since).ok())
            .unwrap_or(Duration::ZERO)
    };
    let lasting = |peer: &LastRemote| {
        if age(peer).as_secs() == 0 {
            String::new()
        } else {
            format!(" for {}", span(age(peer).as_secs_f64()))
        }
    };
    let (mut dead_switches, mut hosts) = (
        BTreeMap::<_, Vec<Loss>>::new(),
        BTreeMap::<_, Vec<Loss>>::new(),
    );
    for (end, peer) in fabric
        .topology
        .ports()
        .filter_map(|end| Some((end, end.1.lost_peer()?)))
    {
        let is_recabled = fabric
            .topology
            .port(peer.id)
            .is_some_and(|(_, port)| port.is_up());
        if is_recabled || !end.0.is_switch() || evidence.is_gone(end.0.guid) {
            continue;
        }
        let ends = vec![End::port(end), peer.end()];
        if end.1.phys_state == Some(PhysState::Disabled) {
            findings.push(on_ends(
                ends,
                Severity::Info,
                format!("disabled{}", lasting(peer)),
                "enable it with `ibportstate` when it is mended",
            ));
        } else if !peer.is_switch {
            hosts.entry(end.0.guid).or_default().push((end, peer));
        } else if evidence.is_gone(peer.id.guid) {
            dead_switches
                .entry(peer.id.guid)
                .or_default()
                .push((end, peer));
        } else if fabric.topology.port(peer.id).is_none_or(|far| {
            far.1.lost_peer().is_none()
                || id_of(end) < peer.id && far.1.phys_state != Some(PhysState::Disabled)
        }) {
            findings.push(on_ends(
                ends,
                Severity::Warning,
                format!("the link is down{}", lasting(peer)),
                "reseat the cable, then replace it",
            ));
        }
    }
    let together = |subject: End, losses: &[Loss]| {
        [subject]
            .into_iter()
            .chain(losses.iter().map(|loss| End::port(loss.0)))
            .collect()
    };
    for losses in dead_switches.into_values() {
        let (peer, summary) = (
            losses[0].1,
            format!(
                "the switch is gone{}, with {} and all behind it",
                lasting(losses[0].1),
                count_of(losses.len(), "link")
            ),
        );
        let finding = on_ends(
            together(
                End {
                    port: None,
                    ..peer.end()
                },
                &losses,
            ),
            Severity::Critical,
            summary,
            "check its power",
        );
        findings.push(Finding {
            owner: Some(id_of(losses[0].0)),
            ..finding
        });
    }
    let severity = |peer: &LastRemote| {
        if age(peer) < evidence.settings.host_grace {
            Severity::Info
        } else {
            Severity::Warning
        }
    };
    for losses in hosts.into_values() {
        if losses.len() >= HOSTS_OF_ONE_CAUSE {
            let worst = losses
                .iter()
                .map(|loss| severity(loss.1))
                .max()
                .unwrap_or(Severity::Info);
            let ends = [End::node(losses[0].0.0)]
                .into_iter()
                .chain(losses.iter().map(|loss| loss.1.end()))
                .collect();
            let finding = on_ends(
                ends,
                worst,
                format!("{} on this switch are away", count_of(losses.len(), "host")),
                "check the rack's power",
            );
            // A silence for these must not cover the death of their switch.
            findings.push(Finding {
                id: format!("{}/hosts", finding.id),
                ..finding
            });
            continue;
        }
        let advice = "if the host is running, reseat the cable";
        findings.extend(losses.into_iter().map(|(end, peer)| {
            on_ends(
                vec![End::port(end), peer.end()],
                severity(peer),
                format!("the host is away{}", lasting(peer)),
                advice,
            )
        }));
    }
    findings
}
