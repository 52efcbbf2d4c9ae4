//! Bringing a fabric's past up to date with a sweep. The events are the changes that this makes.
//!
//! A change and its event are stored in one transaction, so a restart neither repeats nor loses
//! one.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::{
    falls::{self, SweepTimes},
    grouping::Grouping,
    links::{add_past_to_ports, learn_links},
    managers,
    memory::{FabricRecord, Memory},
    missing::{find_missing, mark_lost},
    news::{LinkTurn, News},
    nodes::{Sighting, learn_nodes},
    replacements::find_replacements,
    violations::WrongKeys,
};
use crate::model::{
    Change, Event, Fabric, Guid, ManagerPast, MissingNode, Past, PortId, PortPast, Tally, Time,
    Topology, Watcher, outages, plant::Plant,
};

/// What `ibmon counters` has read waits this long for `ibmon check`, which may run only weekly.
const LONGEST_WAIT_FOR_CHECK: Duration = Duration::from_hours(8 * 24);
/// The same, in a state directory on which no check has ever run.
const LONGEST_WAIT_FOR_FIRST_CHECK: Duration = Duration::from_hours(1);

/// A check from cron vouches for the time since the last one, up to a quarter of an hour.
const LONGEST_PAUSE_OF_CRON: Duration = Duration::from_mins(16);

/// How a process watches a fabric.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Watch {
    /// A longer time between two sweeps is an outage. It is `None` for a command that looks once.
    pub longest_pause: Option<Duration>,
    /// For how long the checks count an error.
    pub error_window: Duration,
}

impl Watch {
    pub(super) fn watcher(self, is_shard: bool) -> Watcher {
        Watcher {
            longest_pause: self.longest_pause.unwrap_or(LONGEST_PAUSE_OF_CRON),
            is_daemon: self.longest_pause.is_some(),
            is_shard,
        }
    }

    /// A command that looks once reports a loss of stored state however long it takes.
    pub(super) fn time_to_report_loss(self) -> Duration {
        if self.longest_pause.is_some() {
            self.error_window
        } else {
            Duration::MAX
        }
    }
}

/// One sweep's place in its fabric's time.
pub(super) struct Step {
    times: SweepTimes,
    watch: Watch,
    /// When ibmon last looked, if it has not been watching since.
    pub unwatched_since: Option<Time>,
    /// The same, unless it was only for a quick restart.
    paused_since: Option<Time>,
    record: FabricRecord,
    news: Vec<News>,
    replacements: Vec<Event>,
}

/// What a process keeps of one fabric besides the memory.
#[derive(Default)]
pub(super) struct Timeline {
    missing: Arc<[MissingNode]>,
    plant: Option<Arc<Plant>>,
    has_swept: bool,
    wrong_keys: WrongKeys,
}

/// A fabric's past after a sweep, and what has happened in it.
pub(super) struct Advanced {
    pub past: Past,
    pub events: Vec<Event>,
}

impl Timeline {
    /// For a sweep that took from `began` to `ended`. `record` is what the last one left.
    pub fn begin(
        &mut self,
        mut record: FabricRecord,
        began: SystemTime,
        ended: SystemTime,
        watch: Watch,
    ) -> Step {
        let began = Time::new(began);
        let ended = Time::new(ended);
        let previous = record.swept_at.map(|time| time.min(began));
        let pause = previous.map_or(Duration::MAX, |time| began.since(time));
        let was_watching =
            self.has_swept && watch.longest_pause.is_none_or(|longest| pause <= longest);
        self.has_swept = true;

        let is_unbroken = was_watching || pause <= watch.error_window;
        record.watched_since = match record.watched_since {
            Some(since) if is_unbroken => Some(since.min(began)),
            _ => Some(began),
        };
        record.swept_at = Some(began);
        Step {
            times: SweepTimes {
                previous: previous.unwrap_or(began),
                ended,
            },
            watch,
            unwatched_since: if was_watching { None } else { previous },
            paused_since: previous.filter(|_| watch.longest_pause.is_some_and(|it| pause > it)),
            record,
            news: Vec::new(),
            replacements: Vec::new(),
        }
    }

    /// Remembers the nodes and links of a topology that has been read anew, in whole or in part.
    pub fn learn(
        &mut self,
        step: &mut Step,
        memory: &mut Memory,
        topology: &mut Arc<Topology>,
        sighting: &Sighting,
    ) {
        let arrivals = learn_nodes(memory, topology, sighting);
        step.replacements = find_replacements(memory, topology, &arrivals.new, step.times.ended);
        let links = learn_links(memory, topology, &arrivals.new, sighting.now);
        if links.has_changed {
            add_past_to_ports(memory, Arc::make_mut(topology));
        }
        for news in &links.news {
            falls::note_seen(memory, news, step.times);
        }
        self.missing = find_missing(memory, topology).into();
        falls::note_silences(memory, topology, &self.missing, step.times);

        step.news.extend(links.news.into_iter().map(News::Link));
        step.news.extend(mark_lost(memory, topology, &self.missing));
        step.news.extend(
            arrivals
                .back
                .into_iter()
                .map(|guid| News::NodeBack { guid }),
        );
    }

    /// The last one, unless the topology or what is missing from it has changed.
    pub fn plant_of(&mut self, topology: &Arc<Topology>) -> Arc<Plant> {
        self.plant
            .take_if(|plant| !plant.is_of(topology, &self.missing));
        let build = || Arc::new(Plant::new(topology.clone(), self.missing.clone()));
        self.plant.get_or_insert_with(build).clone()
    }

