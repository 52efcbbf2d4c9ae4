//! A cable's life: repairs, replacements, retirement, and the record of it all.

use jiff::{SignedDuration, Timestamp};

use super::watching::{bounce, events, only_alarm, sweep, tree, watched};
use crate::{
    app::testing::Rig,
    model::{
        Action, CheckKind, Counter, EventKind, Instruction, NodeKind, Period, RankedCable, Receipt,
        Status, Time, WholeFabrics,
    },
    query::{AskedPeriod, rank_cables},
    state::{read_cable_lives, read_chronicle, read_known_fabrics, read_link_errors},
    ui::view::{Archive, LogQuery},
};

pub(super) fn tell(rig: &mut Rig, action: Action) -> anyhow::Result<Receipt> {
    rig.lab.pass(1);
    let now = Time::new(rig.pipeline().sweeper.session.time()).timestamp();
    let instruction = Instruction {
        action,
        by: "ops@admin1".to_owned(),
        fabric: None,
    };
    rig.state().obey(&instruction, now)
}

pub(super) fn repaired(rig: &mut Rig, what: &str) {
    let what = vec![what.to_owned()];
    tell(rig, Action::Repaired { what, note: None }).unwrap();
}

fn forget(rig: &mut Rig, what: &str) -> anyhow::Result<Receipt> {
    let what = vec![what.to_owned()];
    tell(rig, Action::Forget { what })
}

fn ranking(rig: &Rig) -> Vec<String> {
    let directory = rig.dir.path().join("state");
    let period = Period {
        since: Timestamp::UNIX_EPOCH,
        until: Timestamp::now() + SignedDuration::from_hours(24),
    };
    let cables = rank_cables(
        &read_known_fabrics(&directory, period.since).unwrap(),
        &read_chronicle(&directory, period, &WholeFabrics, Default::default()).unwrap(),
        &read_link_errors(&directory, period).unwrap(),
        period,
    );
    let in_short = |it: RankedCable| format!("{}: {} {}", it.ends[0], it.falls, it.errors);
    cables.into_iter().map(in_short).collect()
}

#[test]
fn a_repair_ends_the_findings_counts_no_unplugging_and_is_blamed_if_they_return() {
    let mut rig = watched(tree());
    for _ in 0..4 {
        bounce(&rig, "node6");
        sweep(&mut rig);
    }
    rig.count("leaf2", 2, Counter::SymbolErrors, 9000);
    only_alarm(&sweep(&mut rig), CheckKind::LinkFlapping);

    // No sweep has seen the swap yet when the technician reports it.
    (0..4).for_each(|_| bounce(&rig, "node6"));
    rig.count("leaf2", 2, Counter::SymbolErrors, 3000);
    repaired(&mut rig, "node6");
    assert_eq!(sweep(&mut rig).status, Status::Ok);
    rig.stop();
    assert_eq!(sweep(&mut rig).status, Status::Ok);
    assert_eq!(ranking(&rig), [""; 0]);

    rig.count("leaf2", 2, Counter::SymbolErrors, 500);
    let verdict = sweep(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::LinkErrors);
    assert!(finding.summary().contains("did not help"));
    assert!(
        finding
            .advice()
            .starts_with("the port or the adapter is next")
    );
    assert_eq!(ranking(&rig), ["leaf2 port 2: 0 500"]);
}

#[test]
fn what_is_gone_can_be_forgotten_and_what_is_there_cannot() {
    let mut rig = watched(tree());
    rig.count("leaf2", 2, Counter::SymbolErrors, 9000);
    sweep(&mut rig);
    rig.lab.world().unplug("node6", 1);
    rig.lab.world().unplug("leaf3", 5);
    rig.lab.world().unplug("leaf4", 5);
    rig.lab.world().unplug("leaf4", 6);
    rig.lab.world().device("node9").is_sma_silent = true;
    rig.rediscover();
    assert_eq!(sweep(&mut rig).status, Status::Critical);

    for present in ["node[5-6]", "leaf3", "node9"] {
        let refusal = forget(&mut rig, present).unwrap_err().to_string();
        assert!(refusal.contains("still there"), "{refusal}");
    }
    rig.lab.world().device("node9").is_sma_silent = false;
    for gone in ["node6", "leaf3:5", "leaf4"] {
        let receipt = forget(&mut rig, gone).unwrap();
        assert_eq!(receipt.events[0].by.as_deref(), Some("ops@admin1"));
    }
    for _ in 0..2 {
        sweep(&mut rig);
        let verdict = sweep(&mut rig);
        assert_eq!(verdict.status, Status::Ok, "{:#?}", verdict.findings);
        assert_eq!(verdict.coverage.expected, 32);
        rig.stop();
    }
    assert!(forget(&mut rig, "node13").is_err());
}

#[test]
fn a_new_adapter_in_an_old_ones_place_is_one_event() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("node6", 1);
    sweep(&mut rig);
    let mut world = rig.lab.world();
    let new = world.add(NodeKind::Ca, "MT4123 ConnectX6 Mellanox Technologies", 1);
    let leaf = world.index("leaf2");
    world.cable((leaf, 2), (new, 1));
    drop(world);
    sweep(&mut rig);
    rig.stop();
    sweep(&mut rig);

    let mut replacements = events(&rig);
    replacements.retain(|event| event.kind == EventKind::NodeReplaced);
    assert_eq!(replacements.len(), 1);
    assert_eq!(replacements[0].hosts, ["node6"]);
}

