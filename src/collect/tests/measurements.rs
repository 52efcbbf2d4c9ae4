//! The scheduling of measurements, shown with two that exist only here.

use std::{sync::Arc, time::Duration};

use crate::{
    app::{
        pipeline::{Context, EVERY_PORT, Mode},
        testing::{Fate, Rig, World},
    },
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::{EndPort, ask_pma},
        measurement::{Measurement, SweepView, schedule},
    },
    mad::{
        DetailQuery, PmaQuery, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Counter, Guid, Measurements, NodeMeasurements},
};

const SWITCH_INFO: u16 = 0x12;
const PORT_XMIT_DISCARD_DETAILS: u16 = 0x16;

/// Reports an empty entry for each switch that answers.
struct RollCall {
    end_ports: Arc<[EndPort]>,
    answered: Vec<Guid>,
}

impl Collector for RollCall {
    const SPEC: Spec = Spec {
        name: "roll call",
        classes: &[MadClass::Smp],
        cadence: Cadence::Every(Duration::from_secs(60)),
        priority: Priority::Background,
    };

    type Output = Vec<Guid>;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for (index, end_port) in self.end_ports.iter().enumerate() {
            if end_port.is_switch() {
                orders.push(end_port.ask(index, SmpQuery::SwitchInfo));
            }
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, _: &mut Vec<Order>) {
        if completion.result.is_ok() {
            let switch = &self.end_ports[completion.order.tag.index];
            self.answered.push(switch.id.guid);
        }
    }

    fn finish(self) -> Vec<Guid> {
        self.answered
    }
}

impl Measurement for RollCall {
    fn new(sweep: &SweepView, _: Option<&Vec<Guid>>) -> Self {
        Self {
            end_ports: sweep.end_ports.clone(),
            answered: Vec::new(),
        }
    }

    fn report(answered: &Vec<Guid>, measurements: &mut Measurements) {
        for &guid in answered {
            measurements.nodes.insert(guid, NodeMeasurements::default());
        }
    }
}

/// A daemon on three switches, with the roll call.
fn rig() -> Rig {
    let mut rig = Rig::new(World::tree(2, 2, 1));
    let session = &mut rig.pipeline().sweeper.session;
    session.add_measurement(schedule::<RollCall>());
    rig.lab.take_seen();
    rig
}

/// Sweeps, and then rests for a second as the daemon would. Returns how many switches have a value.
fn sweep_and_rest(rig: &mut Rig) -> usize {
    let fabric = rig.sweep();
    let session = &mut rig.pipeline().sweeper.session;
    session
        .wait(session.now() + Duration::from_secs(1))
        .unwrap();
    fabric.measurements.nodes.len()
}

#[test]
fn a_measurement_runs_at_its_cadence_and_its_values_last_until_its_next_round() {
    let mut rig = rig();
    assert_eq!(sweep_and_rest(&mut rig), 0, "it has only begun");
    for _ in 0..11 {
        assert_eq!(sweep_and_rest(&mut rig), 3);
    }
    let seen = rig.lab.take_seen();
    let asked = seen
        .iter()
        .filter(|mad| mad.is_smp && mad.attribute == SWITCH_INFO);
    assert_eq!(asked.count(), 2 * 3, "two rounds in two minutes");
}

#[test]
fn a_value_that_cannot_be_read_again_disappears() {
    let mut rig = rig();
    sweep_and_rest(&mut rig);
    assert_eq!(sweep_and_rest(&mut rig), 3);
    rig.lab.world().device("leaf2").is_sma_silent = true;
    rig.lab.pass(60);
    sweep_and_rest(&mut rig);
    assert_eq!(sweep_and_rest(&mut rig), 2);
}

#[test]
fn a_slow_background_measurement_does_not_delay_the_sweep() {
    let mut undisturbed = Rig::new(World::tree(2, 2, 1));
    undisturbed.sweep();
    let usual_time = undisturbed.sweep().effort.sweep_time;

    let mut rig = rig();
    rig.lab.tamper(|seen, _| {
        if seen.is_smp && seen.attribute == SWITCH_INFO {
            Fate::Vanishes
        } else {
            Fate::Arrives
        }
    });
    rig.sweep();
    let during = rig.sweep();
    assert!(during.is_complete());
    assert_eq!(during.effort.sweep_time, usual_time);
}

#[test]
fn a_one_shot_command_has_the_values_in_its_only_sweep() {
    let rig = Rig::new(World::tree(2, 2, 1));
    let mut pipeline = Rig::start(&Context {
        mode: Mode::OneShot,
        ..rig.context("state")
    });
    let session = &mut pipeline.sweeper.session;
    session.add_measurement(schedule::<RollCall>());
    let fabric = pipeline.sweep(EVERY_PORT).unwrap().fabric;
    assert_eq!(fabric.measurements.nodes.len(), 3);
}

/// Asks the performance agents about every port, as the counters do, and reports nothing.
struct EveryPort {
    unsent: Vec<Order>,
}

impl Collector for EveryPort {
    const SPEC: Spec = Spec {
        name: "every port",
        classes: &[MadClass::Pma],
        cadence: Cadence::EverySweep,
        priority: Priority::Background,
    };

    type Output = ();

    fn start(&mut self, orders: &mut Vec<Order>) {
        orders.append(&mut self.unsent);
    }

    fn on_completion(&mut self, _: Completion, _: Duration, _: &mut Vec<Order>) {}

    fn finish(self) {}
}

impl Measurement for EveryPort {
    fn new(sweep: &SweepView, _: Option<&()>) -> Self {
        let mut unsent = Vec::new();
        for target in sweep.targets {
            for id in target.port_ids() {
                let query = PmaQuery::Details {
                    port: id.port,
                    query: DetailQuery::Discards,
                };
                unsent.push(ask_pma(target.lid, target.end_port, query));
            }
        }
        Self { unsent }
    }

    fn report((): &(), _: &mut Measurements) {}
}

#[test]
fn agents_that_ignore_a_background_measurement_are_still_read_and_reset_at_once() {
    let mut rig = Rig::new(World::tree(8, 30, 2)).resetting_at(80);
    let session = &mut rig.pipeline().sweeper.session;
    session.add_measurement(schedule::<EveryPort>());
    rig.lab.take_seen();
    rig.lab.tamper(|seen, _| {
        if !seen.is_smp && seen.attribute == PORT_XMIT_DISCARD_DETAILS {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });

    let timeout = rig.config.mad.engine().timeout;
    for _ in 0..5 {
        rig.count("leaf1", 2, Counter::LinkErrorRecovery, 250);
        let started_at = rig.lab.now();
        let recorded = rig.pipeline().sweep(EVERY_PORT).unwrap();
        assert!(rig.pipeline().reset(recorded.permit).unwrap().is_empty());
        assert!(rig.lab.now() - started_at < timeout / 2);
        assert_eq!(recorded.fabric.gaps, []);

        let session = &mut rig.pipeline().sweeper.session;
        session
            .wait(session.now() + Duration::from_millis(900))
            .unwrap();
    }

    let seen = rig.lab.take_seen();
    assert_eq!(seen.iter().filter(|mad| mad.is_set).count(), 5);
    let ignored = seen
        .iter()
        .filter(|mad| mad.attribute == PORT_XMIT_DISCARD_DETAILS);
    assert!(ignored.count() > 100, "the measurement ran throughout");
    for load in seen.iter().filter_map(|mad| mad.load) {
        assert!(load.at_recipient <= 2, "{load:?}");
        assert!(load.in_class <= 128, "{load:?}");
    }
}
