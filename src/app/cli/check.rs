//! `ibmon check`

use std::{path::PathBuf, thread};

use super::{
    CommandResult, Failure, Outcome,
    options::{GlobalOptions, set, set_path},
    output::PlainOutput,
    progress::on_subnets,
    remote::RemoteOptions,
    source::SourceOptions,
};
use crate::{
    analysis::check::{Checker, Settings},
    app::{config::Inputs, pipeline::Subnets},
    input::values::{Interval, Threshold},
    model::{Fabric, Severity, Status, Verdict, printable},
    output::format::table,
};

pub(super) const UNKNOWN: u8 = 3;

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
#[command(
    after_help = "Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage."
)]
pub(super) struct Args {
    /// Time between the two readings, where no state holds an earlier one [default: 5s]
    #[arg(long, value_name = "TIME", conflicts_with = "url")]
    window: Option<Interval>,
    /// A cabling plan or saved fabric to compare with
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    expect: Option<PathBuf>,
    /// Limits for counters, as for ibqueryerrors
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    threshold_file: Option<PathBuf>,
    /// Afterwards, reset each counter that is at least this full [default: off]
    #[arg(long, value_name = "PERCENT|off", conflicts_with_all = ["url", "from"])]
    reset_threshold: Option<Threshold>,
    /// List every line of information
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Take what could not be read for information
    #[arg(long, help_heading = "Output")]
    allow_gaps: bool,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let (mut verdict, swept) = match judge(global, args) {
        Ok(judged) => judged,
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            (Verdict::unknown(printable(&format!("{error:#}"))), None)
        }
        Err(closed) => return Err(closed),
    };
    if args.allow_gaps && verdict.status != Status::Unknown {
        verdict
            .findings
            .iter_mut()
            .filter(|finding| finding.check == "node_silent")
            .for_each(|finding| finding.severity = Severity::Info);
        let tolerant = Verdict::new(Default::default(), verdict.findings, verdict.error.clone());
        verdict = Verdict {
            status: tolerant.status,
            findings: tolerant.findings,
            ..verdict
        };
    }
    let code = match verdict.status {
        Status::Ok => 0,
        Status::Warning => 1,
        Status::Critical => 2,
        Status::Unknown => UNKNOWN,
    };
    match args.output.write(&verdict, |colour, out| {
        table::write_verdict(&verdict, args.all, colour, out)
    }) {
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            tracing::error!("{error:#}");
            Ok(Outcome::Code(UNKNOWN))
        }
        // A reader of just the first line must not turn a fault into exit 0.
        Err(Failure::ClosedPipe) => Ok(Outcome::Code(code)),
        Ok(()) => {
            if let Some((mut subnets, fabrics)) = swept {
                subnets.reset(&fabrics);
            }
            Ok(Outcome::Code(code))
        }
    }
}

/// A live look, kept for the resets that follow the output.
type Swept = (Subnets, Vec<Fabric>);

fn judge(global: &GlobalOptions, args: &Args) -> Result<(Verdict, Option<Swept>), Failure> {
    if let Some(client) = args.remote.client()? {
        return Ok((client.get("api/v1/findings")?, None));
    }
    let mut config = args.source.config(global)?;
    set(&mut config.check.window, args.window);
    set_path(&mut config.check.expect, &args.expect);
    set_path(&mut config.check.threshold_file, &args.threshold_file);
    config.sweep.reset_threshold = args.reset_threshold.unwrap_or_default();
    if let Some(saved) = args.source.saved(&config)? {
        let settings = Settings {
            is_live: false,
            ..config.check.settings(&Inputs::name_map(&config)?.get())?
        };
        let verdicts: Vec<_> = saved
            .fabrics
            .iter()
            .map(|fabric| Checker::default().judge(fabric, &settings).0)
            .collect();
        let error = verdicts
            .is_empty()
            .then(|| "the file holds no fabric".to_owned());
        return Ok((Verdict::merge(verdicts.iter(), error), None));
    }

    let (window, context) = (
        config.check.window.0,
        args.source.context(config, "ibmon check")?,
    );
    context.state.lock().keep_in_memory();
    let (subnets, fabrics) = on_subnets(&context, |subnets| {
        Ok(subnets.each(|_, monitor| {
            let mut fabric = monitor.sweep(&|_, _| true)?;
            if fabric.read_ports().next().is_some()
                && fabric
                    .read_ports()
                    .all(|(_, _, reading)| reading.rates.is_none())
            {
                thread::sleep(window);
                fabric = monitor.sweep(&|_, _| true)?;
            }
            monitor.check(&mut fabric);
            Ok(fabric)
        }))
    })?;
    let verdicts: Vec<_> = fabrics.iter().map(Fabric::verdict).collect();
    Ok((
        Verdict::merge(verdicts.iter().map(AsRef::as_ref), None),
        Some((subnets, fabrics)),
    ))
}
