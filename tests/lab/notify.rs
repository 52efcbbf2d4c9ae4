//! Notifications, silences and the event log, as an administrator meets them.

use serde_json::Value;

use crate::{
    harness::{
        Alertmanager, Daemon, Prometheus, Run, Sim, Webhook, eventually, free_port, items,
        wait_until,
    },
    schemas::assert_fits,
};

const FLAGS: &str = "--config ibmon.toml --state-dir state";

fn ids(findings: &Value) -> Vec<&str> {
    items(findings)
        .iter()
        .map(|finding| finding["id"].as_str().unwrap())
        .collect()
}

fn until_status_is(daemon: &Daemon, status: &str) -> Value {
    daemon.json_until("/api/v1/findings", |verdict| verdict["status"] == status)
}

/// The status and check of each alert that Alertmanager has passed on. Only those that came by way
/// of Prometheus have a job.
fn passed_on(pager: &Webhook, has_job: bool) -> Vec<String> {
    let bodies = pager.bodies();
    let alerts = bodies.iter().flat_map(|body| items(&body["alerts"]));
    alerts
        .filter(|alert| alert["labels"]["job"].is_string() == has_job)
        .map(|alert| format!("{} {}", alert["status"], alert["labels"]["check"]).replace('"', ""))
        .collect()
}

#[test]
fn a_leafs_death_and_repair_reach_alertmanager_once_each_through_a_restart() {
    let sim = Sim::small();
    let pager = Webhook::start();
    let alertmanager = Alertmanager::sending_to(&pager.url);
    sim.write(
        "ibmon.toml",
        format!(
            "[[notify]]\nformat = 'alertmanager'\nurl = 'http://{}'",
            alertmanager.address
        ),
    );
    let line = format!(
        "daemon {FLAGS} --interval 500ms --listen 127.0.0.1:{}",
        free_port()
    );
    let mut daemon = sim.daemon_from(&mut sim.ibmon(&line));
    let prometheus = Prometheus::alerting(&daemon.address, &alertmanager.address);
    prometheus.query("ibmon_findings");
    let until_both_have = |count| {
        wait_until("the alerts", || {
            [false, true]
                .iter()
                .all(|&has_job| passed_on(&pager, has_job).len() >= count)
        });
    };

    sim.console(&format!("Unlink {}", sim.id("leaf0003")));
    until_both_have(1);
    assert_eq!(daemon.process.terminate(), Some(0));
    prometheus.query("max_over_time(up[4s]) == 0");
    let daemon = sim.daemon_from(&mut sim.ibmon(&line));
    prometheus.query("min_over_time(up[4s]) == 1");
    for has_job in [false, true] {
        assert_eq!(passed_on(&pager, has_job), ["firing link_lost"]);
    }

    sim.console(&format!("ReLink {}", sim.id("leaf0003")));
    until_both_have(2);
    daemon.wait_for_sweeps(6);
    for has_job in [false, true] {
        assert_eq!(
            passed_on(&pager, has_job),
            ["firing link_lost", "resolved link_lost"]
        );
    }
    for body in pager.bodies() {
        let annotations = &body["alerts"][0]["annotations"];
        assert_eq!(annotations["hosts"], "node[00009-00012]");
        assert!(
            annotations["summary"]
                .as_str()
                .unwrap()
                .starts_with("link_lost at leaf0003")
        );
    }
}

#[test]
fn what_a_receiver_missed_is_kept_through_a_restart_and_its_address_is_secret() {
    let sim = Sim::small();
    let hook = Webhook::start();
    let slack = Webhook::start();
    let config = format!(
        "[[notify]]\nurl = '{}'\n\
         [[notify]]\nformat = 'slack'\nurl = '{}'\n\
         [[notify]]\nname = 'file'\ncommand = ['tee', '-a', 'told']",
        hook.url, slack.url
    );
    sim.write("ibmon.toml", config);
    hook.set_refusing(true);
    let mut daemon = sim.daemon(FLAGS);
    daemon.wait_for_first_sweep();
    sim.console(&format!("Unlink {}", sim.id("spine0002")));
    let verdict = until_status_is(&daemon, "critical");
    wait_until("the failure in the metrics", || {
        daemon
            .fetch("/metrics")
            .body
            .contains("ibmon_writer_up{writer=\"notify:json\"} 0")
    });
    let text = eventually("Slack's message", || slack.bodies().pop())["text"].to_string();
    assert!(
        text.contains("CRITICAL link_lost: spine0002") && text.contains("to do:"),
        "{text}"
    );
    daemon.process.terminate();
    assert!(!daemon.process.log().contains(Webhook::SECRET));

    hook.set_refusing(false);
    let mut daemon = sim.daemon(FLAGS);
    let body = eventually("what was owed", || hook.bodies().pop());
    assert_eq!(ids(&body["opened"]), ids(&verdict["findings"])[..1]);
    daemon.wait_for_sweeps(5);
    daemon.process.terminate();
    assert_eq!(hook.bodies().len(), 1);
    assert_eq!(slack.bodies().len(), 1);
    assert_eq!(
        serde_json::from_str::<Value>(&sim.read("told")).unwrap(),
        body
    );

    sim.ibmon("config test-notify --config ibmon.toml").ok();
    assert_eq!(hook.bodies().len(), 2);
}

