//! Which hosts are unfit for jobs, and what makes them fit again.

use serde_json::json;

use super::{
    care::repaired,
    watching::{HOUR, alarms, sweep, tree, watched},
};
use crate::{
    app::testing::{Rig, World},
    model::{Counter, Verdict, WayBack},
};

/// In `tree()`, node5 to node8 are in ports 1 to 4 of leaf2.
pub(super) fn make_errors(rig: &Rig, host: &str, count: u64) {
    rig.count(host, 1, Counter::SymbolErrors, count);
}

/// Lets that much time pass, and sweeps until whatever that ends has ended.
pub(super) fn wait(rig: &mut Rig, seconds: u64) -> Verdict {
    rig.lab.pass(seconds);
    sweep(rig);
    sweep(rig)
}

fn unfit(verdict: &Verdict) -> Vec<&str> {
    verdict.fitness.unfit.keys().map(String::as_str).collect()
}

#[test]
fn a_host_stays_unfit_after_its_finding_and_through_restarts_until_the_clean_time_has_passed() {
    let mut rig = watched(tree());
    make_errors(&rig, "node6", 900);
    let verdict = sweep(&mut rig);
    assert_eq!(
        verdict.fitness.unfit["node6"].reason,
        "link_errors on mlx5_0, at leaf2 port 2"
    );

    let verdict = wait(&mut rig, 600);
    assert!(alarms(&verdict).is_empty());
    assert!(matches!(
        verdict.fitness.unfit["node6"].way_back,
        WayBack::CleanUntil(_)
    ));
    rig.stop();
    rig.lab.step_clock(5 * 3600);
    assert_eq!(unfit(&wait(&mut rig, 2 * HOUR - 120)), ["node6"]);
    assert!(unfit(&wait(&mut rig, 120)).is_empty());
}

#[test]
fn one_that_fails_again_soon_waits_for_a_repair() {
    for (days_between, needs_repair) in [(0, true), (2, false)] {
        let mut rig = watched(tree());
        make_errors(&rig, "node6", 900);
        sweep(&mut rig);
        wait(&mut rig, 600);
        wait(&mut rig, 2 * HOUR);
        wait(&mut rig, days_between * 24 * HOUR);
        make_errors(&rig, "node6", 9000);
        sweep(&mut rig);
        wait(&mut rig, 600);
        let verdict = wait(&mut rig, 100 * HOUR);
        assert_eq!(unfit(&verdict) == ["node6"], needs_repair);

        repaired(&mut rig, "node6");
        assert!(unfit(&sweep(&mut rig)).is_empty());
    }
}

#[test]
fn a_repair_counts_only_if_the_fault_does_not_outlast_it() {
    let mut rig = watched(tree());
    make_errors(&rig, "node6", 900);
    sweep(&mut rig);
    repaired(&mut rig, "leaf2:2");
    assert!(unfit(&sweep(&mut rig)).is_empty());
    sweep(&mut rig);
    make_errors(&rig, "node6", 900);
    sweep(&mut rig);
    assert_eq!(unfit(&wait(&mut rig, 600)), ["node6"]);
}

#[test]
fn no_fault_of_a_trunk_a_switch_or_a_rack_makes_a_host_unfit() {
    let faults: [fn(&mut World); 4] = [
        |world| world.port("leaf2", 5).count(Counter::SymbolErrors, 9000),
        |world| (1..=6).for_each(|port| world.unplug("leaf2", port)),
        |world| (1..=4).for_each(|port| world.unplug("leaf2", port)),
        |world| world.device("node6").is_pma_silent = true,
    ];
    for fault in faults {
        let mut rig = watched(tree());
        fault(&mut rig.lab.world());
        sweep(&mut rig);
        assert!(unfit(&sweep(&mut rig)).is_empty());
        assert!(unfit(&wait(&mut rig, HOUR)).is_empty());
    }
}

#[test]
fn a_host_that_was_away_is_fit_at_once_only_if_it_has_restarted() {
    for has_restarted in [true, false] {
        let mut rig = watched(tree());
        rig.count("node6", 1, Counter::RcvPkts, 1_000_000);
        sweep(&mut rig);
        rig.lab.world().unplug("leaf2", 2);
        assert!(unfit(&sweep(&mut rig)).is_empty());
        let after_grace = (0..100).map(|_| sweep(&mut rig)).last().unwrap();
        assert_eq!(unfit(&after_grace), ["node6"]);

        rig.lab.world().plug(("leaf2", 2), ("node6", 1));
        if has_restarted {
            rig.lab.world().port("node6", 1).reboot();
        }
        assert_eq!(unfit(&wait(&mut rig, 0)).is_empty(), has_restarted);
    }
}

#[test]
fn time_in_which_its_cable_is_out_of_sight_makes_no_host_fit() {
    let mut rig = watched(tree());
    make_errors(&rig, "node6", 900);
    sweep(&mut rig);
    wait(&mut rig, 600);
    for port in 5..=6 {
        rig.lab.world().unplug("leaf2", port);
    }
    assert_eq!(unfit(&wait(&mut rig, 3 * HOUR)), ["node6"]);
}

#[test]
fn a_finding_says_whether_it_is_on_its_hosts_own_cable() {
    for (port, exposure) in [
        (2, json!({"own": ["node6"]})),
        (
            5,
            json!({"may_cross": ["node5", "node6", "node7", "node8"]}),
        ),
    ] {
        let mut rig = watched(tree());
        rig.count("leaf2", port, Counter::SymbolErrors, 900);
        let verdict = sweep(&mut rig);
        assert_eq!(json!(alarms(&verdict)[0])["host_exposure"], exposure);
    }
}
