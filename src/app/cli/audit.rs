//! `ibmon audit`: who can reach whom, who may manage the fabric, and what is set differently.

use itertools::Itertools;

use super::{
    CommandResult, Failure, Outcome,
    check::UNKNOWN,
    judging::{judge_as_saved, judge_once, live_context},
    options::{GlobalOptions, PhyFlags},
    output::PlainOutput,
    progress::with_progress,
    remote::{LiveFlag, RemoteOptions},
    source::SourceOptions,
};
use crate::{
    app::{config::Config, pipeline::Jobs},
    judge::Checker,
    model::{Judged, Verdict, audit::AuditReport, plant::refuse_huge_list, printable},
    output::format::table,
    query::audit,
    ui::web::Parameters,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "ca", "port", "m_key_file", "node_name_map"])))]
#[command(after_help = "\
Examples:
  ibmon audit                             partitions, keys, subnet managers and settings
  ibmon audit gpu017 gpu230               can these two talk, and why?
  ibmon audit --from ibdiagnet2.db_csv

Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage.")]
pub(super) struct Args {
    /// Two hosts, to learn whether they can talk
    #[arg(value_name = "HOST", value_parser = refuse_huge_list)]
    hosts: Vec<String>,
    /// List every partition with all its hosts, and each finding in full
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Let what cannot be read leave the status as it is
    #[arg(long, help_heading = "Output")]
    allow_gaps: bool,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    remote: RemoteOptions,
    #[command(flatten)]
    live: LiveFlag,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut report = match answer(global, args) {
        Ok(report) => report,
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            AuditReport::of(Verdict::unknown(printable(&format!("{error:#}"))))
        }
        Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
    };
    if args.allow_gaps {
        report.verdict = report.verdict.allowing_gaps();
    }
    let style = args.output.options.verdict_style(args.all);
    let written = args
        .output
        .write(&report, |_, out| table::write_audit(&report, style, out));
    if let Err(Failure::Failed(error) | Failure::Usage(error)) = written {
        tracing::error!("{error:#}");
        return Ok(Outcome::Code(UNKNOWN));
    }
    Ok(Outcome::Code(report.verdict.status.nagios_code()))
}

fn answer(global: &GlobalOptions, args: &Args) -> Result<AuditReport, Failure> {
    let mut of_daemon = None;
    // Whoever names a config with a policy wants the fabric held to that one.
    let has_own_policy = global.config.is_some() && global.load_config()?.policy.policy().is_some();
    let client = args.remote.client(global)?;
    if let Some(client) = client.filter(|_| !(has_own_policy && args.remote.is_for_this_host())) {
        let report: Result<AuditReport, _> =
            client.ask("api/v1/audit", Parameters::matching(&args.hosts));
        // A daemon with no policy reads no tables.
        let has_tables = report.as_ref().is_ok_and(|it| it.read_at.is_some());
        if has_tables || !args.remote.is_for_this_host() {
            return Ok(report?);
        }
        of_daemon = report.ok();
    }
    let mut config = args.source.config(global)?;
    args.phy.apply(&mut config);
    config.on_every_fabric(|it| it.policy.audit_anyway());
    let mut report = audit::report(&look(args, config)?, &args.hosts, None)?;
    if let Some(of_daemon) = of_daemon {
        report.verdict = with_findings_of(report.verdict, of_daemon.verdict);
    }
    Ok(report)
}

/// Only a daemon knows that a subnet manager is new, or that a count is rising.
fn with_findings_of(own: Verdict, of_daemon: Verdict) -> Verdict {
    let all = [
        of_daemon.findings,
        of_daemon.silenced,
        own.findings,
        own.silenced,
    ]
    .concat();
    let findings = all.into_iter().unique_by(|it| it.id.clone()).collect();
    Verdict {
        about: own.about,
        ..Verdict::new(own.coverage, findings, own.error)
    }
}

fn look(args: &Args, config: Config) -> Result<Vec<Judged>, Failure> {
    let jobs = Jobs::default();
    if let Some(saved) = args.source.saved(&config)? {
        return judge_as_saved(saved.fabrics, &config, &jobs);
    }
    let context = live_context(config, args.source.live.state_dir.as_deref(), "ibmon audit")?;
    let fabrics = with_progress(&context, |mut subnets| Ok(subnets.audit()))?;
    let checks = context.checks.lock().clone();
    Ok(judge_once(fabrics, &context.config, &jobs, &checks, |_| {
        Checker::default()
    }))
}
