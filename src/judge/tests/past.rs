//! What the checks make of time: downtime, restarts, runs from cron, and saved snapshots.

use std::{fs, time::Duration};

use serde_json::json;

use super::watching::{HOUR, alarms, judged, logged, only_alarm, sweep, tree, watched};
use crate::{
    app::{
        pipeline::{Context, EVERY_PORT, Mode},
        testing::{Fate, Rig, World},
    },
    collect::Interrupt,
    input::{
        parse::parse_saved,
        values::{Interval, Retention},
    },
    judge::{Checker, Input, Settings},
    model::{
        CheckKind, Counter, EventKind, NodeKind, Severity, Speed, Status, Time, Verdict, local_time,
    },
    output::format::{Snapshot, json},
    state::{State, read_events},
};

const WEEK: u64 = 7 * 24 * HOUR;

fn from_cron(rig: &Rig) -> Context {
    Context {
        mode: Mode::OneShot,
        ..rig.context("state")
    }
}

fn check_in(context: &Context) -> Verdict {
    Verdict::clone(&Rig::start(context).check().unwrap().judged.verdict)
}

#[test]
fn a_leaf_that_is_cut_off_never_says_ok() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf1", 5);
    rig.lab.world().unplug("leaf1", 6);
    let verdict = sweep(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::LinkLost);
    assert_eq!(verdict.status, Status::Critical);
    assert_eq!(
        finding.summary(),
        "2 links are down, which cuts off 5 switches and 12 hosts"
    );
    assert_eq!(finding.hosts.len(), 12);
    assert_eq!(verdict.coverage.read, 8);
    assert_eq!(verdict.coverage.expected, 48);
}

#[test]
fn what_was_counted_in_a_week_of_downtime_is_judged_over_that_week() {
    let verdict_after = |seconds| {
        let mut rig = watched(tree());
        rig.stop();
        rig.lab.pass(seconds);
        rig.count("leaf2", 5, Counter::SymbolErrors, 300);
        rig.count("leaf2", 6, Counter::LinkErrorRecovery, 3);
        rig.count("leaf3", 5, Counter::XmitDiscards, 300);
        rig.count("leaf3", 6, Counter::LinkDowned, 9);
        sweep(&mut rig);
        sweep(&mut rig)
    };
    assert_eq!(alarms(&verdict_after(60)).len(), 4);
    assert_eq!(verdict_after(WEEK).status, Status::Ok);
}

#[test]
fn the_limit_on_errors_is_lower_from_hdr_on() {
    let status_at = |speed| {
        let mut world = tree();
        for port in world
            .devices
            .iter_mut()
            .flat_map(|device| &mut device.ports)
        {
            port.speed = speed;
        }
        let mut rig = watched(world);
        for _ in 0..10 {
            rig.count("leaf2", 5, Counter::SymbolErrors, 1);
            sweep(&mut rig);
        }
        sweep(&mut rig).status
    };
    assert_eq!(status_at(Speed::Edr), Status::Ok);
    assert_eq!(status_at(Speed::Hdr), Status::Warning);
    assert_eq!(status_at(Speed::Ndr), Status::Warning);
}

