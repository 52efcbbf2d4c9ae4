//! ibmon's metrics, dashboard and alert rules, with the real Prometheus and promtool.

use std::{fs, process::Command};

use serde_json::Value;

use crate::{
    HOSTILE_NAMES,
    harness::{Prometheus, Run, Sim, items, project, unpacked},
    hostile_sim,
};

fn lint(sim: &Sim, file: &str) {
    Command::new(unpacked("promtool"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(sim.path(file)).unwrap())
        .ok();
}

/// The PromQL of every panel and variable of the shipped Grafana dashboard.
fn dashboard_queries() -> Vec<String> {
    let text = fs::read_to_string(project("packaging/grafana/ibmon.json")).unwrap();
    let dashboard: Value = serde_json::from_str(&text).unwrap();
    let mut queries = Vec::new();
    for panel in items(&dashboard["panels"]) {
        for target in items(&panel["targets"]) {
            queries.extend(target["expr"].as_str());
        }
    }
    for variable in items(&dashboard["templating"]["list"]) {
        queries.extend(variable["definition"].as_str());
    }
    queries.into_iter().map(without_query_result).collect()
}

/// `query_result(...)` is Grafana's, and not PromQL.
fn without_query_result(query: &str) -> String {
    match query.strip_prefix("query_result(") {
        Some(rest) => rest.strip_suffix(')').unwrap().to_owned(),
        None => query.to_owned(),
    }
}

#[test]
fn prometheus_gets_the_values_and_every_name() {
    let sim = hostile_sim();
    sim.write("names", "0x0c42a10300000080 say \"hi\"\n");
    sim.set("leaf0002", 3, "SymbolErrorCounter", 65_535);
    sim.set("leaf0002", 3, "PortUnicastXmitPkts", (1 << 63) + 5);
    let daemon = sim.daemon("--node-name-map names");
    let prometheus = Prometheus::scraping(&[&daemon.address]);

    let symbol_errors = prometheus.query(
        "ibmon_port_symbol_error_total{node='leaf0002',port='3',type='switch',fabric='ibsim0:1'}",
    );
    assert_eq!(symbol_errors[0]["value"][1], "65535");

    let adapters = prometheus.query("ibmon_port_transmit_data_bytes_total{type='ca'}");
    for name in HOSTILE_NAMES.into_iter().chain(["say \"hi\""]) {
        let label = name.replace('\x1b', " ");
        let has_label = |series: &Value| series["metric"]["node"] == label;
        assert!(adapters.iter().any(has_label), "{name}");
    }

    // Prometheus keeps floats, so only the text shows that all 64 bits are there.
    let metrics = daemon.fetch("/metrics").body;
    assert!(metrics.contains("} 9223372036854775813\n"));
    sim.write("metrics", metrics);
    lint(&sim, "metrics");
}

#[test]
fn a_lean_scrape_answers_every_query_of_the_dashboard() {
    let sim = Sim::small();
    sim.write("lean.toml", "[prometheus]\nlean = true");
    let leaf = sim.lid("leaf0002");
    sim.write("firmware", format!("{leaf} kind switch\n{leaf} ports 8\n"));
    sim.set("leaf0002", 3, "SymbolErrorCounter", 65_535);
    let mut command =
        sim.ibmon("daemon --listen 127.0.0.1:0 --interval 200ms --phy --config lean.toml");
    let daemon = sim.daemon_from(command.env("FIRMWARE_FILE", sim.path("firmware")));
    let prometheus = Prometheus::scraping(&[&daemon.address]);
    let switch = prometheus.query("ibmon_node_info{node='leaf0002'}");

    // These give the panels about faults something to show.
    sim.unlink("leaf0003", 4);
    sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    let queries = dashboard_queries();
    assert!(queries.len() > 20);
    for query in queries {
        assert!(
            !query.contains("$fabric") || query.contains("$instance"),
            "{query}"
        );
        let filled_in = query
            .replace("$instance", &daemon.address)
            .replace("$fabric", "ibsim0:1")
            .replace("$switch", switch[0]["metric"]["guid"].as_str().unwrap())
            .replace("$port", "3")
            .replace("$__rate_interval", "1m")
            .replace("$__range", "1h");
        prometheus.query(&filled_in);
    }

    let metrics = daemon.fetch("/metrics").body;
    let of_healthy_host = metrics
        .lines()
        .filter(|line| line.contains(",node=\"node00002 "));
    assert_eq!(of_healthy_host.count(), 5, "{metrics:.9000}");
}

#[test]
fn a_steady_flow_has_a_steady_rate_though_sweeps_and_scrapes_beat() {
    const BYTES_PER_SECOND: f64 = 4e8;
    let sim = Sim::small();
    let mut command = sim.ibmon("daemon --listen 127.0.0.1:0 --interval 1400ms");
    let daemon = sim.daemon_from(command.env("MADTAP_WORDS_PER_SECOND", "1e8"));
    let prometheus = Prometheus::scraping(&[&daemon.address]);
    let series = "ibmon_port_transmit_data_bytes_total{node='leaf0002',port='3'}";
    prometheus.query(&format!("count_over_time({series}[1m]) > 7"));

    // The median, since a busy machine may delay one reading.
    let error = format!("abs(irate({series}[1m]) / {BYTES_PER_SECOND} - 1)");
    let median = prometheus.query(&format!("quantile_over_time(0.5, {error}[7s:1s])"));
    let median: f64 = median[0]["value"][1].as_str().unwrap().parse().unwrap();
    assert!(median < 0.1, "{median}");
}

#[test]
fn a_textfile_has_the_exporters_names_and_leaves_out_what_was_not_read() {
    let sim = Sim::small();
    sim.set("node00002", 1, "PortRcvErrors", 4);
    sim.ibmon("counters --prometheus-schema infiniband_exporter --allow-gaps -o ib.prom")
        .env("MADTAP_DEAD_LID", sim.lid("node00003"))
        .ok();
    lint(&sim, "ib.prom");
    let text = sim.read("ib.prom");
    for line in [
        "infiniband_hca_port_receive_errors_total{guid=\"0x0c42a10300000021\",port=\"1\"} 4\n",
        "infiniband_hca_rate_bytes_per_second{guid=\"0x0c42a10300000021\"} 25000000000\n",
        "infiniband_hca_collect_timeout{guid=\"0x0c42a10300000031\",collector=\"hca-runonce\"} 1\n",
        "port=\"2\",switch=\"leaf0001\",uplink=\"node00002 mlx5_0\",\
         uplink_guid=\"0x0c42a10300000021\",uplink_type=\"CA\"",
    ] {
        assert!(text.contains(line), "{line}");
    }
    assert!(!text.contains("_total{guid=\"0x0c42a10300000031\""));
}

#[test]
fn the_config_can_leave_out_metrics_and_names() {
    let sim = Sim::small();
    sim.set("node00002", 1, "PortRcvErrors", 4);
    let config = "
        [prometheus]
        leave_out = ['cast', 'link']
        name_labels = false";
    sim.write("ibmon.toml", config);
    let metrics = sim
        .ibmon("counters --config ibmon.toml --format prometheus")
        .ok()
        .says("port=\"1\",type=\"ca\"} 4\n")
        .out;
    assert!(!metrics.contains("unicast"));
    assert!(!metrics.contains("ibmon_port_state"));
}

#[test]
fn the_alert_rules_pass_their_cases() {
    Command::new(unpacked("promtool"))
        .args(["test", "rules"])
        .arg(project("packaging/prometheus/ibmon.test.yml"))
        .ok();
}
