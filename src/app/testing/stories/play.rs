//! Acting a story out, and checking the promises after each sweep.

use std::{collections::HashMap, fmt::Write, panic, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{
    answers::check_answers,
    cast::CAST,
    draining::Draining,
    follower::Follower,
    hindsight::Hindsight,
    monitor::{Killed, Monitor},
    promises::{Expected, Kept, check_verdict},
    receiver::Receiver,
    shards::Shards,
    stage::Stage,
    story::{Change, Health, Runner, Silence, Step, Story},
    testimony::Testimony,
    truth::Seconds,
    waivers::Waiver,
    witness::Witness,
};
use crate::{
    app::testing::{Fate, Seen},
    model::{Counter, Guid, Judged, PortId},
};

/// The counter that `KillAtReset` fills, on this host's own port. It is no fault at any value.
const FLOODED: Counter = Counter::Vl15Dropped;

pub(super) struct Played {
    /// How many were right.
    pub verdicts: usize,
    /// Those of the last one, in short.
    pub alarms: Vec<String>,
}

/// The error is the first broken promise.
pub(super) fn play(story: &Story) -> Result<Played, String> {
    let mut play = Play::new(story);
    // ibmon must know the fabric whole, and have read it twice.
    play.monitor.sweep();
    play.sweep(Mishap::None)?;
    for &step in &story.steps {
        play.act(step)?;
    }
    play.check_falls()?;
    play.hindsight.ask(&play.monitor.state_dir())?;
    Ok(Played {
        verdicts: play.verdicts,
        alarms: play.alarms,
    })
}

/// What goes wrong in the midst of a sweep.
#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    None,
    Change { change: Change, requests: u32 },
    Kill { requests: u32 },
    KillAtReset,
}

struct Play<'a> {
    story: &'a Story,
    monitor: Monitor,
    stage: Arc<Mutex<Stage>>,
    witness: Witness,
    follower: Follower,
    receiver: Receiver,
    shards: Shards,
    hindsight: Hindsight,
    draining: Draining,
    silences: Vec<Silence>,
    alarms: Vec<String>,
    /// The newest first. It goes back as far as ibmon may lag behind the fabric.
    recent: Vec<Testimony>,
    /// How many of those are from before the last sweep that ibmon saw whole.
    older: usize,
    flooded_total: u64,
    verdicts: usize,
}

impl<'a> Play<'a> {
    fn new(story: &'a Story) -> Self {
        let monitor = Monitor::new(story, CAST.world.clone());
        let now = monitor.lab().now().as_secs_f64();
        let stage = Stage::new(story, &mut monitor.lab().world(), now);
        let mut witness = Witness::new(story, now);
        Self {
            story,
            shards: Shards::new(monitor.settings(), story.runner),
            silences: Vec::new(),
            hindsight: Hindsight::new(story.runner),
            draining: Draining::new(),
            alarms: Vec::new(),
            monitor,
            recent: vec![witness.look(&stage.truth, now, true)],
            older: 0,
            stage: Arc::new(Mutex::new(stage)),
            witness,
            follower: Follower::default(),
            receiver: Receiver::new(),
            flooded_total: 0,
            verdicts: 0,
        }
    }

    fn now(&self) -> Seconds {
        self.monitor.lab().now().as_secs_f64()
    }

    fn act(&mut self, step: Step) -> Kept {
        let lab = self.monitor.lab().clone();
        self.draining.note(step);
        match step {
            Step::Sweeps(count) => (0..count).try_for_each(|_| self.sweep(Mishap::None))?,
            Step::Change(change) => self.stage.lock().apply(change, &mut lab.world()),
            Step::DuringSweep { change, requests } => {
                self.sweep(Mishap::Change { change, requests })?
            }
            Step::ClearCounters { machine } => {
                self.sweep(Mishap::None)?;
                self.stage.lock().clear_counters(machine, &mut lab.world());
                self.sweep(Mishap::None)?;
            }
            Step::Restart => self.monitor.stop(),
            Step::Kill { requests } => self.sweep(Mishap::Kill { requests })?,
            Step::KillAtReset => self.kill_at_reset()?,
            Step::Downtime { minutes, reboots } => {
                self.monitor.stop();
                if reboots {
                    self.monitor.reboot();
                }
                lab.pass(60 * minutes);
                self.witness.on_downtime(self.now());
                if minutes >= 24 * 60 {
                    self.stage
                        .lock()
                        .add_wear(minutes as f64 / 60.0, &mut lab.world());
                }
            }
            Step::RunCounters => self.run_counters(),
            Step::ClockSteps { hours } => {
                // Nothing can tell a step from a pause if the host reboots before ibmon sees it.
                self.sweep(Mishap::None)?;
                self.hindsight.ask(&self.monitor.state_dir())?;
                lab.step_clock(3600 * hours);
                self.sweep(Mishap::None)?;
            }
            Step::Silence { silence, is_so } => {
                self.silences.retain(|other| *other != silence);
                self.silences.extend(is_so.then_some(silence));
                self.monitor.set_silences(&self.silences);
            }
        }
        Ok(())
    }

