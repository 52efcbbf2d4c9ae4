//! Logs: short lines on stderr for a command, and timed lines or the journal for the daemon.

use std::{env, fmt, io, sync::OnceLock};

use tracing::{Event, Level, Subscriber, level_filters::LevelFilter};
use tracing_journald::{Priority, PriorityMappings};
use tracing_subscriber::{
    Registry,
    filter::filter_fn,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    layer::SubscriberExt,
    registry::LookupSpan,
    reload,
    util::SubscriberInitExt,
};

use super::progress;
use crate::input::values::LogLevel;

/// Changes the level after the start, since the config is read later and can be reloaded.
static LEVEL_HANDLE: OnceLock<reload::Handle<LevelFilter, Registry>> = OnceLock::new();

/// How each line of the log begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LogStyle {
    /// With the program's name.
    Command,
    /// With the time and the level.
    Daemon,
}

impl<S, N> FormatEvent<S, N> for LogStyle
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let level = *event.metadata().level();
        match self {
            Self::Daemon => write!(out, "{:.3} {level:5} ", jiff::Timestamp::now())?,
            Self::Command => out.write_str(match level {
                Level::ERROR => "ibmon: error: ",
                Level::WARN => "ibmon: warning: ",
                _ => "ibmon: ",
            })?,
        }
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}

/// Stderr, with the progress line taken out of the way.
struct Stderr;

impl io::Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        progress::suspend(|| io::stderr().write_all(line))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// systemd puts the device and inode of the stream that it connected into `JOURNAL_STREAM`. They
/// are compared with stderr's, because the variable can outlive a redirection.
fn is_stderr_the_journal() -> bool {
    let Ok(journal) = env::var("JOURNAL_STREAM") else {
        return false;
    };
    let Ok(stderr) = rustix::fs::fstat(io::stderr()) else {
        return false;
    };
    journal == format!("{}:{}", stderr.st_dev, stderr.st_ino)
}

pub(super) fn start(style: LogStyle, level: LogLevel) {
    let (filter, handle) = reload::Layer::new(LevelFilter::from_level(level.get()));
    let to_journal = if style == LogStyle::Daemon && is_stderr_the_journal() {
        // By default the crate logs INFO as "notice", which journalctl shows in bold.
        let priorities = PriorityMappings {
            info: Priority::Informational,
            debug: Priority::Debug,
            ..PriorityMappings::new()
        };
        let layer = tracing_journald::layer().ok();
        layer.map(|layer| layer.with_priority_mappings(priorities))
    } else {
        None
    };
    let to_stderr = if to_journal.is_none() {
        let layer = tracing_subscriber::fmt::layer()
            .log_internal_errors(false)
            .with_writer(|| Stderr)
            .event_format(style);
        Some(layer)
    } else {
        None
    };
    let subscriber = tracing_subscriber::registry()
        .with(filter)
        // The Kubernetes client logs each failed request, which ibmon reports once itself.
        .with(filter_fn(|event| !event.target().starts_with("kube")))
        .with(to_journal)
        .with(to_stderr);
    // This fails if a program that embeds ibmon has set up logging of its own.
    if subscriber.try_init().is_ok() {
        LEVEL_HANDLE.set(handle).ok();
    }
}

pub(super) fn set_level(level: LogLevel) {
    set_filter(LevelFilter::from_level(level.get()));
}

/// For a command that takes over the terminal.
pub(super) fn silence() {
    set_filter(LevelFilter::OFF);
}

fn set_filter(filter: LevelFilter) {
    if let Some(handle) = LEVEL_HANDLE.get() {
        handle.reload(filter).ok();
    }
}
