use std::{fs, os::unix::net::UnixDatagram, process::Command, time::Duration};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Background, Run, Sim, eventually, ibmon, items, port, project};

#[test]
fn it_writes_snapshots_follows_the_fabric_and_ends_well() {
    let sim = Sim::small();
    sim.write(
        "ibmon.toml",
        "[fabrics]\ncompute = ['ibsim0']\n[snapshots]\nkeep = '1h'\n[forcegraph]\ndir = 'd3'\n",
    );
    let mut daemon =
        sim.daemon("--config ibmon.toml --snapshot-dir snapshots --reset-threshold 80");
    daemon.snapshot_until(|snapshot| snapshot["fabrics"][0]["name"] == "compute");
    sim.set("leaf0002", 1, "SymbolErrorCounter", 65_535);
    daemon.snapshot_until(|snapshot| {
        let port = port(snapshot, "leaf0002", 1);
        port["totals"]["SymbolErrorCounter"] == 65_535
            && port["counters"]["SymbolErrorCounter"] == 0
    });
    sim.console(&format!("Unlink {}[4]", sim.id("leaf0003")));
    daemon.snapshot_until(|snapshot| {
        port(snapshot, "leaf0003", 4)["last_remote"]["name"] == "node00012 mlx5_0"
    });

    Command::new("kill").args(["-9", &sim.sm_pid]).ok();
    daemon.process.logs("critical sm_missing");
    assert_eq!(
        (daemon.get("/healthz").0, daemon.process.terminate()),
        (200, Some(0))
    );

    let latest: Value = serde_json::from_str(&sim.read("snapshots/latest.json")).unwrap();
    assert_eq!(port(&latest, "leaf0003", 4)["state"], "down");
    assert_eq!(fs::read_dir(sim.path("snapshots")).unwrap().count(), 2);
    let graph = fs::read_dir(sim.path("d3"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(graph.to_str().unwrap().ends_with("-ibsim0-p1.json"));
    let graph: Value = serde_json::from_slice(&fs::read(graph).unwrap()).unwrap();
    assert_eq!(
        (items(&graph["links"]).len(), &graph["nodes"][0]["id"]),
        (23, &"0c42a10300000010".into())
    );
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
    assert!(
        daemon
            .process
            .logs("keeping the old config")
            .contains("line 2: unknown key `countrs`; did you mean `counters`?")
    );
    sim.write("ibmon.toml", "[sweep]\ncounters = 'switches'");
    daemon.process.signal(Signal::HUP);
    daemon.snapshot_until(|snapshot| {
        port(snapshot, "node00002", 1)["state"] == "active"
            && port(snapshot, "node00002", 1)["counters"].is_null()
    });
}

#[test]
fn scrapes_get_the_last_result_while_a_sweep_outlasts_the_interval() {
    let sim = Sim::small();
    let mut command = sim.ibmon("daemon --listen 127.0.0.1:0 --interval 100ms");
    let mut daemon = sim.daemon_from(
        command
            .env("MADTAP_SERVICE_US", "20000")
            .env("MADTAP_STATS", "stats"),
    );
    daemon.snapshot_until(|_| true);
    eventually("a fourth sweep", || {
        let metrics = daemon.get("/metrics").1;
        assert_eq!(
            metrics.matches("\nibmon_port_symbol_error_total{").count(),
            48
        );
        let sweeps = metrics
            .lines()
            .find(|line| line.starts_with("ibmon_sweeps_total"))
            .unwrap();
        (sweeps.rsplit(' ').next().unwrap().parse::<u32>().unwrap() >= 4).then_some(())
    });
    daemon.process.terminate();
    assert_eq!(sim.stats()["max_per_agent"], 2);
}

#[test]
fn with_no_adapter_it_is_ready_feeds_the_watchdog_and_says_so_once() {
    let directory = tempfile::tempdir().unwrap();
    let systemd = UnixDatagram::bind(directory.path().join("notify")).unwrap();
    systemd
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let mut command = ibmon(&["daemon", "--listen", "off", "--interval", "100ms"]);
    command
        .env("NOTIFY_SOCKET", directory.path().join("notify"))
        .env("WATCHDOG_USEC", "800000");
    // systemd sets WATCHDOG_PID between fork and exec.
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "WATCHDOG_PID=$$ exec \"$@\"", "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    shell
        .envs(command.get_envs().map(|(key, value)| (key, value.unwrap())))
        .env("STATE_DIRECTORY", directory.path());
    let mut daemon = Background::start(&mut shell, directory.path());
    for expected in ["READY=1", "WATCHDOG=1", "WATCHDOG=1"] {
        let mut message = [0; 64];
        systemd.recv(&mut message).unwrap();
        assert!(message.starts_with(expected.as_bytes()));
    }
    eventually("the state", || {
        directory.path().join("state.db").exists().then_some(())
    });
    assert_eq!(
        (
            daemon.terminate(),
            daemon.log().matches("no InfiniBand adapter").count()
        ),
        (Some(0), 1)
    );
}

#[test]
fn the_unit_passes_systemd_analyze() {
    let directory = tempfile::tempdir().unwrap();
    let unit = fs::read_to_string(project("packaging/ibmon.service")).unwrap();
    let path = directory.path().join("ibmon.service");
    fs::write(
        &path,
        unit.replace("/usr/bin/ibmon", env!("CARGO_BIN_EXE_ibmon")),
    )
    .unwrap();
    let verdict = Command::new("systemd-analyze")
        .args(["verify", "--man=no"])
        .arg(path)
        .ok();
    assert!(!verdict.err.contains("ibmon"), "{}", verdict.err);
}
