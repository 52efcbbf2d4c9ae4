use std::time::{Duration, SystemTime};

use super::{History, Point};
use crate::{
    app::testing::{Rig, World},
    model::{Counter, Fabric, Guid, PortId},
};

fn at(fabric: Fabric, seconds: u64) -> Fabric {
    Fabric {
        time: Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)),
        ..fabric
    }
}

#[test]
fn steps_are_averages_that_outlast_a_restart_and_an_unread_port_has_no_value() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    let (id, directory) = (rig.lab.world().id("node2", 1), rig.dir.path().to_owned());
    let history = History::new(Some(directory.clone()));
    rig.sweep();
    for (seconds, words) in [(0, 1000), (10, 3000), (300, 5000), (600, 0)] {
        rig.count("node2", 1, Counter::XmitData, words);
        rig.lab.world().device("node2").is_pma_silent = words == 0;
        history.add(&at(rig.sweep(), seconds)).unwrap();
    }
    let sent = |points: Vec<Point>| {
        points
            .iter()
            .map(|point| point.sent.map(|sent| (sent / 100.0).round()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        sent(history.recent("mlx5_0:1", id)),
        [Some(4.0), Some(12.0), Some(20.0), None]
    );
    history.store_all().unwrap();
    assert_eq!(
        sent(History::new(Some(directory)).steps("mlx5_0:1", id)),
        [Some(8.0), Some(20.0)]
    );
}

#[test]
fn the_oldest_steps_go_by_age_or_by_size() {
    let mut rig = Rig::new(World::three_tiers(4, 4));
    let id = rig.lab.world().id("node2", 1);
    rig.sweep();
    let fabric = rig.sweep();
    for (name, keep, max_mib, kept) in [("age", 3000, 256, 11..=12), ("size", 1 << 30, 1, 50..=190)]
    {
        let directory = tempfile::tempdir().unwrap();
        let history = History::new(Some(directory.path().into()));
        history.config.lock().keep.0 = Duration::from_secs(keep);
        history.config.lock().max_mib.0 = max_mib;
        (0..if max_mib == 1 { 200 } else { 20 })
            .for_each(|step| history.add(&at(fabric.clone(), 300 * step)).unwrap());
        let count = history.steps("mlx5_0:1", id).len();
        assert!(
            kept.contains(&count)
                && directory
                    .path()
                    .join("history.db")
                    .metadata()
                    .unwrap()
                    .len()
                    <= 1 << 20,
            "{name}: {count}"
        );
    }
}

#[test]
fn a_history_of_version_1_opens() {
    let history = History::new(Some(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1").into(),
    ));
    let points = history.steps(
        "compute",
        PortId {
            guid: Guid(0x0c42_a103_0000_0010),
            port: 1,
        },
    );
    assert!(matches!(
        points[..],
        [Point {
            time: 1_798_215_960_000,
            sent: Some(1.0..),
            errors: Some(0.0),
            ..
        }]
    ));
}
