//! Reading counters during the first discovery must change nothing but the time.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    app::{
        pipeline::{Context, EVERY_PORT},
        testing::{Rig, World},
    },
    model::{Counter, Counts, PortId},
};

const PORT_COUNTERS_EXTENDED: u16 = 0x1D;
const STATE_INIT: u8 = 2;

/// What a one-shot command read, and what that cost.
struct Run {
    counters: BTreeMap<PortId, Counts>,
    gaps: Vec<String>,
    pma_requests: u64,
    took: Duration,
}

fn run(world: &World, will_read_every_port: bool) -> Run {
    let rig = Rig::new(world.clone());
    let mut pipeline = Rig::start(&Context {
        will_read_every_port,
        ..rig.context("state")
    });
    let fabric = pipeline.sweep(EVERY_PORT).unwrap().fabric;
    let mut counters = BTreeMap::new();
    for port in fabric.ports_read() {
        assert!(port.reading.time >= fabric.time.unwrap());
        counters.insert(port.id(), port.reading.counters.clone());
    }
    Run {
        counters,
        gaps: Rig::gaps(&fabric),
        pma_requests: fabric.effort.pmas,
        took: rig.lab.now(),
    }
}

fn with_prefetch(world: &World) -> Run {
    run(world, true)
}

fn without_prefetch(world: &World) -> Run {
    run(world, false)
}

/// No two ports have the same count, so a sample in the wrong place shows.
fn world() -> World {
    let mut world = World::three_tiers(4, 4);
    let ports = world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.ports);
    for (port, count) in ports.zip(1..) {
        port.count(Counter::XmitData, count);
    }
    world
}

#[test]
fn it_is_faster_and_sends_no_more() {
    let early = with_prefetch(&world());
    let late = without_prefetch(&world());
    assert_eq!(early.counters.len(), 384);
    assert_eq!(early.pma_requests, late.pma_requests);
    assert!(early.took < late.took, "{:?} {:?}", early.took, late.took);
}

#[test]
fn it_gives_the_same_whatever_is_wrong() {
    let faults: [fn(&mut World); 8] = [
        |_| {},
        |world| world.device("leaf2").is_pma_silent = true,
        |world| world.device("leaf2").refuses = vec![PORT_COUNTERS_EXTENDED],
        |world| world.device("spine2").is_sma_silent = true,
        |world| world.port("node60", 1).lid = world.port("node2", 1).lid,
        |world| world.device("node60").guid = world.device("node2").guid,
        |world| world.on_link("leaf3", 2, |port| port.state = STATE_INIT),
        |world| world.on_link("leaf1", 1, |port| port.state = STATE_INIT),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let mut world = world();
        fault(&mut world);
        let early = with_prefetch(&world);
        let late = without_prefetch(&world);
        assert_eq!(early.counters, late.counters, "fault {index}");
        assert_eq!(early.gaps, late.gaps, "fault {index}");
        assert_eq!(
            early.pma_requests == 0,
            late.pma_requests == 0,
            "fault {index}"
        );
    }
}
