//! Runs the commands of the README and the guides on the simulator, and compares their output.
//!
//! A `console` block holds commands after `$ `, each followed by its output. Numbers may differ,
//! since times and rates do. A comment such as `<!-- lab: unplug leaf1 5 -->` does what the text
//! says has happened. `UPDATE_GUIDES=1` writes the real output into the files.

use std::{collections::BTreeMap, env, fs, os::unix::fs::PermissionsExt, process::Command};

use regex_lite::Regex;

use crate::harness::{Daemon, Run, Sim, Slurm, fat_tree, project};

const CONFIG: &str = "[check]\nwindow = '1s'\n[state]\ndir = 'state'\n[phy]\ninterval = '1s'\n[jobs]\ninterval = '1s'\n";
const SWEEPS_TO_SETTLE: u64 = 8;

struct Stage {
    daemon: Option<Daemon>,
    slurm: Option<Slurm>,
    sim: Sim,
    lids: BTreeMap<String, String>,
}

impl Stage {
    /// 32 hosts on eight leaves, whose uplinks are their ports 5 to 8. `has_slow_link` is gpu07's.
    fn new(has_slow_link: bool) -> Self {
        let net = fat_tree("32 --radix 8")
            .replace("node000", "gpu")
            .replace("leaf000", "leaf")
            .replace("spine000", "spine");
        let is_slow = |line: &str| has_slow_link && line.contains("(c42a10300000071)");
        let lines = net.lines().map(|line| {
            if is_slow(line) {
                line.replace("4x", "1x")
            } else {
                line.to_owned()
            }
        });
        let sim = Sim::new(&String::from_iter(lines.map(|line| line + "\n")));
        sim.write("ibmon.toml", CONFIG);
        let switches = sim.net.lines().filter(|line| line.starts_with("Switch"));
        let lid_of = |line: &str| {
            line.split(" lid ")
                .nth(1)
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .to_owned()
        };
        sim.write(
            "firmware",
            String::from_iter(switches.map(|line| lid_of(line) + " kind switch\n")),
        );

        let on_fabric = sim.tool("").get_program().display().to_string();
        let ibmon = env!("CARGO_BIN_EXE_ibmon");
        for (name, line) in [
            (
                "ibmon",
                format!("exec '{on_fabric}' '{ibmon}' --config ibmon.toml \"$@\""),
            ),
            ("sudo", "exec \"$@\"".to_owned()),
        ] {
            sim.write(&format!("bin/{name}"), format!("#!/bin/sh\n{line}\n"));
            fs::set_permissions(
                sim.path("bin").join(name),
                fs::Permissions::from_mode(0o755),
            )
            .unwrap();
        }
        Self {
            daemon: None,
            slurm: None,
            sim,
            lids: BTreeMap::new(),
        }
    }

    fn shell(&self, line: &str) -> Command {
        let path = self
            .slurm
            .as_ref()
            .map_or_else(|| env::var("PATH").unwrap(), Slurm::path);
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.sim.root());
        command.env("PATH", format!("{}:{path}", self.sim.path("bin").display()));
        command
            .env("FIRMWARE_FILE", "firmware")
            .env("TZ", "UTC")
            .env("SUDO_USER", "ops");
        command
    }

    fn output_of(&self, line: &str) -> String {
        let output = self.shell(&format!("exec 2>&1; {line}")).run().out;
        let own_user = format!(
            "ops@{}",
            rustix::system::uname().nodename().to_string_lossy()
        );
        // The simulator's shim greets each client.
        let lines = output.lines().filter(|line| !line.starts_with("ibwarn:"));
        lines
            .map(|line| line.trim_end().replace(&own_user, "ops@admin1") + "\n")
            .collect()
    }

    fn act(&mut self, step: &str) {
        let sim = &self.sim;
        match step.split(' ').collect::<Vec<_>>()[..] {
            ["slow-link" | "wait"] => {}
            ["count", name, port, counter, value] => {
                sim.set(name, port.parse().unwrap(), counter, value.parse().unwrap())
            }
            [verb @ ("unplug" | "replug"), name, port] => {
                let verb = if verb == "unplug" { "Unlink" } else { "ReLink" };
                sim.console(&format!("{verb} {}[{port}]", sim.id(name)));
                sim.reroute();
            }
            ["firmware", name, port, key, value] => {
                // It is kept, since a host that is unplugged cannot be asked.
                let lid = self
                    .lids
                    .entry(name.to_owned())
                    .or_insert_with(|| sim.lid(name));
                let earlier = sim.read("firmware");
                sim.write("firmware", format!("{earlier}{lid}:{port} {key} {value}\n"));
            }
            ["job", name, hosts] => {
                let start = || Slurm::start("gpu[01-32]", &[("extra.conf", "FirstJobId=4711\n")]);
                self.slurm.get_or_insert_with(start).allocate(name, hosts);
            }
            ["end", id] => {
                let slurm = self.slurm.as_ref().unwrap();
                slurm.tool("scancel").arg(id).ok();
                let has_ended = |report: &serde_json::Value| report["job"]["ended_by"].is_string();
                let daemon = self.daemon.as_ref().unwrap();
                daemon.json_until(&format!("/api/v1/findings?job={id}"), has_ended);
            }
            ["daemon", ref flags @ ..] => {
                if let Some(mut old) = self.daemon.take() {
                    old.process.terminate();
                }
                let line = format!(
                    "exec ibmon daemon --listen 127.0.0.1:0 --interval 300ms {}",
                    flags.join(" ")
                );
                self.daemon = Some(self.sim.daemon_from(&mut self.shell(&line)));
            }
            _ => panic!("no such step: {step}"),
        }
        if let Some(daemon) = &self.daemon {
            daemon.wait_for_sweeps(SWEEPS_TO_SETTLE);
        }
    }
}

