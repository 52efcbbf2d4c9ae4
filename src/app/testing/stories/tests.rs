//! The quick set. `scripts/bench stories` plays many more.

use super::play_story;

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
fn a_leaf_that_has_recovered_is_not_blamed_when_its_spine_dies_next() {
    play_all([9015].into_iter());
}