    /// Remembers what the sweep read of the counters and the subnet managers.
    pub fn advance(&mut self, mut step: Step, memory: &mut Memory, fabric: &Fabric) -> Advanced {
        let now = step.times.ended;
        step.news.extend(
            falls::note_counted(memory, fabric)
                .into_iter()
                .map(News::Link),
        );
        let before = step.record.clone();
        let violations = &mut step.record.violations;
        self.wrong_keys
            .follow(violations, fabric, now, step.watch.error_window);
        for entry in fabric.ports_read() {
            if let Some(tally) = Tally::of(entry.reading)
                && let Some(tally) = self.wrong_keys.without_own_drops(fabric, entry.id(), tally)
            {
                let past = memory.past_mut(entry.id());
                if past.may_predate_renewal(tally.from) {
                    continue;
                }
                past.add_errors(tally, step.watch.error_window);
                if !past.excuses(&tally) {
                    memory.unsaved.add_link_errors(entry.id(), entry.reading);
                }
            }
        }

        step.record.outages = outages(&self.missing)
            .iter()
            .map(|switches| guids_of(switches))
            .collect();
        let failover = managers::follow(&mut step.record, fabric, &self.missing, now);

        let grouping = Grouping {
            memory,
            plant: fabric.plant(),
            outages: &[&before.outages[..], &step.record.outages[..]].concat(),
        };
        let news = std::mem::take(&mut step.news);
        let mut events = grouping.events(news, now, |news| step.unwatched_for(news, memory));
        let after = step.unwatched_since;
        events.extend(
            step.replacements
                .drain(..)
                .map(|event| Event { after, ..event }),
        );
        if let Some(failover) = failover {
            let change = Change::SmFailover {
                new_master: memory.end_at(PortId::whole_node(failover.to)),
                old_master: memory.end_at(PortId::whole_node(failover.from)),
            };
            events.push(Event {
                after: step.unwatched_since,
                ..Event::new(now, change)
            });
        }

        if step.record.judged_at.is_none() {
            step.record.first_judged_at = Some(now);
        }
        let is_recent = |time| now.since(time) < step.watch.error_window;
        let past = Past {
            time: now,
            clock_steps: memory.clock.steps,
            horizon: memory.clock.horizon,
            unwatched_since: step.paused_since,
            // A daemon would page for old counts, and then call them mended.
            is_first_look: step.watch.longest_pause.is_none()
                && step.record.first_judged_at.is_some_and(is_recent),
            watched_since: step.record.watched_since.unwrap_or(now),
            ports: self.age_ports(&step, memory, &fabric.topology),
            missing: self.missing.clone(),
            managers: step.record.managers.clone(),
            violations: step.record.violations.clone(),
            trouble: None,
            planned_work: Arc::default(),
        };
        // Whoever watches without a pause judges every sweep.
        if step.watch.longest_pause.is_some() {
            step.record.judged_at = Some(now);
        }
        memory.unsaved.has_fabrics |=
            step.watch.longest_pause.is_none() || has_news(&before, &step.record);
        memory.fabrics.insert(fabric.name.clone(), step.record);
        Advanced { past, events }
    }

    /// Drops what no longer counts from the pasts of this fabric's ports, and returns the rest.
    fn age_ports(
        &self,
        step: &Step,
        memory: &mut Memory,
        topology: &Topology,
    ) -> BTreeMap<PortId, Arc<PortPast>> {
        let now = step.times.ended;
        let judged_at = match step.record.judged_at {
            Some(time) => time.max(now.before(LONGEST_WAIT_FOR_CHECK)),
            None => now.before(LONGEST_WAIT_FOR_FIRST_CHECK),
        };
        let mut ports = BTreeMap::new();
        memory.pasts.retain(|&id, past| {
            if topology.find_port(id).is_none() && !self.is_missing(id) {
                return true;
            }
            let mut aged = PortPast::clone(past);
            aged.age(now, judged_at, step.watch.error_window);
            if aged != **past {
                *past = Arc::new(aged);
                memory.unsaved.pasts.insert(id);
            }
            if !past.is_empty() {
                ports.insert(id, past.clone());
            }
            !past.is_empty()
        });
        ports
    }

    fn is_missing(&self, id: PortId) -> bool {
        let found = self
            .missing
            .binary_search_by_key(&id.guid, |node| node.guid);
        found.is_ok_and(|index| {
            self.missing[index]
                .links
                .iter()
                .any(|link| link.port == id.port)
        })
    }
}

impl Step {
    /// A fall that only a counter shows may be from any time since that port was last read.
    fn unwatched_for(&self, news: &News, memory: &Memory) -> Option<Time> {
        if let News::Link(link) = news
            && let LinkTurn::Bounced { .. } = link.turn
            && let Some(fall) = memory
                .pasts
                .get(&link.near)
                .and_then(|past| past.falls.last())
        {
            let is_long = self
                .watch
                .longest_pause
                .is_some_and(|longest| fall.until.since(fall.from) > longest);
            if is_long || self.unwatched_since.is_some() {
                return Some(fall.from);
            }
        }
        self.unwatched_since
    }
}

fn guids_of(nodes: &[&MissingNode]) -> Vec<Guid> {
    nodes.iter().map(|node| node.guid).collect()
}

/// Whether they differ in more than the times and counts that move in every sweep.
fn has_news(before: &FabricRecord, after: &FabricRecord) -> bool {
    let role = |past: &ManagerPast| ManagerPast {
        activity: None,
        idle_since: None,
        ..*past
    };
    before.last_master != after.last_master
        || before.violations != after.violations
        || !before
            .managers
            .iter()
            .map(role)
            .eq(after.managers.iter().map(role))
}
