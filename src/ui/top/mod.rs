//! The live view in a terminal. It shows the same answers as the web page.

mod draw;
mod screen;

use std::{
    io,
    mem::ManuallyDrop,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use ratatui::{
    DefaultTerminal,
    crossterm::event::{self, Event},
};
use screen::{Content, Screen};
use serde_json::Value;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use crate::ui::view::{Query, Status};

const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

/// Answers a view's name and a query, as `Views::answer` does.
pub(crate) type Source = Box<dyn FnMut(&str, &Query) -> Result<Value> + Send>;

fn load(source: &mut Source, query: &Query) -> Result<(Status, Option<Content>)> {
    let status = serde_json::from_value(source("status", query)?)?;
    let content = match (query.guid, query.port) {
        (None, _) => {
            serde_json::from_value::<Option<_>>(source("links", query)?)?.map(Content::Links)
        }
        (_, None) => {
            serde_json::from_value::<Option<_>>(source("node", query)?)?.map(Content::Node)
        }
        _ => serde_json::from_value::<Option<_>>(source("link", query)?)?.map(Content::Link),
    };
    Ok((status, content))
}

/// Restores the terminal, and says nothing if that fails: then it is gone.
struct Terminal(ManuallyDrop<DefaultTerminal>);

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.show_cursor().ok();
        ratatui::try_restore().ok();
    }
}

enum News {
    Input(io::Result<Event>),
    Answer(Box<Result<(Status, Option<Content>)>>, Query),
    Signal,
}

/// Until a key or a signal ends it. Each source of news has its own thread, since any can hang.
pub(crate) fn run(mut source: Source) -> io::Result<()> {
    let ((ask, questions), (tell, news)) = (mpsc::channel::<Query>(), mpsc::channel());
    let [on_signal, on_answer, on_input] = [(); 3].map(|()| tell.clone());
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let mut terminal = Terminal(ManuallyDrop::new(ratatui::try_init()?));
    thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|_| on_signal.send(News::Signal).ok())
    });
    thread::spawn(move || while on_input.send(News::Input(event::read())).is_ok() {});
    thread::spawn(move || {
        while let Ok(first) = questions.recv() {
            let query = questions.try_iter().last().unwrap_or(first);
            on_answer
                .send(News::Answer(Box::new(load(&mut source, &query)), query))
                .ok();
        }
    });

    let (mut screen, mut asked) = (Screen::default(), None::<(Instant, Query)>);
    loop {
        if asked
            .as_ref()
            .is_none_or(|(at, query)| at.elapsed() >= REFRESH_INTERVAL || *query != screen.query)
        {
            ask.send(screen.query.clone()).ok();
            asked = Some((Instant::now(), screen.query.clone()));
        }
        terminal.0.draw(|frame| draw::draw(frame, &mut screen))?;
        match news.recv_timeout(REFRESH_INTERVAL / 2) {
            Ok(News::Signal) => return Ok(()),
            Ok(News::Answer(loaded, query)) => screen.take(*loaded, &query),
            Ok(News::Input(event)) => {
                if event?
                    .as_key_press_event()
                    .is_some_and(|key| !screen.press(key))
                {
                    return Ok(());
                }
            }
            Err(_) => {}
        }
    }
}
