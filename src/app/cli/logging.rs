//! Logs: short lines on stderr for a command, and timed lines or the journal for the daemon.

use std::{env, fmt, io, sync::OnceLock};

use tracing::{Event, Level, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{
    Registry,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    layer::SubscriberExt,
    registry::LookupSpan,
    reload,
    util::SubscriberInitExt,
};

use super::progress;
use crate::input::values::LogLevel;

static LEVEL: OnceLock<reload::Handle<LevelFilter, Registry>> = OnceLock::new();

struct Line {
    is_timed: bool,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Line
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        match *event.metadata().level() {
            level if self.is_timed => write!(out, "{:.3} {level:5} ", jiff::Timestamp::now())?,
            Level::ERROR => out.write_str("ibmon: error: ")?,
            Level::WARN => out.write_str("ibmon: warning: ")?,
            _ => out.write_str("ibmon: ")?,
        }
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}

/// Stderr, with the progress line taken out of the way.
struct Stderr;

impl io::Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        progress::suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// systemd names the stream that it connected, and the variable can outlive a redirection.
fn is_stderr_the_journal() -> bool {
    let stream =
        rustix::fs::fstat(io::stderr()).map(|stat| format!("{}:{}", stat.st_dev, stat.st_ino));
    env::var("JOURNAL_STREAM").is_ok_and(|journal| stream == Ok(journal))
}

pub(super) fn start(is_daemon: bool, level: LogLevel) {
    let (filter, handle) = reload::Layer::new(LevelFilter::from_level(level.0));
    let journal = (is_daemon && is_stderr_the_journal())
        .then(|| tracing_journald::layer().ok())
        .flatten();
    let lines = tracing_subscriber::fmt::layer()
        .log_internal_errors(false)
        .with_writer(|| Stderr);
    let lines = journal.is_none().then(|| {
        lines.event_format(Line {
            is_timed: is_daemon,
        })
    });
    // A program that embeds ibmon may have set up logging of its own.
    if tracing_subscriber::registry()
        .with(filter)
        .with(journal)
        .with(lines)
        .try_init()
        .is_ok()
    {
        LEVEL.set(handle).ok();
    }
}

pub(super) fn set_level(level: LogLevel) {
    LEVEL
        .get()
        .map(|handle| handle.reload(LevelFilter::from_level(level.0)));
}

/// For a command that takes over the terminal.
pub(super) fn silence() {
    LEVEL.get().map(|handle| handle.reload(LevelFilter::OFF));
}
