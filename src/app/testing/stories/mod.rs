//! The story test, which holds ibmon to the promises of docs/promises.md on a fabric that changes.
//!
//! `generate` tells a random `Story` from a seed. `play` acts it out: the `Truth` follows each
//! step, the `stage` makes the in-memory fabric match, and the `monitor` runs ibmon on that, as a
//! daemon or from cron. After each sweep the `witness` says what should and may be reported, and
//! `promises` compares. So do the `follower` of the events, the `receiver` of the notifications and
//! two `shards`, and `answers` asks about each host in every way. `draining` follows the unfit ones. At the end `hindsight` asks about the past.
//!
//! A story that fails is cut down by `shrink` until it can be read.
//!
//! The truth and the witness share no code with ibmon's state or checks.

mod answers;
mod cast;
mod draining;
#[cfg(test)]
mod file;
mod follower;
mod generate;
mod hindsight;
mod monitor;
mod play;
mod promises;
mod receiver;
mod shards;
mod shrink;
mod stage;
mod story;
mod testimony;
#[cfg(test)]
mod tests;
mod truth;
mod waivers;
mod witness;

pub use waivers::waivers_used;

/// Plays the story of that seed, and returns how many verdicts it has checked. If a promise is
/// broken, the error is the shortest story found that breaks one.
pub fn play_story(seed: u64) -> Result<usize, String> {
    let story = generate::generate(seed);
    play::play(&story)
        .map(|played| played.verdicts)
        .map_err(|_| format!("seed {seed}\n{}", shrink::shrink(story)))
}
