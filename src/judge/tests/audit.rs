//! The audit of an in-memory fabric, which has the keys, enforcement and MTUs that ibsim drops.

use std::slice;

use serde_json::json;

use super::watching::{alarms, judged, logged, sweep, tree};
use crate::{
    app::{
        pipeline::{Context, Mode},
        testing::{Rig, SimPort, World},
    },
    input::values::Retention,
    judge::Checker,
    model::{CheckKind, EventKind, Judged, NodeKind, Severity, Status, audit::AuditReport},
    query::audit,
};

const KEY: u64 = 0x5EC2_E7A1_1CE5;

fn rig_under(policy: &str, world: World) -> Rig {
    let mut rig = Rig::new(world);
    rig.config.check.sm_stalled_after = Retention(std::time::Duration::MAX);
    rig.config.policy = toml::from_str(policy).unwrap();
    rig.config.policy.audit_anyway();
    rig
}

/// As `ibmon audit` does it.
fn audit_of(rig: &mut Rig, words: &[&str]) -> AuditReport {
    rig.stop();
    let fabric = rig.pipeline().audit().unwrap();
    let settings = rig.config.check_settings(&Default::default()).unwrap();
    let judged = Judged {
        verdict: Checker::default()
            .judge_once(&fabric, &settings)
            .verdict
            .into(),
        fabric: fabric.into(),
    };
    let words: Vec<String> = words.iter().map(|&it| it.to_owned()).collect();
    audit::report(&[judged], &words, None).unwrap()
}

fn faults(report: &AuditReport) -> Vec<String> {
    let alarms = alarms(&report.verdict).into_iter();
    alarms
        .map(|it| {
            format!(
                "{} {} {}",
                it.severity,
                it.id.replace("/mlx5_0-1", ""),
                it.hosts.join(",")
            )
        })
        .collect()
}

fn give(world: &mut World, adapter: &str, pkeys: &[u16]) {
    world.on_link(adapter, 1, |end| end.pkeys = pkeys.to_vec());
}

/// node1 manages, node2 to node8 are one tenant's, and the others are another's.
fn with_tenants() -> World {
    let mut world = tree();
    for number in 2..=16 {
        let own = if number <= 8 { 0x8010 } else { 0x8020 };
        give(&mut world, &format!("node{number}"), &[0x7FFF, own]);
    }
    world
}

fn on_every_port(world: &mut World, change: impl Fn(&mut SimPort)) {
    world
        .devices
        .iter_mut()
        .flat_map(|it| &mut it.ports)
        .for_each(change);
}

/// The first hosts get a second adapter each.
fn add_adapters(world: &mut World, hosts: std::ops::RangeInclusive<u8>, pkeys: &[u16]) {
    let leaf = world.add(NodeKind::Switch, "extra", 20);
    let spine = world.index("spine1");
    world.devices[spine].ports.push(SimPort::default());
    world.cable(
        (leaf, 20),
        (spine, (world.devices[spine].ports.len() - 1) as u8),
    );
    for host in hosts {
        let name = format!("node{host} mlx5_1");
        let adapter = world.add(NodeKind::Ca, &name, 1);
        world.cable((leaf, host), (adapter, 1));
        give(world, &name, pkeys);
    }
}

#[test]
fn an_open_fabric_is_a_fault_only_under_a_policy() {
    let report = audit_of(&mut rig_under("", tree()), &[]);
    assert_eq!(report.verdict.status, Status::Ok);
    assert_eq!(
        json!(report.partitions)[0]["full"]
            .as_array()
            .unwrap()
            .len(),
        16
    );

    let policy =
        "subnet_managers = ['node1']\nisolated = true\ntrusted = ['node[2-14]', 'elsewhere']";
    let report = audit_of(&mut rig_under(policy, tree()), &[]);
    assert_eq!(
        faults(&report),
        ["critical partition_open/default node15,node16"]
    );
    assert_eq!(
        audit_of(&mut rig_under(policy, with_tenants()), &[])
            .verdict
            .status,
        Status::Ok
    );
}

#[test]
fn two_hosts_can_talk_only_in_a_partition_with_a_full_member_that_their_switches_pass() {
    let mut world = with_tenants();
    // In the last block of its table.
    world.port("node3", 1).pkeys = [vec![0x7FFF], vec![0; 126], vec![0x8010]].concat();
    world.port("leaf1", 4).pkeys = vec![0x7FFF];
    let mut rig = rig_under("", world);
    for (other, can_talk) in [
        ("node1", true),
        ("node3", true),
        ("node4", false),
        ("node9", false),
    ] {
        let reach = audit_of(&mut rig, &["node2", other]).reach.unwrap();
        assert_eq!(reach.can_talk, Some(can_talk), "{reach:?}");
    }
    rig.lab.world().device("node9").refuses = vec![0x16];
    let report = audit_of(&mut rig, &["node2", "node9"]);
    assert_eq!(report.verdict.status, Status::Unknown);
    assert_eq!(report.reach.unwrap().can_talk, None);
}