#[test]
fn a_lone_error_is_never_a_warning() {
    let mut rig = watched(tree());
    rig.count("leaf2", 5, Counter::SymbolErrors, 1);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn an_old_finding_of_errors_stays_open_while_its_port_cannot_be_read() {
    let mut rig = watched(tree());
    for _ in 0..30 {
        rig.lab.pass(HOUR);
        rig.count("node7", 1, Counter::SymbolErrors, 1000);
        sweep(&mut rig);
    }
    let open = only_alarm(&sweep(&mut rig), CheckKind::LinkErrors)
        .id
        .clone();
    rig.lab.world().device("node7").is_pma_silent = true;
    for _ in 0..3 {
        rig.lab.pass(24 * HOUR);
        rig.stop();
        assert!(
            alarms(&sweep(&mut rig))
                .iter()
                .any(|finding| finding.id == open)
        );
    }
    rig.lab.world().device("node7").is_pma_silent = false;
    sweep(&mut rig);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn counters_leaves_the_errors_that_it_reads_for_the_next_check() {
    let mut rig = watched(tree());
    rig.stop();
    rig.count("leaf2", 5, Counter::SymbolErrors, 5000);
    for _ in 0..3 {
        rig.lab.pass(HOUR);
        Rig::start(&from_cron(&rig)).sweep(EVERY_PORT).unwrap();
    }
    only_alarm(&check_in(&from_cron(&rig)), CheckKind::LinkErrors);
    rig.lab.pass(HOUR);
    assert_eq!(check_in(&from_cron(&rig)).status, Status::Ok);
}

#[test]
fn a_check_borrows_what_a_running_daemon_remembers_and_writes_nothing() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf4", 5);
    rig.lab.world().unplug("leaf4", 6);
    sweep(&mut rig);
    let directory = rig.dir.path().join("state");
    let stored =
        || ["state.db", "state.db-wal"].map(|name| fs::read(directory.join(name)).unwrap());
    let before = stored();

    let context = Context {
        mode: Mode::OneShot,
        ..rig.context("unused")
    };
    *context.state.lock() = State::borrow(&directory, Duration::MAX, &rig.boot());
    let verdict = check_in(&context);
    assert_eq!(
        only_alarm(&verdict, CheckKind::LinkLost).ends[0].name,
        "leaf4"
    );
    assert!(stored() == before);
}

#[test]
fn a_damaged_database_is_unknown_and_an_emptied_one_is_a_warning_once() {
    let mut rig = watched(tree());
    rig.stop();
    let path = rig.dir.path().join("state/state.db");
    fs::write(&path, [b'x'; 5000]).unwrap();
    let verdict = check_in(&from_cron(&rig));
    assert_eq!(verdict.status, Status::Unknown);
    assert!(
        only_alarm(&verdict, CheckKind::MonitorState)
            .summary()
            .contains("damaged")
    );

    fs::write(&path, "").unwrap();
    let verdict = check_in(&from_cron(&rig));
    assert!(
        only_alarm(&verdict, CheckKind::MonitorState)
            .summary()
            .contains("was empty")
    );
    assert_eq!(check_in(&from_cron(&rig)).status, Status::Ok);
}

#[test]
fn a_saved_snapshot_gets_the_verdict_that_the_live_fabric_got() {
    let mut rig = watched(tree());
    {
        let mut world = rig.lab.world();
        // Slower than it was, though neither its ends nor any sibling could be faster.
        for port in world
            .devices
            .iter_mut()
            .flat_map(|device| &mut device.ports)
        {
            port.speed = Speed::Edr;
        }
        world.port("node5", 1).count(Counter::RcvPkts, 1000);
        world.on_link("leaf3", 5, |port| port.count(Counter::LinkDowned, 5));
        world.port("leaf2", 6).count(Counter::SymbolErrors, 900);
        world.unplug("leaf4", 5);
        world.unplug("leaf4", 6);
    }
    rig.rediscover();
    sweep(&mut rig);
    // A reboot, which excuses any number of errors.
    rig.lab.world().port("node5", 1).reboot();
    rig.count("leaf2", 1, Counter::LinkDowned, 1);
    rig.count("leaf2", 1, Counter::SymbolErrors, 50_000);
    let live = judged(&mut rig);

    let mut text = Vec::new();
    json::write(&Snapshot::new("admin1", [&*live.fabric]), &mut text).unwrap();
    let saved = parse_saved(str::from_utf8(&text).unwrap(), "saved")
        .unwrap()
        .unwrap();
    let settings = Settings {
        input: Input::File {
            read_at: Time::default(),
        },
        ..rig.config.check_settings(&Default::default()).unwrap()
    };
    let offline = Checker::default()
        .judge_once(&saved.fabrics[0], &settings)
        .verdict;
    let in_short = |verdict: &Verdict| -> Vec<String> {
        let alarms = alarms(verdict).into_iter();
        alarms
            .map(|finding| format!("{} {} {:?}", finding.id, finding.cause, finding.hosts))
            .collect()
    };
    assert!(in_short(&offline).len() > 3);
    assert_eq!(in_short(&offline), in_short(&live.verdict));
    assert_eq!(offline.coverage, live.verdict.coverage);
}

#[test]
fn a_silent_master_gets_40_seconds_and_one_that_is_gone_gets_none() {
    let mut rig = watched(tree());
    rig.lab.world().device("node1").is_sm_busy = true;
    let statuses = [(); 5].map(|()| sweep(&mut rig).status);
    assert_eq!(statuses[..4], [Status::Warning; 4]);
    assert_eq!(statuses[4], Status::Critical);

    rig.lab.world().device("node1").is_sm_busy = false;
    assert_eq!(sweep(&mut rig).status, Status::Ok);
    let manager = rig.lab.world().device("node1").sm.take();
    only_alarm(&sweep(&mut rig), CheckKind::SmMissing);
    rig.lab.world().device("node1").sm = manager;
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn an_agent_that_takes_300_ms_is_not_silent() {
    let mut rig = watched(tree());
    let slow = rig.lab.world().index("leaf2");
    rig.lab.tamper(move |seen, _| match seen.device == slow {
        true => Fate::Late(Duration::from_millis(300)),
        false => Fate::Arrives,
    });
    rig.rediscover();
    assert_eq!(sweep(&mut rig).status, Status::Ok);
}

#[test]
fn a_host_with_eight_adapters_is_one_finding_and_two_events_each_way() {
    let mut world = World::tree(8, 1, 2);
    let adapters: Vec<usize> = (0..8)
        .map(|rail| world.add(NodeKind::Ca, &format!("gpu1 mlx5_{rail}"), 1))
        .collect();
    let leaves: Vec<String> = (1..=8).map(|rail| format!("leaf{rail}")).collect();
    let plug_in = |world: &mut World| {
        for (&adapter, leaf) in adapters.iter().zip(&leaves) {
            world.cable((adapter, 1), (world.index(leaf), 4));
        }
    };
    plug_in(&mut world);
    let mut rig = watched(world);

    for leaf in &leaves {
        rig.lab.world().unplug(leaf, 4);
    }
    let away = sweep(&mut rig);
    assert_eq!(away.status, Status::Ok);
    assert_eq!(away.coverage.excused, 16);
    rig.lab.pass(HOUR);
    let verdict = sweep(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::LinkLost);
    assert_eq!(finding.id, "link_lost/host/gpu1");
    assert_eq!(*finding.hosts, ["gpu1"]);
    assert_eq!(finding.cause.evidence()["links"], json!(8));
    plug_in(&mut rig.lab.world());
    assert_eq!(sweep(&mut rig).status, Status::Ok);

    let events = read_events(&rig.dir.path().join("state"), Duration::MAX, 100).unwrap();
    let groups: Vec<Vec<EventKind>> = events
        .chunk_by(|a, b| a.group == b.group)
        .map(|group| group.iter().map(|event| event.kind.clone()).collect())
        .collect();
    let expected = [
        vec![EventKind::LinkDown, EventKind::NodeLost],
        vec![EventKind::FindingOpened],
        vec![
            EventKind::NodeBack,
            EventKind::LinkUp,
            EventKind::FindingClosed,
        ],
    ];
    assert_eq!(groups, expected);
    assert!(events.iter().all(|event| event.hosts == ["gpu1"]));
}

#[test]
fn what_happened_while_ibmon_was_off_is_dated_between_two_times() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf2", 5);
    sweep(&mut rig);
    rig.stop();
    rig.lab.world().unplug("leaf3", 5);
    rig.lab.pass(HOUR);
    sweep(&mut rig);

    let events = read_events(&rig.dir.path().join("state"), Duration::MAX, 100).unwrap();
    let [seen, _, unseen, its_finding] = &events[..] else {
        panic!("{events:#?}");
    };
    assert_eq!(seen.after, None);
    let before_last_event = seen.time.duration_since(unseen.after.unwrap());
    assert!((0..1000).contains(&before_last_event.as_millis()));
    assert_eq!(its_finding.after, unseen.after);
    assert!(unseen.summary.contains("at some time between"));
    let local = format!("and {})", local_time(unseen.time));
    assert!(unseen.summary_with_jobs().ends_with(&local));
}

#[test]
fn a_hung_spine_is_one_critical_finding_even_if_it_was_never_seen() {
    for spine in ["spine1", "spine2", "spine3"] {
        let mut world = World::tree(4, 4, 3);
        world.device(spine).is_sma_silent = true;
        // The routes to these cross it.
        for name in ["leaf3", "node6", "node14"] {
            world.device(name).is_pma_silent = true;
        }
        let verdict = check_in(&from_cron(&Rig::new(world)));
        let finding = only_alarm(&verdict, CheckKind::NodeSilent);
        assert_eq!(finding.severity, Severity::Critical);
        assert_eq!(finding.ends.len(), 4);
    }
}

#[test]
fn hung_hosts_that_were_never_seen_are_not_taken_for_a_spine() {
    let mut world = World::tree(4, 4, 3);
    for host in ["node6", "node10", "node16"] {
        world.device(host).is_sma_silent = true;
    }
    let verdict = check_in(&from_cron(&Rig::new(world)));
    assert_eq!(verdict.status, Status::Warning);
    assert_eq!(alarms(&verdict).len(), 3);
}

#[test]
fn a_flapping_link_that_is_left_in_init_says_so_and_explains_its_leafs_silence() {
    let mut rig = watched(tree());
    {
        let mut world = rig.lab.world();
        world.on_link("leaf3", 5, |port| {
            port.count(Counter::LinkDowned, 6);
            port.state = 2;
        });
        for name in ["leaf3", "node9", "node10"] {
            world.device(name).is_pma_silent = true;
        }
    }
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    let summary = only_alarm(&verdict, CheckKind::LinkFlapping).summary();
    assert!(
        summary.ends_with("the link is up, but in state init"),
        "{summary}"
    );
}

#[test]
fn the_reboot_of_its_neighbours_does_not_end_a_dead_hosts_finding() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf3", 1);
    sweep(&mut rig);
    rig.lab.pass(HOUR);
    let dead = only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id.clone();
    for port in 2..=4 {
        rig.lab.world().unplug("leaf3", port);
    }
    assert_eq!(only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id, dead);
}

