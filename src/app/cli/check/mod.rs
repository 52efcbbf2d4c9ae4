//! `ibmon check`: the verdict on a fabric, some hosts, a burn-in or this host, with a Nagios exit code.

mod args;
mod burn_in;
mod fabric;
mod job;
mod local;
mod past;
mod report;

use std::path::PathBuf;

use anyhow::anyhow;
pub(super) use args::Args;
use report::Report;

use super::{CommandResult, Failure, Outcome, options::GlobalOptions, output::RowFormat};
use crate::{
    model::{CheckKind, JobReport, Verdict, count_of, printable},
    output::format::{csv, table},
    query::AskedPeriod,
};

pub(super) const UNKNOWN: u8 = 3;

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    if would_overwrite_baseline(args) {
        tracing::error!("-o names the baseline, which must stay as it is; give another file");
        return Ok(Outcome::Code(UNKNOWN));
    }
    let checked = check(global, args);
    // A monitoring system shows the first line of the output, so a failure is a verdict too.
    let mut report = match checked {
        Ok(report) => report,
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            Report::of(Verdict::unknown(printable(&format!("{error:#}"))))
        }
        Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
    };
    if args.allow_gaps {
        report.verdict = report.verdict.allowing_gaps();
    }

    match write(args, &report) {
        Ok(()) => {
            if let Some(resets) = report.resets {
                resets.carry_out();
            }
        }
        // `check | head -1` still exits with the verdict.
        Err(Failure::ClosedPipe) => {}
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            tracing::error!("{error:#}");
            return Ok(Outcome::Code(UNKNOWN));
        }
    }
    Ok(Outcome::Code(report.verdict.status.nagios_code()))
}

fn check(global: &GlobalOptions, args: &Args) -> Result<Report, Failure> {
    let args::PastOptions { since, until, at } = args.past;
    if until.is_some() && since.is_none() && at.is_none() && args.job.is_none() {
        return Err(Failure::Usage(anyhow!(
            "--until needs --since; for one moment, give --at"
        )));
    }
    let period = AskedPeriod::of_verdict(since, until, at, &jiff::ZonedDateTime::now());
    if let Some(asked) = period.map_err(|error| Failure::Usage(error.into()))? {
        return past::check(global, args, asked);
    }
    match (&args.baseline, &args.job) {
        (Some(path), _) => burn_in::check(global, args, path),
        _ if args.local.local => local::check(global, args).map(Report::of),
        (_, Some(id)) => job::check(global, args, id),
        _ => fabric::check(global, args),
    }
}

fn would_overwrite_baseline(args: &Args) -> bool {
    let real = |path: Option<&PathBuf>| path?.canonicalize().ok();
    real(args.baseline.as_ref()).is_some_and(|baseline| Some(baseline) == real(args.output.file()))
}

fn write(args: &Args, report: &Report) -> Result<(), Failure> {
    let Report {
        verdict, cables, ..
    } = report;
    let output = &args.output;
    let style = output.verdict_style(args.all);
    let job_report = report.job.as_ref().map(|job| JobReport {
        verdict: verdict.clone(),
        ..job.clone()
    });
    match output.format(args.format).unwrap_or(RowFormat::Table) {
        RowFormat::Json if let Some(report) = &job_report => output.write_value(report),
        RowFormat::Table if let Some(report) = &job_report => {
            output.write(|out| table::write_job_report(report, style, out))
        }
        RowFormat::Json => output.write_value(verdict),
        RowFormat::Table if args.local.local => {
            output.write(|out| table::write_local_findings(verdict, output.colour(), out))
        }
        RowFormat::Table => output.write(|out| table::write_findings(verdict, style, out)),
        RowFormat::Csv => {
            warn_of_what_rows_omit(report);
            output.write(|out| match cables {
                Some(cables) => csv::write_burn_in(cables, out),
                None => csv::write_findings(verdict, out),
            })
        }
    }
}

/// An empty list must not pass for a clean one.
fn warn_of_what_rows_omit(report: &Report) {
    if let Some(error) = &report.verdict.error {
        tracing::error!("{}", printable(error));
    }
    if let Some(gap) = &report.verdict.jobs_gap {
        tracing::warn!("{}", printable(gap));
    }
    let findings = report.verdict.findings.iter();
    let others =
        findings.filter(|finding| finding.is_alarm() && finding.check != CheckKind::BurnIn);
    match others.count() {
        0 => {}
        _ if report.cables.is_none() => {}
        count => {
            let findings = count_of(count, "other finding");
            tracing::warn!("the rows leave out {findings}; --format table shows all");
        }
    }
}
