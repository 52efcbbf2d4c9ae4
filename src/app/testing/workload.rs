//! The in-memory fabric as the benchmarks see it.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use itertools::Itertools;
use parking_lot::Mutex;
use tokio::{runtime::Runtime, sync::watch};

use super::{Rig, World};
use crate::{
    judge::Checker,
    model::{Counter, CounterGroup, Fabric, NodeKind, host_in},
    output::writer::Publisher,
    state::{State, history::History},
    ui::web::{self, Feed, Site},
};

/// ibmon with state, resetting at 80%, on a fat tree of three tiers.
pub struct Workload {
    rig: Rig,
    publisher: Publisher,
    history: Arc<History>,
}

impl Workload {
    /// Each pod has `half * half` hosts, and six ports for each of them.
    pub fn new(pods: u8, half: u8) -> Self {
        Self::on(World::three_tiers(pods, half))
    }

    /// Units of hosts with eight adapters each, below as many spines as a unit has hosts.
    pub fn with_rails(units: u8, hosts_per_unit: u8) -> Self {
        Self::on(World::rails(units, hosts_per_unit, 8, hosts_per_unit))
    }

    fn on(world: World) -> Self {
        let rig = Rig::new(world).resetting_at(80);
        Self {
            publisher: Publisher::default(),
            history: Arc::new(History::new(Some(rig.dir.path().join("state")))),
            rig,
        }
    }

    /// Moves every port's traffic counters, and fills one error counter.
    pub fn add_traffic(&mut self) {
        for device in &mut self.rig.lab.world().devices {
            for port in &mut device.ports {
                for counter in CounterGroup::Traffic.counters() {
                    port.count(counter, 12_345_678_901);
                }
            }
        }
        self.rig.count("spine1", 1, Counter::SymbolErrors, 30_000);
    }

    /// Discovers again.
    pub fn rediscover(&mut self) {
        self.rig.rediscover();
    }

    /// Reads, stores, resets, checks and publishes.
    pub fn sweep(&mut self) -> Arc<Fabric> {
        let fabric = self.rig.sweep();
        let judged = self.rig.judge(fabric);
        self.history.add(&judged.fabric).expect("history in memory");
        self.publisher.publish(judged.clone());
        judged.fabric
    }

    /// Reads and stores, and no more.
    pub fn read(&mut self) -> Fabric {
        self.rig.read()
    }

    /// Stops storing totals.
    pub fn drop_state(&mut self) {
        *self.rig.state() = State::unkept();
    }

    /// The seconds that `work` takes, less those that the in-memory fabric takes to answer.
    pub fn own_time<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> f64 {
        let start = Instant::now();
        let busy_before = self.rig.lab.busy();
        work(self);
        let answering = self.rig.lab.busy() - busy_before;
        (start.elapsed() - answering).as_secs_f64()
    }

    /// How many MADs had been sent when `fabric` was read.
    pub fn mads(fabric: &Fabric) -> u64 {
        fabric.effort.smps + fabric.effort.pmas
    }

    /// Runs every check on a sweep's result, and returns the number of findings.
    pub fn check(&mut self, fabric: &Fabric) -> usize {
        let config = &self.rig.config;
        let settings = config
            .check_settings(&Default::default())
            .expect("the default settings");
        let judgement = Checker::default().judge_once(fabric, &settings);
        judgement.verdict.findings.len()
    }

    /// Serves HTTP on loopback until the runtime is dropped.
    pub fn serve(&self) -> anyhow::Result<(Runtime, SocketAddr)> {
        let feed = Feed {
            state: Arc::new(Mutex::new(crate::state::State::unkept())),
            latest: self.publisher.subscribe(),
            writers: Vec::new(),
            http: Default::default(),
            prometheus: Default::default(),
            sweep_interval: self.rig.config.sweep.interval.get(),
            history: self.history.clone(),
            jobs: self.rig.jobs.book().clone(),
        };
        let runtime = Runtime::new()?;
        let sites = watch::Sender::new(Arc::new(Site::new(feed)?));
        let listener = runtime.block_on(web::bind(([127, 0, 0, 1], 0).into()))?;
        let address = listener.local_addr()?;
        runtime.spawn(async move { web::serve(listener, sites.subscribe()).await });
        Ok((runtime, address))
    }
}

impl Workload {
    /// A bad day, after which the same cables go down once in each of that many sweeps.
    pub fn have_bad_night(&mut self, cables: usize, sweeps: usize) {
        // The fabric's clock runs fast, and a question about the past ends with the real present.
        self.rig.lab.step_clock(-3600);
        self.have_bad_day(cables);
        for _ in 0..sweeps {
            self.sweep();
            let mut world = self.rig.lab.world();
            let hosts = world
                .devices
                .iter_mut()
                .filter(|it| it.kind == NodeKind::Ca);
            for port in hosts.map(|host| &mut host.ports[1]) {
                if port.wide[Counter::SymbolErrors as usize] > 0 {
                    port.count(Counter::LinkDowned, 1);
                }
            }
        }
    }

    /// It belongs before the first sweep.
    pub fn read_physical_layer(&mut self) {
        self.rig.config.phy.enabled = true;
    }

    /// Has that many hosts' links fall and return, and waits for the next sweep as a daemon does.
    pub fn flap(&mut self, cables: usize) {
        let mut world = self.rig.lab.world();
        let hosts = world.devices.iter().filter(|it| it.kind == NodeKind::Ca);
        let switch_ports: Vec<_> = hosts.filter_map(|it| it.ports[1].peer).collect();
        for near in switch_ports
            .iter()
            .step_by(switch_ports.len().div_ceil(cables))
        {
            let far = world.devices[near.device].ports[usize::from(near.port)].peer;
            for end in far.iter().chain([near]) {
                world.devices[end.device].ports[usize::from(end.port)]
                    .count(Counter::LinkDowned, 1);
            }
        }
        drop(world);
        self.rig.idle(10);
    }

    /// Gives that many hosts' cables errors, spread over the fabric, and runs a job on every 16 hosts.
    pub fn have_bad_day(&mut self, cables: usize) {
        let mut world = self.rig.lab.world();
        let mut hosts: Vec<_> = world
            .devices
            .iter_mut()
            .filter(|device| device.kind == NodeKind::Ca)
            .collect();
        let host_count = hosts.len();
        for host in hosts.iter_mut().step_by(host_count.div_ceil(cables)) {
            host.ports[1].count(Counter::SymbolErrors, 5000);
        }
        let names = hosts
            .iter()
            .filter_map(|it| host_in(str::from_utf8(&it.description).ok()?));
        let names: Vec<&str> = names.dedup().collect();
        let job_on = |(index, hosts): (usize, &[&str])| {
            super::jobs::job(&(16 * index + 1).to_string(), &hosts.join(","))
        };
        let jobs: Vec<_> = names.chunks(16).enumerate().map(job_on).collect();
        drop(world);
        self.rig.run_jobs(&jobs);
    }
}
