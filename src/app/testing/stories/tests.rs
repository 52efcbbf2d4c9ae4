//! The quick set. `scripts/bench stories` plays many more.

use super::{file::parse, generate::generate, play::play, play_story};

const STORIES: u64 = 60;

fn play_all(seeds: impl Iterator<Item = u64>) {
    for seed in seeds {
        match play_story(seed) {
            Ok(verdicts) => assert!(verdicts > 10),
            Err(story) => panic!("{story}"),
        }
    }
}

#[test]
fn the_promises_hold_in_the_even_stories() {
    play_all((0..STORIES).step_by(2));
}

#[test]
fn the_promises_hold_in_the_odd_stories() {
    play_all((1..STORIES).step_by(2));
}

#[test]
fn the_stories_that_once_failed_end_with_their_alarms() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stories");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let file = parse(&std::fs::read_to_string(&path).unwrap());
        let played = play(&file.story).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        assert_eq!(played.alarms, file.alarms, "{path:?}");
    }
}

#[test]
fn a_story_is_read_back_as_it_prints() {
    for story in (0..5).map(generate) {
        assert_eq!(parse(&story.to_string()).story, story);
    }
}
