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

/// Takes the line off the terminal while something else is written there.
pub(super) fn suspend<T>(write: impl FnOnce() -> T) -> T {
    // Suspending would draw a line that has never been shown.
    if LINE.message().is_empty() {
        write()
    } else {
        LINE.suspend(write)
    }
}

/// Opens the subnets and hands them to `work`. Progress shows meanwhile, unless it is over in a
/// blink.
pub(super) fn with_progress<T>(
    context: &Context,
    work: impl FnOnce(Subnets) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut drawn_at = Instant::now();
    let on_progress = move |progress| {
        if drawn_at.elapsed() >= REDRAW_INTERVAL && !LINE.is_finished() {
            drawn_at = Instant::now();
            draw(progress);
        }
    };
    let result = match open_subnets(context, on_progress) {
        Ok(subnets) => work(subnets),
        Err(error) if error.is_mismatch => Err(Failure::Usage(error.into())),
        Err(error) => Err(Failure::Failed(error.into())),
    };
    LINE.finish_and_clear();
    result
}

fn draw(progress: Progress) {
    LINE.set_message(match progress {
        Progress::Discovering { nodes } => format!("discovering: {nodes} nodes"),
        Progress::Reading {
            answers,
            expected: Some(expected),
        } => format!("reading: {answers} of {expected} answers"),
        Progress::Reading {
            answers,
            expected: None,
        } => format!("reading: {answers} answers"),
    });
    LINE.tick();
}
