use std::{fs, process::Command};

use serde_json::Value;

use crate::{
    HOSTILE_NAMES,
    harness::{Prometheus, Run, Sim, items, port, project, unpacked},
    hostile_sim,
};

fn lint(sim: &Sim, file: &str) {
    Command::new(unpacked("promtool"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(sim.path(file)).unwrap())
        .ok();
}

#[test]
fn prometheus_gets_the_values_and_answers_every_query_of_the_dashboard() {
    let sim = hostile_sim();
    sim.write("names", "0x0c42a10300000080 say \"hi\"\n");
    sim.set("leaf0002", 3, "SymbolErrorCounter", 65_535);
    sim.set("leaf0002", 3, "PortUnicastXmitPkts", (1 << 63) + 5);
    let daemon = sim.daemon("--node-name-map names");
    let prometheus = Prometheus::scraping(&[&daemon.address]);
    let found = prometheus.query(
        "ibmon_port_symbol_error_total{node='leaf0002',port='3',type='switch',fabric='ibsim0:1'}",
    );
    assert_eq!(found[0]["value"][1], "65535");
    let adapters = prometheus.query("ibmon_port_transmit_data_bytes_total{type='ca'}");
    for name in HOSTILE_NAMES.into_iter().chain(["say \"hi\""]) {
        assert!(
            adapters
                .iter()
                .any(|series| series["metric"]["node"] == name.replace('\x1b', " ")),
            "{name}"
        );
    }
    sim.write("metrics", daemon.get("/metrics").1);
    assert!(sim.read("metrics").contains("} 9223372036854775813\n"));
    lint(&sim, "metrics");

    sim.console(&format!("Unlink {}[4]", sim.id("leaf0003")));
    let guid = &found[0]["metric"]["guid"].as_str().unwrap();
    let dashboard: Value =
        serde_json::from_slice(&fs::read(project("packaging/grafana/ibmon.json")).unwrap())
            .unwrap();
    let targets = items(&dashboard["panels"])
        .iter()
        .flat_map(|panel| items(&panel["targets"]))
        .map(|target| &target["expr"]);
    let variables = items(&dashboard["templating"]["list"])
        .iter()
        .map(|variable| &variable["definition"]);
    let queries: Vec<_> = targets.chain(variables).filter_map(Value::as_str).collect();
    assert!(queries.len() > 20);
    for query in queries {
        let query = query
            .strip_prefix("query_result(")
            .map_or(query, |inner| &inner[..inner.len() - 1]);
        let values = [
            ("$fabric", "ibsim0:1"),
            ("$switch", guid),
            ("$port", "3"),
            ("$__rate_interval", "1m"),
            ("$__range", "1h"),
        ];
        prometheus.query(
            &values
                .into_iter()
                .fold(query.to_owned(), |query, (name, value)| {
                    query.replace(name, value)
                }),
        );
    }
}

#[test]
fn a_textfile_has_the_exporters_names_and_leaves_out_what_was_not_read() {
    let sim = Sim::small();
    sim.set("node00002", 1, "PortRcvErrors", 4);
    let lid = port(&sim.ibmon("discover --json").ok().json(), "node00003", 1)["lid"].to_string();
    let mut command =
        sim.ibmon("counters --prometheus-schema infiniband_exporter --allow-gaps -o ib.prom");
    command.env("MADTAP_DEAD_LID", lid).ok();
    lint(&sim, "ib.prom");
    let text = sim.read("ib.prom");
    for line in [
        "infiniband_hca_port_receive_errors_total{guid=\"0x0c42a10300000021\",port=\"1\"} 4\n",
        "infiniband_hca_rate_bytes_per_second{guid=\"0x0c42a10300000021\"} 25000000000\n",
        "infiniband_hca_collect_timeout{guid=\"0x0c42a10300000031\",collector=\"hca-runonce\"} 1\n",
        "port=\"2\",switch=\"leaf0001\",uplink=\"node00002 mlx5_0\",uplink_guid=\"0x0c42a10300000021\",uplink_type=\"CA\"",
    ] {
        assert!(text.contains(line), "{line}");
    }
    assert!(!text.contains("_total{guid=\"0x0c42a10300000031\""));

    sim.write(
        "ibmon.toml",
        "[prometheus]\nleave_out = ['cast', 'link']\nname_labels = false",
    );
    let lean = sim
        .ibmon("counters --config ibmon.toml --format prometheus")
        .ok()
        .says("port=\"1\",type=\"ca\"} 4\n")
        .out;
    assert!(!lean.contains("unicast") && !lean.contains("ibmon_port_state"));
}

#[test]
fn the_alert_rules_pass_their_cases() {
    Command::new(unpacked("promtool"))
        .args(["test", "rules"])
        .arg(project("packaging/prometheus/ibmon.test.yml"))
        .ok();
}
