//! The history in memory and on disk, fed by sweeps of the in-memory fabric.

use std::time::{Duration, SystemTime};

use super::{History, HistoryConfig, Point};
use crate::{
    app::testing::{Rig, World},
    input::values::{Bounded, Retention},
    model::{Counter, Fabric, Guid, PortId},
};

/// What a `Rig` calls its fabric.
const FABRIC: &str = "mlx5_0:1";
/// The default length of a step.
const STEP_SECONDS: u64 = 300;

/// The same sweep, as if made that many seconds into 1970.
fn at(fabric: Fabric, seconds: u64) -> Fabric {
    Fabric {
        time: Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)),
        ..fabric
    }
}

/// The bytes sent per second, to the nearest hundred, since a history keeps only two digits.
fn bytes_sent(points: &[Point]) -> Vec<Option<f32>> {
    let rounded = |sent: f32| (sent / 100.0).round() * 100.0;
    points.iter().map(|point| point.sent.map(rounded)).collect()
}

#[test]
fn steps_are_averages_that_outlast_a_restart_and_an_unread_port_has_no_value() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    let id = rig.lab.world().id("node2", 1);
    let directory = rig.dir.path().to_owned();
    let history = History::new(Some(directory.clone()));
    rig.sweep();
    // A word is 4 bytes, and the rig's sweeps are 10 seconds apart.
    for (seconds, words) in [(0, 1000), (10, 3000), (STEP_SECONDS, 5000)] {
        rig.count("node2", 1, Counter::XmitData, words);
        history.add(&at(rig.sweep(), seconds)).unwrap();
    }
    rig.lab.world().device("node2").is_pma_silent = true;
    history.add(&at(rig.sweep(), 2 * STEP_SECONDS)).unwrap();
    assert_eq!(
        bytes_sent(&history.recent(FABRIC, id)),
        [Some(400.0), Some(1200.0), Some(2000.0), None]
    );

    history.store_all().unwrap();
    let restarted = History::new(Some(directory));
    assert_eq!(
        bytes_sent(&restarted.steps(FABRIC, id)),
        [Some(800.0), Some(2000.0)]
    );
}

#[test]
fn a_restart_within_a_step_keeps_what_the_last_run_stored_of_it() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    let id = rig.lab.world().id("node2", 1);
    let directory = rig.dir.path().to_owned();
    rig.sweep();
    for (seconds, words) in [(10, 1000), (100, 3000)] {
        let history = History::new(Some(directory.clone()));
        rig.count("node2", 1, Counter::XmitData, words);
        history.add(&at(rig.sweep(), seconds)).unwrap();
        history.store_all().unwrap();
    }
    let points = History::new(Some(directory)).steps(FABRIC, id);
    assert_eq!(bytes_sent(&points), [Some(400.0), Some(1200.0)]);
}

/// What is left in the archive.
struct Kept {
    steps: usize,
    file_bytes: u64,
}

fn kept_after(steps: u64, config: HistoryConfig) -> Kept {
    let mut rig = Rig::new(World::three_tiers(4, 4));
    let id = rig.lab.world().id("node2", 1);
    rig.sweep();
    let fabric = rig.sweep();
    let directory = tempfile::tempdir().unwrap();
    let history = History::new(Some(directory.path().into()));
    *history.config.lock() = config;
    for step in 0..steps {
        let sweep = at(fabric.clone(), step * STEP_SECONDS);
        history.add(&sweep).unwrap();
    }
    let file = directory.path().join("history.db");
    Kept {
        steps: history.steps(FABRIC, id).len(),
        file_bytes: file.metadata().unwrap().len(),
    }
}

#[test]
fn the_oldest_steps_go_by_age() {
    let config = HistoryConfig {
        keep: Retention(Duration::from_secs(10 * STEP_SECONDS)),
        ..HistoryConfig::default()
    };
    let kept = kept_after(20, config);
    assert!((11..=12).contains(&kept.steps), "{}", kept.steps);
    assert!(kept.file_bytes <= 1 << 20, "{}", kept.file_bytes);
}

#[test]
fn the_oldest_steps_go_by_size() {
    let config = HistoryConfig {
        keep: Retention(Duration::from_secs(1 << 30)),
        max_mib: Bounded(1),
        ..HistoryConfig::default()
    };
    let kept = kept_after(200, config);
    assert!((50..=190).contains(&kept.steps), "{}", kept.steps);
    assert!(kept.file_bytes <= 1 << 20, "{}", kept.file_bytes);
}

#[test]
fn a_history_of_version_1_opens() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1");
    let history = History::new(Some(samples.into()));
    let id = PortId {
        guid: Guid::from(0x0c42_a103_0000_0010),
        port: 1,
    };
    let points = history.steps("compute", id);
    assert_eq!(points.len(), 1);
    assert_eq!(points[0].time, 1_798_215_960_000);
    assert!(points[0].sent.unwrap() >= 1.0);
    assert_eq!(points[0].errors, Some(0.0));
}