    fn kill_at_reset(&mut self) -> Kept {
        if self.story.resets_counters {
            self.flood(55_000);
            self.sweep(Mishap::KillAtReset)?;
            self.flood(60_000);
            self.sweep(Mishap::None)?;
        }
        Ok(())
    }

    fn flood(&mut self, events: u64) {
        let plug = CAST.own_plug();
        let mut world = self.monitor.lab().world();
        let port = &mut world.devices[plug.device].ports[usize::from(plug.port)];
        let before = port.narrow[FLOODED as usize];
        port.count(FLOODED, events);
        self.flooded_total += port.narrow[FLOODED as usize] - before;
    }

    fn run_counters(&mut self) {
        if self.story.runner != Runner::Daemon {
            self.begin_turn();
            self.monitor.lab().tamper(|_, _| Fate::Arrives);
            self.monitor.run_counters();
            self.witness.has_judged = false;
            self.look(self.now(), true);
            self.witness.has_judged = false;
        }
    }

    fn begin_turn(&mut self) -> Seconds {
        self.monitor.await_turn();
        let now = self.now();
        self.stage
            .lock()
            .advance(now, &mut self.monitor.lab().world());
        now
    }

    fn look(&mut self, now: Seconds, is_clear: bool) {
        let testimony = self.witness.look(&self.stage.lock().truth, now, is_clear);
        self.recent.insert(0, testimony);
    }

    fn sweep(&mut self, mishap: Mishap) -> Kept {
        let now = self.begin_turn();
        let lab = self.monitor.lab().clone();
        lab.tamper(fates(self.stage.lock().truth.is_lossy, mishap));
        let is_clear = mishap == Mishap::None;
        self.look(now, is_clear);

        if let Mishap::Change { change, requests } = mishap {
            let stage = self.stage.clone();
            lab.after_requests(requests, move |world| stage.lock().apply(change, world));
        }
        let judged = self.monitor.sweep();
        lab.tamper(fates(self.stage.lock().truth.is_lossy, Mishap::None));
        if let Mishap::Change { .. } = mishap {
            lab.catch_up();
            self.look(now, false);
        }

        let Some(judged) = judged else {
            return Ok(());
        };
        let kept = self.check(&judged, mishap);
        kept.map_err(|complaint| {
            format!("{complaint}\n{}", verdict_in_words(&judged, self.verdicts))
        })
    }

    fn check(&mut self, judged: &Judged, mishap: Mishap) -> Kept {
        let is_clear = mishap == Mishap::None;
        // A daemon has two whole sweeps to follow a change, and a check from cron only one.
        let is_daemon = self.story.runner == Runner::Daemon;
        let may_have_waited =
            Waiver::PeersTakeTurns.used_if(is_daemon && self.recent[1].is_crowded());
        if is_clear && !may_have_waited {
            let lag = if is_daemon {
                self.older
            } else {
                self.recent.len() - 1
            };
            self.recent.truncate(self.recent.len() - lag);
            self.older = self.recent.len() - 1;
        }
        self.verdicts += 1;
        let verdict = &judged.verdict;
        let alarms = verdict.findings.iter().filter(|finding| finding.is_alarm());
        self.alarms = alarms
            .map(|it| format!("{} {} at {}", it.severity, it.check, it.place()))
            .collect();
        let expected = Expected {
            recent: &self.recent,
            silences: &self.silences,
            were_devices_hidden_midway: !is_daemon
                && matches!(mishap, Mishap::Change { change, .. } if self.hides_devices(change)),
        };
        check_verdict(verdict, &expected)?;
        self.follower.follow(&self.monitor.new_events()?, verdict)?;
        self.follower.check_belief(verdict, &expected)?;
        self.receiver.follow(judged, &expected, &self.follower)?;
        self.shards.follow(&judged.fabric, &expected)?;
        self.hindsight
            .remember(judged, &expected, &self.stage.lock().truth, is_clear);
        if is_daemon {
            self.draining.follow(judged, &self.silences)?;
        }
        check_answers(judged, self.monitor.jobs(), self.verdicts)?;
        self.check_total(judged)
    }

