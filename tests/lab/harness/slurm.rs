//! A real slurmctld, in a network of its own.

use std::{path::Path, process::Command};

use super::{Background, Desk, Run, project, wait_until};

pub struct Slurm {
    pub process: Background,
    desk: Desk,
}

impl Slurm {
    /// `files` go beside its config, to which `extra.conf` is added.
    pub fn start(hosts: &str, files: &[(&str, &str)]) -> Self {
        let desk = Desk::with(files);
        let mut command = Command::new(project("scripts/lab/slurm"));
        command.arg(desk.root()).arg(hosts);
        let slurm = Self {
            process: Background::start(&mut command, desk.root()),
            desk,
        };
        wait_until("slurmctld", || {
            slurm
                .process
                .log()
                .contains("Running as primary controller")
                && slurm.tool("scontrol").arg("ping").run().out.contains("UP")
        });
        slurm
    }

    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.desk.path("bin").join(name))
    }

    /// Runs the slurmd of that host until the result is dropped.
    pub fn start_node(&self, host: &str, log_directory: &Path) -> Background {
        let node = Background::start(self.tool("slurmd").arg(host), log_directory);
        wait_until("slurmd", || node.log().contains("started on"));
        node
    }

    /// A `PATH` that has its `squeue`.
    pub fn path(&self) -> String {
        format!(
            "{}:{}",
            self.desk.path("bin").display(),
            std::env::var("PATH").unwrap()
        )
    }

    /// Gives the job's ID. The nodes soon count as not responding, so do it at once.
    pub fn allocate(&self, name: &str, hosts: &str) -> String {
        let ran = self
            .tool("salloc")
            .args(["--no-shell", "--immediate=30", "-J", name, "-w", hosts])
            .ok();
        let (_, rest) = ran.err.split_once("Granted job allocation ").unwrap();
        rest.lines().next().unwrap().to_owned()
    }
}
