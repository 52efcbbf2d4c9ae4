//! Timestamped snapshots, removed when they are old.

use std::{
    fs, io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use flate2::{Compression, write::GzEncoder};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use super::{
    WriteResult, Writer,
    latest::{Newest, write_into},
};
use crate::model::Fabric;

const NAME_PATTERN: &str = "snapshot-%Y%m%dT%H%M%SZ.json";

pub(crate) struct ArchiveWriter {
    directory: PathBuf,
    every: Duration,
    keep: Duration,
    compress: bool,
    newest: Newest,
    written_at: Option<SystemTime>,
}

impl ArchiveWriter {
    pub fn new(directory: PathBuf, every: Duration, keep: Duration, compress: bool) -> Self {
        Self {
            directory,
            every,
            keep,
            compress,
            newest: Newest::default(),
            written_at: None,
        }
    }

    /// Only files that are named as ours are touched, and their names give their age.
    fn remove_old(&self, now: SystemTime) -> io::Result<()> {
        for entry in fs::read_dir(&self.directory)? {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let time = DateTime::strptime(NAME_PATTERN, name.strip_suffix(".gz").unwrap_or(&name));
            let time = time.and_then(|time| TimeZone::UTC.to_timestamp(time));
            if time.is_ok_and(|time| {
                SystemTime::try_from(time).is_ok_and(|time| time + self.keep < now)
            }) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Writer for ArchiveWriter {
    fn name(&self) -> String {
        "archive".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        self.newest.0.insert(fabric.name.clone(), fabric.clone());
        let now = fabric.time.unwrap_or_else(SystemTime::now);
        // Fabrics arrive slightly out of order, and a sweep's start wavers by a little.
        let apart = |then| {
            now.duration_since(then)
                .unwrap_or_else(|earlier| earlier.duration())
        };
        if self
            .written_at
            .is_some_and(|then| apart(then) < self.every.mul_f64(0.98))
        {
            return Ok(());
        }
        // Before writing, so that a full disk can recover.
        let removed = self.remove_old(now).or_else(|error| {
            if error.kind() == io::ErrorKind::NotFound {
                Ok(())
            } else {
                Err(error)
            }
        });
        let name = format!(
            "{}{}",
            Timestamp::try_from(now)?.strftime(NAME_PATTERN),
            if self.compress { ".gz" } else { "" }
        );
        write_into(&self.directory, &name, |out| match self.compress {
            true => {
                let mut gzip = GzEncoder::new(out, Compression::default());
                self.newest
                    .write_json(&mut gzip)
                    .and_then(|()| gzip.try_finish())
            }
            false => self.newest.write_json(out),
        })?;
        self.written_at = Some(now);
        Ok(removed.map_err(|error| {
            format!(
                "cannot remove old snapshots from {}: {error}",
                self.directory.display()
            )
        })?)
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.newest.0.remove(name);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let mut writer = ArchiveWriter::new(
            dir.path().into(),
            Duration::from_secs(60),
            Duration::from_secs(150),
            true,
        );
        for seconds in (0..=300).step_by(10) {
            let mut fabric = Fabric::new("f".into(), Arc::default());
            fabric.time = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(86_400 + seconds));
            writer.write(&Arc::new(fabric)).unwrap();
        }
        let mut names: Vec<_> = fs::read_dir(dir.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        names.sort();
        let kept =
            ["03", "04", "05"].map(|minute| format!("snapshot-19700102T00{minute}00Z.json.gz"));
        assert_eq!(
            names,
            [
                "latest.json",
                &kept[0],
                &kept[1],
                &kept[2],
                "snapshot-before-recabling.json"
            ]
        );
        let file = fs::File::open(dir.path().join(&kept[2])).unwrap();
        let json: serde_json::Value =
            serde_json::from_reader(flate2::read::GzDecoder::new(file)).unwrap();
        assert_eq!(json["fabrics"][0]["time"], "1970-01-02T00:05:00.000Z");
    }
}
