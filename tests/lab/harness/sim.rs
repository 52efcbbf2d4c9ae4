//! A simulated fabric: ibsim with OpenSM, as `scripts/lab/with-fabric` starts them.
//!
//! A command on it takes `MADTAP_*` variables, which delay, drop, alter or count its MADs.

use std::{
    io::{BufRead, BufReader},
    ops::Deref,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use super::{Background, Daemon, Desk, Run, desk::without_own_config, port, project};

/// The text of a topology file, from `scripts/lab/fattree` with those arguments. With `--radix 8`,
/// each leaf has four hosts on ports 1 to 4.
pub fn fat_tree(args: &str) -> String {
    let mut command = Command::new(project("scripts/lab/fattree"));
    command.args(args.split(' ')).ok().out
}

/// The simulator, with a `Desk` that commands on it run in.
pub struct Sim {
    /// The topology, which is also in the file `fabric.net`.
    pub net: String,
    pub sm_pid: String,
    /// That of ibsim.
    pub pid: String,
    /// The directory of the `on-fabric` and `sim` scripts.
    tools: PathBuf,
    /// `with-fabric`, which keeps the simulator running until its stdin is closed.
    launcher: Child,
    pub work: Desk,
}

impl Sim {
    /// Twelve hosts on three leaves, under two spines: 48 linked ports.
    pub fn small() -> Self {
        Self::new(&fat_tree("12 --radix 8"))
    }

    /// `net` is the text of a topology file.
    pub fn new(net: &str) -> Self {
        Self::launch(net, &[("FABRIC_NO_SM", "")])
    }

    /// With no subnet manager, so that no port has a LID or is active.
    pub fn without_sm(net: &str) -> Self {
        Self::launch(net, &[("FABRIC_NO_SM", "1")])
    }

    fn launch(net: &str, variables: &[(&str, &str)]) -> Self {
        const REPORT_AND_WAIT: &str = "echo \"$FABRIC_SM_PID $FABRIC_SIM_PID $FABRIC_DIR\"; read _";
        let work = Desk::with(&[("fabric.net", net)]);
        let mut launcher = Command::new(project("scripts/lab/with-fabric"))
            .args(["fabric.net", "sh", "-c", REPORT_AND_WAIT])
            .envs(variables.iter().copied())
            .current_dir(work.root())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(launcher.stdout.take().unwrap());
        let report = stdout.lines().next().expect("a simulator").unwrap();
        let (sm_pid, rest) = report.split_once(' ').unwrap();
        let (pid, directory) = rest.split_once(' ').unwrap();
        Self {
            net: net.to_owned(),
            sm_pid: sm_pid.to_owned(),
            pid: pid.to_owned(),
            tools: Path::new(directory).join("bin"),
            launcher,
            work,
        }
    }

    /// A command that runs on the fabric. The words of `line` are split at spaces.
    pub fn tool(&self, line: &str) -> Command {
        let mut command = Command::new(self.tools.join("on-fabric"));
        command
            .args(line.split_whitespace())
            .current_dir(self.root());
        command
    }

    /// A script that finds `on-fabric` on its PATH.
    pub fn beside(&self, script: &Path) -> Command {
        let path = format!(
            "{}:{}",
            self.tools.display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(script);
        command.env("PATH", path).env("FABRIC_DIR", &self.tools);
        command.current_dir(self.root());
        command
    }

    /// ibmon on the fabric. The words of `line` are split at spaces.
    pub fn ibmon(&self, line: &str) -> Command {
        let args: Vec<&str> = line.split_whitespace().collect();
        let mut command = self.tool("");
        command
            .arg(env!("CARGO_BIN_EXE_ibmon"))
            .args(without_own_config(&args))
            .args(args);
        command
    }

    /// A daemon that sweeps often, and listens on a free port.
    pub fn daemon(&self, flags: &str) -> Daemon {
        let line = format!("daemon --listen 127.0.0.1:0 --interval 200ms {flags}");
        self.daemon_from(&mut self.ibmon(&line))
    }

    pub fn daemon_from(&self, command: &mut Command) -> Daemon {
        Daemon::start(command, self.root())
    }

    /// The last counts of MADs that a run with `MADTAP_STATS=stats` wrote.
    pub fn stats(&self) -> Value {
        serde_json::from_str(self.read("stats").lines().last().unwrap()).unwrap()
    }

    /// Types at ibsim's console.
    pub fn console(&self, line: &str) {
        Command::new(self.tools.join("sim")).arg(line).ok();
    }

    /// ibsim's id, in quotes, of the node whose description starts with `name`.
    pub fn id(&self, name: &str) -> &str {
        // A node's header is such as `Ca 1 "H-0c42a10300000010" # "node00001 mlx5_0"`.
        let comment = format!("# \"{name}");
        let is_header = |line: &&str| !line.starts_with('[') && line.contains(&comment);
        let header = self.net.lines().find(is_header).unwrap();
        header.split_whitespace().nth(2).unwrap()
    }

    /// The value of `SIM_HOST` that makes a command run on that node.
    pub fn host_id(&self, name: &str) -> &str {
        self.id(name).trim_matches('"')
    }

    /// Discovers the LID of that node's first port.
    pub fn lid(&self, name: &str) -> String {
        let snapshot = self.ibmon("discover --json").ok().json();
        port(&snapshot, name, 1)["lid"].to_string()
    }

    /// Sets a port's counter, by its name in perfquery.
    pub fn set(&self, name: &str, port: u64, counter: &str, value: u64) {
        let attribute = if counter.ends_with("Data") || counter.ends_with("Pkts") {
            "PortCountersExtended"
        } else {
            "PortCounters"
        };
        let id = self.id(name);
        self.console(&format!(
            "PerformanceSet {id}[{port}] {attribute}.{counter}={value}"
        ));
    }

    /// Pulls the cable out of that port.
    pub fn unlink(&self, name: &str, port: u64) {
        self.console(&format!("Unlink {}[{port}]", self.id(name)));
    }

    /// Has OpenSM sweep, and waits until it has set the new routes.
    pub fn reroute(&self) {
        let log = self.tools.with_file_name("opensm.log");
        let sweeps = || {
            std::fs::read_to_string(&log)
                .unwrap()
                .matches("SUBNET UP")
                .count()
        };
        let before = sweeps();
        Command::new("kill").args(["-HUP", &self.sm_pid]).ok();
        super::wait_until("OpenSM's sweep", || sweeps() > before);
    }

    /// Another OpenSM, on that host's adapter, with its files in a folder of that name. It returns
    /// once that one is the master.
    pub fn take_over_from(&self, host: &str, flags: &str) -> Background {
        self.write(
            &format!("{host}/opensm.conf"),
            "force_log_flush TRUE\nqos TRUE\n",
        );
        let line = format!("-F {host}/opensm.conf -f {host}/opensm.log -s 0 -p 15 {flags}");
        let mut opensm = self.tool("");
        opensm
            .arg(project("target/lab/bin/opensm"))
            .args(line.split_whitespace());
        opensm.env("SIM_HOST", self.host_id(host).trim_matches('"'));
        opensm
            .env("OSM_CACHE_DIR", self.path(host))
            .env("OSM_TMP_DIR", self.path(host));
        let opensm = Background::start(&mut opensm, self.root());
        super::wait_until("the takeover", || {
            let log = std::fs::read_to_string(self.path(host).join("opensm.log"));
            // One that is handed a working subnet does not say that this is up.
            let was_handed_it = |log: &str| log.contains("STANDBY") && log.contains("MASTER");
            log.is_ok_and(|it| it.contains("SUBNET UP") || was_handed_it(&it))
        });
        opensm
    }

    /// Disconnects a client that was killed, which would otherwise keep its slot in ibsim.
    pub fn free_slot(&self) {
        // ibsim complains if the client was killed before it took a slot, which does no harm.
        let ran = Command::new(self.tools.join("sim")).arg("X 1").run();
        // The next client would wait for ever.
        assert!(!ran.err.contains("no answer from ibsim"), "{}", ran.err);
    }
}

impl Deref for Sim {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.work
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        self.launcher.wait().ok();
    }
}
