//! A test rig: ibmon's own pipeline, with a state directory, on the in-memory fabric.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tempfile::TempDir;

use super::{Lab, World};
use crate::{
    app::{
        config::{Config, Inputs},
        pipeline::{Context, EVERY_PORT, Jobs, Mode, Pipeline, open_subnets},
    },
    input::{jobs::Listed, values::Threshold},
    model::{Counter, Fabric, Gap, Job, Judged, Reading},
    state::{Boot, Recorded, State},
};

const SECONDS_BETWEEN_SWEEPS: u64 = 10;

pub(crate) struct Rig {
    pub lab: Lab,
    /// A change takes effect at the next start.
    pub config: Config,
    /// Another one stands for a reboot of this host.
    pub boot_id: String,
    /// Holds the state directories and the locks.
    pub dir: TempDir,
    /// It outlives `stop`.
    pub jobs: Arc<Jobs>,
    running: Option<Running>,
}

struct Running {
    pipeline: Pipeline,
    context: Context,
}

impl Rig {
    pub fn new(world: World) -> Self {
        Self {
            lab: Lab::new(world),
            config: Config {
                // The default is a file of the machine that runs the tests.
                node_name_map: Some("/dev/null".into()),
                ..Config::default()
            },
            boot_id: "first".to_owned(),
            dir: tempfile::tempdir().expect("a temporary directory"),
            running: None,
            jobs: Arc::default(),
        }
    }

    /// One look at a world, without counters.
    pub fn look(world: &World) -> Fabric {
        Self::new(world.clone()).describe()
    }

    pub fn resetting_at(mut self, percent: u8) -> Self {
        self.config.sweep.reset_threshold = Threshold::Percent(percent);
        self
    }

    /// The scheduler lists these jobs.
    pub fn run_jobs(&self, jobs: &[Arc<Job>]) {
        let listed = Listed {
            jobs: jobs.iter().map(|job| Job::clone(job)).collect(),
            gap: None,
        };
        self.jobs.book().set_has_scheduler(true);
        self.jobs.book().enter_answer(Ok(listed), Timestamp::now());
    }

    pub fn boot(&self) -> Boot {
        Boot {
            id: self.boot_id.clone(),
            uptime: || Duration::MAX,
        }
    }

    /// A daemon's context, with its state in that directory under `dir`.
    pub fn context(&self, state_dir: &str) -> Context {
        let path = self.dir.path().join(state_dir);
        let forget_after = self.config.state.forget_after.get();
        let state = State::open(&path, "a test", forget_after, self.boot()).expect("free state");
        let inputs = Inputs::load(&self.config).expect("the config's files");
        let host = Arc::new(self.lab.clone());
        Context {
            lock_dir: self.dir.path().into(),
            mode: Mode::Continuous,
            jobs: self.jobs.clone(),
            ..Context::new(host, self.config.clone(), inputs, state, "ibmon daemon")
        }
    }

    /// Discovers the first subnet, as a new process would.
    pub fn start(context: &Context) -> Pipeline {
        let mut subnets = open_subnets(context, |_| {}).expect("a subnet");
        subnets.pipelines.remove(0)
    }

    fn running(&mut self) -> &mut Running {
        let running = self.running.take().unwrap_or_else(|| {
            let context = self.context("state");
            let pipeline = Self::start(&context);
            Running { pipeline, context }
        });
        self.running.insert(running)
    }

    /// Starts one if none is running.
    pub fn pipeline(&mut self) -> &mut Pipeline {
        &mut self.running().pipeline
    }

    /// The state of the running pipeline. It starts one if none is running.
    pub fn state(&mut self) -> parking_lot::MutexGuard<'_, State> {
        self.running().context.state.lock()
    }

    /// The same for its context.
    pub fn running_context(&mut self) -> Context {
        self.running().context.clone()
    }

    /// Ends the process, as it were. The next sweep starts another.
    pub fn stop(&mut self) {
        self.running = None;
    }

    /// Waits as a daemon does between sweeps, which is when its background collectors run.
    pub fn idle(&mut self, seconds: u64) {
        let session = &mut self.pipeline().sweeper.session;
        let until = session.now() + Duration::from_secs(seconds);
        session.wait(until).expect("an idle session");
    }

    pub fn rediscover(&mut self) {
        let pipeline = self.pipeline();
        pipeline.start_discovery();
        let discovered = pipeline.sweeper.session.discover().expect("a discovery");
        pipeline.adopt(discovered).expect("a recheck");
    }

    pub fn describe(&mut self) -> Fabric {
        self.pipeline().describe().expect("a description")
    }

    /// Lets ten seconds pass, and then observes and remembers.
    pub fn record(&mut self) -> Recorded {
        self.lab.pass(SECONDS_BETWEEN_SWEEPS);
        self.pipeline().sweep(EVERY_PORT).expect("a sweep")
    }

    /// A sweep without its resets.
    pub fn read(&mut self) -> Fabric {
        self.record().fabric
    }

    /// A sweep with its resets.
    pub fn sweep(&mut self) -> Fabric {
        let Recorded { fabric, permit } = self.record();
        self.pipeline().reset(permit).expect("resets");
        fabric
    }

    /// Runs the checks on a sweep's result, as the daemon does after each.
    pub fn judge(&mut self, fabric: Fabric) -> Judged {
        self.pipeline().judge(fabric)
    }

    /// Makes a port of the in-memory fabric count that many events.
    pub fn count(&self, name: &str, port: u8, counter: Counter, events: u64) {
        self.lab.world().port(name, port).count(counter, events);
    }

    pub fn reading<'a>(&self, fabric: &'a Fabric, name: &str, port: u8) -> Option<&'a Reading> {
        fabric.reading(self.lab.world().id(name, port))
    }

    pub fn total(&self, fabric: &Fabric, name: &str, port: u8, counter: Counter) -> Option<u64> {
        self.reading(fabric, name, port)?.totals()?.get(counter)
    }

    /// Each gap in short, such as `counters node2:1`.
    pub fn gaps(fabric: &Fabric) -> Vec<String> {
        let in_short = |gap: &Gap| {
            let name = fabric.topology.name_of(gap.guid);
            let first_word = name.split(' ').next().unwrap_or_default();
            format!("{} {first_word}:{}", gap.what, gap.place().port)
        };
        fabric.gaps.iter().map(in_short).collect()
    }
}
