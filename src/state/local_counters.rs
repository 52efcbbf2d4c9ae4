//! `local.json`, in which one `check --local` leaves this host's error counters for the next.
//!
//! It only holds for one boot, since a boot clears the counters.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::ErrorKind,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Boot;
use crate::{
    input::{files::write_atomically, sysfs::HostPort},
    model::{Counter, CounterSet, Counts, Guid, PortState, Source, Time, per_hour},
};

const FILE: &str = "local.json";
const SCHEMA: u32 = 1;
/// The falls of this long are added up, so that frequent checks miss no flapping.
const FALLS_COUNT_FOR: Duration = Duration::from_hours(1);

/// What has happened at one port since it was last checked.
#[derive(Debug, PartialEq)]
pub(crate) struct SinceLastCheck {
    pub interval: Interval,
    /// Within the last hour, as far as this check and the others in that time can tell.
    pub falls_in_hour: u64,
    /// When an earlier check last found a rise.
    pub earlier_rise: Option<Time>,
    /// The earlier intervals in which a counter filled up that is still full.
    pub earlier_fills: Vec<Interval>,
}

/// What a port has counted between two checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interval {
    pub seconds: f64,
    /// Only the error counters that have risen.
    #[serde(with = "saved_counts")]
    pub rises: Counts,
    /// How often its link has come up.
    pub trainings: u64,
}

mod saved_counts {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::model::{Counts, snapshot::SavedCounts};

    pub fn serialize<S: Serializer>(counts: &Counts, serializer: S) -> Result<S::Ok, S::Error> {
        SavedCounts::new(counts).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Counts, D::Error> {
        Ok(SavedCounts::deserialize(deserializer)?.to_counts())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: u32,
    boot: String,
    /// Another tree has other adapters, whatever they are called.
    sysfs: PathBuf,
    ports: Vec<PortRecord>,
}

#[derive(Serialize, Deserialize)]
struct PortRecord {
    source: Source,
    guid: Option<Guid>,
    uptime_seconds: f64,
    is_active: bool,
    #[serde(with = "saved_counts")]
    counters: Counts,
    falls: Vec<FoundFalls>,
    fills: Vec<Interval>,
    last_rise: Option<Time>,
}

#[derive(Serialize, Deserialize)]
struct FoundFalls {
    uptime_seconds: f64,
    count: u64,
}

/// The file, locked: the prologs of two jobs may run at once, and must not store out of turn.
pub(crate) struct LocalCounters {
    path: PathBuf,
    stored: Stored,
    boot: Boot,
    _lock: File,
}

impl LocalCounters {
    /// Open it before the ports are read. A file of another boot or tree counts as empty.
    pub fn open(directory: &Path, sysfs: &Path, boot: Boot) -> Result<Self> {
        let cannot_use = || format!("cannot keep state in {}", directory.display());
        // Whoever can open the directory can hold its lock, and so hold up every job.
        let mut private = fs::DirBuilder::new();
        private.recursive(true).mode(0o700);
        private.create(directory).with_context(cannot_use)?;
        let lock = File::open(directory).with_context(cannot_use)?;
        lock.lock().with_context(cannot_use)?;

        let path = directory.join(FILE);
        let empty = Stored {
            schema: SCHEMA,
            boot: boot.id.clone(),
            sysfs: fs::canonicalize(sysfs).unwrap_or_else(|_| sysfs.into()),
            ports: Vec::new(),
        };
        let earlier = match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice::<Stored>(&bytes)
                .inspect_err(|_| tracing::warn!("{} is damaged; starting afresh", path.display()))
                .ok(),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error).with_context(cannot_use),
        };
        let is_current = |stored: &Stored| {
            stored.schema == SCHEMA && stored.boot == empty.boot && stored.sysfs == empty.sysfs
        };
        Ok(Self {
            stored: earlier.filter(is_current).unwrap_or(empty),
            path,
            boot,
            _lock: lock,
        })
    }

    /// Stores the ports' counters, and tells of those ports that were checked before. A rise that
    /// cannot be stored is not told, since every later check would find it again.
    pub fn replace_with(
        mut self,
        ports: &[HostPort],
        now: Time,
    ) -> Result<BTreeMap<Source, SinceLastCheck>> {
        let uptime_seconds = (self.boot.uptime)().as_secs_f64();
        let mut changes = BTreeMap::new();
        for port in ports.iter().filter(|port| !port.counters.is_empty()) {
            let mut record = PortRecord {
                source: port.source.clone(),
                guid: port.guid,
                uptime_seconds,
                is_active: port.state == Some(PortState::Active),
                counters: port.error_counters(),
                fills: Vec::new(),
                falls: Vec::new(),
                last_rise: None,
            };
            let records = &mut self.stored.ports;
            let earlier = records.extract_if(.., |it| it.source == port.source).last();
            if let Some(earlier) = earlier.filter(|earlier| earlier.guid == port.guid) {
                let change = record.follow(earlier, port.saturated_counters(), now);
                changes.insert(port.source.clone(), change);
            }
            records.push(record);
        }
        write_atomically(&self.path, |out| {
            Ok(serde_json::to_writer(out, &self.stored)?)
        })
        .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(changes)
    }
}

