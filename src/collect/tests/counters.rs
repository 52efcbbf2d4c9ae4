//! Reading counters: which ones, from which agents, and what is made of them.

use crate::{
    app::{
        config::CounterScope,
        testing::{Fate, Logs, Pma, Rig, World},
    },
    model::{
        Counter::{self, *},
        Counts, Rate, Speed,
    },
};

const PORT_COUNTERS: u16 = 0x12;
const PORT_COUNTERS_EXTENDED: u16 = 0x1D;
// The codes of LinkWidthActive.
const WIDTH_1X: u8 = 1;
const WIDTH_2X: u8 = 16;

/// One switch and three hosts, whose agents are all of one kind.
fn rig_with(pma: Pma) -> Rig {
    let mut world = World::tree(1, 3, 0);
    for device in &mut world.devices {
        device.pma = pma;
    }
    Rig::new(world)
}

/// `requests` are those of a sweep of the six ports, once the capabilities are known.
#[track_caller]
fn assert_reads_all_but(pma: Pma, absent: &[Counter], requests: u64) {
    let mut rig = rig_with(pma);
    let mut expected = Counts::default();
    for (&counter, value) in Counter::ALL.iter().zip(1..) {
        rig.count("leaf1", 2, counter, value);
        if !absent.contains(&counter) {
            expected.set(counter, Some(value));
        }
    }
    let first = rig.sweep();
    let second = rig.sweep();
    assert_eq!(rig.reading(&second, "leaf1", 2).unwrap().counters, expected);
    assert_eq!(second.effort.pmas - first.effort.pmas, requests);
}

#[test]
fn reads_just_the_counters_that_the_capabilities_allow() {
    let casts = [
        UnicastXmitPkts,
        UnicastRcvPkts,
        MulticastXmitPkts,
        MulticastRcvPkts,
    ];
    let with_qp1_dropped = Pma {
        mask: 0x9200,
        ..Pma::USUAL
    };
    let without_casts = Pma {
        mask: 0x1400,
        ..Pma::USUAL
    };
    assert_reads_all_but(Pma::MODERN, &[], 12);
    assert_reads_all_but(Pma::CONNECTX_7, &[], 12);
    assert_reads_all_but(Pma::USUAL, &[Qp1Dropped], 12);
    assert_reads_all_but(with_qp1_dropped, &[], 12);
    assert_reads_all_but(without_casts, &[&casts[..], &[Qp1Dropped]].concat(), 12);
    assert_reads_all_but(
        Pma::LEGACY,
        &[&casts[..], &[Qp1Dropped, XmitWait]].concat(),
        6,
    );
}

#[test]
fn a_refused_attribute_costs_only_itself_and_is_logged_once() {
    let mut rig = rig_with(Pma::MODERN);
    rig.lab.world().device("node2").refuses = vec![PORT_COUNTERS_EXTENDED];
    rig.count("node2", 1, XmitData, 5);
    Logs::take();
    for _ in 0..3 {
        let fabric = rig.sweep();
        assert!(fabric.is_complete());
        assert_eq!(rig.total(&fabric, "node2", 1, XmitData), Some(5));
        rig.rediscover();
    }
    let mut lines = Logs::take();
    lines.retain(|line| line.contains("refuses"));
    assert_eq!(lines.len(), 1);
}

