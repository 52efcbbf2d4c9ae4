//! Two daemons on different hosts of one fabric.

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Alertmanager, Daemon, Prometheus, Run, Sim, Webhook, items, wait_until};

fn monitors(sim: &Sim, config: &str) -> [Daemon; 2] {
    sim.write(
        "ibmon.toml",
        format!("[fabrics]\ncompute = ['ibsim0']\n{config}"),
    );
    ["node00001", "node00005"].map(|host| {
        let line = format!(
            "daemon --listen 127.0.0.1:0 --interval 300ms --config ibmon.toml --state-dir {host}"
        );
        let daemon = sim.daemon_from(sim.ibmon(&line).env("SIM_HOST", sim.host_id(host)));
        daemon.wait_for_sweeps(2);
        daemon
    })
}

/// What Alertmanager has passed on, in short and in order of their names.
fn pages(pager: &Webhook) -> Vec<String> {
    let in_short = |alert: &Value| {
        let labels = &alert["labels"];
        let route = if labels["job"].is_string() {
            "scraped"
        } else {
            "sent"
        };
        format!("{} {} {route}", alert["status"], labels["alertname"]).replace('"', "")
    };
    let bodies = pager.bodies();
    let mut pages: Vec<String> = bodies
        .iter()
        .flat_map(|it| items(&it["alerts"]))
        .map(in_short)
        .collect();
    pages.sort();
    pages
}

#[test]
fn a_fault_pages_once_and_the_loss_of_one_monitor_pages_for_that_alone() {
    let sim = Sim::small();
    let pager = Webhook::start();
    let alertmanager = Alertmanager::sending_to(&pager.url);
    let address = &alertmanager.address;
    let [first, second] = monitors(
        &sim,
        &format!("[[notify]]\nformat = 'alertmanager'\nurl = 'http://{address}'"),
    );
    let prometheus =
        Prometheus::alerting_soon_of_lost_monitors(&[&first.address, &second.address], address);
    prometheus.query("count(up == 1) == 2");

    sim.unlink("leaf0003", 5);
    prometheus.query("count(ibmon_finding_info{check='link_lost'}) == 2");
    wait_until("both alerts", || pages(&pager).len() >= 2);
    first.process.signal(Signal::KILL);
    wait_until("the loss", || pages(&pager).len() >= 3);
    second.wait_for_sweeps(10);
    assert_eq!(
        pages(&pager),
        [
            "firing IbmonDown scraped",
            "firing InfinibandFinding scraped",
            "firing InfinibandFinding sent"
        ]
    );

    sim.console(&format!("ReLink {}[5]", sim.id("leaf0003")));
    wait_until("both repairs", || {
        pages(&pager)
            .iter()
            .filter(|it| it.starts_with("resolved"))
            .count()
            == 2
    });
}

#[test]
fn a_question_goes_to_one_that_is_fresh_and_a_change_to_both_with_its_own_token() {
    let sim = Sim::small();
    sim.write("operator", "s3cret");
    sim.write("wrong", "other");
    let [mut first, second] = monitors(&sim, "[http]\noperator_token_file = 'operator'");
    let urls = format!("{},{}", first.url(), second.url());
    let first_address = first.address.clone();
    let ibmon = |line: &str| sim.ibmon(line).env("IBMON_URL", &urls).run();
    let add = |flags: &str| {
        ibmon(&format!(
            "silence add node00009 --for 1h --reason work {flags}"
        ))
    };

    add("").exits(1).says("operator_token_file");
    add("--token-file wrong").exits(1);
    sim.ibmon("silence add node00002 --for 1h --reason own --state-dir node00005")
        .ok();
    assert_eq!(
        add("--token-file operator --json").exits(0).json()["silences"][0]["id"],
        2
    );
    ibmon("silence remove 2 --token-file operator").exits(0);
    for (host, count) in [("node00001", 0), ("node00005", 1)] {
        let list = sim
            .ibmon(&format!("silence list --json --state-dir {host}"))
            .ok()
            .json();
        assert_eq!(items(&list["silences"]).len(), count);
    }

    first.process.terminate();
    ibmon("check --fabric compute").exits(0);
    let missed = ibmon("repaired node00009 --token-file operator")
        .exits(3)
        .says(&first_address);
    assert!(!missed.err.contains("s3cret") && !second.process.log().contains("s3cret"));
    ibmon("events --kind repaired").exits(0).says("node00009");
}

#[test]
fn without_an_operators_token_http_changes_nothing() {
    let sim = Sim::small();
    sim.write("reader", "s3cret");
    sim.write("ibmon.toml", "[http]\ntoken_file = 'reader'");
    let daemon = sim.daemon("--config ibmon.toml");
    let line = format!(
        "repaired node00002 --url {} --token-file reader",
        daemon.url()
    );
    sim.ibmon(&line)
        .run()
        .exits(1)
        .says("takes no changes over HTTP");
}