impl PortRecord {
    /// Takes over what is still of use from the record of the check before.
    fn follow(&mut self, earlier: Self, saturated: CounterSet, now: Time) -> SinceLastCheck {
        let interval = self.interval_since(&earlier);
        let falls = interval.rises.get(Counter::LinkDowned).unwrap_or(0);
        let start_of_hour = self.uptime_seconds - FALLS_COUNT_FOR.as_secs_f64();
        self.falls = earlier.falls;
        self.falls
            .retain(|falls| falls.uptime_seconds > start_of_hour);
        if falls > 0 {
            self.falls.push(FoundFalls {
                uptime_seconds: self.uptime_seconds,
                count: per_hour(falls, interval.seconds),
            });
        }

        let has_filled = |interval: &Interval| !interval.rises.present().is_disjoint(saturated);
        self.fills = earlier.fills;
        self.fills.retain(has_filled);
        let earlier_fills = self.fills.clone();
        self.fills.extend(Some(interval.clone()).filter(has_filled));
        let has_risen = !interval.rises.present().is_empty();
        self.last_rise = if has_risen {
            Some(now)
        } else {
            earlier.last_rise
        };

        let counts_of_falls = self.falls.iter().map(|falls| falls.count);
        SinceLastCheck {
            interval,
            falls_in_hour: counts_of_falls.fold(0, u64::saturating_add),
            earlier_rise: earlier.last_rise,
            earlier_fills,
        }
    }

    fn interval_since(&self, earlier: &Self) -> Interval {
        let rise_of = |(counter, value): (Counter, u64)| {
            let before = earlier.counters.get(counter)?;
            // A counter that has fallen was cleared, and has counted its value since.
            let rise = value.checked_sub(before).unwrap_or(value);
            (rise > 0).then_some((counter, rise))
        };
        let rises: Counts = self.counters.iter().filter_map(rise_of).collect();
        let falls = rises.get(Counter::LinkDowned).unwrap_or(0);
        Interval {
            seconds: (self.uptime_seconds - earlier.uptime_seconds).max(0.0),
            rises,
            // The last check may have seen the fall, and not yet the return.
            trainings: falls.saturating_add((!earlier.is_active).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It has mlx5_0:1 at an uptime of 4000 s, with 14 receive errors and 5 falls. Checks found 2 of
    /// those at 100 s, and 3 at 3900 s.
    const SAMPLE: &str = include_str!("../../tests/samples/v1/local.json");

    fn changes_in(boot_id: &str, rcv_errors: u64, falls: u64) -> Vec<SinceLastCheck> {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join(FILE), SAMPLE).unwrap();
        let boot = Boot {
            id: boot_id.to_owned(),
            uptime: || Duration::from_secs(4060),
        };
        let port = HostPort {
            source: Source {
                ca: "mlx5_0".to_owned(),
                port: 1,
            },
            counters: [
                ("port_rcv_errors".into(), rcv_errors),
                ("link_downed".into(), falls),
            ]
            .into(),
            ..HostPort::default()
        };
        let counters = LocalCounters::open(directory.path(), Path::new("/sys"), boot).unwrap();
        let changes = counters.replace_with(&[port], Time::default()).unwrap();
        changes.into_values().collect()
    }

    #[test]
    fn rises_are_since_the_last_check_and_falls_add_up_for_an_hour() {
        let expected = SinceLastCheck {
            interval: Interval {
                seconds: 60.0,
                rises: Counts::from_iter([(Counter::RcvErrors, 6), (Counter::LinkDowned, 1)]),
                trainings: 1,
            },
            falls_in_hour: 4,
            earlier_fills: Vec::new(),
            earlier_rise: Some(Time::default()),
        };
        assert_eq!(changes_in("first", 20, 6), [expected]);
    }

    #[test]
    fn a_cleared_counter_has_risen_from_zero_and_a_boot_leaves_nothing_to_compare_with() {
        let rises = &changes_in("first", 3, 0)[0].interval.rises;
        assert_eq!(*rises, Counts::from_iter([(Counter::RcvErrors, 3)]));
        assert_eq!(changes_in("second", 5000, 9), []);
    }
}
