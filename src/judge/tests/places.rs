//! Nothing loses its place when something else fails, and each finding touches the right hosts.

use std::{fmt::Write, fs, slice};

use itertools::iproduct;

use super::watching::{about, alarms, judged, logged, only_alarm, sweep, tree, watched};
use crate::{
    app::testing::{Rig, World},
    model::{CheckKind, EventKind, Judged, Status, inventory::Rows},
    query::inventory::{self, Listing},
};

const HOSTS_PER_UNIT: u8 = 8;
const RAILS: u8 = 4;
const SPINES: u8 = 2;

fn rails() -> World {
    World::rails(2, HOSTS_PER_UNIT, RAILS, SPINES)
}

fn kill(rig: &Rig, leaf: &str) {
    for port in 1..=HOSTS_PER_UNIT + SPINES {
        rig.lab.world().unplug(leaf, port);
    }
}

/// Each host's unit, and the rail of each of its links.
fn places(judged: &Judged) -> Vec<String> {
    let Rows::Hosts(hosts) = inventory::list(slice::from_ref(judged), Listing::Hosts, None).body
    else {
        panic!("not hosts");
    };
    let mut places = Vec::new();
    for host in hosts {
        let rails: Vec<_> = host.links.iter().map(|link| link.link.rail).collect();
        places.push(format!("{} {:?} {rails:?}", host.name, host.unit));
    }
    places
}

#[test]
fn a_dead_leaf_moves_no_rail_or_unit_and_mends_no_crossed_pair() {
    let mut world = rails();
    world.unplug("leaf-u1-r1", 3);
    world.unplug("leaf-u1-r2", 3);
    world.plug(("leaf-u1-r1", 3), ("gpu3 mlx5_2", 1));
    world.plug(("leaf-u1-r2", 3), ("gpu3 mlx5_1", 1));
    let mut rig = Rig::new(world);
    sweep(&mut rig);
    let before = judged(&mut rig);
    let crossed = &only_alarm(&before.verdict, CheckKind::Miscabled).id;

    for leaf in ["leaf-u1-r3", "leaf-u2-r0"] {
        kill(&rig, leaf);
        sweep(&mut rig);
        rig.stop();
        let after = judged(&mut rig);
        assert_eq!(places(&after), places(&before));
        assert!(alarms(&after.verdict).iter().any(|it| it.id == *crossed));
    }
    assert_eq!(logged(&rig, EventKind::FindingClosed), [""; 0]);
}

#[test]
fn a_dead_leaf_tells_hosts_that_keep_other_rails_from_those_that_are_cut_off() {
    let mut rig = watched(rails());
    kill(&rig, "leaf-u2-r1");
    let with_rails = judged(&mut rig);
    let summary = only_alarm(&with_rails.verdict, CheckKind::LinkLost).summary();
    assert!(
        summary.ends_with("8 hosts have lost some of their links, and keep others"),
        "{summary}"
    );
    assert_eq!(about(&with_rails, "gpu9").status, Status::Critical);
    assert_eq!(about(&with_rails, "gpu2").status, Status::Ok);

    let mut rig = watched(tree());
    for port in 1..=6 {
        rig.lab.world().unplug("leaf3", port);
    }
    let summary = only_alarm(&sweep(&mut rig), CheckKind::LinkLost).summary();
    assert!(summary.ends_with("and hides 4 hosts"), "{summary}");
}

/// The first look at `world`, which should be cabled as `rails` is.
fn judged_by_plan(world: World) -> Judged {
    let mut plan = String::from("Source,Source Port,Destination,Destination Port\n");
    for (unit, rail) in iproduct!(0..2, 0..RAILS) {
        let leaf = format!("leaf-u{}-r{rail}", unit + 1);
        for port in 1..=HOSTS_PER_UNIT {
            let host = unit * HOSTS_PER_UNIT + port;
            writeln!(plan, "{leaf},{port},gpu{host} mlx5_{rail},1").unwrap();
        }
        for spine in 1..=SPINES {
            let uplink = HOSTS_PER_UNIT + spine;
            let spine_port = unit * RAILS + rail + 1;
            writeln!(plan, "{leaf},{uplink},spine{spine},{spine_port}").unwrap();
        }
    }
    judged_by(&plan, world)
}

