//! The daemon, and what it tells a pager.

use serde_json::Value;

use super::{
    DEFAULT_PARTITION, activate_first_port, boot, leave_first_port_in_init, plug_storage_in,
    signal_subnet_manager, unplug_storage, wait_for_state,
};
use crate::harness::{Guest, items};

const URL: &str = "http://127.0.0.1:9315";
const CONFIG: &str = "
[sweep]
interval = '2s'
[fabrics]
compute = ['mlx5_0', 'mlx5_1']
storage = ['mlx5_2']
[state]
dir = '/run/state'
[[notify]]
command = ['/bin/sh', '-c', 'cat >>/run/paged; echo >>/run/paged']
";

fn start(guest: &Guest) {
    guest.ok("touch /run/paged; ibmon daemon --config ibmon.toml 2>>daemon.log & daemon=$!");
}

fn stop(guest: &Guest) {
    guest.ok("kill $daemon; wait $daemon");
}

fn fetch(path: &str) -> String {
    format!("curl -sS --noproxy '*' {URL}{path}")
}

/// Waits until the compute fabric has been swept that many more times.
fn wait_for_sweeps(guest: &Guest, count: u64) {
    let line = fetch("/metrics | sed -n 's/^ibmon_sweeps_total{fabric=\"compute\"} //p'");
    let sweeps = |text: &str| text.trim().parse::<u64>().ok();
    let first = sweeps(&guest.until(&line, |ran| sweeps(&ran.out).is_some()).out).unwrap();
    guest.until(&line, |ran| sweeps(&ran.out) >= Some(first + count));
}

#[track_caller]
fn wait_until_swept_from(guest: &Guest, adapter: &str) {
    guest.until(&fetch("/api/v1/fabrics"), |ran| {
        let snapshot: Value = serde_json::from_str(&ran.out).unwrap_or_default();
        let compute = &snapshot["fabrics"][0];
        compute["sources"][0]["ca"] == adapter && ran.out.contains("SymbolErrorCounter")
    });
}

/// The ids in one list, `opened` or `closed`, of all the messages so far.
fn paged(guest: &Guest, list: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for line in guest
        .ok("cat /run/paged")
        .out
        .lines()
        .filter(|line| !line.is_empty())
    {
        let message: Value = serde_json::from_str(line).unwrap();
        let findings = items(&message[list]).iter();
        ids.extend(findings.map(|finding| finding["id"].as_str().unwrap().to_owned()));
    }
    ids
}

#[test]
fn it_keeps_watch_whatever_ails_its_own_ports() {
    let guest = boot(&[]);
    guest.write("ibmon.toml", CONFIG);
    start(&guest);
    guest.until_it_says(&format!("ibmon check --url {URL}"), "IBMON OK");
    a_move_in_the_table_of_partitions_pages_nobody(&guest);
    an_alert_stays_open_through_a_restart_without_its_fabric(&guest);
    the_other_port_takes_over(&guest);
    stop(&guest);
}

fn a_move_in_the_table_of_partitions_pages_nobody(guest: &Guest) {
    let partitions = format!("{DEFAULT_PARTITION}Jobs=0x10,indx0 : ALL=full;\n");
    guest.ok(&format!(
        "echo '{}' >partitions.conf",
        partitions.replace('\n', " ")
    ));
    signal_subnet_manager(guest, "main", "HUP");
    guest.until_it_says("cat /sys/class/infiniband/mlx5_0/ports/1/pkeys/0", "0x8010");
    wait_for_sweeps(guest, 6);
    guest
        .ok(&format!("ibmon check --url {URL}"))
        .says("read 76 of 76 ports");
    assert_eq!(paged(guest, "opened"), [""; 0]);
}

fn an_alert_stays_open_through_a_restart_without_its_fabric(guest: &Guest) {
    const TRUNK: &str = r#""S-b8cef60500000030"[5]"#;
    guest.ok(&format!("FABRIC=storage sim 'Unlink {TRUNK}'"));
    guest.until_it_says("cat /run/paged", "link_lost");
    stop(guest);
    unplug_storage(guest);
    start(guest);
    wait_for_sweeps(guest, 6);
    let reason = "mlx5_2:1 is down";
    guest.ok(&fetch("/healthz")).says("storage").says(reason);
    guest.ok(&fetch("/api/v1/findings")).says(reason);
    guest
        .run(&format!("ibmon check --url {URL}"))
        .exits(3)
        .says(reason);
    guest
        .ok(&format!("ibmon events --url {URL}"))
        .says("local_port_lost");
    assert_eq!(paged(guest, "closed"), [""; 0]);

    guest.ok(&format!("FABRIC=storage sim 'ReLink {TRUNK}'"));
    plug_storage_in(guest);
    guest.until(&format!("ibmon check --url {URL}"), |ran| {
        ran.code == Some(0)
    });
    guest
        .ok(&format!("ibmon events --url {URL}"))
        .says("local_port_back");
}

fn the_other_port_takes_over(guest: &Guest) {
    leave_first_port_in_init(guest);
    wait_until_swept_from(guest, "mlx5_1");
    activate_first_port(guest);

    guest.ok("wire mlx5_1 loss=100");
    wait_until_swept_from(guest, "mlx5_0");
    wait_for_sweeps(guest, 6);
    guest.ok("wire mlx5_1");
    wait_for_state(guest, "mlx5_1", "ACTIVE");

    guest.ok("hca remove mlx5_0");
    wait_until_swept_from(guest, "mlx5_1");
    wait_for_sweeps(guest, 4);
    let snapshot = guest.ok(&fetch("/api/v1/fabrics")).json();
    assert_eq!(items(&snapshot["fabrics"]).len(), 2);
    let opened = paged(guest, "opened");
    let blames_a_switch = |id: &String| id.starts_with("node_silent/0xb8cef6");
    assert!(!opened.iter().any(blames_a_switch), "{opened:?}");
}
