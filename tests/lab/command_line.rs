//! What every command shares: its errors, its flags, and where its output goes.

use std::{process::Stdio, thread, time::Duration};

use crate::{
    HOSTILE_NAMES,
    harness::{Background, Desk, Run, Sim, nodes},
    hostile_sim,
};

/// Adds the files that libibumad reads to a made-up sysfs. The adapter has one active port.
fn add_adapter(host: &Desk, name: &str, link_layer: &str) {
    let files = [
        ("node_type", "1: CA"),
        ("node_guid", "0002:c903:0000:0001"),
        ("sys_image_guid", "0002:c903:0000:0001"),
        ("ports/1/link_layer", link_layer),
        ("ports/1/state", "4: ACTIVE"),
        ("ports/1/phys_state", "5: LinkUp"),
        ("ports/1/lid", "0x1"),
        ("ports/1/lid_mask_count", "0"),
        ("ports/1/sm_lid", "0x1"),
        ("ports/1/sm_sl", "0"),
        ("ports/1/rate", "100 Gb/sec (4X EDR)"),
        ("ports/1/cap_mask", "0x0"),
        ("ports/1/gids/0", "fe80:0000:0000:0000:0002:c903:0000:0002"),
        ("ports/1/pkeys/0", "0xffff"),
    ];
    for (file, text) in files {
        let path = format!("sys/class/infiniband/{name}/{file}");
        host.write(&path, format!("{text}\n"));
    }
}

/// Asserts that ibmon, on the made-up `host`, ends with one line on stderr and no output.
#[track_caller]
fn assert_refuses(host: &Desk, line: &str, code: i32, words: &str) {
    let mut command = host.ibmon(line);
    command.env("FAKEHOST_ROOT", host.root());
    let ran = command.run().exits(code).says(words);
    assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    assert_eq!(ran.out, "");
}

#[test]
fn each_thing_that_a_host_can_lack_gets_one_clear_line() {
    let host = Desk::with(&[]);
    assert_refuses(&host, "discover", 1, "no InfiniBand adapter");

    add_adapter(&host, "mlx5_0", "Ethernet");
    assert_refuses(&host, "discover", 1, "mlx5_0:1 is in Ethernet mode");

    add_adapter(&host, "mlx5_1", "InfiniBand");
    assert_refuses(&host, "counters", 1, "modprobe ib_umad");
    let choices = "no device mlx4_0; choose among mlx5_0:1, mlx5_1:1";
    assert_refuses(&host, "counters -C mlx4_0", 2, choices);

    // The module is loaded, but its device cannot be opened.
    host.write("sys/class/infiniband_mad/abi_version", "5\n");
    host.write("sys/class/infiniband_mad/umad0/ibdev", "mlx5_1\n");
    host.write("sys/class/infiniband_mad/umad0/port", "1\n");
    assert_refuses(&host, "discover", 1, "run ibmon as root");
}

#[test]
fn a_port_that_never_opens_is_logged_once() {
    let host = Desk::with(&[]);
    add_adapter(&host, "mlx5_0", "InfiniBand");
    let mut command = host.ibmon("daemon --listen off --interval 100ms --state-dir");
    command.arg(host.root()).env("FAKEHOST_ROOT", host.root());
    let mut daemon = Background::start(&mut command, host.root());
    daemon.logs("modprobe ib_umad");
    // Time for several more tries.
    thread::sleep(Duration::from_secs(1));
    assert_eq!(daemon.terminate(), Some(0));
    assert_eq!(daemon.log().matches("modprobe ib_umad").count(), 1);
}

#[test]
fn a_flag_that_would_be_ignored_is_refused() {
    let desk = Desk::with(&[]);
    for (line, code) in [
        ("check --url 127.0.0.1:0 --from saved", 3),
        ("counters --url 127.0.0.1:0 -C mlx5_0", 2),
        ("counters --from saved --reset-threshold 80", 2),
        ("top --url 127.0.0.1:0 --node-name-map names", 2),
    ] {
        desk.ibmon(line)
            .run()
            .exits(code)
            .says("cannot be used with");
    }
}

#[test]
fn hostile_names_stay_text() {
    let sim = hostile_sim();
    let snapshot = sim.ibmon("discover --json").ok().json();
    let names: Vec<_> = nodes(&snapshot)[1..6]
        .iter()
        .map(|node| node["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, HOSTILE_NAMES.map(|name| name.replace('\x1b', " ")));
    assert!(!sim.ibmon("counters").ok().out.contains('\x1b'));

    const PEER_NAME_COLUMN: usize = 6;
    let table = sim.ibmon("discover --format csv").ok().out;
    let peers: Vec<_> = csv::Reader::from_reader(table.as_bytes())
        .records()
        .map(|row| row.unwrap()[PEER_NAME_COLUMN].to_owned())
        .collect();
    assert_eq!(peers.len(), 24);
    assert_eq!(peers[1], HOSTILE_NAMES[0]);
    // The apostrophe keeps a spreadsheet from taking it for a formula.
    assert_eq!(peers[2], format!("'{}", HOSTILE_NAMES[1]));
}

#[test]
fn output_goes_to_dated_files_and_a_closed_pipe_is_no_error() {
    let sim = Sim::small();
    sim.write("names", "0x0c42a10300000020 \"login\"\nnonsense\n");
    sim.ibmon("counters --node-name-map names -o snap-%Y.json")
        .ok()
        .says("names, line 2");
    let year = jiff::ZonedDateTime::now().year();
    let snapshot = sim.read(&format!("snap-{year}.json"));
    assert!(snapshot.contains("\"name\":\"login\""));

    sim.ibmon("counters node0001")
        .run()
        .exits(2)
        .says("did you mean");

    let mut child = sim
        .ibmon("counters --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success());
    assert!(!String::from_utf8_lossy(&ended.stderr).contains("ibmon:"));
}

#[test]
fn housekeeping_works_with_no_adapter() {
    let desk = Desk::with(&[]);
    desk.write("ibmon.toml", desk.ibmon("config default").ok().out);
    desk.ibmon("config check ibmon.toml").ok().says("is valid");
    desk.write("ibmon.toml", "[mad]\nm_key_file = 'absent'");
    desk.ibmon("config check ibmon.toml")
        .run()
        .exits(2)
        .says("absent");

    desk.ibmon("man")
        .ok()
        .says("IBMON COUNTERS")
        .says("IBMON ZABBIX GET")
        .says("0 ok, 1 warning");
    desk.ibmon("completions bash")
        .ok()
        .says("--reset-threshold");
}
