//! The commands about this host: `ibmon ports`, `ibmon zabbix` and `ibmon report`.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::harness::{Background, Desk, Run, Sim, eventually, free_port, items, project, unpacked};

/// A made-up sysfs in `sys`: one good InfiniBand port with some bad files, and four ports that
/// cannot be swept from.
pub fn host() -> Desk {
    let files = [
        ("mlx5_0/fw_ver", "28.39.1002\n"),
        ("mlx5_0/node_desc", "gpu1 \x1b[2J\"mlx5_0\"\n"),
        ("mlx5_0/node_guid", "0c42:a103:0000:0010\n"),
        ("mlx5_0/ports/1/link_layer", "InfiniBand\n"),
        ("mlx5_0/ports/1/state", "4: ACTIVE\n"),
        ("mlx5_0/ports/1/phys_state", "5: LinkUp"),
        ("mlx5_0/ports/1/rate", "2.5 Gb/sec (1X SDR)\n"),
        ("mlx5_0/ports/1/lid", "0x1a\n"),
        (
            "mlx5_0/ports/1/gids/0",
            "fe80:0000:0000:0000:0c42:a103:0000:0011\n",
        ),
        ("mlx5_0/ports/1/counters/port_xmit_data", "1000\n"),
        ("mlx5_0/ports/1/counters/symbol_error", "N/A (no PMA)\n"),
        ("mlx5_0/ports/1/counters/link_downed/unreadable", ""),
        ("mlx5_0/ports/1/counters_ext/port_rcv_data_64", "5"),
        ("mlx5_0/ports/1/hw_counters/out_of_buffer", "7\n"),
        ("mlx5_0/ports/1/hw_counters/lifespan", "12\n"),
        ("mlx5_10/ports/1/link_layer", "Ethernet\n"),
        ("mlx5_2/ports/2/phys_state", "2: Polling\n"),
        ("hfi1_0/ports/1/link_layer", "InfiniBand\n"),
        ("rnic/node_type", "4: RNIC\n"),
        ("rnic/ports/1/link_layer", "Ethernet\n"),
        ("../infiniband_mad/abi_version", "5\n"),
        // Outside every device, so no key may reach it.
        ("../ports/1/counters/secret", "42\n"),
    ];
    let desk = Desk::with(&[]);
    for (name, text) in files {
        desk.write(&format!("sys/class/infiniband/{name}"), text);
    }
    desk
}

#[test]
fn every_port_appears_and_a_bad_file_costs_only_its_value() {
    let desk = host();
    let listed = desk.ibmon("ports --sysfs-root sys --json").ok().json();
    let verdicts: Vec<_> = items(&listed["ports"])
        .iter()
        .map(|port| json!([port["ca"], port["why_not"]]))
        .collect();
    let expected = json!([
        ["hfi1_0", "it is an Omni-Path device"],
        ["mlx5_0", null],
        ["mlx5_2", "it is down (polling)"],
        ["mlx5_10", "it is in Ethernet mode"],
        ["rnic", "it is an iWARP device"],
    ]);
    assert_eq!(json!(verdicts), expected);

    let port = &listed["ports"][1];
    assert_eq!(port["counters"], json!({"port_xmit_data": 1000}));
    assert_eq!(port["hw_counters"], json!({"out_of_buffer": 7}));
    assert_eq!(port["lid"], 26);
    assert_eq!(port["guid"], "0x0c42a10300000011");
    assert_eq!(port["state"], "active");

    let table = desk
        .ibmon("ports --sysfs-root sys")
        .ok()
        .says("sent 4.00 kB, received 20 B");
    assert!(!table.out.contains('\x1b'));
}

#[test]
fn watching_gives_rates() {
    host()
        .ibmon("ports --sysfs-root sys --watch 100ms --count 2 --json")
        .ok()
        .says("\"transmit_bytes_per_second\":0.0");
}

#[test]
fn an_empty_sysfs_is_a_failure() {
    host()
        .ibmon("ports --sysfs-root absent")
        .run()
        .exits(1)
        .says("no InfiniBand adapter");
}

