//! XDR switches of four chips, watched through faults of a lane, a cable and a whole switch.

use std::slice;

use itertools::iproduct;

use super::{
    machine_room::take_out,
    watching::{about, judged, logged, only_alarm, sweep, watched},
};
use crate::{
    app::testing::{Rig, World},
    model::{
        CheckKind, Counter, EventKind, Hazard, Severity, Status,
        inventory::{Availability, Rows},
    },
    query::inventory::{Listing, list},
};

fn unplug(rig: &Rig, switch: &str, port: u8, planes: impl IntoIterator<Item = u8>) {
    for plane in planes {
        rig.lab
            .world()
            .unplug(&World::xdr_chip(switch, plane), port);
    }
}

fn settled(rig: &mut Rig) -> crate::model::Judged {
    sweep(rig);
    judged(rig)
}

#[test]
fn a_lost_cable_is_one_finding_and_one_repair() {
    let mut rig = watched(World::xdr_tree());
    unplug(&rig, "leaf2", 73, 1..=4);
    let now = settled(&mut rig);
    let finding = only_alarm(&now.verdict, CheckKind::LinkLost);
    assert_eq!(
        finding.place(),
        "spine1 port 2 (sw1p2) to leaf2 port 73 (sw37p1)"
    );
    assert_eq!(logged(&rig, EventKind::FindingOpened).len(), 1);
    let count_of = |listing| match list(slice::from_ref(&now), listing, None).body {
        Rows::Switches(rows) => rows.len(),
        Rows::Cables(rows) => rows.len(),
        Rows::Repairs(rows) => rows.len(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        [Listing::Switches, Listing::Cables, Listing::Repairs].map(count_of),
        [5, 12, 1]
    );
}

#[test]
fn a_lost_plane_is_a_degraded_cable_whichever_it_is() {
    for (plane, port) in iproduct!([1, 3], [2, 73]) {
        let mut rig = watched(World::xdr_tree());
        unplug(&rig, "leaf2", port, [plane]);
        let now = settled(&mut rig);
        let finding = only_alarm(&now.verdict, CheckKind::LinkDegraded);
        assert_eq!(finding.summary(), "only 3 of its 4 planes have a link");
        let Rows::Cables(cables) = list(slice::from_ref(&now), Listing::Cables, None).body else {
            panic!("no cables");
        };
        let partial = cables
            .iter()
            .filter(|it| it.link.state == Availability::Partial);
        assert_eq!((partial.count(), cables.len()), (1, 12));
        let status = about(&now, "gpu22").status;
        assert_eq!(status == Status::Warning, port == 2, "{plane} {port}");
    }
}

#[test]
fn errors_on_several_lanes_are_one_finding() {
    let mut rig = watched(World::xdr_tree());
    for _ in 0..3 {
        for plane in 2..=4 {
            rig.count(
                &World::xdr_chip("leaf2", plane),
                73,
                Counter::SymbolErrors,
                900,
            );
        }
        sweep(&mut rig);
    }
    only_alarm(&sweep(&mut rig), CheckKind::LinkErrors);
}

#[test]
fn a_dead_switch_is_one_finding_also_after_a_restart() {
    let mut rig = watched(World::xdr_tree());
    for port in [1, 2, 73, 74] {
        unplug(&rig, "leaf2", port, 1..=4);
    }
    for _ in 0..2 {
        let verdict = settled(&mut rig).verdict;
        let finding = only_alarm(&verdict, CheckKind::LinkLost);
        assert_eq!(finding.severity, Severity::Critical);
        assert!(
            finding
                .summary()
                .ends_with("with 2 links, and hides 2 hosts"),
            "{finding:?}"
        );
        rig.stop();
    }
    assert_eq!(logged(&rig, EventKind::FindingOpened).len(), 1);
}

#[test]
fn a_chip_that_is_gone_is_one_finding_with_or_without_a_memory_of_it() {
    let remove_chip = |world: &mut World| {
        for port in [1, 2, 73, 74, 145, 146] {
            world.unplug(&World::xdr_chip("leaf2", 3), port);
        }
    };
    let mut rig = watched(World::xdr_tree());
    remove_chip(&mut rig.lab.world());
    let verdict = settled(&mut rig).verdict;
    let summary = only_alarm(&verdict, CheckKind::LinkLost).summary();
    assert!(summary.starts_with("only 3 of its 4 chips"), "{summary}");

    let mut world = World::xdr_tree();
    remove_chip(&mut world);
    let verdict = settled(&mut Rig::new(world)).verdict;
    assert_eq!(
        only_alarm(&verdict, CheckKind::LinkDegraded).place(),
        "leaf2"
    );
}

#[test]
fn the_only_uplink_of_a_plane_is_not_safe_to_take_out() {
    let mut world = World::xdr_tree();
    world.unplug(&World::xdr_chip("leaf2", 2), 73);
    let now = settled(&mut Rig::new(world));
    assert_eq!(
        take_out(&now, "leaf2:74").hazard,
        Some(Hazard::CutsOffPlane)
    );
}
