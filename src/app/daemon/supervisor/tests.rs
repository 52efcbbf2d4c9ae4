//! What the daemon does when one of this host's own ports is of no use. These run in real time.

use std::time::Duration;

use super::SupervisorHandle;
use crate::{
    app::testing::{
        Lab, Rig, World,
        two_fabrics::{PortFault, local_port_events, world},
    },
    input::values::Interval,
    model::{EventKind, Fabric},
    output::writer::{Latest, LatestReader, Publisher, Staleness},
    state::read_events,
};

/// So that nothing is ever overdue.
const ANY_INTERVAL: Duration = Duration::from_secs(3600);

struct Daemon {
    supervisor: SupervisorHandle,
    latest: LatestReader,
}

impl Daemon {
    fn start(rig: &Rig) -> Self {
        let publisher = Publisher::default();
        let latest = publisher.subscribe();
        let supervisor =
            SupervisorHandle::spawn(rig.context("state"), publisher, Default::default()).unwrap();
        Self { supervisor, latest }
    }

    /// The limit only turns a hang into a failure.
    async fn until(&mut self, is_so: impl FnMut(&Latest) -> bool) -> Latest {
        let wait = tokio::time::timeout(Duration::from_secs(60), self.latest.wait_for(is_so));
        let latest = wait.await.map(|latest| latest.unwrap().clone());
        latest.unwrap_or_else(|_| {
            let latest = self.latest.borrow();
            let fabrics = latest.values().map(|it| &it.fabric);
            let seen: Vec<_> = fabrics.map(|it| (&it.sources, Rig::gaps(it))).collect();
            panic!("it stays at {seen:?}")
        })
    }

    async fn until_fabric(&mut self, name: &str, is_so: impl Fn(&Fabric) -> bool) -> Latest {
        self.until(|latest| latest.get(name).is_some_and(|it| is_so(&it.fabric)))
            .await
    }

    async fn until_all_is_well(&mut self) {
        for name in ["mlx5_0:1", "mlx5_2:1"] {
            self.until_fabric(name, Fabric::is_complete).await;
        }
    }

    async fn until_stale_because(&mut self, words: &str) {
        self.until(|latest| staleness(latest).contains(words)).await;
    }
}

fn staleness(latest: &Latest) -> String {
    let staleness = Staleness::of(latest, ANY_INTERVAL);
    staleness.map(|it| it.to_string()).unwrap_or_default()
}

fn rig() -> Rig {
    let mut rig = Rig::new(World::default());
    rig.lab = Lab::new(world()).in_real_time();
    rig.config.sweep.interval = Interval(Duration::from_millis(100));
    rig
}

fn is_read_from(fabric: &Fabric, adapter: &str) -> bool {
    fabric.sources[0].ca == adapter && fabric.ports_read().count() > 2
}

#[tokio::test]
async fn a_fabric_whose_port_is_lost_stays_unreachable_through_a_restart() {
    for fault in PortFault::FATAL {
        let rig = rig();
        let mut daemon = Daemon::start(&rig);
        daemon.until_all_is_well().await;
        fault.strike(&mut rig.lab.world(), "second");
        let words = format!("the fabric mlx5_2:1: mlx5_2:1 {}", fault.words());
        daemon.until_stale_because(&words).await;
        daemon.supervisor.stop().await;

        let mut daemon = Daemon::start(&rig);
        let first = daemon.until(|latest| !latest.is_empty()).await;
        assert!(staleness(&first).contains(&words), "{}", staleness(&first));
        daemon.until_fabric("mlx5_0:1", Fabric::is_complete).await;

        *rig.lab.world() = world();
        daemon.until_all_is_well().await;
        daemon.supervisor.stop().await;
        let events = local_port_events(&rig);
        assert_eq!(events.len(), 2, "{events:?}");
        assert!(events[0].contains(fault.words()), "{events:?}");
    }
}

