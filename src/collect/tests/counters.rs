use std::time::Duration;

use crate::{
    app::{
        pipeline::{Context, open_subnets},
        testing::{Fate, Logs, Pma, Rig, World},
    },
    model::{
        Counter::{self, *},
        Counts, PortId, Rate, Speed,
    },
};

fn rig_with(pma: Pma) -> Rig {
    let mut world = World::tree(1, 3, 0);
    world.devices.iter_mut().for_each(|device| device.pma = pma);
    Rig::new(world)
}

#[test]
fn reads_just_the_counters_that_the_capabilities_allow() {
    let casts = [
        UnicastXmitPkts,
        UnicastRcvPkts,
        MulticastXmitPkts,
        MulticastRcvPkts,
    ];
    let cases: [(_, Vec<_>, _); 5] = [
        (Pma::MODERN, vec![], 6),
        (Pma::USUAL, vec![Qp1Dropped], 12),
        (Pma(0x9200, 0), vec![], 12),
        (Pma(0x1400, 0), [&casts[..], &[Qp1Dropped]].concat(), 12),
        (
            Pma::LEGACY,
            [&casts[..], &[Qp1Dropped, XmitWait]].concat(),
            6,
        ),
    ];
    let values = || {
        Counter::ALL
            .iter()
            .map(|&counter| (counter, counter as u64 + 1))
    };
    for (pma, absent, queries) in cases {
        let mut rig = rig_with(pma);
        values().for_each(|(counter, value)| rig.count("leaf1", 2, counter, value));
        let (first, second) = (rig.sweep(), rig.sweep());
        let read: Vec<_> = rig
            .reading(&second, "leaf1", 2)
            .unwrap()
            .counters
            .iter()
            .collect();
        assert_eq!(
            read,
            values()
                .filter(|entry| !absent.contains(&entry.0))
                .collect::<Vec<_>>(),
            "{pma:?}"
        );
        assert_eq!(second.effort.pmas - first.effort.pmas, queries, "{pma:?}");
    }
}

#[test]
fn a_refused_attribute_costs_only_itself_and_is_logged_once() {
    let mut rig = rig_with(Pma::MODERN);
    rig.lab.world().device("node2").refuses = vec![0x1D];
    rig.count("node2", 1, XmitData, 5);
    Logs::take();
    for _ in 0..3 {
        let fabric = rig.sweep();
        assert_eq!(
            (
                fabric.is_complete(),
                rig.total(&fabric, "node2", 1, XmitData)
            ),
            (true, Some(5))
        );
        rig.rediscover();
    }
    assert_eq!(
        Logs::take()
            .iter()
            .filter(|line| line.contains("refuses"))
            .count(),
        1
    );
}

