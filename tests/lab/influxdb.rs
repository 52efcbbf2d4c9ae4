use serde_json::json;

use crate::{
    HOSTILE_NAMES,
    harness::{InfluxDb, Sim, eventually, free_port, items},
    hostile_sim,
};

fn target(url: &str, database: &str, password_file: &str) -> String {
    format!(
        "[[influxdb]]\nurl = '{url}'\ndatabase = '{database}'\nusername = 'ibmon'\npassword_file = '{password_file}'\n"
    )
}

#[test]
fn no_point_is_lost_across_an_outage_and_bad_targets_stop_nothing() {
    let (sim, mut influx) = (hostile_sim(), InfluxDb::new());
    sim.write("right", InfluxDb::PASSWORD);
    sim.write("wrong", "not-the-word");
    let nowhere = format!("http://127.0.0.1:{}", free_port());
    let targets = [
        (&influx.url, "native", "right"),
        (&influx.url, "old", "wrong"),
        (&influx.url, "absent", "right"),
        (&nowhere, "x", "right"),
    ];
    sim.write(
        "ibmon.toml",
        targets
            .map(|(url, database, password)| target(url, database, password))
            .concat(),
    );
    sim.set("leaf0002", 3, "PortRcvErrors", 42);
    let mut daemon = sim.daemon("--config ibmon.toml --log-level debug");
    let count = |influx: &InfluxDb| {
        influx.query("SELECT count(PortRcvErrors) FROM ibmon_port WHERE node = 'leaf0002' AND port = '3' AND PortRcvErrors = 42")["values"][0][1].as_u64()
    };
    let sweeps = |log: String| log.matches("swept in").count() as u64;
    eventually("a point", || count(&influx));

    influx.stop();
    let at_outage = sweeps(daemon.process.log());
    eventually("sweeps during the outage", || {
        (sweeps(daemon.process.log()) > at_outage + 5).then_some(())
    });
    let edited = sim
        .read("ibmon.toml")
        .replacen("database =", "buffer_mib = 200\ndatabase =", 1);
    sim.write("ibmon.toml", edited);
    daemon.process.signal(rustix::process::Signal::HUP);
    eventually("the new writer's first try", || {
        daemon
            .process
            .log()
            .split_once("reloaded")?
            .1
            .contains("/native: cannot reach")
            .then_some(())
    });
    influx.start();
    daemon.process.logs("/native: working again");
    let metrics = daemon.get("/metrics").1;
    let skipped = metrics.lines().find(|line| {
        line.starts_with("ibmon_writer_dropped_snapshots_total") && line.contains("/native")
    });
    let skipped: u64 = skipped
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(daemon.process.terminate(), Some(0));
    let log = daemon.process.log();
    assert!(count(&influx).unwrap() + skipped >= sweeps(log.clone()));

    let names = influx.query("SHOW TAG VALUES WITH KEY = node");
    for name in
        HOSTILE_NAMES.map(|name| name.replace('\x1b', " ").replace("ends\\", "ends\u{29f5}"))
    {
        assert!(
            items(&names["values"]).contains(&json!(["node", name])),
            "{name} in {names}"
        );
    }
    assert!(log.contains("check the username and password") && log.contains("create the database"));
    assert_eq!(log.matches("/x: cannot reach the server").count(), 1);
    assert!(!log.contains(InfluxDb::PASSWORD) && !log.contains("not-the-word"));
}

#[test]
fn a_fabricmon_config_gives_fabricmons_points() {
    let (sim, influx) = (Sim::small(), InfluxDb::new());
    let (url, password) = (&influx.url, InfluxDb::PASSWORD);
    sim.write(
        "fabricmon.yml",
        format!(
            "influxdb:\n- url: {url}\n  database: old\n  username: ibmon\n  password: {password}\n"
        ),
    );
    sim.set("leaf0001", 2, "PortUnicastXmitPkts", (1 << 63) + 5);
    let _daemon = sim.daemon("--config fabricmon.yml");
    let query = "SELECT * FROM old..fabricmon_counters WHERE node_desc = 'leaf0001' AND port = '2' AND counter = 'PortUnicastXmitPkts'";
    let series = eventually("a point", || {
        Some(influx.query(query)).filter(|series| series.is_object())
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
    assert_eq!(
        json!(items(&series["values"][0])[7..]),
        json!(["0c42a10300000020", "node00002 mlx5_0", "1", 5])
    );
}