#[test]
fn tables_that_differ_and_a_port_that_enforces_none_name_their_hosts() {
    let mut world = with_tenants();
    add_adapters(&mut world, 2..=5, &[0x7FFF, 0x8010]);
    give(&mut world, "node3 mlx5_1", &[0x7FFF]);
    world.port("leaf3", 1).pkeys = vec![0x7FFF, 0x8010, 0x8020];
    world.port("leaf4", 2).enforces_partitions = false;
    world.port("leaf4", 2).pkeys = vec![0xFFFF];
    assert_eq!(
        faults(&audit_of(&mut rig_under("", world), &[])),
        [
            "warning partition_open/enforcement node14",
            "warning partition_mismatch/adapters node3",
            "warning partition_mismatch/switch_ports node9",
        ]
    );
}

#[test]
fn a_split_that_most_hosts_have_and_no_enforcement_for_one_tenant_are_no_faults() {
    let mut world = tree();
    add_adapters(&mut world, 1..=16, &[0xFFFF, 0x8030]);
    on_every_port(&mut world, |port| port.enforces_partitions = false);
    assert_eq!(
        audit_of(&mut rig_under("", world), &[]).verdict.status,
        Status::Ok
    );
}

#[test]
fn each_way_to_lack_protection_is_told_with_a_key_for_each_port_and_no_key_is_kept() {
    let mut world = with_tenants();
    let mut keys = String::new();
    let mut neighbors = String::new();
    for index in 0..world.devices.len() {
        let device = world.devices[index].clone();
        let key = KEY + index as u64;
        keys += &format!("{:#018x} {key:#018x}\n\n", device.port_guid(1));
        for (number, port) in world.devices[index].ports.clone().iter().enumerate() {
            world.devices[index].ports[number].m_key = key;
            if let Some(peer) = port.peer {
                let far = world.devices[peer.device].port_guid(peer.port);
                neighbors += &format!(
                    "{:#018x}:{number} {far:#018x}:{}\n\n",
                    device.port_guid(1),
                    peer.port
                );
            }
        }
    }
    world.port("node4", 1).m_key = 0;
    world.port("node5", 1).protection_level = 0;
    world.port("node6", 1).protection_level = 1;
    world.port("node6", 1).m_key = 1;
    give(&mut world, "node1", &[0x7FFF]);

    let mut rig = rig_under("m_key = true", world);
    let save = |name: &str, text: &str| {
        let path = rig.dir.path().join(name);
        std::fs::write(&path, text).unwrap();
        Some(path)
    };
    (rig.config.mad.guid2mkey, rig.config.mad.neighbors) =
        (save("keys", &keys), save("neighbors", &neighbors));
    let report = audit_of(&mut rig, &[]);
    assert_eq!(
        faults(&report),
        [
            "critical key_unprotected/level_0 node5",
            "critical key_unprotected/no_key node4",
            "warning key_unprotected/level_1 node6",
        ]
    );
    assert_eq!(report.verdict.coverage.gaps, 0);

    let fabric = rig.pipeline().audit().unwrap();
    let kept = format!("{} {fabric:?}", json!(report)).to_lowercase();
    assert!(!kept.contains(&format!("{:x}", KEY >> 8)));
    assert!(!kept.contains(&(KEY / 1000).to_string()));
    let world = rig.lab.world();
    assert!(
        world
            .devices
            .iter()
            .flat_map(|it| &it.ports)
            .all(|it| it.violations == [0; 3])
    );
}

#[test]
fn a_setting_is_compared_only_among_ports_of_one_kind() {
    let mut world = World::tree(6, 4, 2);
    for leaf in 1..=6 {
        (1..=4).for_each(|port| world.port(&format!("leaf{leaf}"), port).hoq_life = 16);
    }
    // An old adapter, which can do no better.
    world.on_link("node2", 1, |end| end.mtu_code = 4);
    world.port("node2", 1).mtu_cap_code = 4;
    let mut rig = rig_under("", world);
    rig.config.phy.enabled = true;
    assert_eq!(audit_of(&mut rig, &[]).verdict.status, Status::Ok);

    let mut world = rig.lab.world();
    world.on_link("node3", 1, |end| end.mtu_code = 4);
    world.on_link("node5", 1, |end| end.lanes_code = 1);
    world.port("leaf2", 2).hoq_life = 18;
    world.port("node7", 1).sl_to_vl = 0;
    world.device("leaf6").adaptive_levels = 0b110;
    drop(world);
    let report = audit_of(&mut rig, &[]);
    assert_eq!(
        faults(&report),
        [
            "warning setting_differs/adaptive_routing/leaves/54000 ",
            "warning setting_differs/data_lanes/host_links/8 node5",
            "warning setting_differs/hoq_life/towards_hosts node6",
            "warning setting_differs/mtu/host_links/4096 node3",
            "warning setting_differs/sl2vl/adapters/4 node7",
        ]
    );
    assert_eq!(
        report.verdict.findings[0].summary(),
        "Adaptive routing: disabled on 5 leaf switches, but enabled for SL 1-2 on leaf6"
    );
}

