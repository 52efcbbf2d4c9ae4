//! The daemon's loop on the virtual clock, and its supervisor in real time.

use std::{sync::Arc, time::Duration};

use super::{supervisor::SupervisorHandle, worker::Worker};
use crate::{
    app::testing::{Fate, Lab, Logs, Rig, SimAdapter, World},
    input::values::Interval,
    model::{Counter, EventKind, Fabric},
    output::writer::{LatestReader, Publisher},
    state::read_events,
};

/// A worker on the virtual clock.
struct Bench {
    rig: Rig,
    worker: Worker,
    publisher: Publisher,
}

impl Bench {
    fn new(world: World) -> Self {
        let rig = Rig::new(world);
        let publisher = Publisher::default();
        let context = rig.context("state");
        let worker = Worker::new(Rig::start(&context), &context, publisher.clone());
        Self {
            rig,
            worker,
            publisher,
        }
    }

    /// Returns the newest snapshot after that long.
    fn run(&mut self, seconds: u64) -> Arc<Fabric> {
        let end = self.rig.lab.now() + Duration::from_secs(seconds);
        while self.rig.lab.now() < end {
            self.worker.step().unwrap();
        }
        self.publisher.latest()["mlx5_0:1"].fabric.clone()
    }
}

#[test]
fn a_quiet_fabric_is_discovered_only_on_schedule() {
    let effort = Bench::new(World::tree(2, 4, 2)).run(995).effort;
    assert_eq!(effort.sweeps, 100);
    assert_eq!(effort.discoveries, 4);
}

#[test]
fn a_lost_link_is_seen_within_two_sweeps() {
    let mut bench = Bench::new(World::tree(2, 4, 2));
    bench.run(55);
    bench.rig.lab.world().unplug("node6", 1);
    let fabric = bench.run(20);
    assert_eq!(fabric.topology.all_links().count(), 11);
    assert!(fabric.is_complete());
}

#[test]
fn a_silent_switch_that_recovers_is_found_before_the_regular_discovery() {
    let mut world = World::tree(2, 4, 2);
    world.device("leaf2").is_sma_silent = true;
    let mut bench = Bench::new(world);
    assert!(!bench.run(100).is_complete());
    bench.rig.lab.world().device("leaf2").is_sma_silent = false;
    assert!(bench.run(90).is_complete());
}

#[test]
fn a_flapping_link_causes_no_storm_of_discoveries() {
    let mut bench = Bench::new(World::tree(2, 4, 2));
    for _ in 0..360 {
        bench.rig.count("leaf2", 5, Counter::LinkDowned, 1);
        // Kept below its maximum, so that it goes on rising.
        bench.rig.lab.world().port("leaf2", 5).narrow[Counter::LinkDowned as usize] %= 200;
        bench.run(10);
    }
    let discoveries = bench.run(1).effort.discoveries;
    assert!((12..20).contains(&discoveries), "{discoveries}");
}

#[test]
fn sweeps_go_on_during_a_slow_discovery() {
    let mut bench = Bench::new(World::tree(20, 30, 4));
    bench.rig.lab.tamper(|seen, _| {
        if seen.is_smp {
            Fate::Late(Duration::from_millis(150))
        } else {
            Fate::Arrives
        }
    });
    let effort = bench.run(395).effort;
    assert!(effort.discovery_time > Duration::from_secs(30));
    assert_eq!(effort.sweeps, 40);
    assert_eq!(effort.discoveries, 2);
}

#[test]
fn a_dead_subnet_manager_is_logged_when_it_dies_and_when_it_returns() {
    let mut bench = Bench::new(World::tree(1, 2, 0));
    bench.run(15);
    Logs::take();
    let manager = bench.rig.lab.world().device("node1").sm.take();
    assert_eq!(bench.run(200).ports_read().count(), 4);
    bench.rig.lab.world().device("node1").sm = manager;
    bench.run(320);
    let lines: Vec<_> = Logs::take()
        .into_iter()
        .filter(|line| line.contains("no master"))
        .collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[1].contains("no longer"), "{lines:?}");
}

#[test]
fn many_silent_hosts_that_recover_together_are_found_in_one_sweep() {
    let mut bench = Bench::new(World::tree(4, 16, 2));
    let set_silence = |bench: &Bench, is_silent| {
        for number in 2..=64 {
            let mut world = bench.rig.lab.world();
            let host = world.device(&format!("node{number}"));
            host.is_sma_silent = is_silent;
            host.is_pma_silent = is_silent;
        }
    };
    bench.run(15);
    set_silence(&bench, true);
    assert_eq!(bench.run(60).gaps.len(), 63);
    set_silence(&bench, false);
    assert!(bench.run(10).is_complete());
}

/// 2,000 hosts in three tiers.
fn large_bench() -> Bench {
    let mut bench = Bench::new(World::three_tiers(5, 20));
    bench.run(15);
    bench
}