fn judged_by(plan: &str, world: World) -> Judged {
    let mut rig = Rig::new(world);
    let path = rig.dir.path().join("plan.csv");
    fs::write(&path, plan).unwrap();
    rig.config.check.expect = Some(path);
    sweep(&mut rig);
    judged(&mut rig)
}

#[test]
fn a_host_that_lacks_a_planned_adapter_is_blamed_and_its_neighbours_are_not() {
    assert_eq!(judged_by_plan(rails()).verdict.status, Status::Ok);
    let mut world = rails();
    world.unplug("leaf-u1-r2", 5);
    let judged = judged_by_plan(world);
    let finding = only_alarm(&judged.verdict, CheckKind::Miscabled);
    assert_eq!(*finding.hosts, ["gpu5"]);
    assert_eq!(about(&judged, "gpu5").status, Status::Warning);
    assert_eq!(about(&judged, "gpu[4,6]").status, Status::Ok);
}

#[test]
fn a_planned_host_that_is_wholly_absent_is_one_finding() {
    let mut world = rails();
    for rail in 0..RAILS {
        world.unplug(&format!("leaf-u1-r{rail}"), 5);
    }
    let judged = judged_by_plan(world);
    let finding = only_alarm(&judged.verdict, CheckKind::Miscabled);
    assert_eq!(finding.id, "miscabled/host/gpu5");
    assert_eq!(*finding.hosts, ["gpu5"]);
    assert_eq!(about(&judged, "gpu[4,6]").status, Status::Ok);
    for hosts in ["gpu5", "gpu[4-6]", "GPU5.example.org", "gpu?"] {
        let verdict = about(&judged, hosts);
        assert_eq!(verdict.status, Status::Warning);
        assert_eq!(only_alarm(&verdict, CheckKind::Miscabled).id, finding.id);
    }
    assert_eq!(about(&judged, "gpu[5,99]").status, Status::Unknown);
}

#[test]
fn an_absent_host_whose_ports_are_numbered_through_is_no_switch() {
    let mut plan = String::from("Source,Source Port,Destination,Destination Port\n");
    let mut world = rails();
    for rail in 0..RAILS {
        world.unplug(&format!("leaf-u1-r{rail}"), 5);
        writeln!(plan, "leaf-u1-r{rail},5,gpu5,{}", rail + 1).unwrap();
    }
    plan += "storage-leaf,1,gpu5,9\n";
    let verdict = about(&judged_by(&plan, world), "gpu5");
    assert_eq!(verdict.status, Status::Warning);
    assert_eq!(*only_alarm(&verdict, CheckKind::Miscabled).hosts, ["gpu5"]);
}

#[test]
fn a_planned_leaf_that_is_absent_names_its_hosts() {
    let mut world = rails();
    for port in 1..=HOSTS_PER_UNIT + SPINES {
        world.unplug("leaf-u2-r1", port);
    }
    let judged = judged_by_plan(world);
    let finding = only_alarm(&judged.verdict, CheckKind::Miscabled);
    assert_eq!(finding.hosts.len(), usize::from(HOSTS_PER_UNIT));
    assert_eq!(about(&judged, "gpu9").status, Status::Critical);
    assert_eq!(about(&judged, "gpu2").status, Status::Ok);
}

#[test]
fn a_dead_spine_touches_the_hosts_that_talk_across_it_and_no_host_alone() {
    let mut rig = watched(tree());
    for port in 1..=4 {
        rig.lab.world().unplug("spine2", port);
    }
    sweep(&mut rig);
    let judged = judged(&mut rig);
    assert_eq!(judged.verdict.status, Status::Critical);
    for on_one_leaf in ["node5", "node9", "node[5-8]"] {
        assert_eq!(about(&judged, on_one_leaf).status, Status::Ok);
    }
    let together = about(&judged, "node[5,9]");
    let finding = only_alarm(&together, CheckKind::LinkLost);
    assert_eq!(finding.ends[0].name, "spine2");
    assert_eq!(together.status, Status::Critical);
}