/// The document, with the output that its commands give now.
fn played(document: &str) -> String {
    let mut stage = Stage::new(document.contains("<!-- lab: slow-link"));
    let mut result = String::new();
    let mut block = None;
    for line in document.lines() {
        let is_old_output = block == Some("console") && !line.starts_with("$ ") && line != "```";
        if !is_old_output {
            result += &format!("{line}\n");
        }
        if let Some(language) = line.strip_prefix("```") {
            block = block.xor(Some(language));
        } else if let Some(steps) = line.strip_prefix("<!-- lab: ") {
            steps
                .trim_end_matches(" -->")
                .split("; ")
                .for_each(|step| stage.act(step));
        } else if let (Some("console"), Some(command)) = (block, line.strip_prefix("$ ")) {
            result += &stage.output_of(&in_the_lab(command));
        } else if block == Some("toml") {
            stage.sim.write(
                "ibmon.toml",
                format!("{}{}\n", stage.sim.read("ibmon.toml"), in_the_lab(line)),
            );
        }
    }
    result
}

fn in_the_lab(line: &str) -> String {
    line.replace("/var/lib/ibmon/", "")
}

/// Masks what differs from run to run: times, spans of time, traffic, and what follows from those.
fn without_what_varies(text: &str) -> String {
    let patterns = [
        r"(at|between) [\d :-]{19}( and [\d :-]{19})?",
        r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?",
        r"\b[\d.]+ ?(s|ms|min)\b",
        r"\b[\d.]+ ?[kMG]?b/s",
        r"about \de-\d+",
        r#""(\w*seconds)": [\d.]+"#,
    ];
    let number = Regex::new(&patterns.join("|")).unwrap();
    // A bit error rate has a period only once the port has been read twice.
    let text = Regex::new(r" in the last \d+ s")
        .unwrap()
        .replace_all(text, "");
    let lines = text
        .lines()
        .map(|line| Vec::from_iter(number.replace_all(line, "#").split_whitespace()).join(" "));
    Vec::from_iter(lines).join("\n")
}

fn check(file: &str) {
    let path = project(file);
    let written = fs::read_to_string(&path).unwrap();
    assert!(written.contains("```console\n$ "));
    let real = played(&written);
    if env::var_os("UPDATE_GUIDES").is_some() {
        fs::write(path, real).unwrap();
    } else {
        assert!(
            without_what_varies(&written) == without_what_varies(&real),
            "{file} now reads:\n{real}"
        );
    }
}

macro_rules! guides {
    ($($test:ident: $file:literal,)+) => {
        $(#[test] fn $test() { check($file); })+

        #[test]
        fn every_guide_is_played() {
            for entry in fs::read_dir(project("docs/guides")).unwrap() {
                let path = entry.unwrap().path();
                assert!([$($file),+].iter().any(|file| path.ends_with(file)), "{path:?}");
            }
        }
    };
}

guides! {
    the_readme: "README.md",
    accept_a_new_cluster: "docs/guides/accept.md",
    run_a_burn_in: "docs/guides/burn-in.md",
    find_why_a_job_is_slow: "docs/guides/slow-job.md",
    ask_about_last_night: "docs/guides/last-night.md",
    replace_a_cable: "docs/guides/replace-cable.md",
    plan_maintenance: "docs/guides/maintenance.md",
    set_up_alerts: "docs/guides/alerts.md",
    keep_jobs_off_bad_hosts: "docs/guides/drain.md",
    upgrade: "docs/guides/upgrade.md",
}
