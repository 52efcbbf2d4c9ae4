//! `ibmon top`

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal},
    sync::Arc,
};

use anyhow::anyhow;

use super::{
    CommandResult, Failure, Outcome, logging,
    options::{FabricOptions, GlobalOptions, context},
    remote::RemoteOptions,
};
use crate::{
    app::daemon::SupervisorHandle,
    input::values::{Interval, Threshold},
    output::writer::Publisher,
    state::history::History,
    ui::{top, view::Views},
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with("FabricOptions")))]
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
    remote: RemoteOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    if !io::stdout().is_terminal() {
        return Err(Failure::Usage(anyhow!(
            "top needs a terminal; over ssh, give -t. For a script, use `ibmon counters` or `ibmon check`"
        )));
    }
    let show =
        |source| top::run(source).map_err(|error| anyhow!("cannot use the terminal: {error}"));
    if let Some(client) = args.remote.client()? {
        client.view("status", &Default::default())?;
        show(Box::new(move |view, query| client.view(view, query)))?;
        return Ok(Outcome::Complete);
    }

    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    (config.sweep.reset_threshold, config.sweep.interval) = (Threshold::Off, args.interval);
    let context = context(config, args.fabric.state_dir.as_deref(), "ibmon top")?;
    context.state.lock().keep_in_memory();
    context
        .check_access()
        .map_err(|error| anyhow!("{error}; or give --url"))?;
    logging::silence();

    let (publisher, history, mut seen) = (
        Publisher::default(),
        Arc::new(History::new(None)),
        BTreeMap::new(),
    );
    let (views, board) = (
        Views::new(publisher.subscribe(), history.clone(), args.interval.0),
        publisher.clone(),
    );
    let supervisor = SupervisorHandle::spawn(context, publisher, Default::default())
        .map_err(anyhow::Error::from)?;
    let shown = show(Box::new(move |view, query| {
        let fresh = board.board().into_iter().filter(|(name, published)| {
            seen.insert(name.clone(), published.sequence) != Some(published.sequence)
        });
        fresh
            .into_iter()
            .try_for_each(|(_, published)| history.add(&published.fabric))?;
        Ok(views.answer(view, query).unwrap_or_default())
    }));
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(anyhow::Error::from)?
        .block_on(supervisor.stop());
    Ok(shown.map(|()| Outcome::Complete)?)
}