#[test]
fn a_silence_covers_its_hosts_alone_and_what_outlasts_it_is_announced() {
    let sim = Sim::small();
    let hook = Webhook::start();
    sim.write("ibmon.toml", format!("[[notify]]\nurl = '{}'", hook.url));
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_first_sweep();
    let silence = |line: &str| {
        sim.ibmon(&format!("silence {line} --state-dir state --json"))
            .run()
    };
    silence("add nod00005 --for 4h --reason typo").exits(2);
    assert_fits(
        "silences",
        &silence("add node0000[5-6] --for 4h --reason work")
            .exits(0)
            .out,
    );
    daemon.wait_for_sweeps(2);

    // These are the switch's ends of the cables of node00005 and node00007.
    sim.set("leaf0002", 1, "SymbolErrorCounter", 60_000);
    let verdict = daemon.json_until("/api/v1/findings", |verdict| {
        verdict["silenced"][0].is_object()
    });
    assert_eq!(verdict["status"], "ok");
    sim.set("leaf0002", 3, "SymbolErrorCounter", 60_000);
    let first = eventually("the other host's finding", || hook.bodies().pop());
    assert_eq!(first["opened"][0]["hosts"][0], "node00007");
    assert_eq!(items(&first["opened"]).len(), 1);

    silence("remove 1").exits(0);
    let second = eventually("the finding that is left", || {
        hook.bodies().into_iter().nth(1)
    });
    assert_eq!(ids(&second["opened"]), ids(&verdict["silenced"]));
    assert!(items(&silence("list").json()["silences"]).is_empty());
}

#[test]
fn the_log_is_narrowed_by_name_and_kind_and_ranks_the_cables() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(2);
    sim.set("leaf0002", 1, "SymbolErrorCounter", 70);
    sim.unlink("leaf0003", 2);
    daemon.json_until("/api/v1/events", |log| log["events"][0].is_object());
    daemon.wait_for_sweeps(3);

    for source in [
        "--state-dir state".to_owned(),
        format!("--url {}", daemon.url()),
    ] {
        let events = |line: &str| sim.ibmon(&format!("events {line} {source}")).ok();
        let rows = events("node00010 --kind link_down --format csv").out;
        assert_eq!(rows.lines().count(), 2, "{rows}");
        assert!(items(&events("node00001 --json").json()["events"]).is_empty());
        assert!(items(&events("--until 1h --json").json()["events"]).is_empty());

        let summary = events("--summary --json");
        assert_fits("events-summary", &summary.out);
        let cables = &summary.json()["cables"];
        assert_eq!(items(cables).len(), 2);
        assert_eq!(cables[0]["falls"], 1);
        assert_eq!(cables[1]["errors"], 70);
        events("--summary").says("node00010").says("node00005");
    }
}

/// Each id that the receiver has been told of under that key.
fn told(hook: &Webhook, key: &str) -> Vec<String> {
    let bodies = hook.bodies();
    bodies
        .iter()
        .flat_map(|body| ids(&body[key]))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_fault_that_spreads_or_is_partly_mended_is_neither_closed_nor_announced_again() {
    let sim = Sim::small();
    let hook = Webhook::start();
    sim.write(
        "ibmon.toml",
        format!(
            "[check]\nhost_grace = '1s'\n[[notify]]\nurl = '{}'",
            hook.url
        ),
    );
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_sweeps(2);
    let settle = |command: &str, leaf: &str, ports: &[u8]| {
        let lines: Vec<_> = ports
            .iter()
            .map(|port| format!("{command} {}[{port}]", sim.id(leaf)))
            .collect();
        sim.console(&lines.join("\n"));
        daemon.wait_for_sweeps(15);
    };

    settle("Unlink", "leaf0002", &[1, 2, 3, 4]);
    let opened = told(&hook, "opened");
    assert_eq!(opened.len(), 1);
    settle("ReLink", "leaf0002", &[1]);
    assert_eq!(told(&hook, "opened"), opened);
    assert!(told(&hook, "closed").is_empty());
    settle("ReLink", "leaf0002", &[2, 3, 4]);
    wait_until("the group's end", || {
        told(&hook, "closed").contains(&opened[0])
    });

    settle("Unlink", "leaf0003", &[5]);
    let cable = told(&hook, "opened").pop().unwrap();
    settle("Unlink", "leaf0003", &[6, 7, 8]);
    until_status_is(&daemon, "critical");
    assert!(!told(&hook, "closed").contains(&cable));
}

#[test]
fn an_outage_that_alertmanager_missed_still_fires_there() {
    let sim = Sim::small();
    let hook = Webhook::start();
    hook.set_refusing(true);
    sim.write(
        "ibmon.toml",
        format!("[[notify]]\nformat = 'alertmanager'\nurl = '{}'", hook.url),
    );
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_sweeps(2);
    sim.console(&format!("Unlink {}", sim.id("spine0002")));
    until_status_is(&daemon, "critical");
    daemon.wait_for_sweeps(5);
    sim.console(&format!("ReLink {}", sim.id("spine0002")));
    until_status_is(&daemon, "ok");
    hook.set_refusing(false);

    let alerts = eventually("the alert", || hook.bodies().pop());
    let ends_at: jiff::Timestamp = alerts[0]["endsAt"].as_str().unwrap().parse().unwrap();
    assert!(ends_at > jiff::Timestamp::now());
}
