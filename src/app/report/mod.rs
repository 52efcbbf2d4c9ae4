//! The support bundle: all that this host can see of its fabrics, gathered into one archive.
//!
//! It holds the host's ports, the output of the stock tools, a directory for the sweep from each
//! port, and a snapshot, findings and map of all the subnets together.

mod archive;
#[cfg(test)]
mod tests;
mod tools;
mod visit;

use std::{
    cmp::Reverse,
    io::{self, Write},
    slice, thread,
};

use archive::Archive;
use serde_json::json;
use tools::ToolRun;
use visit::{Status, Visit};

use crate::{
    app::{
        config::Checks,
        pipeline::{Context, has_silent_peer, is_alone},
    },
    input::sysfs::HostPort,
    judge::Checker,
    mad::host::NO_ADAPTER,
    model::{Fabric, Verdict},
    output::{
        format::{
            Snapshot, csv, host_name, ibnetdiscover, json, map,
            table::{self, Colour, VerdictStyle},
        },
        layout::lay_out,
    },
};

#[derive(Default)]
pub(crate) struct Report {
    /// What came of each local port.
    pub visits: Vec<Visit>,
    /// A line for each tool that did not end well.
    tool_problems: Vec<String>,
    archive: Archive,
}

impl Report {
    /// The command lines of the stock tools that a support case asks for.
    pub const TOOLS: &[&str] = &["ibstat", "ibstatus", "ibv_devices", "ibv_devinfo -v"];

    pub fn gather(context: &Context, ports: &[HostPort], tools: &[&str]) -> anyhow::Result<Self> {
        let host = host_name();
        let mut report = Self::default();
        add_host_ports(&mut report.archive, ports)?;

        // The tools run beside the sweeps, since any of them can hang for a while.
        thread::scope(|scope| {
            let threads: Vec<_> = tools
                .iter()
                .map(|line| scope.spawn(|| tools::run(line)))
                .collect();
            report.visits = visit::each_port(context, ports);
            for thread in threads {
                if let Ok(run) = thread.join() {
                    report.add_tool_run(run);
                }
            }
        });

        let fabrics: Vec<&Fabric> = report
            .visits
            .iter()
            .filter_map(|visit| visit.fabric.as_ref())
            .collect();
        for fabric in &fabrics {
            add_sweep(&mut report.archive, &host, fabric)?;
        }
        if !fabrics.is_empty() {
            add_subnets(
                &mut report.archive,
                context,
                &host,
                &one_for_each_subnet(&fabrics),
            )?;
        }

        let summary = format!(
            "ibmon {} on {host}, {:.0}\n\n{}\n",
            env!("CARGO_PKG_VERSION"),
            jiff::Timestamp::now(),
            report.summary()
        );
        report
            .archive
            .add_first("summary.txt", summary.into_bytes());
        Ok(report)
    }

    fn add_tool_run(&mut self, run: ToolRun) {
        if let Some(output) = run.output {
            self.archive
                .add(&format!("tools/{}.txt", run.program), output);
        }
        if let Some(problem) = run.problem {
            self.tool_problems.push(format!("{}: {problem}", run.line));
        }
    }

    /// Whether at least one port was read, and all that were not skipped were read without a gap.
    pub fn is_complete(&self) -> bool {
        let is_read = |visit: &Visit| visit.status == Status::Read;
        let is_read_or_skipped = |visit: &Visit| is_read(visit) || visit.status == Status::Skipped;
        self.visits.iter().any(is_read) && self.visits.iter().all(is_read_or_skipped)
    }

    /// A line for each port, and for each tool that did not end well.
    pub fn summary(&self) -> String {
        let mut lines = Vec::new();
        for visit in &self.visits {
            lines.push(format!(
                "{}: {}: {}",
                visit.name, visit.status, visit.detail
            ));
        }
        if self.visits.is_empty() {
            lines.push(NO_ADAPTER.to_owned());
        }
        lines.extend_from_slice(&self.tool_problems);
        lines.join("\n")
    }

    /// Writes a `.tar.gz` file that unpacks into `directory`.
    pub fn write_archive(&self, directory: &str, out: &mut dyn Write) -> io::Result<()> {
        self.archive.write(directory, out)
    }
}

