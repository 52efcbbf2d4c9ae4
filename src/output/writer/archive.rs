//! The writer of timestamped snapshots, which it removes when they are old.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use flate2::{Compression, write::GzEncoder};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use super::{
    files::{KnownFabrics, write_file},
    interface::{WriteResult, Writer},
};
use crate::model::Fabric;

/// A file's name, as a `strftime` pattern in UTC.
const NAME_PATTERN: &str = "snapshot-%Y%m%dT%H%M%SZ.json";
const GZIP_SUFFIX: &str = ".gz";

/// A file is due after this share of `every`, because a sweep's start wavers by a little.
const DUE_SHARE: f64 = 0.98;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ArchiveOptions {
    pub directory: PathBuf,
    /// The time between two files.
    pub every: Duration,
    /// The age at which a file is removed.
    pub keep: Duration,
    pub compress: bool,
}

pub(crate) struct ArchiveWriter {
    options: ArchiveOptions,
    fabrics: KnownFabrics,
    last_written: Option<SystemTime>,
}

impl ArchiveWriter {
    pub fn new(options: ArchiveOptions) -> Self {
        Self {
            options,
            fabrics: KnownFabrics::default(),
            last_written: None,
        }
    }

    fn is_due(&self, now: SystemTime) -> bool {
        let Some(last_written) = self.last_written else {
            return true;
        };
        // Fabrics arrive slightly out of order, so `now` can be the earlier of the two.
        let apart = match now.duration_since(last_written) {
            Ok(later_by) => later_by,
            Err(earlier) => earlier.duration(),
        };
        apart >= self.options.every.mul_f64(DUE_SHARE)
    }

    /// Only files that are named as ours are touched, and their names give their age.
    fn remove_old(&self, now: SystemTime) -> io::Result<()> {
        for entry in fs::read_dir(&self.options.directory)? {
            let entry = entry?;
            if let Some(time) = time_in_name(&entry.file_name().to_string_lossy())
                && time + self.options.keep < now
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn save(&self, now: SystemTime) -> WriteResult {
        let directory = &self.options.directory;
        let name = Timestamp::try_from(now)?.strftime(NAME_PATTERN).to_string();
        if self.options.compress {
            let name = name + GZIP_SUFFIX;
            write_file(directory, &name, |out| self.write_gzipped(out))
        } else {
            write_file(directory, &name, |out| self.fabrics.write_json(out))
        }
    }

    fn write_gzipped(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut gzip = GzEncoder::new(out, Compression::default());
        self.fabrics.write_json(&mut gzip)?;
        gzip.try_finish()
    }
}

/// `None` for a file that is not one of this writer's.
fn time_in_name(name: &str) -> Option<SystemTime> {
    let name = name.strip_suffix(GZIP_SUFFIX).unwrap_or(name);
    let civil_time = DateTime::strptime(NAME_PATTERN, name).ok()?;
    let timestamp = TimeZone::UTC.to_timestamp(civil_time).ok()?;
    SystemTime::try_from(timestamp).ok()
}

impl Writer for ArchiveWriter {
    fn name(&self) -> String {
        "archive".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        self.fabrics.update(fabric);
        let now = fabric.time.unwrap_or_else(SystemTime::now);
        if !self.is_due(now) {
            return Ok(());
        }

        // Removal comes first, so that a full disk can recover. If it fails, the write goes ahead.
        let removal = self.remove_old(fabric.horizon().unwrap_or(now).min(now));
        self.save(now)?;
        self.last_written = Some(now);

        match removal {
            Ok(()) => Ok(()),
            // The directory does not exist before the first write.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => {
                let directory = self.options.directory.display();
                Err(format!("cannot remove old snapshots from {directory}: {error}").into())
            }
        }
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.fabrics.remove(name);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{ffi::OsString, path::Path};

    use flate2::read::GzDecoder;

    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    fn sorted_file_names(directory: &Path) -> Vec<OsString> {
        let entries = fs::read_dir(directory).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    }

    #[test]
    fn writes_at_its_pace_and_removes_only_its_own_old_files() {
        let dir = tempfile::tempdir().unwrap();
        for name in [
            "latest.json",
            "snapshot-before-recabling.json",
            "snapshot-19700101T000001Z.json",
        ] {
            fs::write(dir.path().join(name), "").unwrap();
        }
        let mut writer = ArchiveWriter::new(ArchiveOptions {
            directory: dir.path().into(),
            every: Duration::from_secs(60),
            keep: Duration::from_secs(150),
            compress: true,
        });

        for seconds in (0..=300).step_by(10) {
            let mut fabric = Fabric::new("f".into(), Arc::default());
            fabric.time = Some(SystemTime::UNIX_EPOCH + DAY + Duration::from_secs(seconds));
            writer.write(&Arc::new(fabric)).unwrap();
        }

        let newest = "snapshot-19700102T000500Z.json.gz";
        assert_eq!(
            sorted_file_names(dir.path()),
            [
                "latest.json",
                "snapshot-19700102T000300Z.json.gz",
                "snapshot-19700102T000400Z.json.gz",
                newest,
                "snapshot-before-recabling.json"
            ]
        );
        let file = fs::File::open(dir.path().join(newest)).unwrap();
        let json: serde_json::Value = serde_json::from_reader(GzDecoder::new(file)).unwrap();
        assert_eq!(json["fabrics"][0]["time"], "1970-01-02T00:05:00.000Z");
    }
}