#[test]
fn nvidias_attributes_are_asked_only_with_phy_and_only_of_its_switches() {
    for (is_enabled, expected) in [(false, 0), (true, 5 * 3)] {
        let mut rig = rig_under("", tree());
        rig.lab.world().device("leaf2").vendor_id = 0x66A;
        rig.config.phy.enabled = is_enabled;
        rig.lab.take_seen();
        audit_of(&mut rig, &[]);
        let seen = rig.lab.take_seen();
        assert_eq!(
            seen.iter().filter(|it| it.attribute >= 0xFF00).count(),
            expected
        );
        assert!(
            seen.iter()
                .all(|it| it.is_smp && it.load.unwrap().in_class <= 8)
        );
    }
}

#[test]
fn the_daemon_tells_a_breach_once_through_restarts_and_not_while_the_tables_are_being_written() {
    let mut rig = rig_under("isolated = true", with_tenants());
    let settle = |rig: &mut Rig, minutes| {
        for _ in 0..minutes {
            sweep(rig);
            rig.idle(50);
        }
        sweep(rig)
    };
    let first = judged(&mut rig);
    let early = audit::report(slice::from_ref(&first), &[], None).unwrap();
    assert_eq!(early.verdict.status, Status::Unknown);
    assert_eq!(settle(&mut rig, 2).status, Status::Ok);

    // One round meets half a change.
    rig.lab.world().port("node6", 1).pkeys.push(0x8030);
    rig.lab.pass(15 * 60);
    settle(&mut rig, 0);
    rig.idle(1);
    rig.lab.world().port("leaf2", 2).pkeys.push(0x8030);
    settle(&mut rig, 3);
    assert!(logged(&rig, EventKind::FindingOpened).is_empty());

    give(&mut rig.lab.world(), "node6", &[0xFFFF]);
    let verdict = settle(&mut rig, 20);
    assert_eq!(verdict.findings[0].check, CheckKind::PartitionOpen);
    assert!(verdict.fitness.unfit.is_empty());
    rig.stop();
    assert_eq!(sweep(&mut rig).count(Severity::Critical), 1);
    rig.lab.world().unplug("node6", 1);
    rig.stop();
    assert_eq!(settle(&mut rig, 2).count(Severity::Critical), 1);

    rig.config.policy = Default::default();
    rig.stop();
    assert_eq!(sweep(&mut rig).count(Severity::Critical), 0);
    assert_eq!(logged(&rig, EventKind::FindingOpened).len(), 1);
}

#[test]
fn tenants_with_an_open_default_partition_are_a_warning_unless_the_policy_allows_it() {
    for (policy, status) in [("", Status::Warning), ("isolated = false", Status::Ok)] {
        let mut world = with_tenants();
        give(&mut world, "node3", &[0xFFFF, 0x8010]);
        assert_eq!(
            audit_of(&mut rig_under(policy, world), &[]).verdict.status,
            status
        );
    }
}

#[test]
fn a_check_from_cron_holds_the_partitions_to_the_policy() {
    let rig = rig_under("isolated = true", tree());
    let context = Context {
        mode: Mode::OneShot,
        ..rig.context("cron")
    };
    let verdict = Rig::start(&context).check().unwrap().judged.verdict;
    assert_eq!(verdict.findings[0].id, "partition_open/mlx5_0-1/default");
}

#[test]
fn a_breach_stays_open_while_its_host_is_away_and_is_news_when_another_joins_it() {
    let mut world = with_tenants();
    give(&mut world, "node6", &[0xFFFF]);
    give(&mut world, "node9", &[0xFFFF]);
    world.unplug("node9", 1);
    let mut rig = rig_under("isolated = true", world);
    let settle = |rig: &mut Rig| {
        for _ in 0..3 {
            sweep(rig);
            rig.idle(1);
        }
        sweep(rig).findings.remove(0)
    };
    assert_eq!(*settle(&mut rig).hosts, ["node6"]);
    rig.lab.world().unplug("node6", 1);
    assert_eq!(*settle(&mut rig).hosts, ["node6"]);
    rig.lab.world().plug(("leaf3", 1), ("node9", 1));
    rig.rediscover();
    assert_eq!(*settle(&mut rig).hosts, ["node6", "node9"]);
    assert_eq!(
        logged(&rig, EventKind::FindingOpened),
        ["partition_open/mlx5_0-1/default"; 2]
    );
    assert!(logged(&rig, EventKind::FindingClosed).is_empty());
}