#[test]
fn narrow_traffic_never_stands_in_for_wide_traffic_that_was_lost() {
    let mut rig = rig_with(Pma::USUAL);
    let host = rig.lab.world().index("node2");
    rig.lab.tamper(move |seen, _| {
        if seen.device == host && seen.attribute == PORT_COUNTERS_EXTENDED {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.sweep();
    let counters = &rig.reading(&fabric, "node2", 1).unwrap().counters;
    assert_eq!(counters.get(XmitData), None);
    assert_eq!(counters.get(SymbolErrors), Some(0));
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1"]);
}

#[test]
fn half_of_an_error_counter_never_stands_for_the_whole() {
    for lost in [PORT_COUNTERS, PORT_COUNTERS_EXTENDED] {
        let mut rig = rig_with(Pma::CONNECTX_7);
        rig.count("node2", 1, SymbolErrors, 500);
        rig.count("node2", 1, XmitDiscards, 70_000);
        let host = rig.lab.world().index("node2");
        rig.lab.tamper(move |seen, _| {
            if seen.device == host && seen.attribute == lost {
                Fate::Lost
            } else {
                Fate::Arrives
            }
        });
        let fabric = rig.sweep();
        let value = |counter| rig.reading(&fabric, "node2", 1)?.counters.get(counter);
        assert_eq!(value(SymbolErrors), None);
        assert_eq!(value(XmitDiscards), None);
        assert_eq!(Rig::gaps(&fabric), ["counters node2:1"]);
    }
}

#[test]
fn an_agent_that_has_only_wide_counters_is_read_by_those() {
    let mut rig = rig_with(Pma::MODERN);
    rig.lab.world().device("node2").refuses = vec![PORT_COUNTERS];
    rig.lab.world().device("node3").refuses = vec![PORT_COUNTERS, PORT_COUNTERS_EXTENDED];
    rig.count("node2", 1, SymbolErrors, 5);
    let fabric = rig.sweep();
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(5));
    assert_eq!(Rig::gaps(&fabric), ["counters node3:1"]);
}

#[test]
fn each_error_is_counted_once_by_whichever_form_counts() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.sweep();
    rig.count("node2", 1, SymbolErrors, 40_000);
    rig.count("node2", 1, LinkDowned, 55);
    rig.count("node2", 1, RcvErrors, 311);
    rig.count("node2", 1, XmitDiscards, 111_911);
    let fabric = rig.sweep();
    let reading = rig.reading(&fabric, "node2", 1).unwrap();
    let expected = [
        (SymbolErrors, 40_000),
        (LinkDowned, 55),
        (RcvErrors, 311),
        (XmitDiscards, 111_911),
    ];
    for (counter, count) in expected {
        assert_eq!(reading.counters.get(counter), Some(count));
        assert_eq!(reading.totals().unwrap().get(counter), Some(count));
        assert_eq!(reading.rates.as_ref().unwrap().rise(counter), count);
    }
    assert!(reading.saturated.is_empty());
}

#[test]
fn a_value_that_cannot_be_is_no_count_and_leaves_the_narrow_one_as_a_lower_bound() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.count("node2", 1, RcvErrors, 35);
    rig.sweep();
    rig.count("node2", 1, RcvErrors, 100_000);
    let fabric = rig.sweep();
    let reading = rig.reading(&fabric, "node2", 1).unwrap();
    let rates = reading.rates.as_ref().unwrap();
    assert_eq!(reading.counters.get(RcvErrors), Some(65_535));
    assert_eq!(rig.total(&fabric, "node2", 1, RcvErrors), Some(65_535));
    assert_eq!(rates.rise(RcvErrors), 65_500);
    assert!(reading.is_saturated(RcvErrors));
    assert!(rates.is_lower_bound(Rate::Errors));
}

#[test]
fn wide_traffic_and_wait_counters_that_never_count_give_way_to_the_narrow_ones() {
    let mut rig = rig_with(Pma::MODERN);
    rig.sweep();
    for counter in [XmitData, XmitWait] {
        rig.lab.world().port("leaf1", 2).narrow[counter as usize] = 1000;
    }
    let fabric = rig.sweep();
    for counter in [XmitData, XmitWait] {
        assert_eq!(rig.total(&fabric, "leaf1", 2, counter), Some(1000));
    }
}

#[test]
fn a_connectx_7_tells_for_how_long_it_was_stalled() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.lab.world().device("node2").device_id = 0x1021;
    rig.sweep();
    for name in ["node2", "node3"] {
        rig.count(name, 1, XmitWait, 1000);
    }
    let fabric = rig.sweep();
    let rates = |name| {
        rig.reading(&fabric, name, 1)
            .unwrap()
            .rates
            .clone()
            .unwrap()
    };
    let stalled_bits = rates("node2").get(Rate::Stalled).unwrap() * rates("node2").seconds * 200e9;
    assert!((stalled_bits - 64_000.0).abs() < 1e-3);
    assert_eq!(rates("node3").get(Rate::Stalled), None);
}

