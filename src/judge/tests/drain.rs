//! Draining the unfit hosts of an in-memory fabric from an in-memory scheduler.

use std::{fs, slice};

use super::{
    care::{repaired, tell},
    fitness::make_errors,
    watching::{HOUR, alarms, bounce, events, judged, tree},
};
use crate::{
    app::{
        pipeline::{Drainer, Outlook},
        testing::{MemoryScheduler, Rig},
    },
    input::values::{Bounded, Retention},
    model::{Action, CheckKind, Counter, EventKind, Mark, SchedulerKind, Standing, Verdict},
};

const NONE: [&str; 0] = [];

struct Cluster {
    rig: Rig,
    scheduler: MemoryScheduler,
    staleness: Option<String>,
}

impl Cluster {
    fn new(max_hosts: u32) -> Self {
        let mut rig = Rig::new(tree());
        rig.config.check.sm_stalled_after = Retention(std::time::Duration::MAX);
        rig.config.drain.scheduler = Some(SchedulerKind::Slurm);
        rig.config.drain.act = true;
        rig.config.drain.max_hosts = Some(Bounded(max_hosts));
        let mut cluster = Self {
            rig,
            scheduler: MemoryScheduler::of((1..=16).map(|it| format!("node{it}"))),
            staleness: None,
        };
        cluster.wait(0);
        cluster
    }

    /// With node6 drained for its errors.
    fn holding_one() -> Self {
        let mut cluster = Self::new(2);
        cluster.spoil("node6", 900);
        assert_eq!(cluster.scheduler.held(), ["node6"]);
        cluster
    }

    /// Lets that much time pass, and then sweeps and drains until nothing changes any more.
    fn wait(&mut self, seconds: u64) -> Verdict {
        self.rig.lab.pass(seconds);
        for _ in 0..4 {
            let now = judged(&mut self.rig);
            let context = self.rig.running_context();
            let scheduler = Box::new(self.scheduler.clone());
            let mut drainer =
                Drainer::new(scheduler, &self.rig.config, context.drains, context.state);
            let outlook = Outlook {
                fabrics: slice::from_ref(&now),
                staleness: self.staleness.clone(),
                now: now.fabric.past.as_ref().unwrap().time,
            };
            while drainer.round(&outlook) {}
        }
        Verdict::clone(&judged(&mut self.rig).verdict)
    }

    fn spoil(&mut self, host: &str, errors: u64) -> Verdict {
        make_errors(&self.rig, host, errors);
        self.wait(0)
    }

    /// Long enough for a finding of errors to close, and then for `clean_for`.
    fn outwait(&mut self) -> Verdict {
        self.wait(600);
        self.wait(2 * HOUR)
    }

    fn return_by_hand(&self, node: &str) {
        let Standing::Marked { mark, .. } = self.standing(node) else {
            panic!("{node} is not held");
        };
        self.scheduler.set(node, Standing::ReturnedByHand { mark });
    }

    fn standing(&self, node: &str) -> Standing {
        self.scheduler.queue().nodes[node].standing.clone()
    }

    fn lose_state(&mut self) {
        self.rig.stop();
        fs::remove_dir_all(self.rig.dir.path().join("state")).unwrap();
    }

    fn told(&self, kind: EventKind) -> Vec<String> {
        let of_kind = events(&self.rig).into_iter().filter(|it| it.kind == kind);
        of_kind.map(|event| event.summary).collect()
    }
}

fn checks(verdict: &Verdict) -> Vec<&CheckKind> {
    alarms(verdict).into_iter().map(|it| &it.check).collect()
}

#[test]
fn a_host_is_drained_and_returned_once_and_each_is_told_once_despite_restarts() {
    let mut cluster = Cluster::holding_one();
    cluster.rig.stop();
    assert_eq!(checks(&cluster.wait(600)), [&CheckKind::HostDrained]);
    cluster.rig.stop();
    repaired(&mut cluster.rig, "node6");
    assert!(alarms(&cluster.wait(0)).is_empty());

    assert_eq!(cluster.scheduler.held(), NONE);
    assert_eq!(cluster.scheduler.queue().changes.len(), 2);
    assert_eq!(
        cluster.told(EventKind::HostDrained),
        ["drained node6, for link_errors on mlx5_0, at leaf2 port 2"]
    );
    assert_eq!(
        cluster.told(EventKind::HostReturned),
        ["returned node6, since it is fit again"]
    );
    assert_eq!(cluster.told(EventKind::FindingOpened).len(), 2);
}

