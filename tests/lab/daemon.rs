//! `ibmon daemon`: its files, its reloads, and its life under systemd.

use std::{fs, os::unix::net::UnixDatagram, process::Command, time::Duration};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Background, Desk, Run, Sim, ibmon, items, port, project, wait_until};

#[test]
fn it_writes_snapshots_follows_the_fabric_and_ends_well() {
    let sim = Sim::small();
    let config = "
        [fabrics]
        compute = ['ibsim0']
        [snapshots]
        keep = '1h'
        [forcegraph]
        dir = 'd3'";
    sim.write("ibmon.toml", config);
    let mut daemon =
        sim.daemon("--config ibmon.toml --snapshot-dir snapshots --reset-threshold 80");
    daemon.snapshot_until(|snapshot| snapshot["fabrics"][0]["name"] == "compute");

    // A full counter is reset, and lives on in its total.
    sim.set("leaf0002", 1, "SymbolErrorCounter", 65_535);
    daemon.snapshot_until(|snapshot| {
        let port = port(snapshot, "leaf0002", 1);
        port["totals"]["SymbolErrorCounter"] == 65_535
            && port["counters"]["SymbolErrorCounter"] == 0
    });

    sim.unlink("leaf0003", 4);
    daemon.snapshot_until(|snapshot| {
        port(snapshot, "leaf0003", 4)["last_remote"]["name"] == "node00012 mlx5_0"
    });

    // A sick fabric does not make the daemon unhealthy.
    Command::new("kill").args(["-9", &sim.sm_pid]).ok();
    daemon.process.logs("critical sm_missing");
    assert_eq!(daemon.fetch("/healthz").status, 200);
    assert_eq!(daemon.process.terminate(), Some(0));

    let latest: Value = serde_json::from_str(&sim.read("snapshots/latest.json")).unwrap();
    assert_eq!(port(&latest, "leaf0003", 4)["state"], "down");
    assert_eq!(fs::read_dir(sim.path("snapshots")).unwrap().count(), 2);

    let mut graph_files = fs::read_dir(sim.path("d3")).unwrap();
    let graph_file = graph_files.next().unwrap().unwrap().path();
    assert!(graph_file.to_str().unwrap().ends_with("-ibsim0-p1.json"));
    let graph: Value = serde_json::from_slice(&fs::read(graph_file).unwrap()).unwrap();
    assert_eq!(items(&graph["links"]).len(), 23);
    assert_eq!(graph["nodes"][0]["id"], "0c42a10300000010");
}

#[test]
fn it_takes_a_good_config_keeps_the_old_over_a_bad_one_and_watches_the_name_map() {
    let sim = Sim::small();
    sim.write("ibmon.toml", "node_name_map = 'names'");
    sim.write("names", "");
    let daemon = sim.daemon("--config ibmon.toml");
    sim.write("names", "0x0c42a10300000020 \"login\"\r\n");
    daemon.snapshot_until(|snapshot| port(snapshot, "login", 1).is_object());

    sim.write("ibmon.toml", "[sweep]\ncountrs = 'switches'");
    daemon.process.signal(Signal::HUP);
    let reason = daemon.process.logs("keeping the old config");
    assert!(reason.contains("line 2: unknown key `countrs`; did you mean `counters`?"));

    sim.write("ibmon.toml", "[sweep]\ncounters = 'switches'");
    daemon.process.signal(Signal::HUP);
    daemon.snapshot_until(|snapshot| {
        let host_port = port(snapshot, "node00002", 1);
        host_port["state"] == "active" && host_port["counters"].is_null()
    });
}

fn sweeps_in(metrics: &str) -> u32 {
    let mut lines = metrics.lines();
    let line = lines
        .find(|line| line.starts_with("ibmon_sweeps_total"))
        .unwrap();
    let (_series, value) = line.rsplit_once(' ').unwrap();
    value.parse().unwrap()
}

#[test]
fn scrapes_get_the_last_result_while_a_sweep_outlasts_the_interval() {
    let sim = Sim::small();
    let mut command = sim.ibmon("daemon --listen 127.0.0.1:0 --interval 100ms");
    command
        .env("MADTAP_SERVICE_US", "20000")
        .env("MADTAP_STATS", "stats");
    let mut daemon = sim.daemon_from(&mut command);
    daemon.wait_for_first_sweep();

    wait_until("a fourth sweep", || {
        let metrics = daemon.fetch("/metrics").body;
        let ports = metrics.matches("\nibmon_port_symbol_error_total{").count();
        assert_eq!(ports, 48);
        sweeps_in(&metrics) >= 4
    });
    daemon.process.terminate();
    assert_eq!(sim.stats()["max_per_agent"], 2);
}

/// `command`, run so that `WATCHDOG_PID` is its own. systemd sets that between fork and exec.
fn with_watchdog_pid(command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "WATCHDOG_PID=$$ exec \"$@\"", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    for (key, value) in command.get_envs() {
        shell.env(key, value.unwrap());
    }
    shell
}

#[test]
fn with_no_adapter_it_is_ready_feeds_the_watchdog_and_says_so_once() {
    let desk = Desk::with(&[]);
    let systemd = UnixDatagram::bind(desk.path("notify")).unwrap();
    systemd
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let mut command = ibmon(&["daemon", "--listen", "off", "--interval", "100ms"]);
    command
        .env("NOTIFY_SOCKET", desk.path("notify"))
        .env("WATCHDOG_USEC", "800000")
        .env("STATE_DIRECTORY", desk.root());
    let mut daemon = Background::start(&mut with_watchdog_pid(&command), desk.root());

    for expected in ["READY=1", "WATCHDOG=1", "WATCHDOG=1"] {
        let mut message = [0; 64];
        systemd.recv(&mut message).unwrap();
        assert!(message.starts_with(expected.as_bytes()));
    }
    wait_until("the state", || desk.path("state.db").exists());
    assert_eq!(daemon.terminate(), Some(0));
    assert_eq!(daemon.log().matches("no InfiniBand adapter").count(), 1);
}

#[test]
fn the_unit_passes_systemd_analyze() {
    let shipped = fs::read_to_string(project("packaging/ibmon.service")).unwrap();
    let unit = shipped.replace("/usr/bin/ibmon", env!("CARGO_BIN_EXE_ibmon"));
    let desk = Desk::with(&[
        ("ibmon.service", &unit),
        (
            "ibmon-modules.service",
            include_str!("../../packaging/ibmon-modules.service"),
        ),
    ]);
    let verdict = Command::new("systemd-analyze")
        .args(["verify", "--man=no"])
        .arg(desk.path("ibmon.service"))
        .ok();
    assert!(!verdict.err.contains("ibmon"), "{}", verdict.err);
}
