//! The findings that no check makes: that ibmon has lost sight of a fabric, and the test message.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use crate::{
    model::{Cause, CheckKind, Finding, Severity, Subject},
    output::writer::{Latest, Staleness},
};

/// A host that boots has no link for a while, and a fabric's name may take a sweep to come back.
pub(super) const PATIENCE_WITH_FABRIC: Duration = Duration::from_secs(120);
/// On top of the time after which a sweep is overdue.
const PATIENCE_WITH_SWEEP: Duration = Duration::from_secs(30);
/// What stands for the fabric's name while none is known.
const NO_FABRIC: &str = "none";

/// Since when each fabric has been out of sight.
#[derive(Default)]
pub(super) struct Outages {
    since: BTreeMap<String, Instant>,
}

impl Outages {
    /// A finding for each outage that has lasted long enough. `interval` is that of the sweeps.
    pub fn follow(&mut self, latest: &Latest, interval: Duration, now: Instant) -> Vec<Finding> {
        let mut stale = BTreeMap::new();
        for (name, published) in latest.iter() {
            stale.extend(
                published
                    .staleness(interval, now)
                    .map(|why| (name.as_str(), why)),
            );
        }
        if latest.is_empty() {
            stale.extend(Staleness::of(latest, interval).map(|why| (NO_FABRIC, why)));
        }
        self.since
            .retain(|name, _| stale.contains_key(name.as_str()));

        let mut findings = Vec::new();
        for (name, staleness) in stale {
            let since = *self.since.entry(name.to_owned()).or_insert(now);
            let patience = match staleness {
                Staleness::Overdue => PATIENCE_WITH_SWEEP,
                _ => PATIENCE_WITH_FABRIC,
            };
            if now - since >= patience {
                findings.push(out_of_sight(name, &staleness));
            }
        }
        findings
    }
}

fn out_of_sight(fabric: &str, staleness: &Staleness) -> Finding {
    let (topic, advice) = match staleness {
        Staleness::NotSweptYet | Staleness::Overdue => (
            "overdue",
            "read ibmon's log, and see whether its host or its disk is overloaded",
        ),
        Staleness::NoUsablePort { .. } | Staleness::Unreachable { .. } => (
            "unreachable",
            "run `ibmon ports` on this host, and check its cable and its switch; \
             if the port is meant to be out of use, add it to `exclude` in the config",
        ),
    };
    let summary = format!("ibmon cannot keep watch, since {staleness}");
    own_finding(fabric, topic, Severity::Critical, &summary, advice)
}

pub(super) fn test_finding(severity: Severity) -> Finding {
    let summary = "this is a test of ibmon's notifications";
    own_finding("test", "test", severity, summary, "nothing")
}

fn own_finding(
    fabric: &str,
    topic: &str,
    severity: Severity,
    summary: &str,
    advice: &str,
) -> Finding {
    let cause = Cause::new(summary, advice);
    let group = Subject::of_fabric(fabric, topic).into();
    Finding {
        since: Some(Timestamp::now()),
        ..Finding::new(CheckKind::MonitorState, group, severity, fabric, cause)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{
        app::testing::{Rig, World},
        model::{Fabric, Judged},
        output::writer::Publisher,
    };

    const INTERVAL: Duration = Duration::from_secs(10);

    /// The first second at which there is a finding, if nothing more is published, and that finding.
    fn first_alarm(publisher: &Publisher) -> (u64, Finding) {
        let start = Instant::now();
        let mut outages = Outages::default();
        let mut alarms = (0..1000).filter_map(|second| {
            let now = start + Duration::from_secs(second);
            Some((
                second,
                outages.follow(&publisher.latest(), INTERVAL, now).pop()?,
            ))
        });
        alarms.next().unwrap()
    }

    #[test]
    fn each_way_of_losing_sight_is_told_though_nothing_more_is_published() {
        let publisher = Publisher::default();
        publisher.explain_wait(Some("mlx5_0:1 is down".to_owned()));
        let (second, finding) = first_alarm(&publisher);
        assert_eq!(second, 120);
        assert!(finding.summary().ends_with("mlx5_0:1 is down"));

        let mut rig = Rig::new(World::tree(1, 2, 1));
        let fabric = rig.sweep();
        let id = rig.lab.world().id("node1", 1);
        let lost = Fabric::unreachable(fabric.name.clone(), Vec::new(), id, "mlx5_0:1 is down");
        publisher.publish(Judged::unchecked(Arc::new(fabric)));
        let (second, finding) = first_alarm(&publisher);
        assert_eq!(second, 35 + 30);
        assert_eq!(finding.id, "monitor_state/mlx5_0-1/overdue");

        publisher.publish(Judged::unchecked(Arc::new(lost)));
        let (second, finding) = first_alarm(&publisher);
        assert_eq!(second, 120);
        assert_eq!(finding.id, "monitor_state/mlx5_0-1/unreachable");
    }
}
