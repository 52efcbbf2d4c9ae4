use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use super::{Background, Desk, Run, eventually, get, process::without_own_config, project};

/// A topology file. With `--radix 8`, leafNNNN has four hosts on ports 1 to 4.
pub fn fat_tree(args: &str) -> String {
    Command::new(project("scripts/lab/fattree"))
        .args(args.split(' '))
        .ok()
        .out
}

/// ibsim with OpenSM.
pub struct Sim {
    pub net: String,
    pub sm_pid: String,
    tools: PathBuf,
    keeper: Child,
    pub work: Desk,
}

impl Sim {
    /// Twelve hosts on three leaves, under two spines: 48 linked ports.
    pub fn small() -> Self {
        Self::start(&fat_tree("12 --radix 8"), true)
    }

    pub fn start(net: &str, has_sm: bool) -> Self {
        let work = Desk::with(&[("fabric.net", net)]);
        let mut keeper = Command::new(project("scripts/lab/with-fabric"))
            .args([
                "fabric.net",
                "sh",
                "-c",
                "echo \"$FABRIC_SM_PID $FABRIC_DIR\"; read _",
            ])
            .env("FABRIC_NO_SM", if has_sm { "" } else { "1" })
            .current_dir(&work.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(keeper.stdout.take().unwrap())
            .lines()
            .next()
            .expect("a simulator")
            .unwrap();
        let (sm_pid, directory) = line.split_once(' ').unwrap();
        Self {
            net: net.into(),
            sm_pid: sm_pid.into(),
            tools: PathBuf::from(directory).join("bin"),
            keeper,
            work,
        }
    }

    /// Runs on the fabric. Words are split at spaces.
    pub fn tool(&self, line: &str) -> Command {
        let mut command = Command::new(self.tools.join("on-fabric"));
        command
            .args(line.split_whitespace())
            .current_dir(&self.work.0);
        command
    }

    pub fn ibmon(&self, line: &str) -> Command {
        let (mut command, args) = (self.tool(""), line.split_whitespace().collect::<Vec<_>>());
        command
            .arg(env!("CARGO_BIN_EXE_ibmon"))
            .args(without_own_config(&args))
            .args(args);
        command
    }

    pub fn daemon(&self, flags: &str) -> Daemon {
        self.daemon_from(&mut self.ibmon(&format!(
            "daemon --listen 127.0.0.1:0 --interval 200ms {flags}"
        )))
    }

    pub fn daemon_from(&self, command: &mut Command) -> Daemon {
        let process = Background::start(command, self.work.0.path());
        Daemon {
            address: process.logs("listening on "),
            process,
        }
    }

    /// The last that a run with `MADTAP_STATS=stats` wrote.
    pub fn stats(&self) -> Value {
        serde_json::from_str(self.read("stats").lines().last().unwrap()).unwrap()
    }

    /// Types at ibsim's console.
    pub fn console(&self, line: &str) {
        Command::new(self.tools.join("sim")).arg(line).ok();
    }

    /// ibsim's quoted id of the node whose description starts so.
    pub fn id(&self, name: &str) -> &str {
        let is_header =
            |line: &&str| !line.starts_with('[') && line.contains(&format!("# \"{name}"));
        self.net
            .lines()
            .find(is_header)
            .unwrap()
            .split_whitespace()
            .nth(2)
            .unwrap()
    }

    pub fn set(&self, name: &str, port: u64, counter: &str, value: u64) {
        let attribute = if counter.ends_with("Data") || counter.ends_with("Pkts") {
            "PortCountersExtended"
        } else {
            "PortCounters"
        };
        self.console(&format!(
            "PerformanceSet {}[{port}] {attribute}.{counter}={value}",
            self.id(name)
        ));
    }

    /// A killed client keeps its slot.
    pub fn free_slot(&self) {
        Command::new(self.tools.join("sim")).arg("X 1").run();
    }
}

impl std::ops::Deref for Sim {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.work
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.keeper.wait().ok();
    }
}

pub struct Daemon {
    pub process: Background,
    pub address: String,
}

impl Daemon {
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        get(&format!("{}{path}", self.url()), &[]).unwrap()
    }

    #[track_caller]
    pub fn json_until(&self, path: &str, is_so: impl Fn(&Value) -> bool) -> Value {
        eventually(path, || {
            serde_json::from_str(&self.get(path).1).ok().filter(&is_so)
        })
    }

    #[track_caller]
    pub fn snapshot_until(&self, is_so: impl Fn(&Value) -> bool) -> Value {
        self.json_until("/api/v1/fabrics", |snapshot| {
            snapshot["fabrics"][0].is_object() && is_so(snapshot)
        })
    }
}
