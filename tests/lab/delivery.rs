//! Getting the news to a receiver that refuses it, is behind a proxy, or has another clock.

use std::fs;

use serde_json::Value;

use crate::harness::{Desk, Run, Sim, Webhook, eventually, free_port, items, wait_until};

const FLAGS: &str = "--config ibmon.toml --state-dir state";
const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];

fn places_opened(hook: &Webhook) -> Vec<Value> {
    let bodies = hook.bodies();
    let opened = bodies.iter().flat_map(|body| items(&body["opened"]));
    opened
        .map(|finding| finding["ends"][0]["name"].clone())
        .collect()
}

#[test]
fn a_refused_finding_is_dropped_and_holds_up_no_other() {
    let sim = Sim::small();
    let hook = Webhook::start();
    hook.answer_by(|body| {
        let is_refused = body.to_string().contains("leaf0002");
        if is_refused {
            "400 Bad Request"
        } else {
            "200 OK"
        }
    });
    sim.write("ibmon.toml", format!("[[notify]]\nurl = '{}'", hook.url));
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_sweeps(2);
    sim.unlink("leaf0002", 5);
    sim.unlink("leaf0003", 6);
    daemon.process.logs("dropped the news of link_lost/");
    sim.unlink("leaf0001", 7);
    wait_until("the later news", || places_opened(&hook).len() == 2);
    assert_eq!(places_opened(&hook), ["leaf0003", "leaf0001"]);
}

#[test]
fn a_receiver_that_asks_for_a_pause_gets_it() {
    let sim = Sim::small();
    let hook = Webhook::start();
    hook.answer_by(|_| "429 Too Many Requests\r\nRetry-After: 3000");
    sim.write("ibmon.toml", format!("[[notify]]\nurl = '{}'", hook.url));
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_sweeps(2);
    sim.unlink("leaf0002", 5);
    daemon.process.logs("the receiver answered 429");
    sim.unlink("leaf0003", 6);
    daemon.wait_for_sweeps(20);
    assert_eq!(hook.heads().len(), 1);
}

#[test]
fn an_alert_ends_by_the_clock_of_alertmanager() {
    let sim = Sim::small();
    let hook = Webhook::start();
    hook.answer_by(|_| "200 OK\r\nDate: Mon, 01 Jan 2024 12:00:00 GMT");
    let config = format!("[[notify]]\nformat = 'alertmanager'\nurl = '{}'", hook.url);
    sim.write("ibmon.toml", config);
    let daemon = sim.daemon(FLAGS);
    daemon.wait_for_sweeps(2);
    let wait_for_end_at = |time: &str| {
        eventually(time, || {
            hook.bodies()
                .pop()
                .filter(|alerts| alerts[0]["endsAt"] == time)
        })
    };
    sim.unlink("leaf0002", 5);
    wait_for_end_at("2024-01-01T16:00:00Z");
    sim.console(&format!("ReLink {}[5]", sim.id("leaf0002")));
    let alerts = wait_for_end_at("2024-01-01T11:59:55Z");
    assert_eq!(alerts[0]["startsAt"], alerts[0]["endsAt"]);
}

#[test]
fn only_the_proxy_of_its_scheme_is_used_and_a_password_is_decoded() {
    let hook = Webhook::start();
    let url = hook.url.replace("//", "//ops:p%40ss%2F@");
    let desk = Desk::with(&[("ibmon.toml", &format!("[[notify]]\nurl = '{url}'"))]);
    let dead_proxy = format!("127.0.0.1:{}", free_port());
    let test_with = |variables: &[(&str, &str)]| {
        let mut command = desk.ibmon("config test-notify --config ibmon.toml");
        for name in PROXY_VARIABLES {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command.envs(variables.iter().copied()).run()
    };
    let proxy = format!("http://me:hush@{dead_proxy}");

    test_with(&[("https_proxy", &proxy)]).exits(0);
    let head = hook.heads().pop().unwrap();
    let credentials: Vec<_> = head.iter().filter(|line| line.contains("Basic ")).collect();
    // That is `ops:p@ss/`.
    assert_eq!(credentials, ["authorization: Basic b3BzOnBAc3Mv"]);

    let ran = test_with(&[("http_proxy", &proxy)])
        .exits(1)
        .says(&dead_proxy);
    assert!(!format!("{ran:?}").contains("hush"));
    test_with(&[("http_proxy", &proxy), ("no_proxy", "127.0.0.1")]).exits(0);
}

#[test]
fn a_damaged_file_in_the_state_directory_is_a_finding_until_it_is_removed() {
    for file in ["jobs.db", "silences.json"] {
        let sim = Sim::small();
        let path = format!("state/{file}");
        sim.write(&path, "neither a database nor JSON, but long enough");
        sim.write("ibmon.toml", "");
        let daemon = sim.daemon(FLAGS);
        let verdict = daemon.json_until("/api/v1/findings", |it| it["status"] == "warning");
        assert_eq!(verdict["findings"][0]["check"], "monitor_state");
        assert!(verdict["findings"][0]["summary"].to_string().contains(file));
        let metrics = daemon.fetch("/metrics").body;
        assert!(metrics.contains("ibmon_faults{fabric=\"ibsim0:1\"} 1"));

        fs::remove_file(sim.path(&path)).unwrap();
        daemon.json_until("/api/v1/findings", |it| it["status"] == "ok");
    }
}

#[test]
fn a_damaged_record_of_the_open_findings_is_a_finding() {
    let sim = Sim::small();
    let check = || sim.ibmon("check --state-dir state --window 100ms").run();
    check().exits(0);
    let database = rusqlite::Connection::open(sim.path("state/state.db")).unwrap();
    assert_eq!(database.execute("UPDATE memos SET memo = '{'", []), Ok(1));
    drop(database);
    check()
        .exits(1)
        .says("record of the open findings was damaged");
    check().exits(0);
}
