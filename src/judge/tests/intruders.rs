//! What every check sees of strange subnet managers, and of packets with wrong keys.

use super::watching::{HOUR, alarms, only_alarm, sweep, tree, watched};
use crate::{
    app::testing::{Rig, SimSm},
    model::{CheckKind, Counter, Severity, Status, Verdict},
};

const STANDBY: u8 = 2;

fn run_manager(rig: &Rig, host: &str, state: u8) {
    rig.lab.world().device(host).sm = Some(SimSm {
        state,
        priority: 15,
        activity: 1,
    });
}

fn after_discovery(rig: &mut Rig) -> Verdict {
    rig.rediscover();
    sweep(rig)
}

#[test]
fn a_new_manager_is_a_warning_for_a_day_if_it_takes_over() {
    let mut rig = watched(tree());
    run_manager(&rig, "node9", STANDBY);
    assert_eq!(after_discovery(&mut rig).status, Status::Ok);
    run_manager(&rig, "node9", SimSm::MASTER);
    run_manager(&rig, "node1", STANDBY);
    sweep(&mut rig);
    rig.stop();
    rig.lab.step_clock(48 * 3600);
    rig.lab.pass(23 * HOUR);
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    assert_eq!(
        *only_alarm(&verdict, CheckKind::SmUnexpected).hosts,
        ["node9"]
    );
    rig.lab.pass(HOUR);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn a_failover_to_a_standby_that_was_there_from_the_start_is_none() {
    let mut world = tree();
    world.device("node9").sm = Some(SimSm {
        state: STANDBY,
        priority: 1,
        activity: 1,
    });
    let mut rig = watched(world);
    rig.lab.world().device("node1").sm = None;
    run_manager(&rig, "node9", SimSm::MASTER);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn under_a_policy_any_other_manager_is_critical_even_if_it_will_not_answer() {
    let mut rig = watched(tree());
    rig.config.policy.subnet_managers = vec!["node[1-2]".to_owned()];
    rig.stop();
    rig.lab.world().device("node1").sm = None;
    run_manager(&rig, "node2", SimSm::MASTER);
    sweep(&mut rig);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
    for is_busy in [false, true] {
        run_manager(&rig, "node9", STANDBY);
        rig.lab.world().device("node9").is_sm_busy = is_busy;
        let verdict = after_discovery(&mut rig);
        assert_eq!(
            only_alarm(&verdict, CheckKind::SmUnexpected).severity,
            Severity::Critical
        );
    }
}

#[test]
fn a_stranger_with_the_allowed_name_is_not_trusted_over_an_adapter_in_the_name_map() {
    let claims = ["node2", " node2", "node2 mlx5_1", "MF0;node2:x/U1"];
    for (claim, mapped) in itertools::iproduct!(claims, ["node2 mlx5_0", "node2.example.org HCA-1"])
    {
        let mut rig = watched(tree());
        let [real, stranger] = ["node2", "node9"].map(|it| rig.lab.world().id(it, 1).guid);
        let map = rig.dir.path().join("names");
        std::fs::write(&map, format!("{real} \"{mapped}\"\n")).unwrap();
        rig.config.node_name_map = Some(map);
        rig.config.policy.subnet_managers = vec!["node2".to_owned()];
        rig.stop();
        rig.lab.world().device("node1").sm = None;
        run_manager(&rig, "node2", SimSm::MASTER);
        run_manager(&rig, "node9", STANDBY);
        rig.lab.world().device("node9").description = claim.into();
        sweep(&mut rig);

        let verdict = sweep(&mut rig);

        let finding = only_alarm(&verdict, CheckKind::SmUnexpected);
        assert_eq!(
            finding.ends[0].guid,
            Some(stranger),
            "{claim} beside {mapped}"
        );
    }
}

#[test]
fn dropped_packets_name_their_sender_and_never_take_the_receiver_for_it() {
    let mut rig = watched(tree());
    rig.count("leaf2", 2, Counter::RcvConstraintErrors, 200);
    rig.count("leaf3", 1, Counter::RcvConstraintErrors, 2);
    let verdict = sweep(&mut rig);
    assert_eq!(
        *only_alarm(&verdict, CheckKind::PartitionDrops).hosts,
        ["node6"]
    );
    assert!(verdict.fitness.unfit.is_empty());

    rig.lab.pass(600);
    sweep(&mut rig);
    rig.count("leaf4", 1, Counter::XmitConstraintErrors, 200);
    let verdict = sweep(&mut rig);
    let summary = only_alarm(&verdict, CheckKind::PartitionDrops).summary();
    assert!(
        summary.starts_with("200 packets for node13 were dropped"),
        "{summary}"
    );
}

#[test]
fn many_senders_are_one_finding() {
    let mut rig = watched(tree());
    (1..=4).for_each(|leaf| rig.count(&format!("leaf{leaf}"), 2, Counter::RcvConstraintErrors, 50));
    assert_eq!(
        only_alarm(&sweep(&mut rig), CheckKind::PartitionDrops)
            .hosts
            .len(),
        4
    );
}

#[test]
fn key_violations_count_only_while_they_rise_and_across_a_restart() {
    let mut world = tree();
    world.port("node6", 1).violations = [500, 0, 0];
    let mut rig = watched(world);
    assert_eq!(after_discovery(&mut rig).status, Status::Ok);

    rig.lab.world().port("leaf3", 1).violations[1] = 40;
    let verdict = after_discovery(&mut rig);
    assert_eq!(
        only_alarm(&verdict, CheckKind::KeyViolations).summary(),
        "node9 sent 40 packets with a wrong P_Key"
    );

    rig.stop();
    rig.lab.pass(600);
    rig.lab.world().port("node6", 1).violations[0] += 4;
    let verdict = sweep(&mut rig);
    assert_eq!(
        only_alarm(&verdict, CheckKind::KeyViolations).summary(),
        "node6 got 4 packets with a wrong M_Key"
    );
    rig.lab.pass(600);
    assert_eq!(after_discovery(&mut rig).status, Status::Ok);
}

#[test]
fn a_limited_member_asks_no_other_and_blames_nobody_for_what_it_has_sent() {
    let mut rig = watched(tree());
    let set_membership = |rig: &Rig, host: u8, pkey: u16| {
        rig.lab.world().port(&format!("node{host}"), 1).pkeys = vec![pkey];
    };
    // Until its next discovery, it does not know.
    (1..=15).for_each(|host| set_membership(&rig, host, 0x7FFF));
    for _ in 0..8 {
        sweep(&mut rig);
    }
    let verdict = after_discovery(&mut rig);
    assert!(
        only_alarm(&sweep(&mut rig), CheckKind::NodeSilent)
            .summary()
            .contains("14 adapter ports")
    );
    assert!(
        alarms(&verdict)
            .iter()
            .all(|it| it.check == CheckKind::NodeSilent)
    );

    let violations = |rig: &Rig| rig.lab.world().port("node6", 1).violations[1];
    let before = violations(&rig);
    assert!(before > 0);
    rig.stop();
    let fabric = rig.sweep();
    assert!(rig.reading(&fabric, "node16", 1).is_some());
    assert_eq!(violations(&rig), before);

    set_membership(&rig, 1, 0xFFFF);
    after_discovery(&mut rig);
    assert!(alarms(&sweep(&mut rig)).is_empty());
}

#[test]
fn what_ibmons_own_wrong_m_key_has_caused_is_not_reported() {
    let mut rig = watched(tree());
    rig.lab.world().port("node6", 1).m_key = 7;
    after_discovery(&mut rig);
    rig.lab.world().port("node6", 1).m_key = 0;
    assert!(rig.lab.world().port("node6", 1).violations[0] > 0);
    for _ in 0..2 {
        let findings = after_discovery(&mut rig).findings;
        assert!(
            findings
                .iter()
                .all(|it| it.check != CheckKind::KeyViolations)
        );
    }
}
