use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::harness::{Background, Desk, Run, Sim, eventually, free_port, items, project, unpacked};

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
        ("../ports/1/counters/secret", "42\n"),
    ];
    let desk = Desk::with(&[]);
    files
        .iter()
        .for_each(|(name, text)| desk.write(&format!("sys/class/infiniband/{name}"), text));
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
    assert_eq!(
        json!([
            port["counters"],
            port["hw_counters"],
            port["lid"],
            port["guid"],
            port["state"]
        ]),
        json!([{"port_xmit_data": 1000}, {"out_of_buffer": 7}, 26, "0x0c42a10300000011", "active"])
    );
    assert!(
        !desk
            .ibmon("ports --sysfs-root sys")
            .ok()
            .says("sent 4.00 kB, received 20 B")
            .out
            .contains('\x1b')
    );
    desk.ibmon("ports --sysfs-root sys --watch 100ms --count 2 --json")
        .ok()
        .says("\"transmit_bytes_per_second\":0.0");
    desk.ibmon("ports --sysfs-root absent")
        .run()
        .exits(1)
        .says("no InfiniBand adapter");

    desk.ibmon("ports --sysfs-root sys -o ib.prom").ok();
    Command::new(unpacked("promtool"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(desk.path("ib.prom")).unwrap())
        .ok();
    for series in [
        "port_data_transmitted_bytes_total# 4000",
        "legacy_data_received_bytes_total# 20",
        "rate_bytes_per_second# 312500000",
    ] {
        assert!(desk.read("ib.prom").contains(&format!(
            "node_infiniband_{}\n",
            series.replace('#', "{device=\"mlx5_0\",port=\"1\"}")
        )));
    }

    // To open this would hang.
    Command::new("mkfifo")
        .arg(desk.path("sys/class/infiniband/rnic/fw_ver"))
        .ok();
    assert!(
        !desk
            .ibmon("ports --sysfs-root sys --exclude rnic")
            .ok()
            .out
            .contains("rnic")
    );
}

#[test]
fn the_zabbix_agent_answers_every_key_of_the_template() {
    let (desk, port) = (host(), free_port().to_string());
    let ibmon = format!(
        "{} --config /dev/null zabbix --sysfs-root {}",
        env!("CARGO_BIN_EXE_ibmon"),
        desk.path("sys").display()
    );
    let keys = fs::read_to_string(project("packaging/zabbix/ibmon.conf"))
        .unwrap()
        .replace("/usr/bin/ibmon zabbix", &ibmon);
    let pid = desk.path("pid").display().to_string();
    desk.write("agent.conf", format!("Server=127.0.0.1\nListenIP=127.0.0.1\nListenPort={port}\nLogType=console\nPidFile={pid}\nAllowRoot=1\nTimeout=20\n{keys}"));
    let mut agent = Background::start(
        Command::new(unpacked("zabbix_agentd"))
            .arg("-fc")
            .arg(desk.path("agent.conf")),
        &desk.path(""),
    );
    let ask = |key: &str| {
        Command::new(unpacked("zabbix_get"))
            .args(["-s", "127.0.0.1", "-p", &port, "-k", key])
            .run()
            .out
            .trim()
            .to_owned()
    };
    let discovery: Value = eventually("the agent", || {
        serde_json::from_str(&ask("infiniband.discovery")).ok()
    });
    let answers = [
        "port_xmit_data[mlx5_0:1]",
        "port_xmit_bytes[mlx5_0:1]",
        "rate[mlx5_0:1]",
        "rate_bps[mlx5_0:1]",
        "state[mlx5_0:1]",
        "phys_state[mlx5_2:2]",
        "counter[mlx5_0:1,out_of_buffer]",
    ]
    .map(|key| ask(&format!("infiniband.{key}")));
    let refusals = [
        "state[mlx5_9:1]",
        "state[]",
        "counter[mlx5_0:1,symbol_error]",
        "counter[..:1,secret]",
        "counter[mlx5_0:1,../../../../../ports/1/counters/secret]",
    ];
    let refusals = refusals.map(|key| ask(&format!("infiniband.{key}")));
    let template = fs::read_to_string(project("packaging/zabbix/template.yaml")).unwrap();
    agent.terminate();

    assert_eq!(
        discovery["data"][1],
        json!({"{#HCA}": "mlx5_0:1", "{#DEVICE}": "mlx5_0", "{#PORT}": "1", "{#LINK_LAYER}": "InfiniBand"})
    );
    assert_eq!(
        answers,
        [
            "1000",
            "4000",
            "2.5 Gb/sec (1X SDR)",
            "2500000000",
            "4",
            "2",
            "7"
        ]
    );
    assert_eq!(refusals, ["ZBX_NOTSUPPORTED"; 5]);
    for key in template
        .split("key: 'infiniband.")
        .skip(1)
        .map(|rest| rest.split('[').next().unwrap())
    {
        assert!(
            keys.contains(&format!("UserParameter=infiniband.{key}[*]")),
            "{key}"
        );
    }
}

#[test]
fn the_report_unpacks_and_its_snapshot_can_be_read() {
    let sim = Sim::small();
    // The verbs tools are left off the PATH, since the simulator would not hide real adapters from them.
    let mut command = sim.tool("env PATH=/nonexistent");
    command
        .arg(env!("CARGO_BIN_EXE_ibmon"))
        .args("--config /dev/null report --sysfs-root absent -o case.tar.gz".split(' '));
    command
        .ok()
        .says("ibsim0:1: read: 17 nodes, 48 ports, 0 gaps")
        .says("ibv_devices: not installed");
    Command::new("tar")
        .args(["xzf", "case.tar.gz", "--strip-components=1"])
        .current_dir(sim.path(""))
        .ok();
    assert!(
        sim.read("tools/ibstat.txt").contains("CA 'ibsim0'")
            && sim.read("map.svg").contains("leaf0003")
    );
    assert_eq!(sim.read("ibsim0-1/hosts.txt").lines().count(), 13);
    sim.ibmon("diff snapshot.json").ok();
}