#[test]
fn the_ranking_goes_by_what_points_at_a_cable() {
    let mut rig = watched(tree());
    rig.count("node7", 1, Counter::RcvPkts, 1_000_000);
    let silence = Action::AddSilence {
        what: vec!["node8".to_owned()],
        check: None,
        reason: "new GPUs".to_owned(),
        until: Timestamp::MAX,
        id: None,
    };
    tell(&mut rig, silence).unwrap();
    sweep(&mut rig);
    for adapter in ["node6", "node6", "node7", "node8"] {
        bounce(&rig, adapter);
    }
    rig.lab.world().port("node7", 1).reboot();
    rig.count("leaf2", 3, Counter::SymbolErrors, 40_000);
    rig.count("leaf3", 5, Counter::SymbolErrors, 6000);
    sweep(&mut rig);
    rig.lab.world().unplug("leaf4", 5);
    rig.lab.world().unplug("leaf4", 6);
    sweep(&mut rig);

    let ranking = ranking(&rig);
    assert!(ranking[0].ends_with(": 0 6000"), "{ranking:?}");
    assert_eq!(ranking[1..], ["leaf2 port 2: 2 0"]);
}

#[test]
fn a_cables_record_outlives_its_removal_and_the_events() {
    let mut rig = Rig::new(tree());
    rig.config.phy.enabled = true;
    rig.config.state.keep_events =
        crate::input::values::Retention(std::time::Duration::from_mins(1));
    rig.lab
        .world()
        .on_link("node6", 1, |end| end.signal.cable = 777);
    let settle = |rig: &mut Rig| {
        for _ in 0..3 {
            rig.idle(300);
            sweep(rig);
        }
    };
    settle(&mut rig);
    let fabric = rig.sweep();
    let module = fabric
        .measurements
        .module(rig.lab.world().id("leaf2", 2))
        .unwrap();
    let serial = module.serial.clone().unwrap();
    bounce(&rig, "node6");
    bounce(&rig, "node6");
    rig.lab.world().port("leaf2", 2).signal.is_dim = true;
    settle(&mut rig);
    rig.count("leaf2", 2, Counter::SymbolErrors, 6000);
    settle(&mut rig);

    bounce(&rig, "node6");
    rig.lab.world().on_link("node6", 1, |end| {
        end.signal.cable = 778;
        end.signal.is_dim = false;
    });
    (0..6).for_each(|_| settle(&mut rig));
    assert!(
        events(&rig)
            .iter()
            .all(|it| it.kind != EventKind::CableReplaced)
    );

    let lives = read_cable_lives(
        &rig.dir.path().join("state"),
        &[serial.to_lowercase().into()],
    )
    .unwrap();
    assert_eq!(lives[0].stays.len(), 2);
    let stay = lives[0]
        .stays
        .iter()
        .find(|it| it.end.name == "leaf2")
        .unwrap();
    assert_eq!((stay.errors, stay.falls), (6000, 2));
    assert!(stay.since < stay.until && stay.replaced_by.is_some());
    let light = stay.rx_power_dbm.unwrap();
    assert!(light.lowest < light.first);
}

#[test]
fn each_cable_answers_for_its_own_time_in_the_port() {
    let mut rig = watched(tree());
    rig.config.phy.enabled = true;
    rig.stop();
    let plug_in = |rig: &mut Rig, cable| {
        rig.lab
            .world()
            .on_link("node6", 1, |end| end.signal.cable = cable);
        for _ in 0..4 {
            rig.idle(300);
            sweep(rig);
        }
    };
    plug_in(&mut rig, 777);
    bounce(&rig, "node6");
    sweep(&mut rig);
    rig.lab.world().unplug("leaf2", 2);
    sweep(&mut rig);
    rig.lab.world().plug(("leaf2", 2), ("node6", 1));
    plug_in(&mut rig, 778);

    let directory = rig.dir.path().join("state");
    let lives = read_cable_lives(&directory, &["CABLE777".to_owned()]).unwrap();
    let stay = &lives[0].stays[0];
    let since = stay.since.unwrap();
    let falls_of = |serial: &str| {
        let query = LogQuery {
            period: AskedPeriod { since, until: None },
            what: vec![serial.to_owned()],
            kinds: Vec::new(),
            limit: None,
            job: None,
            fabric: None,
        };
        let events = Vec::from_iter(query.events(&directory).unwrap().map(Result::unwrap));
        events
            .iter()
            .filter(|it| it.kind == EventKind::LinkDown)
            .count()
    };
    let findings_of = |serial: &str| {
        let until = stay.until.unwrap() + jiff::SignedDuration::from_mins(1);
        let archive = Archive {
            directory: &directory,
            fabric: None,
            now: until,
            cabling: &Default::default(),
        };
        let until = Some(until);
        let verdict = archive.verdict(&[serial.to_owned()], AskedPeriod { since, until });
        verdict.unwrap().findings.len()
    };
    assert_eq!((falls_of("cable777"), findings_of("cable777")), (2, 1));
    assert_eq!((falls_of("CABLE778"), findings_of("CABLE778")), (0, 0));
}
