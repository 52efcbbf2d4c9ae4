//! `ibmon check`, on the simulator, against a daemon, and on files.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Desk, Run, Sim, eventually, fat_tree, items, port};

/// The findings that are more than information, each as its check and its first end.
fn warnings(verdict: &Value) -> Vec<String> {
    let mut warnings = Vec::new();
    for finding in items(&verdict["findings"]) {
        if finding["severity"] != "info" {
            let check = finding["check"].as_str().unwrap();
            let end = &finding["ends"][0];
            let name = end["name"].as_str().unwrap();
            warnings.push(format!("{check} {name} {}", end["port"]));
        }
    }
    warnings
}

/// The same fabric with node00005 on one lane.
fn with_slow_host(net: &str) -> String {
    const ITS_PORT_GUID: &str = "(c42a10300000051)";
    let mut changed = String::new();
    for line in net.lines() {
        if line.contains(ITS_PORT_GUID) {
            changed.push_str(&line.replace("4xHDR", "1xHDR"));
        } else {
            changed.push_str(line);
        }
        changed.push('\n');
    }
    changed
}

#[test]
fn faults_are_named_at_their_cables_and_a_healthy_fabric_is_ok() {
    let sim = Sim::new(&fat_tree("300 --radix 12"));
    sim.set("leaf0007", 2, "SymbolErrorCounter", 500);
    let healthy = sim
        .ibmon("check --all --window 200ms")
        .ok()
        .says("are not rising");
    let headline = "IBMON OK - read 1848 of 1848 ports | critical=0 warning=0 ";
    assert!(healthy.out.starts_with(headline), "{}", healthy.out);
    let check_with_state = "check --json --window 200ms --state-dir state";
    sim.ibmon(check_with_state).ok();

    sim.set("leaf0003", 8, "SymbolErrorCounter", 60_000);
    sim.set("node00014", 1, "PortRcvRemotePhysicalErrors", 90);
    sim.set("spine0020", 2, "LinkDownedCounter", 9);
    sim.set("leaf0040", 1, "PortXmitDiscards", 700);
    sim.console(&format!("Unlink {}[9]", sim.id("leaf0011")));
    sim.console(&format!("Unlink {}", sim.id("leaf0030")));
    sim.console(&format!("Error {} 100", sim.id("node00100")));
    // The subnet manager needs a moment to route around the losses. After that, the only gap is
    // the host that drops every packet.
    eventually("new routes", || {
        let snapshot = sim.ibmon("counters --json").run().json();
        let gaps = items(&snapshot["fabrics"][0]["gaps"]);
        if gaps.len() == 1 { Some(()) } else { None }
    });

    let verdict = sim.ibmon(check_with_state).run().exits(2).json();
    let mut found = warnings(&verdict);
    // Other ports may have dropped packets while the routes were broken.
    found.retain(|line| !line.starts_with("congestion") || line.contains("leaf0040"));
    let expected = [
        "link_lost leaf0030 null",
        "link_errors leaf0003 8",
        "link_lost leaf0011 9",
        "node_silent leaf0017 4",
        "link_flapping leaf0020 8",
        "congestion leaf0040 1",
    ];
    assert_eq!(found, expected);
    sim.ibmon("events --state-dir state")
        .ok()
        .says("leaf0030 has left the fabric")
        .says("finding_opened");
}

