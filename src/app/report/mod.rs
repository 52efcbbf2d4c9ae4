//! The support bundle.

#[cfg(test)]
mod tests;
mod tools;
mod visit;

use std::{
    io::{self, Write},
    thread,
};

use flate2::{Compression, write::GzEncoder};
use visit::{Status, Visit};

use crate::{
    analysis::check::{Checker, Settings},
    app::pipeline::Context,
    input::sysfs::HostPort,
    model::{Fabric, Verdict},
    output::{
        format::{
            Snapshot, csv, host_name, ibnetdiscover, json, map,
            table::{self, Colour},
        },
        layout::lay_out,
    },
};

#[derive(Default)]
pub(crate) struct Report {
    pub visits: Vec<Visit>,
    /// What became of each tool.
    notes: Vec<String>,
    files: Vec<(String, Vec<u8>)>,
}

impl Report {
    pub const TOOLS: &[&str] = &["ibstat", "ibstatus", "ibv_devices", "ibv_devinfo -v"];

    pub fn gather(context: &Context, ports: &[HostPort], tools: &[&str]) -> anyhow::Result<Self> {
        let (mut report, host) = (Self::default(), host_name());
        report.add("ports.txt", |out| {
            table::write_ports(ports, Colour(false), out)
        })?;
        report.add("ports.json", |out| {
            Ok(serde_json::to_writer_pretty(
                out,
                &serde_json::json!({"schema": 1, "ports": ports}),
            )?)
        })?;
        let (outputs, visits) = thread::scope(|scope| {
            let runs: Vec<_> = tools
                .iter()
                .map(|line| scope.spawn(|| tools::run(line)))
                .collect();
            let visits = visit::each_port(context, ports);
            (
                runs.into_iter()
                    .filter_map(|run| run.join().ok())
                    .collect::<Vec<_>>(),
                visits,
            )
        });
        for (line, (output, note)) in tools.iter().zip(outputs) {
            report.files.extend(output.map(|output| {
                (
                    format!("tools/{}.txt", line.split(' ').next().unwrap_or(line)),
                    output,
                )
            }));
            report
                .notes
                .extend(note.map(|note| format!("{line}: {note}")));
        }

        let mut subnets = Vec::<&Fabric>::new();
        for fabric in visits.iter().filter_map(|visit| visit.fabric.as_ref()) {
            report.add_port(&host, fabric)?;
            if !subnets.iter().any(|other| {
                other.sources.contains(&fabric.sources[0])
                    || other.topology.shares_a_switch_with(&fabric.topology)
            }) {
                subnets.push(fabric);
            }
        }
        if !subnets.is_empty() {
            report.add("snapshot.json", |out| {
                json::write(&Snapshot::new(&host, subnets.iter().copied()), out)
            })?;
            let settings = Settings {
                is_live: false,
                ..context.config.check.settings(&context.names.get())?
            };
            let verdicts: Vec<_> = subnets
                .iter()
                .map(|fabric| Checker::default().judge(fabric, &settings).0)
                .collect();
            let verdict = Verdict::merge(verdicts.iter(), None);
            report.add("findings.txt", |out| {
                table::write_verdict(&verdict, true, Colour(false), out)
            })?;
            report.add("findings.json", |out| {
                Ok(serde_json::to_writer_pretty(out, &verdict)?)
            })?;
            let pictures: Vec<_> = subnets
                .iter()
                .map(|&fabric| (fabric, lay_out(fabric, &Default::default())))
                .collect();
            report.add("map.svg", |out| map::write_svg(&pictures, out))?;
        }
        report.visits = visits;
        let summary = format!(
            "ibmon {} on {host}, {:.0}\n\n{}\n",
            env!("CARGO_PKG_VERSION"),
            jiff::Timestamp::now(),
            report.summary()
        );
        report
            .files
            .insert(0, ("summary.txt".to_owned(), summary.into()));
        Ok(report)
    }

    fn add(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut contents = Vec::new();
        fill(&mut contents).map(|()| self.files.push((name.to_owned(), contents)))
    }

    fn add_port(&mut self, host: &str, fabric: &Fabric) -> io::Result<()> {
        let (snapshot, plain) = (Snapshot::new(host, [fabric]), Colour(false));
        let path = |name| format!("{}-{}/{name}", fabric.sources[0].ca, fabric.sources[0].port);
        self.add(&path("hosts.txt"), |out| table::write_hosts(fabric, out))?;
        self.add(&path("links.txt"), |out| {
            table::write_links(&snapshot, plain, out)
        })?;
        self.add(&path("subnet-managers.txt"), |out| {
            table::write_managers(std::slice::from_ref(fabric), plain, out)
        })?;
        self.add(&path("counters.txt"), |out| {
            table::write_counters(&snapshot, plain, out)
        })?;
        self.add(&path("counters.csv"), |out| {
            csv::write_counters(&snapshot, out)
        })?;
        self.add(&path("ibnetdiscover.topo"), |out| {
            ibnetdiscover::write_dump(&snapshot, out)
        })?;
        self.add(&path("snapshot.json"), |out| json::write(&snapshot, out))
    }

    pub fn is_complete(&self) -> bool {
        let statuses = || {
            self.visits
                .iter()
                .map(|visit| visit.status)
                .filter(|&status| status != Status::Skipped)
        };
        statuses().next().is_some() && statuses().all(|status| status == Status::Read)
    }

    pub fn summary(&self) -> String {
        let ports = self
            .visits
            .iter()
            .map(|visit| format!("{}: {}: {}", visit.name, visit.status, visit.detail));
        let none = self
            .visits
            .is_empty()
            .then(|| crate::mad::host::NO_ADAPTER.to_owned());
        ports
            .chain(none)
            .chain(self.notes.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn write_archive(&self, directory: &str, out: &mut dyn Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        for (name, contents) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(contents.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
            archive.append_data(
                &mut header,
                format!("{directory}/{name}"),
                contents.as_slice(),
            )?;
        }
        archive.into_inner()?.try_finish()
    }
}
