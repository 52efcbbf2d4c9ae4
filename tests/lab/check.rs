use serde_json::Value;

use crate::harness::{Desk, Run, Sim, fat_tree, items, port};

/// Each as its check and its first end.
fn warnings(verdict: &Value) -> Vec<String> {
    let findings = items(&verdict["findings"])
        .iter()
        .filter(|finding| finding["severity"] != "info");
    findings
        .map(|finding| {
            format!(
                "{} {} {}",
                finding["check"], finding["ends"][0]["name"], finding["ends"][0]["port"]
            )
            .replace('"', "")
        })
        .collect()
}

fn with_slow_host(net: &str) -> String {
    net.lines()
        .map(|line| {
            if line.contains("(c42a10300000051)") {
                line.replace("4xHDR", "1xHDR") + "\n"
            } else {
                format!("{line}\n")
            }
        })
        .collect()
}

#[test]
fn faults_are_named_at_their_cables_and_a_healthy_fabric_is_ok() {
    let sim = Sim::start(&fat_tree("300 --radix 12"), true);
    sim.set("leaf0007", 2, "SymbolErrorCounter", 500);
    let healthy = sim
        .ibmon("check --window 200ms")
        .ok()
        .says("are not rising");
    assert!(
        healthy
            .out
            .starts_with("IBMON OK - read 1848 of 1848 ports | critical=0 warning=0 "),
        "{}",
        healthy.out
    );
    let check = "check --json --window 200ms --state-dir state";
    sim.ibmon(check).ok();

    sim.set("leaf0003", 8, "SymbolErrorCounter", 60_000);
    sim.set("node00014", 1, "PortRcvRemotePhysicalErrors", 90);
    sim.set("spine0020", 2, "LinkDownedCounter", 9);
    sim.set("leaf0040", 1, "PortXmitDiscards", 700);
    sim.console(&format!("Unlink {}[9]", sim.id("leaf0011")));
    sim.console(&format!("Unlink {}", sim.id("leaf0030")));
    sim.console(&format!("Error {} 100", sim.id("node00100")));
    // The subnet manager needs a moment to route around the losses.
    crate::harness::eventually("new routes", || {
        Some(()).filter(|()| {
            items(&sim.ibmon("counters --json").run().json()["fabrics"][0]["gaps"]).len() == 1
        })
    });
    let verdict = sim.ibmon(check).run().exits(2).json();
    let found: Vec<_> = warnings(&verdict)
        .into_iter()
        .filter(|line| !line.starts_with("congestion") || line.contains("leaf0040"))
        .collect();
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
    let sim = Sim::start(&with_slow_host(&fat_tree("12 --radix 8")), true);
    let daemon = sim.daemon("");
    daemon.json_until("/api/v1/findings", |verdict| verdict["status"] == "warning");
    let ask = |command: &str| {
        sim.work
            .ibmon(&format!("{command} --url {}", daemon.url()))
            .run()
    };
    ask("check")
        .exits(1)
        .says("WARNING link_degraded: leaf0002 port 1 to node00005 mlx5_0 port 1")
        .says("running at 1X HDR; its 11 sibling links run at 4X HDR");
    assert!(
        daemon
            .get("/metrics")
            .1
            .contains("ibmon_findings{fabric=\"ibsim0:1\",severity=\"warning\"} 1\n")
    );
    ask("counters node00005").exits(0).says("read 1 of 1");

    std::process::Command::new("kill")
        .args(["-9", &sim.sm_pid])
        .ok();
    daemon.json_until("/api/v1/findings", |verdict| {
        verdict["findings"][0]["check"] == "sm_missing"
    });
    ask("events").exits(0).says("critical sm_missing");
    let url = daemon.url();
    drop(daemon);
    sim.work
        .ibmon(&format!("check --url {url}"))
        .run()
        .exits(3)
        .says("IBMON UNKNOWN - cannot ask");
}

#[test]
fn files_are_checked_with_plans_thresholds_and_silences() {
    let silence = |until| {
        format!(
            "[[check.silence]]\nid = 'link_degraded/0xb8cef603000000e0:1'\nreason = 'on order'\nuntil = {until}"
        )
    };
    let net = fat_tree("12 --radix 8");
    let desk = Desk::with(&[
        ("good", &net),
        ("slow", &with_slow_host(&net)),
        ("new.toml", &silence("2999-01-01")),
        ("old.toml", &silence("'2020-01-01'")),
    ]);
    desk.ibmon("check --from good")
        .ok()
        .says("read 0 of 48 ports, so no counters were judged");
    desk.ibmon("check --from slow --config old.toml")
        .run()
        .exits(1);
    desk.ibmon("check --from slow --config new.toml")
        .ok()
        .says("SILENCED link_degraded")
        .says("on order");
    desk.write("plan.csv", "spine0001,1,leaf0002,5\n");
    desk.ibmon("check --from good --expect plan.csv")
        .run()
        .exits(1)
        .says("miscabled")
        .says("should be on");
    for line in [
        "check",
        "check --no-such-flag",
        "check --from absent",
        "check --json --from good --threshold-file plan.csv",
    ] {
        desk.ibmon(line).run().exits(3);
    }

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
    let count = || {
        port(&sim.ibmon("counters --json").ok().json(), "leaf0001", 2)["counters"]["SymbolErrorCounter"]
            .clone()
    };
    sim.ibmon("check --window 100ms --reset-threshold 80 -o /dev/null/verdict")
        .run()
        .exits(3);
    assert_eq!(count(), 60_000);
    sim.ibmon("check --window 100ms --reset-threshold 80").ok();
    assert_eq!(count(), 0);
}