#[test]
fn six_flaps_of_a_trunk_at_2000_hosts_cost_few_smps_and_each_is_two_events() {
    let mut bench = large_bench();
    let peer = bench.rig.lab.world().port("leaf77", 25).peer.unwrap();
    let leaf = bench.rig.lab.world().index("leaf77");
    let before = bench.run(10).effort;
    for _ in 0..6 {
        bench.rig.lab.world().unplug("leaf77", 25);
        bench.run(10);
        bench
            .rig
            .lab
            .world()
            .cable((leaf, 25), (peer.device, peer.port));
        bench.run(10);
    }
    let after = bench.run(10).effort;
    assert!(
        after.smps - before.smps < 1000,
        "{}",
        after.smps - before.smps
    );
    assert_eq!(after.discoveries, before.discoveries);

    let events = read_events(&bench.rig.dir.path().join("state"), Duration::MAX, 100).unwrap();
    let mut kinds: Vec<EventKind> = events.into_iter().map(|event| event.kind).collect();
    kinds.retain(|kind| matches!(kind, EventKind::LinkDown | EventKind::LinkUp));
    assert_eq!(kinds.len(), 12);
    assert!(
        kinds
            .chunks(2)
            .all(|pair| pair == [EventKind::LinkDown, EventKind::LinkUp])
    );
}

#[test]
fn one_silent_switch_costs_a_sweep_at_most_3_seconds() {
    for name in ["leaf1", "leaf9", "spine1", "spine14", "core1"] {
        for drops_packets in [false, true] {
            let mut bench = Bench::new(World::three_tiers(4, 12));
            let usual = bench.run(15).effort.sweep_time;
            {
                let mut world = bench.rig.lab.world();
                let switch = world.device(name);
                switch.is_sma_silent = true;
                switch.is_pma_silent = true;
                for port in &mut switch.ports {
                    port.is_black_hole = drops_packets;
                }
            }
            for _ in 0..3 {
                let cost = bench.run(10).effort.sweep_time.saturating_sub(usual);
                assert!(
                    cost <= Duration::from_secs(3),
                    "{name}, {drops_packets}: {cost:?}"
                );
            }
            assert!(!bench.run(1).is_complete());
        }
    }
}

/// Waits until the only fabric is so. The limit only turns a hang into a failure.
async fn until(reader: &mut LatestReader, is_so: impl Fn(&Fabric) -> bool) -> Arc<Fabric> {
    let wait = reader.wait_for(|latest| {
        latest.len() == 1 && latest.values().all(|published| is_so(&published.fabric))
    });
    let waited = tokio::time::timeout(Duration::from_secs(60), wait).await;
    let latest = waited.unwrap().unwrap();
    latest["mlx5_0:1"].fabric.clone()
}

#[tokio::test]
async fn adapters_may_come_late_go_down_and_vanish() {
    let mut rig = Rig::new(World::default());
    rig.lab = Lab::new(World::tree(2, 2, 1)).in_real_time();
    rig.config.sweep.interval = Interval(Duration::from_millis(100));
    let second = rig.lab.world().index("node3");
    let mut adapters = std::mem::take(&mut rig.lab.world().adapters);
    adapters.push(SimAdapter::new("mlx5_1", second));
    rig.count("node2", 1, Counter::SymbolErrors, 9);
    let publisher = Publisher::default();
    let latest = &mut publisher.subscribe();
    let supervisor =
        SupervisorHandle::spawn(rig.context("state"), publisher, Default::default()).unwrap();

    tokio::time::sleep(Duration::from_millis(250)).await;
    rig.lab.world().adapters = adapters.clone();
    until(latest, |fabric| fabric.sources.len() == 2).await;

    rig.lab.world().unplug("node1", 1);
    until(latest, |fabric| {
        fabric.sources[0].ca == "mlx5_1" && fabric.is_complete()
    })
    .await;

    rig.lab.world().adapters.clear();
    let sweeps = until(latest, Fabric::is_unreachable).await.effort.sweeps;
    rig.lab.world().port("node2", 1).reboot();
    rig.lab.world().adapters = adapters;
    let back = until(latest, Fabric::is_complete).await;
    assert_eq!(rig.total(&back, "node2", 1, Counter::SymbolErrors), Some(9));
    assert!(back.effort.sweeps > sweeps);
    supervisor.stop().await;
}

#[tokio::test]
async fn counters_are_read_again_after_the_partition_moves_in_the_table() {
    let mut rig = Rig::new(World::default());
    rig.lab = Lab::new(World::tree(1, 2, 0)).in_real_time();
    rig.config.sweep.interval = Interval(Duration::from_millis(100));
    let publisher = Publisher::default();
    let latest = &mut publisher.subscribe();
    let supervisor =
        SupervisorHandle::spawn(rig.context("state"), publisher, Default::default()).unwrap();
    until(latest, Fabric::is_complete).await;

    rig.lab.world().pkey_index = 1;
    rig.count("node2", 1, Counter::SymbolErrors, 9);
    until(latest, |fabric| {
        rig.total(fabric, "node2", 1, Counter::SymbolErrors) == Some(9)
    })
    .await;
    supervisor.stop().await;
}