#[tokio::test]
async fn the_other_port_takes_over_and_no_switch_is_blamed() {
    for fault in PortFault::ALL {
        let rig = rig();
        let mut daemon = Daemon::start(&rig);
        daemon.until_all_is_well().await;
        fault.strike(&mut rig.lab.world(), "node1");
        let sweeps = |latest: &Latest| latest["mlx5_0:1"].fabric.effort.sweeps;
        let taken_over = |fabric: &Fabric| is_read_from(fabric, "mlx5_1");
        let first = sweeps(&daemon.until_fabric("mlx5_0:1", taken_over).await);
        let latest = daemon.until(|latest| sweeps(latest) > first + 3).await;
        daemon.supervisor.stop().await;

        assert_eq!(Vec::from_iter(latest.keys()), ["mlx5_0:1", "mlx5_2:1"]);
        let events = read_events(&rig.dir.path().join("state"), Duration::MAX, 100).unwrap();
        let own_adapter = rig.lab.world().id("node1", 1).guid;
        for event in events.iter().filter(|event| event.fabric == "mlx5_0:1") {
            let is_about_own_cable = event.ends.iter().any(|end| end.guid == Some(own_adapter));
            let blames_leaf = event.kind == EventKind::NodeLost && event.summary.contains("leaf");
            let is_expected = is_about_own_cable || event.summary.contains("sm_");
            assert!(is_expected && !blames_leaf, "{fault:?}: {}", event.summary);
        }
    }
}

#[tokio::test]
async fn a_port_that_shows_little_is_used_only_until_a_better_one_comes() {
    for fault in [PortFault::NotActive, PortFault::PassesNothing] {
        let rig = rig();
        fault.strike(&mut rig.lab.world(), "node1");
        let better = rig.lab.world().adapters.remove(1);
        let mut daemon = Daemon::start(&rig);
        daemon
            .until_fabric("mlx5_0:1", |fabric| !fabric.is_unreachable())
            .await;

        rig.lab.world().adapters.push(better);
        let is_settled = |latest: &Latest| {
            let is_better = latest.values().any(|it| is_read_from(&it.fabric, "mlx5_1"));
            is_better && latest.len() == 2 && latest.contains_key("mlx5_2:1")
        };
        daemon.until(is_settled).await;
        daemon.supervisor.stop().await;
    }
}

#[tokio::test]
async fn a_daemon_that_has_never_swept_names_each_port_and_its_reason() {
    let rig = rig();
    PortFault::Down.strike(&mut rig.lab.world(), "node1");
    PortFault::Removed.strike(&mut rig.lab.world(), "node3");
    rig.lab.world().device("second").is_sma_silent = true;
    let mut daemon = Daemon::start(&rig);
    let words = "no fabric has been swept yet: no usable InfiniBand port: mlx5_0:1 is down (polling); \
                 mlx5_2:1 cannot be used: the local port does not answer SMPs";
    daemon.until_stale_because(words).await;
    daemon.supervisor.stop().await;
}

#[tokio::test]
async fn a_fabric_is_supposed_behind_a_port_that_hangs_from_the_first_start() {
    let rig = rig();
    PortFault::Hung.strike(&mut rig.lab.world(), "second");
    let mut daemon = Daemon::start(&rig);
    daemon.until_fabric("mlx5_0:1", Fabric::is_complete).await;
    daemon.until_stale_because(PortFault::Hung.words()).await;

    *rig.lab.world() = world();
    daemon.until_all_is_well().await;
    let latest = daemon.until(|latest| staleness(latest).is_empty()).await;
    assert_eq!(Vec::from_iter(latest.keys()), ["mlx5_0:1", "mlx5_2:1"]);
    daemon.supervisor.stop().await;
}

#[tokio::test]
async fn a_port_whose_cable_still_passes_nothing_is_not_said_to_be_back() {
    let rig = rig();
    let mut daemon = Daemon::start(&rig);
    daemon.until_all_is_well().await;
    PortFault::PassesNothing.strike(&mut rig.lab.world(), "node1");
    let sweeps = |latest: &Latest| latest["mlx5_0:1"].fabric.effort.sweeps;
    let taken_over = |fabric: &Fabric| is_read_from(fabric, "mlx5_1");
    let first = sweeps(&daemon.until_fabric("mlx5_0:1", taken_over).await);
    daemon.until(|latest| sweeps(latest) > first + 20).await;
    daemon.supervisor.stop().await;

    let events = local_port_events(&rig);
    assert_eq!(events.len(), 1, "{events:?}");
    assert!(events[0].contains(PortFault::PassesNothing.words()));
}
