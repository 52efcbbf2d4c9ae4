//! `ibmon check`: the verdict on a live fabric, a saved one or a daemon's, with a Nagios exit code.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use super::{
    CommandResult, Failure, Outcome,
    options::{GlobalOptions, context_with_state, open_state, set, set_path},
    output::PlainOutput,
    progress::with_progress,
    remote::RemoteOptions,
    source::SourceOptions,
    state_dir::daemon_state_dir,
};
use crate::{
    analysis::check::{Checker, Input, Settings},
    app::{
        config::{Config, Inputs},
        pipeline::{CheckedSubnet, Context, Subnets},
    },
    input::values::{Interval, Threshold},
    model::{Fabric, Judged, Status, Time, Verdict, printable},
    output::format::table::{self, InfoFindings},
    state::{Boot, ResetPermit, State, has_database},
};

pub(super) const UNKNOWN: u8 = 3;
const ROLE: &str = "ibmon check";

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
#[command(
    after_help = "Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage."
)]
pub(super) struct Args {
    /// Time between the two readings, where no state holds a recent one [default: 5s]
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
    let Checked { verdict, resets } = match check(global, args) {
        Ok(checked) => checked,
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            Checked::without_resets(Verdict::unknown(printable(&format!("{error:#}"))))
        }
        Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
    };
    let verdict = if args.allow_gaps {
        verdict.allowing_gaps()
    } else {
        verdict
    };
    let info = if args.all {
        InfoFindings::All
    } else {
        InfoFindings::FirstFew
    };
    let written = args.output.write(&verdict, |colour, out| {
        table::write_findings(&verdict, info, colour, out)
    });
    match written {
        Ok(()) => {
            if let Some(mut resets) = resets {
                resets.subnets.reset(resets.permits);
            }
        }
        // A reader of just the first line must not turn a fault into exit 0.
        Err(Failure::ClosedPipe) => {}
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            tracing::error!("{error:#}");
            return Ok(Outcome::Code(UNKNOWN));
        }
    }
    Ok(Outcome::Code(exit_code(verdict.status)))
}

/// The codes of a Nagios plugin.
fn exit_code(status: Status) -> u8 {
    match status {
        Status::Ok => 0,
        Status::Warning => 1,
        Status::Critical => 2,
        Status::Unknown => UNKNOWN,
    }
}

struct Checked {
    verdict: Verdict,
    /// `None` unless the fabric itself was read.
    resets: Option<PendingResets>,
}

impl Checked {
    fn without_resets(verdict: Verdict) -> Self {
        Self {
            verdict,
            resets: None,
        }
    }
}

/// What the resets need, which wait until the verdict has been written.
struct PendingResets {
    subnets: Subnets,
    permits: Vec<Option<ResetPermit>>,
}

fn check(global: &GlobalOptions, args: &Args) -> Result<Checked, Failure> {
    if let Some(client) = args.remote.client()? {
        return Ok(Checked::without_resets(client.get("api/v1/findings")?));
    }
    let mut config = args.source.config(global)?;
    set(&mut config.check.window, args.window);
    set_path(&mut config.check.expect, &args.expect);
    set_path(&mut config.check.threshold_file, &args.threshold_file);
    config.sweep.reset_threshold = args.reset_threshold.unwrap_or_default();
    match args.source.saved(&config)? {
        Some(saved) => Ok(Checked::without_resets(check_saved(
            &saved.fabrics,
            &config,
        )?)),
        None => check_live(&live_context(
            config,
            args.source.live.state_dir.as_deref(),
        )?),
    }
}

/// With no state directory of its own, a check goes by what a daemon on this host remembers.
fn live_context(config: Config, state_dir: Option<&Path>) -> Result<Context, Failure> {
    let forget_after = config.state.forget_after.get();
    let borrow = |path: &Path| State::borrow(path, forget_after, &Boot::current());
    let state = match state_dir {
        Some(path) => match open_state(&config, path, ROLE) {
            Ok(state) => state,
            // A reset that cannot be stored would take counts from the other process's totals.
            Err(_) if config.sweep.reset_threshold == Threshold::Off && has_database(path) => {
                borrow(path)
            }
            Err(held) => return Err(held),
        },
        None => match daemon_state_dir(&config) {
            Some(path) => borrow(&path),
            None => State::unkept(),
        },
    };
    context_with_state(config, state, ROLE)
}

fn check_saved(fabrics: &[Fabric], config: &Config) -> Result<Verdict, Failure> {
    let settings = Settings {
        input: Input::File {
            read_at: Time::new(SystemTime::now()),
        },
        ..config.check.settings(&Inputs::name_map(config)?.get())?
    };
    if fabrics.is_empty() {
        return Ok(Verdict::unknown("the file holds no fabric".to_owned()));
    }
    let verdicts: Vec<_> = fabrics
        .iter()
        .map(|fabric| Checker::default().judge_once(fabric, &settings).verdict)
        .collect();
    Ok(Verdict::merge(verdicts.iter(), None))
}

fn check_live(context: &Context) -> Result<Checked, Failure> {
    context.state.lock().keep_in_memory();

    with_progress(context, |mut subnets| {
        let checked = subnets.each(
            |_, pipeline| pipeline.check(),
            |unreachable| CheckedSubnet {
                judged: Judged::unchecked(Arc::new(unreachable)),
                permit: None,
            },
        );
        let verdicts = checked.iter().map(|subnet| &*subnet.judged.verdict);
        let verdict = Verdict::merge(verdicts, None);
        let permits = checked.into_iter().map(|subnet| subnet.permit).collect();
        Ok(Checked {
            verdict,
            resets: Some(PendingResets { subnets, permits }),
        })
    })
}