#[test]
fn the_loss_of_this_hosts_own_link_in_a_sweep_is_not_the_loss_of_its_switch() {
    let mut rig = watched(tree());
    rig.lab.after_requests(3, |world| world.unplug("node1", 1));
    let interrupt = rig.pipeline().sweep(EVERY_PORT).err();
    assert_eq!(interrupt, Some(Interrupt::LocalLinkDown));
}

#[test]
fn a_host_whose_adapters_return_one_by_one_is_no_warning_unless_one_stays_down() {
    let mut rig = watched(World::rails(2, 4, 2, 2));
    for leaf in ["leaf-u1-r0", "leaf-u1-r1"] {
        rig.lab.world().unplug(leaf, 3);
    }
    sweep(&mut rig);
    rig.lab.pass(300);
    rig.lab.world().plug(("leaf-u1-r0", 3), ("gpu3 mlx5_0", 1));
    for _ in 0..10 {
        assert_eq!(sweep(&mut rig).status, Status::Ok);
    }
    rig.lab.pass(30);
    only_alarm(&sweep(&mut rig), CheckKind::LinkLost);
}

#[test]
fn a_host_whose_links_fall_in_several_sweeps_is_announced_once() {
    let mut rig = watched(World::rails(2, 4, 2, 2));
    for leaf in ["leaf-u1-r0", "leaf-u1-r1"] {
        rig.lab.world().unplug(leaf, 3);
        sweep(&mut rig);
        sweep(&mut rig);
    }
    rig.lab.pass(14 * 60);
    for _ in 0..10 {
        sweep(&mut rig);
    }
    let opened = logged(&rig, EventKind::FindingOpened);
    assert_eq!(opened, ["link_lost/host/gpu3"]);
}

