//! A line of progress on stderr, if that is a terminal.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use indicatif::ProgressBar;

use super::Failure;
use crate::{
    app::pipeline::{Context, Subnets, open_subnets},
    collect::Progress,
};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

static LINE: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

pub(super) fn suspend<T>(write: impl FnOnce() -> T) -> T {
    // Suspending would draw a line that has never been shown.
    if LINE.message().is_empty() {
        write()
    } else {
        LINE.suspend(write)
    }
}

/// Progress shows while `work` runs, unless it is done in a blink.
pub(super) fn on_subnets<T>(
    context: &Context,
    work: impl FnOnce(&mut Subnets) -> Result<T, Failure>,
) -> Result<(Subnets, T), Failure> {
    let mut drawn_at = Instant::now();
    let draw = move |progress| {
        if drawn_at.elapsed() >= REDRAW_INTERVAL && !LINE.is_finished() {
            drawn_at = Instant::now();
            LINE.set_message(match progress {
                Progress::Discovering { nodes } => format!("discovering: {nodes} nodes"),
                Progress::Reading { answers } => format!("reading: {answers} answers"),
            });
            LINE.tick();
        }
    };
    let opened = open_subnets(context, draw).map_err(|error| match error.is_mismatch {
        true => Failure::Usage(error.into()),
        false => Failure::Failed(error.into()),
    });
    let result = opened.and_then(|mut subnets| work(&mut subnets).map(|result| (subnets, result)));
    LINE.finish_and_clear();
    result
}
