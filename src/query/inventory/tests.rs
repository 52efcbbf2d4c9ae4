//! Questions about hosts, switches and cables, through an outage.

use std::sync::Arc;

use super::*;
use crate::{
    app::testing::{Rig, World},
    model::{Counter, NodeKind, Status, inventory::Availability, plant::Directory},
    query::verdict_about,
};

/// Two units of 4 hosts on 2 rails, watched since before `harm`. Uplinks are in ports 5 and 6.
fn after(harm: impl FnOnce(&mut World)) -> Vec<Judged> {
    watched(World::rails(2, 4, 2, 2), harm)
}

fn watched(world: World, harm: impl FnOnce(&mut World)) -> Vec<Judged> {
    let mut rig = Rig::new(world);
    let sweep = |rig: &mut Rig| {
        let fabric = rig.sweep();
        rig.judge(fabric)
    };
    sweep(&mut rig);
    harm(&mut rig.lab.world());
    sweep(&mut rig);
    vec![sweep(&mut rig)]
}

fn select(judged: &[Judged], word: &str) -> Selection {
    let fabrics = judged.iter().map(|judged| Arc::as_ref(&judged.fabric));
    Directory::of(fabrics).select(&[word.to_owned()]).unwrap()
}

fn names(judged: &[Judged], listing: Listing, word: &str) -> Vec<String> {
    match list(judged, listing, Some(&select(judged, word))).body {
        Rows::Hosts(rows) => rows.into_iter().map(|row| row.name).collect(),
        Rows::Switches(rows) => rows.into_iter().map(|row| row.name).collect(),
        Rows::Repairs(rows) => rows.into_iter().map(|row| row.to_do).collect(),
        Rows::Cables(rows) => rows.into_iter().map(|row| row.name).collect(),
        Rows::Jobs(_) => unreachable!(),
    }
}

fn status_of(judged: &[Judged], word: &str) -> Status {
    verdict_about(judged, &select(judged, word), &[word.to_owned()]).status
}

#[test]
fn a_list_has_what_was_named_and_what_is_cabled_to_it() {
    let judged = after(|_| {});
    assert_eq!(
        names(&judged, Listing::Hosts, "leaf-u2-r0"),
        ["gpu5", "gpu6", "gpu7", "gpu8"]
    );
    assert_eq!(
        names(&judged, Listing::Switches, "gpu2"),
        ["leaf-u1-r0", "leaf-u1-r1"]
    );
    assert_eq!(
        names(&judged, Listing::Switches, "spine*"),
        ["spine1", "spine2"]
    );
    assert_eq!(
        names(&judged, Listing::Cables, "gpu6:mlx5_1,spine2:1"),
        [
            "gpu6 mlx5_1 port 1 to leaf-u2-r1 port 2",
            "leaf-u1-r0 port 6 to spine2 port 1"
        ]
    );
}

#[test]
fn a_host_that_is_down_says_where_it_was_plugged_in_and_since_when() {
    let judged = after(|world| {
        world.unplug("leaf-u2-r0", 3);
        world.unplug("leaf-u2-r1", 3);
    });
    let details = show(&judged, &select(&judged, "gpu7"), None).body;
    let [host] = &details.hosts[..] else {
        panic!("{details:?}");
    };
    assert_eq!(host.state, Availability::Down);
    assert!(host.down_since.is_some());
    assert_eq!(host.status, Some(Status::Warning));
    assert_eq!(host.unit, Some(2));
    assert_eq!(host.links[1].link.rail, Some(1));
    assert_eq!(
        host.links[1].remote.as_ref().unwrap().to_string(),
        "leaf-u2-r1 port 3"
    );
    assert_eq!(details.cables.len(), 2);

    assert_eq!(judged[0].verdict.status, Status::Ok);
    assert_eq!(status_of(&judged, "gpu7"), Status::Warning);
    assert_eq!(status_of(&judged, "gpu[5-6]"), Status::Ok);
    assert_eq!(status_of(&judged, "leaf-u2-r0"), Status::Ok);
}

#[test]
fn a_bad_cable_touches_its_own_host_and_switch_alone() {
    let judged = after(|world| world.port("leaf-u1-r1", 2).count(Counter::RcvErrors, 9000));
    assert_eq!(
        status_of(&judged, "gpu2"),
        Status::Critical,
        "{:?}",
        judged[0].verdict
    );
    assert_eq!(status_of(&judged, "leaf-u1-r1"), Status::Critical);
    assert_eq!(status_of(&judged, "gpu2:mlx5_0"), Status::Ok);
    assert_eq!(status_of(&judged, "gpu[1,3-8]"), Status::Ok);
}

