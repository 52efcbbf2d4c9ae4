//! The daemon writing to a real InfluxDB.

use rustix::process::Signal;
use serde_json::json;

use crate::{
    HOSTILE_NAMES,
    harness::{
        Daemon, InfluxDb, Run, Sim, VictoriaMetrics, eventually, free_port, items, wait_until,
    },
    hostile_sim,
};

const WRONG_PASSWORD: &str = "not-the-word";

/// One `[[influxdb]]` table of a config.
fn target(url: &str, database: &str, password_file: &str) -> String {
    format!(
        "[[influxdb]]\n\
         url = '{url}'\n\
         database = '{database}'\n\
         username = 'ibmon'\n\
         password_file = '{password_file}'\n"
    )
}

/// Writes `ibmon.toml`, with one good target and three bad ones.
fn write_config(sim: &Sim, influx: &InfluxDb) {
    sim.write("right", InfluxDb::PASSWORD);
    sim.write("wrong", WRONG_PASSWORD);
    let no_server = format!("http://127.0.0.1:{}", free_port());
    let targets = [
        target(&influx.url, "native", "right"),
        target(&influx.url, "old", "wrong"),
        target(&influx.url, "absent", "right"),
        target(&no_server, "x", "right"),
    ];
    sim.write("ibmon.toml", targets.concat());
}

/// How many points there are of the port with 42 errors. Each sweep makes one.
fn stored_points(influx: &InfluxDb) -> Option<u64> {
    let series = influx.query(
        "SELECT count(PortRcvErrors) FROM ibmon_port \
         WHERE node = 'leaf0002' AND port = '3' AND PortRcvErrors = 42",
    );
    series["values"][0][1].as_u64()
}

fn sweeps_so_far(daemon: &Daemon) -> u64 {
    daemon.process.log().matches("swept in").count() as u64
}

/// The sweeps that the good target's writer skipped because it was busy.
fn skipped_sweeps(daemon: &Daemon) -> u64 {
    let metrics = daemon.fetch("/metrics").body;
    let is_wanted = |line: &&str| {
        line.starts_with("ibmon_writer_dropped_snapshots_total") && line.contains("/native")
    };
    let line = metrics.lines().find(is_wanted).unwrap();
    let (_series, value) = line.rsplit_once(' ').unwrap();
    value.parse().unwrap()
}

/// Changes a setting of the good target, so that a reload replaces its writer.
fn replace_writer_during_outage(sim: &Sim, daemon: &Daemon) {
    let config = sim.read("ibmon.toml");
    let edited = config.replacen("database =", "buffer_mib = 200\ndatabase =", 1);
    sim.write("ibmon.toml", edited);
    let failures = || {
        daemon
            .process
            .log()
            .matches("/native: cannot reach")
            .count()
    };
    wait_until("the old writer's failure", || failures() > 0);
    let of_old_writer = failures();
    daemon.process.signal(Signal::HUP);
    wait_until("the new writer's first try", || failures() > of_old_writer);
}

fn assert_hostile_names_are_stored(influx: &InfluxDb) {
    let names = influx.query("SHOW TAG VALUES WITH KEY = node");
    for name in HOSTILE_NAMES {
        // A tag cannot end in a backslash, so it gets a character that looks like one.
        let stored = name
            .replace('\x1b', " ")
            .replace("ends\\", "ends\u{29f5}")
            .replace("\\ ", "\u{29f5} ");
        let row = json!(["node", stored]);
        assert!(
            items(&names["values"]).contains(&row),
            "{stored} in {names}"
        );
    }
}

#[test]
fn no_point_is_lost_across_an_outage_and_bad_targets_stop_nothing() {
    let sim = hostile_sim();
    let mut influx = InfluxDb::new();
    write_config(&sim, &influx);
    sim.set("leaf0002", 3, "PortRcvErrors", 42);
    let mut daemon = sim.daemon("--config ibmon.toml --log-level debug");
    eventually("a point", || stored_points(&influx));

    influx.stop();
    let before_outage = sweeps_so_far(&daemon);
    wait_until("sweeps during the outage", || {
        sweeps_so_far(&daemon) > before_outage + 5
    });
    replace_writer_during_outage(&sim, &daemon);
    influx.start();
    daemon.process.logs("/native: working again");

    let skipped = skipped_sweeps(&daemon);
    assert_eq!(daemon.process.terminate(), Some(0));
    assert!(stored_points(&influx).unwrap() + skipped >= sweeps_so_far(&daemon));
    assert_hostile_names_are_stored(&influx);

    let log = daemon.process.log();
    assert!(log.contains("check the username and password"));
    assert!(log.contains("create the database"));
    assert_eq!(log.matches("/x: cannot reach the server").count(), 1);
    assert!(!log.contains(InfluxDb::PASSWORD));
    assert!(!log.contains(WRONG_PASSWORD));
}