fn add_host_ports(archive: &mut Archive, ports: &[HostPort]) -> io::Result<()> {
    archive.add_with("ports.txt", |out| {
        table::write_ports(ports, Colour::Off, out)
    })?;
    archive.add_json("ports.json", &json!({"schema": 1, "ports": ports}))
}

/// Adds the directory of the local port that `fabric` was swept from.
fn add_sweep(archive: &mut Archive, host: &str, fabric: &Fabric) -> io::Result<()> {
    let snapshot = Snapshot::new(host, [fabric]);
    let source = &fabric.sources[0];
    let path = |name| format!("{}-{}/{name}", source.ca, source.port);
    archive.add_with(&path("hosts.txt"), |out| table::write_hosts(fabric, out))?;
    archive.add_with(&path("links.txt"), |out| {
        table::write_links(&snapshot, Colour::Off, out)
    })?;
    archive.add_with(&path("subnet-managers.txt"), |out| {
        table::write_managers(slice::from_ref(fabric), Colour::Off, out)
    })?;
    archive.add_with(&path("counters.txt"), |out| {
        table::write_counters(&snapshot, Colour::Off, out)
    })?;
    let replies = &fabric.measurements.raw_replies;
    if !replies.is_empty() {
        archive.add_json(
            &path("vendor-replies.json"),
            &json!({"schema": 1, "replies": replies}),
        )?;
    }
    archive.add_with(&path("counters.csv"), |out| {
        csv::write_counters(&snapshot, out)
    })?;
    archive.add_with(&path("ibnetdiscover.topo"), |out| {
        ibnetdiscover::write_dump(&snapshot, out)
    })?;
    archive.add_with(&path("snapshot.json"), |out| json::write(&snapshot, out))
}

/// Several local ports may be on one subnet. This keeps the first of the sweeps that read the most.
fn one_for_each_subnet<'a>(fabrics: &[&'a Fabric]) -> Vec<&'a Fabric> {
    let mut best_first = fabrics.to_vec();
    best_first.sort_by_cached_key(|fabric| {
        let ports_read = fabric.ports_read().count();
        (is_alone(&fabric.topology), Reverse(ports_read))
    });
    let mut subnets: Vec<&Fabric> = Vec::new();
    for fabric in best_first {
        let is_known = subnets.iter().any(|subnet| {
            subnet.sources.contains(&fabric.sources[0])
                || subnet.topology.shares_a_switch_with(&fabric.topology)
                || (is_alone(&fabric.topology) && has_silent_peer(&subnet.topology))
        });
        if !is_known {
            subnets.push(fabric);
        }
    }
    subnets.sort_by(|a, b| natord::compare(&a.name, &b.name));
    subnets
}

/// Adds the snapshot, the findings and the map of all the subnets together.
fn add_subnets(
    archive: &mut Archive,
    context: &Context,
    host: &str,
    subnets: &[&Fabric],
) -> anyhow::Result<()> {
    let snapshot = Snapshot::new(host, subnets.iter().copied());
    archive.add_with("snapshot.json", |out| json::write(&snapshot, out))?;

    let verdict = judge(context, subnets)?;

    archive.add_with("findings.txt", |out| {
        table::write_findings(&verdict, VerdictStyle::WHOLE, out)
    })?;
    archive.add_json("findings.json", &verdict)?;

    let pictures: Vec<_> = subnets
        .iter()
        .map(|&fabric| map::Picture {
            fabric,
            scene: lay_out(fabric, &Default::default()),
        })
        .collect();
    archive.add_with("map.svg", |out| map::svg::write(&pictures, out))?;
    Ok(())
}

/// Each subnet was read only once, so it is judged as a saved fabric is.
fn judge(context: &Context, subnets: &[&Fabric]) -> anyhow::Result<Verdict> {
    let checks = Checks::for_saved(&context.config, &context.names.get())?;
    let mut verdicts = Vec::new();
    for fabric in subnets {
        verdicts.push(
            Checker::default()
                .judge_once(fabric, checks.of(&fabric.name))
                .verdict,
        );
    }
    Ok(Verdict::merge(verdicts.iter(), None))
}