#[test]
fn a_dry_run_tells_each_step_once_and_changes_nothing() {
    let mut cluster = Cluster::new(1);
    cluster.rig.config.drain.act = false;
    cluster.spoil("node6", 900);
    assert_eq!(
        checks(&cluster.spoil("node7", 900)),
        [&CheckKind::LinkErrors; 2]
    );
    repaired(&mut cluster.rig, "node6");
    cluster.wait(0);
    assert!(cluster.scheduler.queue().changes.is_empty());
    assert_eq!(cluster.told(EventKind::WouldDrain).len(), 2);
    assert_eq!(cluster.told(EventKind::WouldReturn).len(), 1);

    cluster.rig.config.drain.act = true;
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), ["node7"]);
    cluster.rig.config.drain.act = false;
    cluster.outwait();
    assert_eq!(cluster.scheduler.held(), ["node7"]);
    assert_eq!(cluster.told(EventKind::WouldReturn).len(), 2);
}

#[test]
fn a_storm_drains_the_worst_up_to_the_limit_and_a_limit_of_0_gives_all_back() {
    let mut cluster = Cluster::new(2);
    for (host, errors) in [
        ("node3", 100),
        ("node6", 9000),
        ("node9", 300),
        ("node14", 5000),
    ] {
        make_errors(&cluster.rig, host, errors);
    }
    let verdict = cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), ["node14", "node6"]);
    let limit = alarms(&verdict)
        .into_iter()
        .find(|it| it.check == CheckKind::DrainLimit);
    assert!(limit.unwrap().summary().ends_with("node9, node3"));

    repaired(&mut cluster.rig, "node6");
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), ["node14", "node9"]);

    cluster.rig.config.drain.max_hosts = Some(Bounded(0));
    cluster.staleness = Some("a sweep is overdue".to_owned());
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn nothing_is_done_on_a_stale_or_poor_reading_without_a_manager_or_under_a_silence() {
    let obstacles: [fn(&mut Cluster); 4] = [
        |cluster| cluster.staleness = Some("a sweep is overdue".to_owned()),
        |cluster| cluster.rig.lab.world().device("leaf4").is_pma_silent = true,
        |cluster| cluster.rig.lab.world().device("node1").sm = None,
        |cluster| {
            let silence = Action::AddSilence {
                what: vec!["node6".to_owned()],
                check: None,
                reason: "work".to_owned(),
                until: "9000-01-01T00:00:00Z".parse().unwrap(),
                id: None,
            };
            tell(&mut cluster.rig, silence).unwrap();
        },
    ];
    for (index, obstacle) in obstacles.into_iter().enumerate() {
        let mut cluster = Cluster::new(2);
        obstacle(&mut cluster);
        cluster.wait(60);
        cluster.spoil("node6", 900);
        assert_eq!(cluster.scheduler.held(), NONE, "obstacle {index}");
    }
}