    /// Whether a switch starts by it, a switch or a trunk fails, or a link falls that cannot count that.
    fn hides_devices(&self, change: Change) -> bool {
        match change {
            Change::Powered { machine, .. } => CAST.machines[machine].is_switch,
            Change::Health { machine, health } => {
                health != Health::Sound && CAST.machines[machine].is_switch
            }
            Change::Plugged {
                cable,
                is_so: false,
            }
            | Change::Bounce { cable }
            | Change::Narrow { cable, .. }
            | Change::Refused { cable, .. }
            | Change::Replaced { cable } => {
                CAST.is_switch(CAST.cables[cable][1])
                    || self.stage.lock().truth.cables[cable].is_counter_full
            }
            _ => false,
        }
    }

    fn check_total(&self, judged: &Judged) -> Kept {
        let plug = CAST.own_plug();
        let id = PortId {
            guid: Guid::from(CAST.world.devices[plug.device].guid),
            port: plug.port,
        };
        let total = judged
            .fabric
            .reading(id)
            .and_then(|reading| reading.totals()?.get(FLOODED));
        match total {
            Some(total) if total != self.flooded_total => {
                Err(format!("the total is {total}, not {}", self.flooded_total))
            }
            _ => Ok(()),
        }
    }

    /// No fall is an event twice, and a cable that surely fell has one.
    fn check_falls(&self) -> Kept {
        for (cable, truth) in self.stage.lock().truth.cables.iter().enumerate() {
            let events = self.follower.fall_events.get(&cable).copied().unwrap_or(0);
            let falls = truth.falls.len();
            if events > falls || (events == 0 && self.witness.certain_falls(cable) > 0) {
                return Err(format!(
                    "{events} events for {falls} falls of {}",
                    CAST.cable_name(cable)
                ));
            }
        }
        Ok(())
    }
}

/// What becomes of each reply in one sweep.
fn fates<B>(is_lossy: bool, mut mishap: Mishap) -> impl FnMut(&Seen, &mut B) -> Fate + Send {
    let mut random = fastrand::Rng::with_seed(1);
    let mut requests = 0;
    let mut was_lost = HashMap::new();
    move |seen, _| {
        requests += 1;
        let is_fatal = match mishap {
            Mishap::Kill { requests: last } => requests > last,
            Mishap::KillAtReset => seen.is_set && seen.device == CAST.own_plug().device,
            _ => false,
        };
        if is_fatal {
            // The replies that are taken while the port is closed must not kill again.
            mishap = Mishap::None;
            panic::resume_unwind(Box::new(Killed));
        }
        let was_lost = was_lost
            .entry((seen.device, seen.attribute, seen.port))
            .or_insert(false);
        match random.u8(..20) {
            0 if is_lossy && !*was_lost => {
                *was_lost = true;
                Fate::Lost
            }
            1 if is_lossy => Fate::Late(Duration::from_millis(300)),
            2 if is_lossy => Fate::Twice,
            _ => Fate::Arrives,
        }
    }
}

fn verdict_in_words(judged: &Judged, number: usize) -> String {
    let verdict = &judged.verdict;
    let mut text = format!(
        "verdict {number}: {}, {:?}",
        verdict.status, verdict.coverage
    );
    for finding in verdict.all_findings() {
        write!(
            text,
            "\n  {} {} at {}: {}",
            finding.severity,
            finding.id,
            finding.place(),
            finding.cause
        )
        .ok();
    }
    text
}
