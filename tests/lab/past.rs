//! Asking about the past and telling of a repair, with no flag but those of the question.

use std::{fs, os::unix::fs::PermissionsExt};

use jiff::Timestamp;

use crate::{
    harness::{Run, Sim, items, port},
    schemas::assert_fits,
};

#[test]
fn a_fall_is_found_by_what_a_log_has_through_the_daemon_and_without_it() {
    let sim = Sim::small();
    let mut daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(3);
    let since = Timestamp::now();
    let snapshot = sim.ibmon("discover --json").ok().json();
    let adapter = port(&snapshot, "node00006", 1);
    let lid = adapter["lid"].as_u64().unwrap();
    let digits = &adapter["guid"].as_str().unwrap()[2..];
    let gid = format!(
        "fec0::{}:{}:{}:{}",
        &digits[..4],
        &digits[4..8],
        &digits[8..12],
        &digits[12..]
    );
    sim.set("leaf0002", 2, "LinkDownedCounter", 1);
    daemon.wait_for_sweeps(3);
    let until = Timestamp::now();
    daemon.wait_for_sweeps(2);

    let ask = |flags: &str| {
        for word in [
            &*lid.to_string(),
            &format!("{lid:#x}"),
            &gid,
            "node00006<43210>",
            "node00006-ib6",
        ] {
            let line = format!("check {word} --since {since} --json {flags}");
            let ran = sim.ibmon(&line).run().exits(1);
            assert_fits("check", &ran.out);
            assert_eq!(ran.json()["findings"][0]["check"], "link_bounced");
        }
        sim.ibmon(&format!("check node00005 --since {since} {flags}"))
            .ok();
        sim.ibmon(&format!("check node00005 --since 1h {flags}"))
            .run()
            .exits(3)
            .says("no sweep vouches");
    };
    ask("");
    daemon.process.terminate();
    ask(&format!("--state-dir state --until {until}"));
    sim.ibmon("check --at 0s --state-dir state").run().exits(3);
    sim.ibmon("check --at 2999-01-01 --state-dir state")
        .run()
        .exits(3)
        .says("yet to come");
}

#[test]
fn a_plain_command_asks_and_tells_the_daemon_on_this_host() {
    let sim = Sim::small();
    let mut daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(2);
    sim.set("leaf0002", 2, "SymbolErrorCounter", 5000);
    sim.unlink("leaf0003", 1);
    daemon.wait_for_sweeps(3);
    sim.ibmon("check node00006").run().exits(2);
    sim.ibmon("check node00006 --live --window 100ms --fabric absent")
        .run()
        .exits(3)
        .says("no fabric");

    let mut repaired = sim.ibmon("repaired leaf0002:2 --note reseated --json");
    let ran = repaired.env("SUDO_USER", "ops").ok();
    assert_fits("events", &ran.out);
    assert!(
        ran.json()["events"][0]["by"]
            .as_str()
            .unwrap()
            .starts_with("ops@")
    );
    sim.ibmon("check node00006").ok();
    sim.ibmon("forget node00010")
        .run()
        .exits(2)
        .says("still there");
    sim.ibmon("forget node00009").ok();
    sim.ibmon("show node00009").run().exits(2);
    sim.ibmon("silence add node00003 --for 1h --reason work")
        .ok();
    sim.ibmon("silence add node00003 --for 1h --reason work --state-dir typo")
        .run()
        .exits(1);
    assert_eq!(
        items(&sim.ibmon("silence list --json").ok().json()["silences"]).len(),
        1
    );
    assert!(sim.read("state/silences.json").contains("work"));

    daemon.process.terminate();
    sim.ibmon("silence add node00003 --for 1h --reason lost")
        .run()
        .exits(1)
        .says("no daemon runs");
    sim.ibmon("repaired node00004 --state-dir state").ok();
    let log = sim
        .ibmon("events --kind repaired,forgotten --state-dir state --json")
        .ok()
        .json();
    assert_eq!(items(&log["events"]).len(), 3);
}

#[test]
fn the_sockets_are_as_open_as_the_daemons_http() {
    let sim = Sim::small();
    sim.write("token", "s3cret");
    sim.write("ibmon.toml", "");
    let daemon = sim.daemon("--state-dir state --config ibmon.toml");
    daemon.wait_for_first_sweep();
    let modes = || {
        ["questions", "changes"].map(|purpose| {
            let path = format!("{}.{purpose}", sim.read("state/daemon"));
            fs::metadata(path).unwrap().permissions().mode() & 0o707
        })
    };
    assert_eq!(modes(), [0o606, 0o600]);

    sim.write("ibmon.toml", "[http]\ntoken_file = 'token'");
    daemon.process.signal(rustix::process::Signal::HUP);
    daemon.process.logs("reloaded its config");
    assert_eq!(modes(), [0o600, 0o600]);
    sim.ibmon("list hosts").ok().says("node00012");
}

#[test]
fn a_question_about_state_is_not_answered_for_one_of_two_daemons() {
    let sim = Sim::small();
    let daemons = ["one", "two"].map(|it| sim.daemon(&format!("--state-dir {it}")));
    for daemon in &daemons {
        daemon.wait_for_sweeps(2);
    }
    for line in ["silence list", "events"] {
        let ran = sim.ibmon(line).run().exits(2);
        assert!(
            ran.err.contains("2 daemons run on this host"),
            "{}",
            ran.err
        );
    }
}