#[test]
fn narrow_traffic_never_stands_in_for_wide_traffic_that_was_lost() {
    let mut rig = rig_with(Pma::USUAL);
    let host = rig.lab.world().index("node2");
    rig.lab.tamper(move |seen, _| {
        if (seen.device, seen.attribute) == (host, 0x1D) {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.sweep();
    let counters = &rig.reading(&fabric, "node2", 1).unwrap().counters;
    assert_eq!(
        (counters.get(XmitData), counters.get(SymbolErrors)),
        (None, Some(0))
    );
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1"]);
}

#[test]
fn a_data_count_is_four_bytes_at_any_width_and_is_judged_by_the_data_rate() {
    let mut rig = rig_with(Pma::USUAL);
    rig.lab.world().on_link("leaf1", 2, |jack| {
        (jack.width_code, jack.speed) = (16, Speed::Qdr)
    });
    rig.lab
        .world()
        .on_link("leaf1", 3, |jack| jack.speed = Speed::Fdr);
    rig.sweep();
    [2, 3]
        .into_iter()
        .for_each(|port| rig.count("leaf1", port, XmitData, 1000));
    let fabric = rig.sweep();
    for (port, bps) in [(2, 16e9), (3, 54.545_454_545e9)] {
        let rates = rig
            .reading(&fabric, "leaf1", port)
            .unwrap()
            .rates
            .clone()
            .unwrap();
        assert!((rates.get(Rate::TransmitBytes).unwrap() * rates.seconds - 4000.0).abs() < 1e-6);
        assert!(
            (rates.get(Rate::Utilization).unwrap() * rates.seconds * bps - 32_000.0).abs() < 1e-3
        );
    }
}

#[test]
fn a_saturated_counter_gives_a_lower_bound_and_then_no_rate() {
    let mut rig = rig_with(Pma::LEGACY);
    rig.sweep();
    rig.count("node2", 1, XmitData, 1 << 33);
    let (filling, stuck) = (rig.sweep(), rig.sweep());
    let [filling, stuck] =
        [&filling, &stuck].map(|fabric| rig.reading(fabric, "node2", 1).unwrap());
    assert!(
        filling
            .rates
            .as_ref()
            .unwrap()
            .is_lower_bound(Rate::TransmitBytes)
    );
    assert!(stuck.is_saturated(XmitData));
    assert_eq!(stuck.rates.as_ref().unwrap().get(Rate::TransmitBytes), None);
}

#[test]
fn after_lids_are_swapped_no_port_is_given_anothers_counts() {
    let mut rig = rig_with(Pma::USUAL);
    rig.count("node2", 1, SymbolErrors, 5);
    rig.count("node3", 1, SymbolErrors, 900);
    rig.sweep();
    let lids = ["node3", "node2"].map(|name| rig.lab.world().jack(name, 1).lid);
    ["node2", "node3"]
        .into_iter()
        .zip(lids)
        .for_each(|(name, lid)| rig.lab.world().jack(name, 1).lid = lid);
    assert_eq!(
        Rig::gaps(&rig.sweep()),
        ["counters node2:1", "counters node3:1"]
    );
    assert!(rig.monitor().sweeper.take_sign_of_change().is_some());
    rig.rediscover();
    let fabric = rig.sweep();
    assert_eq!(
        ["node2", "node3"].map(|name| rig.total(&fabric, name, 1, SymbolErrors)),
        [Some(5), Some(900)]
    );
}

#[test]
fn ports_that_share_a_lid_are_not_asked() {
    let mut rig = rig_with(Pma::USUAL);
    let lid = rig.lab.world().jack("node2", 1).lid;
    rig.lab.world().jack("node3", 1).lid = lid;
    assert_eq!(
        Rig::gaps(&rig.sweep()),
        ["counters node2:1", "counters node3:1"]
    );
}

#[test]
fn counters_can_be_limited_to_switches() {
    let mut rig = rig_with(Pma::USUAL);
    rig.config.sweep.counters = crate::app::config::CounterScope::Switches;
    let fabric = rig.sweep();
    assert_eq!(
        (fabric.read_ports().count(), fabric.is_complete()),
        (3, true)
    );
}

#[test]
fn a_link_that_bounced_is_looked_at_before_the_next_discovery() {
    let mut rig = Rig::new(World::tree(2, 2, 2));
    rig.sweep();
    rig.lab.world().unplug("leaf2", 4);
    rig.lab.world().on_link("leaf1", 2, |jack| {
        jack.width_code = 1;
        jack.count(LinkDowned, 1);
    });
    let fabric = rig.sweep();
    let label = |name, port| {
        fabric
            .topology
            .port(rig.lab.world().id(name, port))
            .unwrap()
            .1
            .link_label()
    };
    assert_eq!(
        (fabric.topology.links().count(), fabric.effort.discoveries),
        (7, 1)
    );
    assert_eq!(
        [label("leaf2", 4), label("spine2", 2), label("node2", 1)],
        [None, None, Some("1X HDR".into())]
    );
}

/// What was read, the gaps, and what that cost in PMA requests and in time.
fn read_once(world: &World, is_early: bool) -> (Vec<(PortId, Counts)>, Vec<String>, u64, Duration) {
    let rig = Rig::new(world.clone());
    let context = Context {
        will_read_every_port: is_early,
        ..rig.context("state")
    };
    let fabric = open_subnets(&context, |_| {}).unwrap().monitors[0]
        .sweep(&|_, _| true)
        .unwrap();
    assert!(
        fabric
            .read_ports()
            .all(|(_, _, reading)| Some(reading.time) >= fabric.time)
    );
    let read = fabric
        .read_ports()
        .map(|(node, port, reading)| (node.port_id(port), reading.counters.clone()));
    (
        read.collect(),
        Rig::gaps(&fabric),
        fabric.effort.pmas,
        rig.lab.now(),
    )
}

#[test]
fn reading_during_discovery_is_faster_and_gives_the_same_whatever_is_wrong() {
    let mut world = World::three_tiers(4, 4);
    let jacks = world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.jacks);
    jacks
        .zip(1..)
        .for_each(|(jack, count)| jack.count(XmitData, count));
    let (early, late) = (read_once(&world, true), read_once(&world, false));
    assert!(
        early.0.len() == 384 && early.2 == late.2 && early.3 < late.3,
        "{:?} {:?}",
        early.3,
        late.3
    );

    let faults: [fn(&mut World); 8] = [
        |_| {},
        |world| world.device("leaf2").is_pma_silent = true,
        |world| world.device("leaf2").refuses = vec![0x1D],
        |world| world.device("spine2").is_sma_silent = true,
        |world| world.jack("node60", 1).lid = world.jack("node2", 1).lid,
        |world| world.device("node60").guid = world.device("node2").guid,
        |world| world.on_link("leaf3", 2, |jack| jack.state = 2),
        |world| world.on_link("leaf1", 1, |jack| jack.state = 2),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let mut world = world.clone();
        fault(&mut world);
        let (early, late) = (read_once(&world, true), read_once(&world, false));
        assert_eq!(
            (early.0, early.1, early.2 == 0),
            (late.0, late.1, late.2 == 0),
            "fault {index}"
        );
    }
}
