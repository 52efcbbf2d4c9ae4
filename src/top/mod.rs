//! The live view in a terminal. It shows the same answers as the web page.

mod draw;
mod screen;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use screen::{Content, Screen};
use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::view::{Query, Status};

const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const KEY_WAIT: Duration = Duration::from_millis(50);

/// Answers a view's name and a query, as `Views::answer` does.
pub(crate) type Source = Box<dyn FnMut(&str, &Query) -> Result<Value> + Send>;

fn load(source: &mut Source, query: &Query) -> Result<(Status, Option<Content>)> {
    let status = serde_json::from_value(source("status", query)?)?;
    let content = match (query.guid, query.port) {
        (None, _) => serde_json::from_value::<Option<_>>(source("links", query)?)?.map(Content::Links),
        (_, None) => serde_json::from_value::<Option<_>>(source("node", query)?)?.map(Content::Node),
        _ => serde_json::from_value::<Option<_>>(source("link", query)?)?.map(Content::Link),
    };
    Ok((status, content))
}

struct Restore;

impl Drop for Restore {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

/// Until a key or a signal ends it. The source has its own thread, so a slow one never holds up a key.
pub(crate) fn run(mut source: Source) -> io::Result<()> {
    let is_ended = Arc::<AtomicBool>::default();
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, is_ended.clone()).map(drop))?;
    let ((ask, questions), (answer, answers)) = (mpsc::channel::<Query>(), mpsc::channel());
    thread::spawn(move || {
        while let Ok(first) = questions.recv() {
            let query = questions.try_iter().last().unwrap_or(first);
            answer.send((load(&mut source, &query), query)).ok();
        }
    });

    let _restore = Restore;
    let (mut terminal, mut screen, mut asked, mut is_dirty) =
        (ratatui::try_init()?, Screen::default(), None::<(Instant, Query)>, true);
    while !is_ended.load(Ordering::Relaxed) {
        if asked.as_ref().is_none_or(|(at, query)| at.elapsed() >= REFRESH_INTERVAL || *query != screen.query)
        {
            ask.send(screen.query.clone()).ok();
            asked = Some((Instant::now(), screen.query.clone()));
        }
        for (loaded, query) in answers.try_iter() {
            screen.take(loaded, &query);
            is_dirty = true;
        }
        if std::mem::take(&mut is_dirty) {
            terminal.draw(|frame| draw::draw(frame, &mut screen))?;
        }
        if event::poll(KEY_WAIT)? {
            is_dirty = true;
            if matches!(event::read()?, Event::Key(key) if key.kind == KeyEventKind::Press && !screen.press(key))
            {
                break;
            }
        }
    }
    Ok(())
}
