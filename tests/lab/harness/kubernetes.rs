//! A real API server and scheduler, on loopback.

use std::{path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::{Background, Desk, Run, project};

pub struct Kubernetes {
    _process: Background,
    desk: Desk,
}

impl Kubernetes {
    pub fn start() -> Self {
        let desk = Desk::with(&[]);
        let mut command = Command::new(project("scripts/lab/kubernetes"));
        let process = Background::start(command.arg(desk.root()), desk.root());
        process.logs("ready");
        Self {
            _process: process,
            desk,
        }
    }

    /// The words of `line` are split at spaces.
    pub fn tool(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(self.desk.path("bin").join(words.next().unwrap()));
        command.args(words).current_dir(project("packaging/helm"));
        command
    }

    pub fn get(&self, what: &str) -> Value {
        self.tool(&format!("kubectl get -o json {what}"))
            .ok()
            .json()
    }

    pub fn create(&self, items: Vec<Value>) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        self.desk.write("objects.json", list.to_string());
        self.tool("kubectl create -f")
            .arg(self.desk.path("objects.json"))
            .ok();
    }

    /// Installs or upgrades the chart, and returns the config that it gives ibmon.
    pub fn install_chart(&self, values: &str) -> String {
        self.tool(&format!(
            "helm upgrade --install ibmon ./ibmon --set {values}"
        ))
        .ok();
        self.get("configmap ibmon")["data"]["ibmon.toml"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A kubeconfig with the rights of the chart's account, and no others.
    pub fn config_of_chart(&self) -> PathBuf {
        let token = self.tool("kubectl create token ibmon").ok().out;
        let cluster = json!({
            "server": self.desk.read("url").trim(),
            "certificate-authority": self.desk.path("certs/apiserver.crt"),
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "ibmon", "user": {"token": token.trim()}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "ibmon"}}],
            "current-context": "lab",
        });
        self.desk.write("ibmon.conf", config.to_string());
        self.desk.path("ibmon.conf")
    }

    /// Such as `-STOP`.
    pub fn signal_api_server(&self, signal: &str) {
        let pid = self.desk.read("apiserver.pid");
        Command::new("sh")
            .args(["-c", &format!("kill {signal} {pid}")])
            .ok();
    }
}
