//! What a command that looks once does when one of this host's own ports is of no use.

use std::{sync::Arc, time::Duration};

use super::{Context, EVERY_PORT, Mode, open_subnets};
use crate::{
    app::testing::{
        Rig, World,
        two_fabrics::{PortFault, local_port_events, world},
    },
    model::{Fabric, Status, Verdict},
    state::State,
};

fn one_shot(rig: &Rig) -> Context {
    Context {
        mode: Mode::OneShot,
        ..rig.context("state")
    }
}

fn sweep(context: &Context) -> Vec<Fabric> {
    let mut subnets = open_subnets(context, |_| {}).unwrap();
    subnets.sweep(|_, _| true).fabrics
}

fn sweep_with_state(rig: &Rig) -> Vec<Fabric> {
    rig.lab.pass(10);
    sweep(&one_shot(rig))
}

fn sweep_without_state(rig: &Rig) -> Vec<Fabric> {
    sweep(&Context {
        state: Arc::new(State::unkept().into()),
        ..one_shot(rig)
    })
}

fn names(fabrics: &[Fabric]) -> Vec<&str> {
    fabrics.iter().map(Fabric::name).collect()
}

#[track_caller]
fn assert_unreachable(fabric: &Fabric, port: &str, fault: PortFault) {
    let verdict = Verdict::unchecked(fabric);
    assert!(fabric.is_unreachable());
    assert_eq!(verdict.status, Status::Unknown);
    let error = verdict.error.unwrap();
    assert!(
        error.contains(&format!("{port} {}", fault.words())),
        "{error}"
    );
}

#[test]
fn a_fabric_that_the_state_knows_is_unreachable_and_not_forgotten() {
    for fault in PortFault::FATAL {
        let rig = Rig::new(world());
        sweep_with_state(&rig);
        fault.strike(&mut rig.lab.world(), "second");
        for _ in 0..2 {
            let fabrics = sweep_with_state(&rig);
            assert_eq!(names(&fabrics), ["mlx5_0:1", "mlx5_2:1"], "{fault:?}");
            assert!(fabrics[0].is_complete());
            assert_unreachable(&fabrics[1], "mlx5_2:1", fault);
        }

        *rig.lab.world() = world();
        assert!(sweep_with_state(&rig).iter().all(Fabric::is_complete));
        let events = local_port_events(&rig);
        assert_eq!(events.len(), 2, "{events:?}");
        assert!(events[0].contains(&format!("port mlx5_2:1 {}", fault.words())));
        assert_eq!(events[1], "this host's port mlx5_2:1 can be used again");
    }
}

#[test]
fn a_state_that_has_no_record_of_the_local_ports_knows_its_fabrics_too() {
    let rig = Rig::new(world());
    sweep_with_state(&rig);
    let database = rusqlite::Connection::open(rig.dir.path().join("state/state.db")).unwrap();
    let as_of_old = "UPDATE fabrics SET record = json_remove(record, '$.local_ports')";
    assert_eq!(database.execute(as_of_old, []).unwrap(), 2);
    drop(database);

    PortFault::Down.strike(&mut rig.lab.world(), "second");
    assert_unreachable(&sweep_with_state(&rig)[1], "mlx5_2:1", PortFault::Down);
}

