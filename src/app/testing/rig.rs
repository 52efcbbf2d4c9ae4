//! ibmon's own wiring on the in-memory fabric.

use std::{sync::Arc, time::Duration};

use tempfile::TempDir;

use super::{Lab, World};
use crate::{
    app::{
        config::{Config, Inputs},
        pipeline::{Context, Monitor, open_subnets},
    },
    input::values::Threshold,
    model::{Counter, Fabric, Reading},
    state::{Boot, State},
};

pub(crate) struct Rig {
    pub lab: Lab,
    pub config: Config,
    pub boot_id: &'static str,
    pub dir: TempDir,
    pub running: Option<(Monitor, Context)>,
}

impl Rig {
    pub fn new(world: World) -> Self {
        let config = Config {
            node_name_map: Some("/dev/null".into()),
            ..Config::default()
        };
        let dir = tempfile::tempdir().expect("a temporary directory");
        Self {
            lab: Lab::new(world),
            config,
            boot_id: "first",
            dir,
            running: None,
        }
    }

    /// One look at a world.
    pub fn look(world: &World) -> Fabric {
        Self::new(world.clone()).describe()
    }

    pub fn resetting_at(mut self, percent: u8) -> Self {
        self.config.sweep.reset_threshold = Threshold::Percent(percent);
        self
    }

    pub fn context(&self, state_dir: &str) -> Context {
        let boot = Boot {
            id: self.boot_id.into(),
            uptime: || Duration::MAX,
        };
        let state = State::open(
            &self.dir.path().join(state_dir),
            "a test",
            self.config.state.forget_after.0,
            boot,
        );
        let inputs = Inputs::load(&self.config).expect("the config's files");
        let host = Arc::new(self.lab.clone());
        let context = Context::new(
            host,
            self.config.clone(),
            inputs,
            state.expect("free state"),
            crate::app::pipeline::DAEMON,
        );
        Context {
            lock_dir: self.dir.path().into(),
            ..context
        }
    }

    pub fn start(&self, state_dir: &str) -> (Monitor, Context) {
        let context = self.context(state_dir);
        (
            open_subnets(&context, |_| {})
                .expect("a subnet")
                .monitors
                .remove(0),
            context,
        )
    }

    /// Starts one if none is running.
    pub fn monitor(&mut self) -> &mut Monitor {
        let running = self.running.take().unwrap_or_else(|| self.start("state"));
        &mut self.running.insert(running).0
    }

    pub fn stop(&mut self) {
        self.running = None;
    }

    pub fn rediscover(&mut self) {
        let monitor = self.monitor();
        monitor.start_discovery();
        let survey = monitor.sweeper.session.discover().expect("a discovery");
        monitor.adopt(survey);
    }

    pub fn describe(&mut self) -> Fabric {
        self.monitor().describe().expect("a description")
    }

    /// Reads without resetting, ten seconds on.
    pub fn read(&mut self) -> Fabric {
        self.lab.pass(10);
        self.monitor().sweep(&|_, _| true).expect("a sweep")
    }

    pub fn sweep(&mut self) -> Fabric {
        let fabric = self.read();
        self.monitor().reset(&fabric).expect("resets");
        fabric
    }

    /// Runs the checks on a sweep's result, as the daemon does after each.
    pub fn judge(&mut self, mut fabric: Fabric) -> crate::model::Judged {
        self.monitor().check(&mut fabric);
        crate::model::Judged {
            verdict: fabric.verdict(),
            fabric: Arc::new(fabric),
        }
    }

    pub fn count(&self, name: &str, port: u8, counter: Counter, events: u64) {
        self.lab.world().jack(name, port).count(counter, events);
    }

    pub fn reading<'a>(&self, fabric: &'a Fabric, name: &str, port: u8) -> Option<&'a Reading> {
        fabric.reading(self.lab.world().id(name, port))
    }

    pub fn total(&self, fabric: &Fabric, name: &str, port: u8, counter: Counter) -> Option<u64> {
        self.reading(fabric, name, port)?.totals()?.get(counter)
    }

    /// Each as `what name:port`.
    pub fn gaps(fabric: &Fabric) -> Vec<String> {
        let words = |gap: &crate::model::Gap| {
            let name = fabric.topology.name_of(gap.guid);
            format!(
                "{} {}:{}",
                gap.what,
                name.split(' ').next().unwrap_or_default(),
                gap.port.unwrap_or(0)
            )
        };
        fabric.gaps.iter().map(words).collect()
    }
}
