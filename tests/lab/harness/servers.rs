use std::{fs, net::TcpListener, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Background, eventually, get, items, project, unpacked};

/// Below the range that the kernel hands out, which is also as high as Zabbix goes.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(20_000..32_000))
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

pub struct Prometheus {
    _process: Background,
    url: String,
    _directory: TempDir,
}

impl Prometheus {
    pub fn scraping(targets: &[&str]) -> Self {
        let (directory, address) = (
            tempfile::tempdir().unwrap(),
            format!("127.0.0.1:{}", free_port()),
        );
        let config = json!({
            "global": {"scrape_interval": "1s"},
            "rule_files": [project("packaging/prometheus/ibmon.rules.yml")],
            "scrape_configs": [{"job_name": "ibmon", "static_configs": [{"targets": targets}]}],
        });
        fs::write(directory.path().join("prometheus.yml"), config.to_string()).unwrap();
        let mut command = Command::new(unpacked("prometheus"));
        command.args([
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--web.listen-address",
            &address,
        ]);
        let process = Background::start(command.current_dir(&directory), directory.path());
        Self {
            _process: process,
            url: format!("http://{address}/api/v1/query"),
            _directory: directory,
        }
    }

    /// Waits for a result that is not empty.
    #[track_caller]
    pub fn query(&self, query: &str) -> Vec<Value> {
        eventually(query, || {
            let (status, body) = get(&self.url, &[("query", query)])?;
            assert_ne!(status, 400, "{query}: {body}");
            let answer: Value = serde_json::from_str(&body).ok()?;
            Some(items(&answer["data"]["result"]).to_vec()).filter(|series| !series.is_empty())
        })
    }
}

/// With the user `ibmon`, whose password is `PASSWORD`, and the databases `native` and `old`.
pub struct InfluxDb {
    process: Option<Background>,
    pub url: String,
    directory: TempDir,
}

impl InfluxDb {
    pub const PASSWORD: &str = "s3cret-word";

    pub fn new() -> Self {
        let (directory, address) = (
            tempfile::tempdir().unwrap(),
            format!("127.0.0.1:{}", free_port()),
        );
        let config = format!(
            "reporting-enabled = false\nreporting-disabled = true\nbind-address = '127.0.0.1:{}'\n[meta]\ndir = 'meta'\n\
             [data]\ndir = 'data'\nwal-dir = 'wal'\n[monitor]\nstore-enabled = false\n\
             [http]\nbind-address = '{address}'\nauth-enabled = true\nlog-enabled = false\n",
            free_port()
        );
        fs::write(directory.path().join("influxdb.conf"), config).unwrap();
        let mut server = Self {
            process: None,
            url: format!("http://{address}"),
            directory,
        };
        server.start();
        server.query(&format!(
            "CREATE USER ibmon WITH PASSWORD '{}' WITH ALL PRIVILEGES",
            Self::PASSWORD
        ));
        server.query("CREATE DATABASE native; CREATE DATABASE old");
        server
    }

    pub fn start(&mut self) {
        let mut command = Command::new(unpacked("influxd"));
        command
            .args(["run", "-config", "influxdb.conf"])
            .current_dir(&self.directory);
        self.process = Some(Background::start(&mut command, self.directory.path()));
        eventually("InfluxDB", || get(&format!("{}/ping", self.url), &[]));
    }

    pub fn stop(&mut self) {
        self.process.take().unwrap().terminate();
    }

    /// The first series.
    pub fn query(&self, query: &str) -> Value {
        let parameters = [
            ("q", query),
            ("db", "native"),
            ("u", "ibmon"),
            ("p", Self::PASSWORD),
        ];
        let (status, body) = get(&format!("{}/query", self.url), &parameters).unwrap();
        assert_eq!(status, 200, "{body}");
        serde_json::from_str::<Value>(&body).unwrap()["results"][0]["series"][0].clone()
    }
}
