//! The loop that asks, draws and takes keys.
//!
//! Signals, the keyboard and the source each have a thread that sends messages to the loop, since
//! any of them can hang.

use std::{
    io,
    mem::ManuallyDrop,
    sync::mpsc::{self, Sender},
    thread,
    time::{Duration, Instant},
};

use ratatui::{
    DefaultTerminal,
    crossterm::event::{self, Event},
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use super::{
    draw::draw,
    screen::Screen,
    source::{Loaded, Source, Wanted, load},
};

/// How often the source is asked while the query stays the same.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// How often the screen is drawn while nothing happens, so that the age of the sweep runs on.
const REDRAW_INTERVAL: Duration = Duration::from_millis(500);

enum Message {
    Input(io::Result<Event>),
    Answer {
        wanted: Box<Wanted>,
        loaded: Box<anyhow::Result<Loaded>>,
    },
    Signal,
}

/// Runs until a key or a signal ends it.
pub(crate) fn run(source: Source) -> io::Result<()> {
    // Signals are caught first, so that none can leave the terminal in raw mode.
    let signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let mut terminal = Terminal::take_over()?;

    let (sender, messages) = mpsc::channel();
    forward_signals(signals, sender.clone());
    forward_input(sender.clone());
    let mut loader = Loader::spawn(source, sender);

    let mut screen = Screen::default();
    loop {
        loader.ask_if_due(screen.wanted());
        terminal.show(&mut screen)?;
        let Ok(message) = messages.recv_timeout(REDRAW_INTERVAL) else {
            continue;
        };
        match message {
            Message::Signal => return Ok(()),
            Message::Answer { wanted, loaded } => screen.take_answer(&wanted, *loaded),
            Message::Input(event) => {
                if let Some(key) = event?.as_key_press_event()
                    && screen.press(key).is_break()
                {
                    return Ok(());
                }
            }
        }
    }
}

fn forward_signals(mut signals: Signals, messages: Sender<Message>) {
    thread::spawn(move || {
        for _ in signals.forever() {
            if messages.send(Message::Signal).is_err() {
                return;
            }
        }
    });
}

fn forward_input(messages: Sender<Message>) {
    thread::spawn(move || {
        loop {
            let input = Message::Input(event::read());
            if messages.send(input).is_err() {
                return;
            }
        }
    });
}

/// The handle of the thread that asks the source.
struct Loader {
    queries: Sender<Wanted>,
    last_request: Option<Request>,
}

struct Request {
    wanted: Wanted,
    at: Instant,
}

impl Loader {
    fn spawn(mut source: Source, messages: Sender<Message>) -> Self {
        let (queries, waiting) = mpsc::channel::<Wanted>();
        thread::spawn(move || {
            while let Ok(oldest) = waiting.recv() {
                // Of those that piled up behind a slow answer, only the newest matters.
                let wanted = waiting.try_iter().last().unwrap_or(oldest);
                let loaded = Box::new(load(&mut source, &wanted));
                let wanted = Box::new(wanted);
                messages.send(Message::Answer { wanted, loaded }).ok();
            }
        });
        Self {
            queries,
            last_request: None,
        }
    }

    /// Asks at once if the query has changed, and else once in each `REFRESH_INTERVAL`.
    fn ask_if_due(&mut self, wanted: Wanted) {
        if let Some(last) = &self.last_request
            && last.wanted == wanted
            && last.at.elapsed() < REFRESH_INTERVAL
        {
            return;
        }
        self.queries.send(wanted.clone()).ok();
        self.last_request = Some(Request {
            wanted,
            at: Instant::now(),
        });
    }
}

/// The terminal in raw mode. Dropping this restores it.
struct Terminal {
    /// Never dropped, since ratatui would print an error to a terminal that may be gone.
    inner: ManuallyDrop<DefaultTerminal>,
}

impl Terminal {
    fn take_over() -> io::Result<Self> {
        Ok(Self {
            inner: ManuallyDrop::new(ratatui::try_init()?),
        })
    }

    fn show(&mut self, screen: &mut Screen) -> io::Result<()> {
        self.inner.draw(|frame| draw(frame, screen))?;
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // These fail only if the terminal is gone, and then there is nobody to tell.
        self.inner.show_cursor().ok();
        ratatui::try_restore().ok();
    }
}
