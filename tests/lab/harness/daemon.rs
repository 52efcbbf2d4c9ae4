//! A running `ibmon daemon`, and asking it over HTTP.

use std::{path::Path, process::Command};

use serde_json::Value;

use super::{Background, eventually, fetch, http::Response};

pub struct Daemon {
    pub process: Background,
    /// Such as `127.0.0.1:40123`.
    pub address: String,
}

impl Daemon {
    /// Waits until it has made that many more.
    pub fn wait_for_sweeps(&self, count: u64) {
        let so_far = || -> Option<u64> {
            let metrics = self.fetch("/metrics").body;
            let line = metrics
                .lines()
                .find(|line| line.starts_with("ibmon_sweeps_total"))?;
            line.rsplit(' ').next()?.parse().ok()
        };
        let first = eventually("a sweep", so_far);
        eventually("more sweeps", || {
            so_far().filter(|&now| now >= first + count)
        });
    }

    /// Waits until it listens. Its log goes to a file in `directory`.
    pub(super) fn start(command: &mut Command, directory: &Path) -> Self {
        let process = Background::start(command, directory);
        let address = process.logs("listening on ");
        Self { process, address }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn fetch(&self, path: &str) -> Response {
        fetch(&format!("{}{path}", self.url()), &[]).unwrap()
    }

    /// Asks for `path` until its JSON satisfies `is_so`.
    #[track_caller]
    pub fn json_until(&self, path: &str, is_so: impl Fn(&Value) -> bool) -> Value {
        eventually(path, || {
            let answer = serde_json::from_str(&self.fetch(path).body).ok();
            answer.filter(&is_so)
        })
    }

    /// Waits for a snapshot that has a fabric and satisfies `is_so`.
    #[track_caller]
    pub fn snapshot_until(&self, is_so: impl Fn(&Value) -> bool) -> Value {
        self.json_until("/api/v1/fabrics", |snapshot| {
            snapshot["fabrics"][0].is_object() && is_so(snapshot)
        })
    }

    #[track_caller]
    pub fn wait_for_first_sweep(&self) {
        self.snapshot_until(|_| true);
    }
}
