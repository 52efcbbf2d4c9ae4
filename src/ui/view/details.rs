//! `ibmon show`, from the last sweeps and the state directory, for the command and for a daemon's client.

use std::path::Path;

use crate::{
    model::{
        Judged, LoggedEvent,
        inventory::{Answer, Details},
        plant::{Directory, SelectError},
    },
    query::inventory::{self, RECENT},
    state::{read_alterations, read_cable_lives, read_events},
};

/// A serial answers with its record, and with its cable if that is still in sight.
pub(crate) fn details(
    judged: &[Judged],
    words: &[String],
    state_dir: Option<&Path>,
) -> Result<Answer<Details>, SelectError> {
    let lives = state_dir
        .and_then(|path| read_cable_lives(path, words).ok())
        .unwrap_or_default();
    let directory = Directory::of(judged.iter().map(|each| &*each.fabric));
    let is_in_sight = |word: &String| directory.select(std::slice::from_ref(word)).is_ok();
    let mut names = words.to_vec();
    names.retain(|word| !lives.iter().any(|life| life.is_of(word)) || is_in_sight(word));
    let selection = directory.select(&names)?;
    let events = state_dir.and_then(|path| recent_events(path).ok());
    let mut answer = inventory::show(judged, &selection, events);
    if names.is_empty() {
        // What cannot be read now takes nothing from a record.
        answer.warnings.clear();
    }
    answer.body.serials = lives;
    Ok(answer)
}

/// With their hosts' present names.
fn recent_events(directory: &Path) -> anyhow::Result<Vec<LoggedEvent>> {
    let mut events = read_events(directory, RECENT.age, RECENT.events)?;
    let alterations = read_alterations(directory)?;
    if alterations.has_renames() {
        for event in &mut events {
            event.hosts = alterations.hosts_of(event);
        }
    }
    Ok(events)
}
