//! Plays random stories, and prints each one that breaks a promise.
//!
//! `STORIES` is how many to play, and `FIRST_SEED` where to begin. It stops after `MAX_FAILURES`,
//! since cutting a story down takes long.

use std::{
    env,
    process::ExitCode,
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    thread,
    time::Instant,
};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn main() -> ExitCode {
    let first_seed = setting("FIRST_SEED", 0);
    let end = first_seed + setting("STORIES", 10_000);
    let max_failures = setting("MAX_FAILURES", 8) as usize;
    let next_seed = AtomicU64::new(first_seed);
    let [stories, verdicts, failures] = [0; 3].map(AtomicUsize::new);
    let play = || {
        while failures.load(Relaxed) < max_failures {
            let seed = next_seed.fetch_add(1, Relaxed);
            if seed >= end {
                break;
            }
            stories.fetch_add(1, Relaxed);
            match ibmon::play_story(seed) {
                Ok(count) => {
                    verdicts.fetch_add(count, Relaxed);
                }
                Err(story) => {
                    failures.fetch_add(1, Relaxed);
                    println!("{story}\n");
                }
            }
        }
    };

    let start = Instant::now();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(play);
        }
    });
    let failures = failures.into_inner();
    println!(
        "{} stories and {} verdicts in {:.0} s: {failures} broke a promise",
        stories.into_inner(),
        verdicts.into_inner(),
        start.elapsed().as_secs_f64()
    );
    println!("The waivers were used this often:");
    ibmon::waivers_used()
        .iter()
        .for_each(|line| println!("{line}"));
    if failures == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