#[test]
fn a_trunk_touches_the_hosts_whose_traffic_it_can_carry() {
    let judged = after(|world| world.unplug("leaf-u2-r0", 5));
    assert_eq!(status_of(&judged, "gpu[1,5]"), Status::Warning);
    assert_eq!(status_of(&judged, "gpu[1-4]"), Status::Ok);
    assert_eq!(status_of(&judged, "gpu[5-6]:mlx5_0"), Status::Ok);
    assert_eq!(
        show(&judged, &select(&judged, "gpu5"), None)
            .body
            .findings
            .len(),
        0
    );
}

#[test]
fn hosts_behind_a_dead_leaf_are_not_cleared() {
    let judged = after(|world| {
        world.unplug("leaf-u2-r0", 5);
        world.unplug("leaf-u2-r0", 6);
    });
    assert_eq!(status_of(&judged, "gpu6"), Status::Critical);
    assert_eq!(status_of(&judged, "gpu2"), Status::Ok);
    let details = show(&judged, &select(&judged, "gpu6,leaf-u2-r0"), None).body;
    assert_eq!(details.hosts[0].state, Availability::Partial);
    assert_eq!(details.hosts[0].links[0].link.state, Availability::Unseen);
    assert_eq!(details.switches[0].state, Availability::Down);
}

#[test]
fn a_dead_spine_touches_only_the_hosts_that_talk_through_it() {
    let judged = after(|world| (1..=4).for_each(|port| world.unplug("spine2", port)));
    assert_eq!(status_of(&judged, "gpu[1,5]"), Status::Critical);
    assert_eq!(status_of(&judged, "leaf-u1-r0"), Status::Critical);
    assert_eq!(status_of(&judged, "gpu1"), Status::Ok);
    assert_eq!(status_of(&judged, "gpu[1-4]:mlx5_0"), Status::Ok);
    let details = show(&judged, &select(&judged, "gpu1"), None).body;
    assert_eq!(details.hosts[0].status, Some(Status::Ok));
    assert_eq!(details.findings, []);
}

#[test]
fn a_dead_leaf_renumbers_no_unit() {
    let mut world = World::rails(3, 4, 4, 2);
    // By name, the leaves of one rail come before those of the next.
    for (unit, rail) in itertools::iproduct!(1..=3, 0..4) {
        let leaf = world.device(&format!("leaf-u{unit}-r{rail}"));
        leaf.description = format!("leaf-r{rail}-u{unit}").into();
    }
    let judged = watched(world, |world| {
        (1..=6).for_each(|port| world.unplug("leaf-r0-u2", port));
    });
    let details = show(&judged, &select(&judged, "gpu[1,5,9]"), None).body;
    let units = Vec::from_iter(details.hosts.iter().map(|host| host.unit));
    assert_eq!(units, [Some(1), Some(2), Some(3)]);
}

#[test]
fn a_host_that_nobody_knows_is_not_cleared() {
    let judged = after(|_| {});
    let verdict = verdict_about(&judged, &select(&judged, "gpu[7-10]"), &[]);
    assert_eq!(status_of(&judged, "leaf-u1-r0:9"), Status::Unknown);
    assert_eq!(verdict.status, Status::Unknown);
    assert_eq!(verdict.error.unwrap(), "found no gpu[9-10] on the fabric");
}

#[test]
fn the_planes_of_an_xdr_port_are_one_link_and_no_duplicates() {
    let mut world = World::tree(4, 2, 2);
    let adapter = world.add(NodeKind::Ca, "xdr1 mlx5_0", 4);
    world.devices[adapter].has_planes = true;
    let lid = world.devices[adapter].ports[1].lid;
    for plane in 1..=4 {
        world.devices[adapter].ports[usize::from(plane)].lid = lid;
        world.plug(("xdr1", plane), (&format!("leaf{plane}"), 5));
    }
    let mut rig = Rig::new(world);
    rig.sweep();
    let fabric = rig.sweep();
    let judged = [rig.judge(fabric)];
    assert_eq!(judged[0].fabric.gaps, []);
    assert_eq!(
        judged[0].verdict.status,
        Status::Ok,
        "{:?}",
        judged[0].verdict
    );

    let details = show(&judged, &select(&judged, "xdr1"), None).body;
    let [link] = &details.hosts[0].links[..] else {
        panic!("{details:?}");
    };
    assert_eq!(link.planes, Some(4));
    let planes: Vec<_> = details
        .cables
        .iter()
        .map(|cable| cable.ends[0].plane)
        .collect();
    assert_eq!(planes, [1, 2, 3, 4].map(Some));
}
