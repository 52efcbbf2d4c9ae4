//! An administrator's daily questions, each in one command.

use crate::harness::{Run, Sim, eventually, items};

#[test]
fn a_burn_in_lists_the_failed_cables_as_often_as_wanted() {
    let sim = Sim::small();
    sim.set("leaf0001", 1, "SymbolErrorCounter", 500);
    sim.ibmon("counters -o before.json").ok();
    sim.ibmon("check --baseline before.json").ok();

    sim.set("leaf0002", 3, "PortRcvErrors", 1);
    sim.set("leaf0001", 1, "SymbolErrorCounter", 0);
    for _ in 0..2 {
        sim.ibmon("check --baseline before.json -o bad.csv")
            .run()
            .exits(1);
        let work_list = sim.read("bad.csv");
        let rows: Vec<&str> = work_list.lines().skip(1).collect();
        assert_eq!(rows.len(), 2, "{work_list}");
        assert!(rows[0].starts_with("failed,") && rows[0].contains(",node00007,1,0,0,"));
        assert!(rows[1].starts_with("cleared,") && rows[1].contains("node00001"));
    }
    sim.ibmon("check node0000[2-3] --baseline before.json").ok();
}

#[test]
fn a_daemon_answers_for_a_slow_host_a_dead_one_and_the_others() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state");
    daemon.json_until("/api/v1/findings", |verdict| verdict["status"] == "ok");
    let ask = |line: &str| sim.work.ibmon(line).env("IBMON_URL", daemon.url()).run();

    sim.set("leaf0002", 3, "PortRcvErrors", 5000);
    sim.unlink("leaf0003", 2);
    eventually("both faults", || {
        let is_blamed = |host| ask(&format!("check {host}")).code != Some(0);
        (is_blamed("node00007") && is_blamed("node00010")).then_some(())
    });
    ask("show node00007")
        .exits(0)
        .says("PortRcvErrors")
        .says("link_errors");
    ask("show node00010")
        .exits(0)
        .says("Host node00010: down since ")
        .says("leaf0003")
        .says("node_lost");
    ask("check node[00001-00006,00011]").exits(0);
    ask("check node[00011-00013]")
        .exits(3)
        .says("found no node00013");

    let hosts = ask("list hosts leaf0003 --json").exits(0).json();
    let states: Vec<_> = items(&hosts["hosts"])
        .iter()
        .map(|host| &host["state"])
        .collect();
    assert_eq!(states, ["up", "down", "up", "up"]);
    assert!(
        ask("show nod00007")
            .exits(2)
            .err
            .contains("did you mean \"node00007\"?")
    );
    assert!(
        ask("list hosts n[1-99999999]")
            .exits(2)
            .err
            .contains("more than 100000")
    );
}

#[test]
fn a_file_wins_over_the_daemon_of_the_environment() {
    let sim = Sim::small();
    sim.ibmon("discover -o saved.json").ok();
    let mut list = sim.work.ibmon("list cables --from saved.json --format csv");
    let ran = list.env("IBMON_URL", "http://127.0.0.1:1").ok();
    assert_eq!(ran.out.lines().count(), 1 + 24);
}

#[test]
fn a_burn_in_through_a_daemon_keeps_its_silences() {
    let sim = Sim::small();
    sim.ibmon("counters -o before.json").ok();
    sim.set("leaf0002", 3, "PortRcvErrors", 1);
    let daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(2);
    let line = format!("check --all --baseline before.json --url {}", daemon.url());
    sim.ibmon(&line).run().exits(1);

    sim.ibmon("silence add node00007 --for 1h --reason swap --state-dir state")
        .ok();
    daemon.wait_for_sweeps(2);
    sim.ibmon(&line).ok().says("swap");
}