#[test]
fn a_lost_link_stays_a_warning_when_its_host_stops() {
    let mut rig = watched(World::rails(2, 4, 2, 2));
    rig.lab.world().unplug("leaf-u1-r0", 3);
    sweep(&mut rig);
    rig.lab.pass(120);
    let lost = only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id.clone();
    rig.lab.world().unplug("leaf-u1-r1", 3);
    for _ in 0..3 {
        assert_eq!(only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id, lost);
    }
}

#[test]
fn a_switch_that_hangs_is_not_excused_for_the_errors_from_before() {
    let mut rig = Rig::new(tree());
    rig.config.check.error_window = Interval(Duration::from_secs(HOUR));
    rig.config.check.sm_stalled_after = Retention(Duration::MAX);
    sweep(&mut rig);
    sweep(&mut rig);
    rig.count("leaf3", 5, Counter::SymbolErrors, 20_000);
    only_alarm(&sweep(&mut rig), CheckKind::LinkErrors);
    rig.lab.world().device("leaf3").is_sma_silent = true;
    rig.lab.world().device("leaf3").is_pma_silent = true;
    sweep(&mut rig);
    sweep(&mut rig);
    rig.count("leaf3", 5, Counter::RcvErrors, 7);
    rig.lab.world().device("leaf3").is_sma_silent = false;
    rig.lab.world().device("leaf3").is_pma_silent = false;
    for _ in 0..3 {
        sweep(&mut rig);
    }
    only_alarm(&sweep(&mut rig), CheckKind::LinkErrors);
}

#[test]
fn congestion_tells_of_a_stuck_counter_on_its_cable() {
    let mut rig = Rig::new(tree());
    rig.count("leaf3", 2, Counter::SymbolErrors, 65_535);
    sweep(&mut rig);
    only_alarm(&sweep(&mut rig), CheckKind::CounterSaturated);
    rig.count("leaf3", 2, Counter::XmitDiscards, 500);
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::Congestion);
    assert!(
        finding
            .summary()
            .contains("SymbolErrorCounter on leaf3 port 2")
    );
    assert!(finding.advice().contains(" 2 0x1`"));

    rig.count("leaf3", 2, Counter::XmitDiscards, 65_535);
    sweep(&mut rig);
    rig.lab.pass(HOUR);
    let verdict = sweep(&mut rig);
    let mut findings = verdict.findings.iter();
    let finding = findings
        .find(|it| it.check == CheckKind::Congestion)
        .unwrap();
    assert_eq!(finding.summary().matches("stuck").count(), 1);
    assert!(finding.advice().contains(" 2 0x41`"));
}
