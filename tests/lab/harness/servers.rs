//! Real monitoring servers, each on loopback with its data in a temporary directory.

use std::process::Command;

use serde_json::{Value, json};

use super::{Background, Desk, eventually, fetch, free_port, items, project, unpacked};

pub struct Prometheus {
    // Fields are dropped in order, so the process ends before its directory goes.
    _process: Background,
    query_url: String,
    _desk: Desk,
}

fn shipped_rules() -> String {
    std::fs::read_to_string(project("packaging/prometheus/ibmon.rules.yml")).unwrap()
}

impl Prometheus {
    /// It scrapes those addresses every second, and has the shipped alert rules.
    pub fn scraping(targets: &[&str]) -> Self {
        Self::start(targets, &[], &shipped_rules())
    }

    pub fn alerting(target: &str, alertmanager: &str) -> Self {
        Self::start(&[target], &[alertmanager], &shipped_rules())
    }

    /// A monitor's loss pages after five minutes, which no test can wait for.
    pub fn alerting_soon_of_lost_monitors(targets: &[&str], alertmanager: &str) -> Self {
        let rules = shipped_rules().replacen("for: 5m", "for: 10s", 1);
        Self::start(targets, &[alertmanager], &rules)
    }

    fn start(targets: &[&str], alertmanagers: &[&str], rules: &str) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": alertmanagers}]}]},
            "rule_files": ["rules.yml"],
            "scrape_configs": [{"job_name": "ibmon", "static_configs": [{"targets": targets}]}],
        });
        let desk = Desk::with(&[
            ("prometheus.yml", &config.to_string()),
            ("rules.yml", rules),
        ]);
        let mut command = Command::new(unpacked("prometheus"));
        command
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .args(["--web.listen-address", &address])
            .current_dir(desk.root());
        Self {
            _process: Background::start(&mut command, desk.root()),
            query_url: format!("http://{address}/api/v1/query"),
            _desk: desk,
        }
    }

    /// Waits for a result that is not empty, and returns its series.
    #[track_caller]
    pub fn query(&self, query: &str) -> Vec<Value> {
        eventually(query, || {
            let response = fetch(&self.query_url, &[("query", query)])?;
            assert_ne!(response.status, 400, "{query}: {}", response.body);
            let answer: Value = serde_json::from_str(&response.body).ok()?;
            match items(&answer["data"]["result"]) {
                [] => None,
                series => Some(series.to_vec()),
            }
        })
    }
}

/// With the user `ibmon`, whose password is `PASSWORD`, and the databases `native` and `old`.
pub struct InfluxDb {
    /// `None` while it is stopped.
    process: Option<Background>,
    pub url: String,
    desk: Desk,
}

impl InfluxDb {
    pub const PASSWORD: &str = "s3cret-word";

    pub fn new() -> Self {
        let http_address = format!("127.0.0.1:{}", free_port());
        let rpc_address = format!("127.0.0.1:{}", free_port());
        let config = format!(
            "reporting-enabled = false\n\
             reporting-disabled = true\n\
             bind-address = '{rpc_address}'\n\
             [meta]\n\
             dir = 'meta'\n\
             [data]\n\
             dir = 'data'\n\
             wal-dir = 'wal'\n\
             [monitor]\n\
             store-enabled = false\n\
             [http]\n\
             bind-address = '{http_address}'\n\
             auth-enabled = true\n\
             log-enabled = false\n"
        );
        let mut server = Self {
            process: None,
            url: format!("http://{http_address}"),
            desk: Desk::with(&[("influxdb.conf", &config)]),
        };
        server.start();
        server.query(&format!(
            "CREATE USER ibmon WITH PASSWORD '{}' WITH ALL PRIVILEGES",
            Self::PASSWORD
        ));
        server.query("CREATE DATABASE native; CREATE DATABASE old");
        server
    }

    /// Waits until it answers.
    pub fn start(&mut self) {
        let mut command = Command::new(unpacked("influxd"));
        command
            .args(["run", "-config", "influxdb.conf"])
            .current_dir(self.desk.root());
        self.process = Some(Background::start(&mut command, self.desk.root()));
        eventually("InfluxDB", || fetch(&format!("{}/ping", self.url), &[]));
    }

    pub fn stop(&mut self) {
        self.process.take().unwrap().terminate();
    }

    /// The first series of the answer. `Null` if there is none.
    pub fn query(&self, query: &str) -> Value {
        let parameters = [
            ("q", query),
            ("db", "native"),
            ("u", "ibmon"),
            ("p", Self::PASSWORD),
        ];
        let response = fetch(&format!("{}/query", self.url), &parameters).unwrap();
        assert_eq!(response.status, 200, "{}", response.body);
        let answer: Value = serde_json::from_str(&response.body).unwrap();
        answer["results"][0]["series"][0].clone()
    }
}

pub struct Alertmanager {
    _process: Background,
    pub address: String,
    _desk: Desk,
}

impl Alertmanager {
    /// It passes each alert on by itself, when it fires and when it resolves.
    pub fn sending_to(webhook: &str) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let config = json!({
            "route": {"receiver": "hook", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook}]}],
        });
        let desk = Desk::with(&[("alertmanager.yml", &config.to_string())]);
        // Debian's build reads its templates from /usr/share, and nowhere else.
        let mut command = Command::new("unshare");
        command
            .args([
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                "mount --bind \"$0\" /usr/share && exec \"$@\"",
            ])
            .arg(project("target/lab/root/usr/share"))
            .arg(unpacked("prometheus-alertmanager"))
            .args([
                "--config.file=alertmanager.yml",
                "--storage.path=data",
                "--cluster.listen-address=",
            ])
            .args(["--web.listen-address", &address])
            .current_dir(desk.root());
        let process = Background::start(&mut command, desk.root());
        eventually("Alertmanager", || {
            fetch(&format!("http://{address}/-/ready"), &[])
        });
        Self {
            _process: process,
            address,
            _desk: desk,
        }
    }
}

pub struct VictoriaMetrics {
    _process: Background,
    pub url: String,
    _desk: Desk,
}

impl VictoriaMetrics {
    pub fn start() -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let desk = Desk::with(&[]);
        let mut command = Command::new(unpacked("victoria-metrics"));
        command
            .args(["-storageDataPath=data", "-httpListenAddr", &address])
            .current_dir(desk.root());
        Self {
            _process: Background::start(&mut command, desk.root()),
            url: format!("http://{address}"),
            _desk: desk,
        }
    }

    /// Waits for a series that matches, and returns it with its values.
    pub fn series(&self, selector: &str) -> Value {
        eventually(selector, || {
            fetch(&format!("{}/internal/force_flush", self.url), &[])?;
            let export = fetch(
                &format!("{}/api/v1/export", self.url),
                &[("match[]", selector)],
            )?;
            serde_json::from_str(export.body.lines().next()?).ok()
        })
    }
}
