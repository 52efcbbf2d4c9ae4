//! `ibmon top`: a live view in the terminal, of a daemon's sweeps or of its own.

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal},
    sync::Arc,
};

use anyhow::anyhow;

use super::{
    CommandResult, Failure, Outcome,
    judging::live_context,
    logging,
    options::{FabricOptions, GlobalOptions, JobFlags},
    remote::{LiveFlag, RemoteOptions},
};
use crate::{
    app::{
        daemon::{JobPoller, SupervisorHandle},
        pipeline::{Context, Mode},
    },
    input::values::{Interval, Threshold},
    output::writer::Publisher,
    state::history::History,
    ui::{
        top,
        view::{Sources, Views},
    },
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["FabricOptions", "jobs"])))]
pub(super) struct Args {
    /// Time between its own sweeps
    #[arg(
        long,
        value_name = "TIME",
        default_value = "2s",
        conflicts_with = "url"
    )]
    interval: Interval,
    #[command(flatten)]
    fabric: FabricOptions,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    remote: RemoteOptions,
    #[command(flatten)]
    live: LiveFlag,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    if !io::stdout().is_terminal() {
        return Err(Failure::Usage(anyhow!(
            "top needs a terminal; over ssh, give -t. For a script, use `ibmon counters` or \
             `ibmon check`"
        )));
    }
    match args.remote.client(global)? {
        Some(client) => {
            // A daemon that cannot be reached is reported before the screen is taken over.
            client.view("status", &Default::default())?;
            show(Box::new(move |view, query| client.view(view, query)))?;
        }
        None => show_own_sweeps(global, args)?,
    }
    Ok(Outcome::Complete)
}

fn show(source: top::Source) -> anyhow::Result<()> {
    top::run(source).map_err(|error| anyhow!("cannot use the terminal: {error}"))
}

/// Sweeps as the daemon does, but with no resets and no writers, for as long as the screen shows.
fn show_own_sweeps(global: &GlobalOptions, args: &Args) -> Result<(), Failure> {
    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    args.jobs.apply(&mut config);
    config.set_resets(Threshold::Off);
    config.sweep.interval = args.interval;
    let context = Context {
        mode: Mode::Continuous,
        ..live_context(config, args.fabric.state_dir.as_deref(), "ibmon top")?
    };
    context.state.lock().keep_in_memory();
    context
        .check_access()
        .map_err(|error| anyhow!("{error}; or give --url"))?;
    logging::silence();

    let _job_poller = JobPoller::spawn(&context);
    let publisher = Publisher::default();
    let source = local_source(publisher.clone(), &context);
    let supervisor = SupervisorHandle::spawn(context, publisher, Default::default())
        .map_err(anyhow::Error::from)?;
    let shown = show(source);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(anyhow::Error::from)?;
    runtime.block_on(supervisor.stop());
    Ok(shown?)
}

/// Answers the screen's questions from the published sweeps. Each answer first adds any new sweep
/// to the history, which a writer would do in the daemon.
fn local_source(publisher: Publisher, context: &Context) -> top::Source {
    let history = Arc::new(History::new(None));
    let views = Views::new(Sources {
        latest: publisher.subscribe(),
        history: history.clone(),
        jobs: context.jobs.book().clone(),
        writers: Vec::new(),
        interval: context.config.sweep.interval.get(),
    });
    let mut last_sequences = BTreeMap::new();
    Box::new(move |view, query| {
        for (name, published) in publisher.latest().iter() {
            let last = last_sequences.insert(name.clone(), published.sequence);
            if last != Some(published.sequence) {
                history.add(&published.fabric)?;
            }
        }
        Ok(views.answer(view, query).unwrap_or_default())
    })
}