#[test]
fn a_fabric_that_the_config_names_is_unreachable_and_not_forgotten() {
    for fault in PortFault::FATAL {
        let mut rig = Rig::new(world());
        rig.config.fabrics = toml::from_str(r#"storage = ["mlx5_2"]"#).unwrap();
        fault.strike(&mut rig.lab.world(), "second");
        let fabrics = sweep_without_state(&rig);
        assert_eq!(names(&fabrics), ["mlx5_0:1", "storage"], "{fault:?}");
        assert_unreachable(&fabrics[1], "mlx5_2:1", fault);
    }
}

#[test]
fn a_port_that_is_spare_or_left_out_stands_for_no_fabric() {
    let mut rig = Rig::new(world());
    sweep_with_state(&rig);
    PortFault::Down.strike(&mut rig.lab.world(), "second");
    assert_eq!(names(&sweep_without_state(&rig)), ["mlx5_0:1"]);

    rig.config.sweep.exclude = vec!["mlx5_2".parse().unwrap()];
    assert_eq!(names(&sweep_with_state(&rig)), ["mlx5_0:1"]);
    rig.config.sweep.exclude.clear();
    rig.config.sweep.include = vec!["mlx5_1".parse().unwrap()];
    assert_eq!(names(&sweep_with_state(&rig)), ["mlx5_0:1"]);
}

#[test]
fn a_fabric_or_an_adapter_with_a_new_name_leaves_no_ghost() {
    let mut rig = Rig::new(world());
    sweep_with_state(&rig);
    PortFault::Down.strike(&mut rig.lab.world(), "node1");
    rig.config.fabrics = toml::from_str(r#"compute = ["mlx5_1"]"#).unwrap();
    rig.lab.world().adapters[2].name = "mlx5_7".to_owned();
    for _ in 0..2 {
        let fabrics = sweep_with_state(&rig);
        assert_eq!(names(&fabrics), ["compute", "mlx5_2:1"]);
        assert!(!fabrics.iter().any(Fabric::is_unreachable));
    }
}

#[test]
fn a_fabric_is_swept_once_and_from_its_good_port_whatever_ails_the_other() {
    for fault in PortFault::ALL {
        let rig = Rig::new(world());
        sweep_with_state(&rig);
        fault.strike(&mut rig.lab.world(), "node1");
        let fabrics = sweep_with_state(&rig);
        assert_eq!(names(&fabrics), ["mlx5_0:1", "mlx5_2:1"], "{fault:?}");
        assert_eq!(fabrics[0].sources[0].ca, "mlx5_1");
        assert!(rig.reading(&fabrics[0], "leaf1", 2).is_some(), "{fault:?}");
    }
}

#[test]
fn the_good_port_is_chosen_without_any_state_too() {
    for fault in [PortFault::PassesNothing, PortFault::NotActive] {
        let rig = Rig::new(world());
        fault.strike(&mut rig.lab.world(), "node1");
        let fabrics = sweep_without_state(&rig);
        assert_eq!(names(&fabrics), ["mlx5_1:1", "mlx5_2:1"], "{fault:?}");
        assert!(rig.reading(&fabrics[0], "leaf1", 2).is_some(), "{fault:?}");
    }
}

#[test]
fn a_port_that_sees_nothing_still_reports_on_a_fabric_that_no_other_reaches() {
    let mut rig = Rig::new(world());
    rig.config.fabrics = toml::from_str(r#"storage = ["mlx5_2"]"#).unwrap();
    sweep_with_state(&rig);
    rig.config.fabrics.clear();
    PortFault::PassesNothing.strike(&mut rig.lab.world(), "second");

    let fabrics = sweep_with_state(&rig);
    assert_eq!(names(&fabrics), ["mlx5_0:1", "storage"]);
    assert_eq!(Rig::gaps(&fabrics[1]), ["peer second:1"]);
    assert_eq!(names(&sweep_without_state(&rig)), ["mlx5_0:1", "mlx5_2:1"]);
}

/// The summaries of the findings on each fabric, one after another.
fn findings(context: &Context) -> Vec<String> {
    let mut subnets = open_subnets(context, |_| {}).unwrap();
    let fabrics = subnets.sweep(|_, _| true).fabrics;
    let mut summaries = Vec::new();
    for (pipeline, fabric) in subnets.pipelines.iter_mut().zip(fabrics) {
        let verdict = pipeline.judge(fabric).verdict;
        summaries.extend(verdict.findings.iter().map(|it| it.summary()));
    }
    summaries
}

#[test]
fn what_only_its_own_dead_cable_hides_is_not_blamed_on_the_switch() {
    let rig = Rig::new(world());
    sweep_with_state(&rig);
    PortFault::PassesNothing.strike(&mut rig.lab.world(), "second");
    let found = findings(&one_shot(&rig));
    let words = "nothing answers through this host's own second port 1";
    assert!(found.iter().any(|it| it.contains(words)), "{found:?}");
    assert!(
        !found.iter().any(|it| it.starts_with("storage")),
        "{found:?}"
    );
}

#[test]
fn a_port_that_passes_nothing_and_may_lead_to_another_fabric_is_a_finding() {
    let rig = Rig::new(world());
    PortFault::PassesNothing.strike(&mut rig.lab.world(), "second");
    // From the other ports, this is how the far end of a dead cable looks.
    rig.lab.world().device("node2").is_sma_silent = true;
    let found = findings(&one_shot(&rig));
    let words = "port mlx5_2:1, so a fabric behind it would go unwatched";
    assert!(found.iter().any(|it| it.contains(words)), "{found:?}");
}

#[test]
fn a_link_that_falls_during_a_discovery_or_a_sweep_ends_it_at_once() {
    for requests in [1, 50, 2000] {
        let rig = Rig::new(World::three_tiers(4, 12));
        let fall = |world: &mut World| world.unplug("node1", 1);
        let context = one_shot(&rig);
        let started = rig.lab.now();
        rig.lab.after_requests(requests, fall);
        let refusal = open_subnets(&context, |_| {}).err().unwrap();
        assert!(
            refusal
                .message
                .contains("mlx5_0:1 cannot be used: the local link is down")
        );
        assert!(
            rig.lab.now() - started < Duration::from_secs(3),
            "{requests}"
        );
    }

    let mut rig = Rig::new(World::three_tiers(4, 12));
    rig.pipeline();
    let started = rig.lab.now();
    rig.lab.after_requests(50, |world| world.unplug("node1", 1));
    assert!(rig.pipeline().sweep(EVERY_PORT).is_err());
    assert!(rig.lab.now() - started < Duration::from_secs(3));
}

#[test]
fn a_port_that_fails_during_the_discovery_leaves_it_to_the_next() {
    for fault in [PortFault::Down, PortFault::PassesNothing] {
        let rig = Rig::new(world());
        rig.lab
            .after_requests(12, move |world| fault.strike(world, "node1"));
        let fabrics = sweep_without_state(&rig);
        assert_eq!(fabrics[0].name(), "mlx5_1:1", "{fault:?}");
        assert!(rig.reading(&fabrics[0], "leaf1", 2).is_some(), "{fault:?}");
    }
}

#[test]
fn no_sweep_has_a_gap_because_the_partition_moves_in_the_table() {
    let mut rig = Rig::new(World::tree(2, 4, 2));
    let ports = rig.sweep().ports_read().count();
    // Before a sweep, and at each point within one.
    for requests in 0..70 {
        rig.lab
            .after_requests(requests, |world| world.pkey_index ^= 1);
        let fabric = rig.sweep();
        assert_eq!(Rig::gaps(&fabric), [""; 0], "after {requests} requests");
        assert_eq!(fabric.ports_read().count(), ports);
        rig.lab.catch_up();
    }
}

#[test]
fn a_partition_that_moves_while_counters_are_prefetched_leaves_no_gap() {
    let rig = Rig::new(World::tree(2, 4, 2));
    rig.lab.after_requests(40, |world| world.pkey_index = 1);
    let context = Context {
        will_read_every_port: true,
        ..one_shot(&rig)
    };
    assert!(sweep(&context)[0].is_complete());
}
