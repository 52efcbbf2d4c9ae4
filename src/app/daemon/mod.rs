//! The daemon: sweeps on their own threads, and signals, writers and HTTP on tokio.
//!
//! The supervisor runs the sweeps and publishes each result. The outputs subscribe to those. This
//! file starts both, reloads their config on SIGHUP, and stops them.

mod drain_thread;
mod http_server;
mod job_poller;
mod local_server;
mod notifiers;
mod outputs;
mod schedule;
mod supervisor;
mod systemd;
#[cfg(test)]
mod tests;
mod worker;
mod writer_spec;
mod writers;

use anyhow::{Result, bail};
use drain_thread::DrainThread;
use jiff::Timestamp;
pub(crate) use job_poller::JobPoller;
use outputs::Outputs;
pub(crate) use outputs::check_outputs;
use sd_notify::NotifyState;
pub(crate) use supervisor::SupervisorHandle;
use systemd::{Heartbeats, notify};
use tokio::signal::unix::{SignalKind, signal};
#[cfg(any(test, feature = "benchmarks"))]
pub(crate) use worker::Worker;

use crate::{
    app::{
        config::{Config, Inputs},
        pipeline::Context,
    },
    output::writer::{Publisher, Writer},
    state::State,
    tools::plan::NoShare,
};

const TOKIO_THREADS: usize = 2;

/// Reads the config again, with the same flags on top.
pub(crate) type Reload<'a> = &'a dyn Fn() -> Result<(Config, Inputs)>;

/// Returns after SIGTERM or SIGINT. `on_reload` is told of each config that is taken into use.
pub(crate) fn run(
    context: Context,
    writers: Vec<Box<dyn Writer>>,
    reload: Reload,
    on_reload: &dyn Fn(&Config),
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(TOKIO_THREADS)
        .enable_all()
        .build()?;
    let result = runtime.block_on(serve(context, writers, reload, on_reload));
    // A scrape that is still being written is not worth waiting for.
    runtime.shutdown_background();
    result
}

async fn serve(
    mut context: Context,
    writers: Vec<Box<dyn Writer>>,
    reload: Reload<'_>,
    on_reload: &dyn Fn(&Config),
) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;

    let publisher = Publisher::default();
    let heartbeats = Heartbeats::default();
    let mut _job_poller = JobPoller::spawn(&context);
    let jobs = context.jobs.book().clone();
    let mut outputs = Outputs::start(
        &context.config,
        context.state.clone(),
        jobs.clone(),
        &publisher,
        writers,
    )
    .await?;
    let latest = publisher.subscribe();
    let mut drain_thread = DrainThread::spawn(&context, latest.clone());
    let mut supervisor = SupervisorHandle::spawn(context.clone(), publisher, heartbeats.clone())?;
    tokio::spawn(systemd::feed_watchdog(heartbeats));
    log_settings("started", &context.config);
    // The adapter may not be up yet, and the boot should not wait for it.
    notify(&[NotifyState::Ready]);

    // Each round waits for a signal, and goes on to a reload only for SIGHUP.
    loop {
        tokio::select! {
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            () = supervisor.ended() => {
                bail!("the sweeps stopped on an internal error; please report it")
            }
            _ = hangup.recv() => {}
        }
        systemd::notify_reloading();
        match reload_config(reload, &context, &mut outputs).await {
            Ok(reloaded) => {
                context = reloaded;
                _job_poller = JobPoller::spawn(&context);
                drain_thread = DrainThread::spawn(&context, latest.clone());
                on_reload(&context.config);
                supervisor.reconfigure(context.clone());
                log_settings("reloaded its config", &context.config);
            }
            // This shard's ports have gone to another, and two must not reset them.
            Err(error) if error.is::<NoShare>() => {
                tracing::error!("stopping: {error:#}");
                break;
            }
            Err(error) => tracing::error!("keeping the old config: {error:#}"),
        }
        notify(&[NotifyState::Ready]);
    }

    notify(&[NotifyState::Stopping]);
    drop(drain_thread);
    supervisor.stop().await;
    outputs.stop().await;
    if let Err(error) = jobs.save_all(context.config.state.keep_events.get(), Timestamp::now()) {
        tracing::warn!("{error:#}");
    }
    // An HTTP task may hold the state until the process exits. Left open, its database would tell
    // readers that more sweeps are to come.
    *context.state.lock() = State::unkept();
    tracing::info!("ibmon stopped");
    Ok(())
}

/// Reads the config and applies it to the outputs. Returns the context for the sweeps to take.
async fn reload_config(
    reload: Reload<'_>,
    context: &Context,
    outputs: &mut Outputs,
) -> Result<Context> {
    let (config, inputs) = reload()?;
    outputs.reconfigure(&config).await?;
    if config.state.dir != context.config.state.dir {
        tracing::warn!("the new state directory is used only after a restart");
    }
    Ok(context.reconfigured(config, inputs))
}

fn log_settings(event: &str, config: &Config) {
    let version = env!("CARGO_PKG_VERSION");
    let interval = humantime::format_duration(config.sweep.interval.get());
    let threshold = config.sweep.reset_threshold;
    tracing::info!(
        "ibmon {version} {event}: a sweep every {interval}, reset threshold {threshold}"
    );
}