#[test]
fn the_daemon_serves_findings_and_events_and_misses_its_subnet_manager() {
    let sim = Sim::new(&with_slow_host(&fat_tree("12 --radix 8")));
    let daemon = sim.daemon("");
    let url = daemon.url();
    let ask = |command: &str| sim.work.ibmon(&format!("{command} --url {url}")).run();

    daemon.json_until("/api/v1/findings", |verdict| verdict["status"] == "warning");
    ask("check")
        .exits(1)
        .says("WARNING link_degraded: leaf0002 port 1 to node00005 mlx5_0 port 1")
        .says("running at 1X HDR; its 11 sibling links run at 4X HDR");
    let metrics = daemon.fetch("/metrics").body;
    assert!(metrics.contains("ibmon_findings{fabric=\"ibsim0:1\",severity=\"warning\"} 1\n"));
    ask("counters node00005").exits(0).says("read 1 of 1");

    Command::new("kill").args(["-9", &sim.sm_pid]).ok();
    daemon.json_until("/api/v1/findings", |verdict| {
        verdict["findings"][0]["check"] == "sm_missing"
    });
    ask("events").exits(0).says("critical sm_missing");

    drop(daemon);
    ask("check").exits(3).says("IBMON UNKNOWN - cannot ask");
}

#[test]
fn a_silence_holds_until_its_date() {
    let silence_until = |date: &str| {
        format!(
            "[[check.silence]]\n\
             id = 'link_degraded/0xb8cef603000000e0:1'\n\
             reason = 'on order'\n\
             until = {date}"
        )
    };
    let desk = Desk::with(&[
        ("slow", &with_slow_host(&fat_tree("12 --radix 8"))),
        ("current.toml", &silence_until("2999-01-01")),
        ("expired.toml", &silence_until("'2020-01-01'")),
    ]);
    desk.ibmon("check --from slow --config expired.toml")
        .run()
        .exits(1);
    desk.ibmon("check --from slow --config current.toml")
        .ok()
        .says("Not shown: 1 silenced finding");
    desk.ibmon("check --all --from slow --config current.toml")
        .ok()
        .says("SILENCED link_degraded")
        .says("on order");
}

/// A healthy fabric in the file `good`, and a cabling plan that it differs from in `plan.csv`.
fn desk_with_fabric_and_plan() -> Desk {
    let desk = Desk::with(&[("good", &fat_tree("12 --radix 8"))]);
    desk.write("plan.csv", "spine0001,1,leaf0002,5\n");
    desk
}

#[test]
fn a_file_is_checked_by_itself_and_against_a_plan() {
    let desk = desk_with_fabric_and_plan();
    desk.ibmon("check --from good")
        .ok()
        .says("read 0 of 48 ports, so no counters were judged");
    desk.ibmon("check --from good --expect plan.csv")
        .run()
        .exits(1)
        .says("miscabled")
        .says("should be on");
}

#[test]
fn whatever_prevents_a_check_is_unknown() {
    let desk = desk_with_fabric_and_plan();
    for line in [
        "check",
        "check --no-such-flag",
        "check --from absent",
        "check --json --from good --threshold-file plan.csv",
    ] {
        desk.ibmon(line).run().exits(3);
    }
}

#[test]
fn a_counter_over_its_limit_in_the_threshold_file_is_a_warning() {
    let sim = Sim::small();
    sim.set("leaf0001", 2, "PortRcvSwitchRelayErrors", 101);
    sim.write("limits", "# ours\nPortRcvSwitchRelayErrors=100\n");
    sim.ibmon("check --window 100ms --threshold-file limits")
        .run()
        .exits(1)
        .says("over the threshold file's limit: PortRcvSwitchRelayErrors 101 (limit 100)");
}

#[test]
fn it_resets_only_once_its_verdict_is_written() {
    let sim = Sim::small();
    sim.set("leaf0001", 2, "SymbolErrorCounter", 60_000);
    let symbol_errors = || {
        let snapshot = sim.ibmon("counters --json").ok().json();
        port(&snapshot, "leaf0001", 2)["counters"]["SymbolErrorCounter"].clone()
    };
    sim.ibmon("check --window 100ms --reset-threshold 80 -o /dev/null/verdict")
        .run()
        .exits(3);
    assert_eq!(symbol_errors(), 60_000);
    sim.ibmon("check --window 100ms --reset-threshold 80").ok();
    assert_eq!(symbol_errors(), 0);
}