#[test]
fn a_fabricmon_config_gives_fabricmons_points() {
    let sim = Sim::small();
    let influx = InfluxDb::new();
    let config = [
        "influxdb:",
        &format!("- url: {}", influx.url),
        "  database: old",
        "  username: ibmon",
        &format!("  password: {}\n", InfluxDb::PASSWORD),
    ]
    .join("\n");
    sim.write("fabricmon.yml", config);
    // FabricMon's points lack a value's top bit.
    sim.set("leaf0001", 2, "PortUnicastXmitPkts", (1 << 63) + 5);
    let _daemon = sim.daemon("--config fabricmon.yml");

    let query = "SELECT * FROM old..fabricmon_counters \
                 WHERE node_desc = 'leaf0001' AND port = '2' AND counter = 'PortUnicastXmitPkts'";
    let series = eventually("a point", || {
        let series = influx.query(query);
        series.is_object().then_some(series)
    });
    let columns = [
        "time",
        "counter",
        "guid",
        "hca",
        "host",
        "node_desc",
        "port",
        "remote_guid",
        "remote_node_desc",
        "src_port",
        "value",
    ];
    assert_eq!(series["columns"], json!(columns));
    let point = items(&series["values"][0]);
    let value_of = |column| &point[columns.iter().position(|name| *name == column).unwrap()];
    assert_eq!(value_of("remote_guid"), "0c42a10300000020");
    assert_eq!(value_of("remote_node_desc"), "node00002 mlx5_0");
    assert_eq!(value_of("src_port"), "1");
    assert_eq!(value_of("value"), 5);
}

#[test]
fn victoriametrics_takes_the_request_of_version_2() {
    let sim = Sim::small();
    let server = VictoriaMetrics::start();
    sim.write("token", "a-token");
    sim.write(
        "ibmon.toml",
        format!(
            "[[influxdb]]\nurl = '{}'\norg = 'o'\nbucket = 'b'\ntoken_file = 'token'",
            server.url
        ),
    );
    sim.set("leaf0002", 3, "PortRcvErrors", 42);
    let _daemon = sim.daemon("--config ibmon.toml");
    let series = server.series("ibmon_port_PortRcvErrors{node='leaf0002',port='3'}");
    assert_eq!(series["values"][0], 42);
}

#[test]
fn the_parsers_of_versions_1_and_3_read_the_same_names() {
    let sim = Sim::small();
    let names = [r"a\b", r"a\\b", r"a\ b", r"a\,b", r"a\=b", r"ab\"];
    let expected = [r"a\b", r"a⧵\b", "a⧵ b", "a⧵,b", "a⧵=b", "ab⧵"];
    let lines = (1..)
        .zip(names)
        .map(|(host, name)| format!("0x0c42a103000000{host}0 \"{name}\"\n"));
    sim.write("names", lines.collect::<String>());

    let text = sim
        .ibmon("counters --format influx --node-name-map names")
        .ok()
        .out;
    let points: Vec<_> = influxdb_line_protocol::parse_lines(&text)
        .map(Result::unwrap)
        .collect();
    let of_version_3: Vec<_> = points
        .iter()
        .map(|point| point.tag_value("node").unwrap().to_string())
        .collect();

    let influx = InfluxDb::new();
    write_config(&sim, &influx);
    sim.set("leaf0002", 3, "PortRcvErrors", 42);
    let _daemon = sim.daemon("--config ibmon.toml --node-name-map names");
    eventually("a point", || stored_points(&influx));
    let of_version_1 = influx.query("SHOW TAG VALUES WITH KEY = node");
    for name in expected {
        assert!(
            of_version_3.iter().any(|read| read == name),
            "{name} in {of_version_3:?}"
        );
        assert!(
            items(&of_version_1["values"]).contains(&json!(["node", name])),
            "{name} in {of_version_1}"
        );
    }
}