#[test]
fn a_stranger_is_not_trusted_for_the_name_that_it_gives_itself() {
    for (allowed, claim) in [("spine1", "spine1 mlx5_0"), ("node1", "node1 mlx5_0")] {
        let mut world = tree();
        world.device("node9").sm = world.device("node1").sm;
        let stranger = world.id("node9", 1).guid;
        world.device("node9").description = claim.into();
        let report = audit_of(
            &mut rig_under(&format!("subnet_managers = ['{allowed}']"), world),
            &[],
        );
        let id = format!("sm_unexpected/{stranger}");
        let finding = report
            .verdict
            .findings
            .iter()
            .find(|it| it.id == id)
            .unwrap();
        assert!(finding.advice().starts_with("no allowed one is running"));
    }
}

/// Ten seconds apart.
fn sweeps(rig: &mut Rig, count: usize) {
    for _ in 0..count {
        sweep(rig);
        rig.idle(1);
    }
}

#[test]
fn a_lack_of_enforcement_is_no_news_when_its_hosts_link_returns() {
    let mut world = with_tenants();
    world.port("leaf2", 2).enforces_partitions = false;
    world.port("leaf2", 2).pkeys = vec![0xFFFF];
    let mut rig = rig_under("isolated = true", world);
    sweeps(&mut rig, 4);
    rig.lab.world().unplug("node6", 1);
    sweeps(&mut rig, 3);
    rig.lab.world().plug(("leaf2", 2), ("node6", 1));
    sweeps(&mut rig, 5);
    rig.rediscover();
    sweeps(&mut rig, 3);
    let told = |rig: &Rig, kind| {
        let ids = logged(rig, kind).into_iter();
        ids.filter(|id| id.ends_with("/enforcement")).count()
    };
    assert_eq!(told(&rig, EventKind::FindingOpened), 1);
    assert_eq!(told(&rig, EventKind::FindingClosed), 0);

    rig.lab.world().port("leaf2", 2).enforces_partitions = true;
    rig.rediscover();
    sweeps(&mut rig, 3);
    assert_eq!(told(&rig, EventKind::FindingClosed), 1);
}

#[test]
fn tables_that_either_end_refuses_as_a_link_comes_up_are_read_after_a_pause() {
    const PKEY_TABLE: u16 = 0x16;
    for (node, port) in [("node6", 1), ("leaf2", 2)] {
        let mut world = with_tenants();
        world.unplug("node6", 1);
        let mut rig = rig_under("isolated = true", world);
        sweeps(&mut rig, 4);
        rig.lab.world().plug(("leaf2", 2), ("node6", 1));
        rig.lab.world().device(node).refuses = vec![PKEY_TABLE];
        rig.rediscover();
        sweeps(&mut rig, 2);
        rig.lab.world().device(node).refuses.clear();
        rig.lab.pass(30);
        sweeps(&mut rig, 2);
        let fabric = judged(&mut rig).fabric;
        let id = rig.lab.world().id(node, port);
        let tables = audit::Setup::of(&fabric).tables(id).unwrap();
        assert!(tables.partitions.is_some(), "{node}: {tables:?}");
    }
}

#[test]
fn a_stranger_cannot_pass_for_a_list_a_part_of_a_host_or_a_guid() {
    let absent = "0x00000000000abcde";
    for (word, claim) in [
        ("node[1-2]", "node[1-2]"),
        ("node[1-2]", "node[1-2] mlx5_0"),
        ("node1:mlx5_0", "node1:mlx5_0"),
        ("node1,node2", "node1,node2"),
        (absent, absent),
    ] {
        let mut world = tree();
        world.device("node9").sm = world.device("node1").sm;
        let stranger = world.id("node9", 1).guid;
        let manager = world.id("node1", 1).guid;
        world.device("node9").description = claim.into();
        let policy = format!("subnet_managers = ['{word}']");
        let report = audit_of(&mut rig_under(&policy, world), &[]);
        let is_unexpected = |guid| {
            let mut findings = report.verdict.findings.iter();
            findings.any(|it| it.id == format!("sm_unexpected/{guid}"))
        };
        assert!(is_unexpected(stranger), "{claim}");
        assert_eq!(is_unexpected(manager), word == absent, "{claim}");
    }
}
