//! Files that are gathered in memory, and then written as one `.tar.gz`.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};
use serde::Serialize;

const FILE_MODE: u32 = 0o644;

pub(super) struct File {
    /// Relative to the archive's one directory.
    pub name: String,
    pub contents: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Archive {
    pub files: Vec<File>,
}

impl Archive {
    pub fn add(&mut self, name: &str, contents: Vec<u8>) {
        let name = name.to_owned();
        self.files.push(File { name, contents });
    }

    /// Adds a file that comes before all the others.
    pub fn add_first(&mut self, name: &str, contents: Vec<u8>) {
        let name = name.to_owned();
        self.files.insert(0, File { name, contents });
    }

    /// Adds a file that holds what `fill` writes.
    pub fn add_with(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut contents = Vec::new();
        fill(&mut contents)?;
        self.add(name, contents);
        Ok(())
    }

    pub fn add_json(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.add(name, serde_json::to_vec_pretty(value)?);
        Ok(())
    }

    /// The files unpack into `directory`.
    pub fn write(&self, directory: &str, out: &mut dyn Write) -> io::Result<()> {
        let mut tar = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        for file in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(file.contents.len() as u64);
            header.set_mode(FILE_MODE);
            header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
            let path = format!("{directory}/{}", file.name);
            tar.append_data(&mut header, path, file.contents.as_slice())?;
        }
        let mut gzip = tar.into_inner()?;
        gzip.try_finish()
    }
}
