use std::{fs, path::Path, process::Stdio, thread, time::Duration};

use crate::{
    HOSTILE_NAMES,
    harness::{Background, Desk, Run, Sim, ibmon, nodes},
    hostile_sim,
};

fn add_adapter(root: &Path, name: &str, link_layer: &str) {
    let (guid, gid) = (
        "0002:c903:0000:0001",
        "fe80:0000:0000:0000:0002:c903:0000:0002",
    );
    let device = [
        ("node_type", "1: CA"),
        ("node_guid", guid),
        ("sys_image_guid", guid),
    ];
    let port = [
        ("link_layer", link_layer),
        ("state", "4: ACTIVE"),
        ("phys_state", "5: LinkUp"),
        ("lid", "0x1"),
        ("lid_mask_count", "0"),
        ("sm_lid", "0x1"),
        ("sm_sl", "0"),
        ("rate", "100 Gb/sec (4X EDR)"),
        ("cap_mask", "0x0"),
        ("gids/0", gid),
        ("pkeys/0", "0xffff"),
    ];
    for (directory, files) in [("", &device[..]), ("ports/1", &port)] {
        files.iter().for_each(|(file, text)| {
            put(
                &root
                    .join("sys/class/infiniband")
                    .join(name)
                    .join(directory)
                    .join(file),
                text,
            )
        });
    }
}

fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("{text}\n")).unwrap();
}

#[test]
fn each_thing_that_a_host_can_lack_gets_one_clear_line() {
    let root = tempfile::tempdir().unwrap();
    let refuses = |args: &[&str], code, words| {
        let ran = ibmon(args)
            .env("FAKEHOST_ROOT", root.path())
            .run()
            .exits(code)
            .says(words);
        assert_eq!(
            (ran.err.lines().count(), ran.out.as_str()),
            (1, ""),
            "{}",
            ran.err
        );
    };
    refuses(&["discover"], 1, "no InfiniBand adapter");
    add_adapter(root.path(), "mlx5_0", "Ethernet");
    refuses(&["discover"], 1, "mlx5_0:1 is in Ethernet mode");
    add_adapter(root.path(), "mlx5_1", "InfiniBand");
    refuses(&["counters"], 1, "modprobe ib_umad");
    refuses(
        &["counters", "-C", "mlx4_0"],
        2,
        "no device mlx4_0; choose among mlx5_0:1, mlx5_1:1",
    );
    for (file, text) in [
        ("abi_version", "5"),
        ("umad0/ibdev", "mlx5_1"),
        ("umad0/port", "1"),
    ] {
        put(
            &root.path().join("sys/class/infiniband_mad").join(file),
            text,
        );
    }
    refuses(&["discover"], 1, "run ibmon as root");
}

#[test]
fn a_port_that_never_opens_is_logged_once() {
    let root = tempfile::tempdir().unwrap();
    add_adapter(root.path(), "mlx5_0", "InfiniBand");
    let mut command = ibmon(&[
        "daemon",
        "--listen",
        "off",
        "--interval",
        "100ms",
        "--state-dir",
    ]);
    let mut daemon = Background::start(
        command.arg(root.path()).env("FAKEHOST_ROOT", root.path()),
        root.path(),
    );
    daemon.logs("modprobe ib_umad");
    // Time for several more tries.
    thread::sleep(Duration::from_secs(1));
    assert_eq!(
        (
            daemon.terminate(),
            daemon.log().matches("modprobe ib_umad").count()
        ),
        (Some(0), 1)
    );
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
    let table = sim.ibmon("discover --format csv").ok().out;
    let peers: Vec<_> = csv::Reader::from_reader(table.as_bytes())
        .records()
        .map(|row| row.unwrap()[6].to_owned())
        .collect();
    assert_eq!(
        (peers.len(), &peers[1], &peers[2]),
        (
            24,
            &HOSTILE_NAMES[0].to_owned(),
            &format!("'{}", HOSTILE_NAMES[1])
        )
    );
}

#[test]
fn output_goes_to_dated_files_and_a_closed_pipe_is_no_error() {
    let sim = Sim::small();
    sim.write("names", "0x0c42a10300000020 \"login\"\nnonsense\n");
    sim.ibmon("counters --node-name-map names -o snap-%Y.json")
        .ok()
        .says("names, line 2");
    assert!(
        sim.read(&format!("snap-{}.json", jiff::ZonedDateTime::now().year()))
            .contains("\"name\":\"login\"")
    );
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
    assert!(ended.status.success() && !String::from_utf8_lossy(&ended.stderr).contains("ibmon:"));
}

#[test]
fn housekeeping_works_with_no_adapter() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("ibmon.toml");
    fs::write(&path, ibmon(&["config", "default"]).ok().out).unwrap();
    ibmon(&["config", "check"]).arg(&path).ok().says("is valid");
    fs::write(&path, "[mad]\nm_key_file = 'absent'").unwrap();
    ibmon(&["config", "check"])
        .arg(&path)
        .run()
        .exits(2)
        .says("absent");
    ibmon(&["man"])
        .ok()
        .says("IBMON COUNTERS")
        .says("IBMON ZABBIX GET")
        .says("0 ok, 1 warning");
    ibmon(&["completions", "bash"])
        .ok()
        .says("--reset-threshold");
}