#[test]
fn a_data_count_is_four_bytes_at_any_width_and_is_judged_by_the_data_rate() {
    let mut rig = rig_with(Pma::USUAL);
    rig.lab.world().on_link("leaf1", 2, |port| {
        port.width_code = WIDTH_2X;
        port.speed = Speed::Qdr;
    });
    rig.lab
        .world()
        .on_link("leaf1", 3, |port| port.speed = Speed::Fdr);
    rig.sweep();
    rig.count("leaf1", 2, XmitData, 1000);
    rig.count("leaf1", 3, XmitData, 1000);
    let fabric = rig.sweep();
    for (port, link_bps) in [(2, 16e9), (3, 54.545_454_545e9)] {
        let reading = rig.reading(&fabric, "leaf1", port).unwrap();
        let rates = reading.rates.as_ref().unwrap();
        let bytes = rates.get(Rate::TransmitBytes).unwrap() * rates.seconds;
        assert!((bytes - 4000.0).abs() < 1e-6);
        let bits = rates.get(Rate::Utilization).unwrap() * rates.seconds * link_bps;
        assert!((bits - 32_000.0).abs() < 1e-3);
    }
}

#[test]
fn a_saturated_counter_gives_a_lower_bound_and_then_no_rate() {
    let mut rig = rig_with(Pma::LEGACY);
    rig.sweep();
    rig.count("node2", 1, XmitData, 1 << 33);

    let fabric = rig.sweep();
    let filling = rig.reading(&fabric, "node2", 1).unwrap();
    assert!(
        filling
            .rates
            .as_ref()
            .unwrap()
            .is_lower_bound(Rate::TransmitBytes)
    );

    let fabric = rig.sweep();
    let stuck = rig.reading(&fabric, "node2", 1).unwrap();
    assert!(stuck.is_saturated(XmitData));
    assert_eq!(stuck.rates.as_ref().unwrap().get(Rate::TransmitBytes), None);
}

#[test]
fn after_lids_are_swapped_no_port_is_given_anothers_counts() {
    let mut rig = rig_with(Pma::USUAL);
    rig.count("node2", 1, SymbolErrors, 5);
    rig.count("node3", 1, SymbolErrors, 900);
    rig.sweep();
    let lid_of_node2 = rig.lab.world().port("node2", 1).lid;
    let lid_of_node3 = rig.lab.world().port("node3", 1).lid;
    rig.lab.world().port("node2", 1).lid = lid_of_node3;
    rig.lab.world().port("node3", 1).lid = lid_of_node2;
    let fabric = rig.sweep();
    assert!(fabric.is_complete());
    assert!(rig.pipeline().sweeper.take_change_hint().is_some());
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(5));
    assert_eq!(rig.total(&fabric, "node3", 1, SymbolErrors), Some(900));
}

#[test]
fn ports_that_share_a_lid_are_not_asked() {
    let mut rig = rig_with(Pma::USUAL);
    let lid = rig.lab.world().port("node2", 1).lid;
    rig.lab.world().port("node3", 1).lid = lid;
    assert_eq!(
        Rig::gaps(&rig.sweep()),
        ["counters node2:1", "counters node3:1"]
    );
}

#[test]
fn counters_can_be_limited_to_switches() {
    let mut rig = rig_with(Pma::USUAL);
    rig.config.sweep.counters = CounterScope::Switches;
    let fabric = rig.sweep();
    assert_eq!(fabric.ports_read().count(), 3);
    assert!(fabric.is_complete());
}

#[test]
fn a_link_that_bounced_is_looked_at_before_the_next_discovery() {
    let mut rig = Rig::new(World::tree(2, 2, 2));
    rig.sweep();
    rig.lab.world().unplug("leaf2", 4);
    rig.lab.world().on_link("leaf1", 2, |port| {
        port.width_code = WIDTH_1X;
        port.count(LinkDowned, 1);
    });
    let fabric = rig.sweep();
    let label = |name, port| {
        let id = rig.lab.world().id(name, port);
        fabric.topology.find_port(id).unwrap().port.link_label()
    };
    assert_eq!(fabric.effort.discoveries, 1);
    assert_eq!(fabric.topology.all_links().count(), 7);
    assert_eq!(label("leaf2", 4), None);
    assert_eq!(label("spine2", 2), None);
    assert_eq!(label("node2", 1).as_deref(), Some("1X HDR"));
}