#[test]
fn the_textfile_has_node_exporters_names() {
    let desk = host();
    desk.ibmon("ports --sysfs-root sys -o ib.prom").ok();
    Command::new(unpacked("promtool"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(desk.path("ib.prom")).unwrap())
        .ok();
    let text = desk.read("ib.prom");
    for (name, value) in [
        ("port_data_transmitted_bytes_total", 4000),
        ("legacy_data_received_bytes_total", 20),
        ("rate_bytes_per_second", 312_500_000),
    ] {
        let line = format!("node_infiniband_{name}{{device=\"mlx5_0\",port=\"1\"}} {value}\n");
        assert!(text.contains(&line), "{line}");
    }
}

#[test]
fn an_excluded_device_is_never_read() {
    let desk = host();
    // To open this would hang.
    Command::new("mkfifo")
        .arg(desk.path("sys/class/infiniband/rnic/fw_ver"))
        .ok();
    let table = desk.ibmon("ports --sysfs-root sys --exclude rnic").ok();
    assert!(!table.out.contains("rnic"));
}

fn shipped_zabbix_file(name: &str) -> String {
    fs::read_to_string(project("packaging/zabbix").join(name)).unwrap()
}

/// A real Zabbix agent on loopback, with the shipped keys.
struct ZabbixAgent {
    process: Background,
    port: String,
}

impl ZabbixAgent {
    /// Its keys read the sysfs of `desk`.
    fn start(desk: &Desk) -> Self {
        let port = free_port().to_string();
        let ibmon = format!(
            "{} --config /dev/null zabbix --sysfs-root {}",
            env!("CARGO_BIN_EXE_ibmon"),
            desk.path("sys").display()
        );
        let keys = shipped_zabbix_file("ibmon.conf").replace("/usr/bin/ibmon zabbix", &ibmon);
        let config = format!(
            "Server=127.0.0.1\n\
             ListenIP=127.0.0.1\n\
             ListenPort={port}\n\
             LogType=console\n\
             PidFile={}\n\
             AllowRoot=1\n\
             Timeout=20\n\
             {keys}",
            desk.path("pid").display()
        );
        desk.write("agent.conf", config);
        let mut command = Command::new(unpacked("zabbix_agentd"));
        command.arg("-fc").arg(desk.path("agent.conf"));
        Self {
            process: Background::start(&mut command, desk.root()),
            port,
        }
    }

    /// `key` is without the prefix that all the keys have.
    fn ask(&self, key: &str) -> String {
        let answer = Command::new(unpacked("zabbix_get"))
            .args(["-s", "127.0.0.1", "-p", &self.port])
            .args(["-k", &format!("infiniband.{key}")])
            .run();
        answer.out.trim().to_owned()
    }
}

impl Drop for ZabbixAgent {
    fn drop(&mut self) {
        // SIGKILL would leave its child processes running.
        self.process.terminate();
    }
}

#[test]
fn the_zabbix_agent_answers_every_key_of_the_template() {
    let desk = host();
    let agent = ZabbixAgent::start(&desk);
    let discovery: Value = eventually("the agent", || {
        serde_json::from_str(&agent.ask("discovery")).ok()
    });
    let expected = json!({
        "{#HCA}": "mlx5_0:1",
        "{#DEVICE}": "mlx5_0",
        "{#PORT}": "1",
        "{#LINK_LAYER}": "InfiniBand",
    });
    assert_eq!(discovery["data"][1], expected);

    for (key, value) in [
        ("port_xmit_data[mlx5_0:1]", "1000"),
        ("port_xmit_bytes[mlx5_0:1]", "4000"),
        ("rate[mlx5_0:1]", "2.5 Gb/sec (1X SDR)"),
        ("rate_bps[mlx5_0:1]", "2500000000"),
        ("state[mlx5_0:1]", "4"),
        ("phys_state[mlx5_2:2]", "2"),
        ("counter[mlx5_0:1,out_of_buffer]", "7"),
    ] {
        assert_eq!(agent.ask(key), value, "{key}");
    }
    for key in [
        "state[mlx5_9:1]",
        "state[]",
        "counter[mlx5_0:1,symbol_error]",
        "counter[..:1,secret]",
        "counter[mlx5_0:1,../../../../../ports/1/counters/secret]",
    ] {
        assert_eq!(agent.ask(key), "ZBX_NOTSUPPORTED", "{key}");
    }

    let agent_keys = shipped_zabbix_file("ibmon.conf");
    let template = shipped_zabbix_file("template.yaml");
    for after_prefix in template.split("key: 'infiniband.").skip(1) {
        let key = after_prefix.split('[').next().unwrap();
        let definition = format!("UserParameter=infiniband.{key}[*]");
        assert!(agent_keys.contains(&definition), "{key}");
    }
}

#[test]
fn the_report_unpacks_and_its_snapshot_can_be_read() {
    let sim = Sim::small();
    // The verbs tools are left off the PATH, since the simulator would not hide real adapters from
    // them.
    sim.tool("env PATH=/nonexistent")
        .arg(env!("CARGO_BIN_EXE_ibmon"))
        .args("--config /dev/null report --sysfs-root absent -o case.tar.gz".split(' '))
        .ok()
        .says("ibsim0:1: read: 17 nodes, 48 ports, 0 gaps")
        .says("ibv_devices: not installed");
    Command::new("tar")
        .args(["xzf", "case.tar.gz", "--strip-components=1"])
        .current_dir(sim.root())
        .ok();
    assert!(sim.read("tools/ibstat.txt").contains("CA 'ibsim0'"));
    assert!(sim.read("map.svg").contains("leaf0003"));
    assert_eq!(sim.read("ibsim0-1/hosts.txt").lines().count(), 13);
    sim.ibmon("diff snapshot.json").ok();
}