#[test]
fn what_an_operator_has_taken_or_given_back_is_left_alone() {
    let mut cluster = Cluster::holding_one();
    cluster.scheduler.set("node6", Standing::InService);
    cluster.scheduler.set("node7", Standing::TakenByOther);
    cluster.rig.stop();
    cluster.spoil("node7", 900);
    cluster.spoil("node6", 900);
    cluster.outwait();
    assert_eq!(cluster.scheduler.queue().changes.len(), 1);

    // It has been fit meanwhile, so this is another case.
    cluster.spoil("node6", 9000);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn a_lost_state_neither_strands_a_host_nor_gives_it_back_early() {
    let mut cluster = Cluster::holding_one();
    cluster.wait(600);
    cluster.rig.lab.world().port("node6", 1).reboot();
    cluster.lose_state();
    cluster.wait(0);
    cluster.wait(HOUR);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
    cluster.wait(HOUR);
    assert_eq!(cluster.scheduler.held(), NONE);

    cluster.spoil("node6", 900);
    cluster.outwait();
    cluster.spoil("node6", 9000);
    cluster.lose_state();
    cluster.wait(0);
    cluster.outwait();
    assert_eq!(cluster.scheduler.held(), ["node6"]);
    repaired(&mut cluster.rig, "node6");
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn the_mark_of_another_fabrics_monitor_is_not_undone() {
    let mut cluster = Cluster::new(2);
    let mark = Mark::parse("ibmon: link_errors on mlx5_9; switch 0x00000000000000ab");
    cluster
        .scheduler
        .set("node6", Standing::Marked { mark, since: None });
    cluster.outwait();
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn a_node_that_the_scheduler_has_switched_off_is_not_held_for_being_away() {
    let mut cluster = Cluster::new(2);
    cluster
        .scheduler
        .queue()
        .nodes
        .get_mut("node6")
        .unwrap()
        .is_off = true;
    for port in [2, 3] {
        cluster.rig.lab.world().unplug("leaf2", port);
    }
    cluster.wait(0);
    cluster.wait(HOUR);
    assert_eq!(cluster.scheduler.held(), ["node7"]);
}

#[test]
fn a_scheduler_that_is_down_or_refuses_is_a_finding_and_holds_up_no_other_node() {
    let mut cluster = Cluster::new(2);
    cluster.scheduler.queue().is_down = true;
    assert_eq!(checks(&cluster.wait(0)), [&CheckKind::DrainFailed]);
    cluster.scheduler.queue().is_down = false;
    cluster.scheduler.queue().protected = vec!["node6".to_owned()];
    make_errors(&cluster.rig, "node6", 9000);
    let verdict = cluster.spoil("node9", 900);
    assert_eq!(cluster.scheduler.held(), ["node9"]);
    let failure = alarms(&verdict)
        .into_iter()
        .find(|it| it.check == CheckKind::DrainFailed);
    assert_eq!(
        failure.unwrap().summary(),
        "cannot drain node6: permission denied"
    );
}

#[test]
fn a_host_that_two_nodes_could_mean_drains_neither() {
    let mut cluster = Cluster::new(2);
    cluster
        .scheduler
        .set("node6.other.example", Standing::InService);
    cluster.spoil("node6", 900);
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn a_mark_that_is_found_makes_its_host_unfit_and_outlasts_a_restart_of_that_host() {
    let mut cluster = Cluster::holding_one();
    cluster.rig.config.check.host_grace = Retention(std::time::Duration::from_secs(1));
    cluster.rig.count("node6", 1, Counter::RcvPkts, 1_000_000);
    cluster.lose_state();
    assert!(cluster.wait(0).fitness.unfit.contains_key("node6"));
    cluster.rig.lab.world().unplug("leaf2", 2);
    cluster.wait(0);
    cluster.rig.lab.world().plug(("leaf2", 2), ("node6", 1));
    cluster.rig.lab.world().port("node6", 1).reboot();
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
    assert!(cluster.outwait().fitness.unfit.is_empty());
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn a_monitor_with_a_lower_limit_gives_back_no_others_host_unless_it_is_turned_off() {
    let mut cluster = Cluster::holding_one();
    cluster.spoil("node9", 900);
    cluster.rig.lab.world().unplug("leaf2", 2);
    cluster.lose_state();
    cluster.rig.config.drain.max_hosts = Some(Bounded(1));
    let verdict = cluster.wait(0);
    assert!(checks(&verdict).contains(&&CheckKind::DrainLimit));
    assert_eq!(cluster.scheduler.held(), ["node6", "node9"]);

    cluster.lose_state();
    cluster.staleness = Some("no fabric has been swept yet".to_owned());
    cluster.rig.config.drain.max_hosts = Some(Bounded(0));
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn a_host_whose_link_is_down_is_not_given_back_because_its_rack_follows() {
    let mut cluster = Cluster::new(4);
    cluster.rig.config.check.host_grace = Retention(std::time::Duration::from_secs(1));
    cluster.rig.stop();
    cluster.rig.lab.world().unplug("leaf2", 2);
    cluster.wait(0);
    for port in [1, 3, 4] {
        cluster.rig.lab.world().unplug("leaf2", port);
    }
    cluster.wait(0);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn time_behind_a_dead_leaf_does_not_count_for_a_mark_that_is_found() {
    let mut cluster = Cluster::holding_one();
    cluster.lose_state();
    cluster.wait(0);
    for port in 5..=6 {
        cluster.rig.lab.world().unplug("leaf2", port);
    }
    cluster.wait(0);
    cluster.outwait();
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn a_return_by_hand_holds_for_a_monitor_that_has_lost_its_state() {
    let mut cluster = Cluster::holding_one();
    cluster.return_by_hand("node6");
    cluster.rig.lab.world().port("node6", 1).reboot();
    cluster.lose_state();
    cluster.wait(0);
    cluster.wait(HOUR);
    cluster.spoil("node6", 900);
    assert_eq!(cluster.scheduler.held(), NONE);

    cluster.outwait();
    assert_eq!(cluster.standing("node6"), Standing::InService);
}

#[test]
fn the_words_of_a_return_by_hand_go_in_time_unless_they_are_of_another_fabric() {
    let mut cluster = Cluster::new(2);
    let returned = |words| Standing::ReturnedByHand {
        mark: Mark::parse(words),
    };
    let foreign = returned("ibmon: link_errors; switch 0x00000000000000ab");
    cluster
        .scheduler
        .set("node6", returned("ibmon: link_errors"));
    cluster.scheduler.set("node7", foreign.clone());
    cluster.wait(0);
    cluster.outwait();
    assert_eq!(cluster.standing("node6"), Standing::InService);
    assert_eq!(cluster.standing("node7"), foreign);
}

#[test]
fn a_host_that_waits_for_a_repair_and_is_returned_by_hand_is_drained_for_its_next_fault() {
    let mut cluster = Cluster::holding_one();
    cluster.outwait();
    cluster.spoil("node6", 9000);
    cluster.scheduler.set("node6", Standing::TakenByOther);
    assert!(cluster.outwait().fitness.unfit["node6"].needs_repair());

    cluster.scheduler.set("node6", Standing::InService);
    assert!(cluster.wait(0).fitness.unfit.is_empty());
    cluster.spoil("node6", 20_000);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn of_two_monitors_that_pass_the_limit_together_the_later_gives_way() {
    for (others_time, left) in [(1, "node9"), (3, "node6")] {
        let mut cluster = Cluster::new(1);
        cluster.spoil("node6", 900);
        for (node, time) in [("node6", 2), ("node9", others_time)] {
            let mark = Mark::parse("ibmon: link_errors");
            let since = jiff::Timestamp::from_second(time).ok();
            cluster
                .scheduler
                .set(node, Standing::Marked { mark, since });
        }
        cluster.wait(0);
        // In the second case it is the other monitor's turn.
        assert!(cluster.scheduler.held().contains(&left.to_owned()));
        assert_eq!(cluster.scheduler.held().len() == 1, left == "node9");
    }
}

#[test]
fn a_new_serial_gives_a_host_back() {
    let mut cluster = Cluster::new(2);
    cluster.rig.config.phy.enabled = true;
    cluster.rig.stop();
    let settle = |cluster: &mut Cluster| {
        for _ in 0..4 {
            cluster.rig.idle(120);
            cluster.wait(0);
        }
    };
    settle(&mut cluster);
    cluster.spoil("node6", 900);
    settle(&mut cluster);
    assert_eq!(cluster.scheduler.held(), ["node6"]);

    bounce(&cluster.rig, "node6");
    let mut world = cluster.rig.lab.world();
    world.on_link("node6", 1, |end| end.signal.cable = 778);
    drop(world);
    (0..3).for_each(|_| settle(&mut cluster));
    assert_eq!(cluster.told(EventKind::CableReplaced).len(), 1);
    assert_eq!(cluster.scheduler.held(), NONE);
}

#[test]
fn a_node_that_was_taken_over_mended_and_resumed_is_drained_for_its_next_fault() {
    let mut cluster = Cluster::holding_one();
    let mark = Mark::parse("ibmon: link_errors");
    cluster.scheduler.set("node6", Standing::TakenOver { mark });
    cluster.wait(0);
    repaired(&mut cluster.rig, "node6");
    cluster.wait(0);
    assert_eq!(cluster.standing("node6"), Standing::TakenByOther);
    cluster.scheduler.set("node6", Standing::InService);
    cluster.spoil("node6", 900);
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}

#[test]
fn a_found_mark_waits_for_its_own_link_although_this_monitor_has_never_seen_that() {
    let mut cluster = Cluster::new(2);
    let leaf = cluster.rig.lab.world().id("leaf2", 3).guid;
    cluster.rig.lab.world().unplug("leaf2", 3);
    cluster.lose_state();
    let mark = Mark::parse(&format!(
        "ibmon: link_lost on mlx5_1; switch {leaf}; port 3"
    ));
    cluster
        .scheduler
        .set("node6", Standing::Marked { mark, since: None });
    cluster.wait(0);
    cluster.outwait();
    assert_eq!(cluster.scheduler.held(), ["node6"]);
}
