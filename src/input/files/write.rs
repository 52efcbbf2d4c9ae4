//! Writing a file so that no reader sees half of it.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

const BUFFER_SIZE: usize = 64 << 10;

pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write_to = |file: &File| {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, file);
        fill(&mut out).and_then(|()| out.flush())
    };
    let existing = fs::metadata(path).ok();
    // A rename would replace /dev/null or a pipe with a plain file.
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return write_to(&File::options().write(true).open(path)?);
    }
    let path = if existing.is_some() {
        fs::canonicalize(path)?
    } else {
        std::path::absolute(path)?
    };
    let directory = path.parent().unwrap_or(&path);
    // The directory's own error is clearer than one about a temporary file in it.
    let directory_handle = File::open(directory)?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |existing| {
        existing.permissions()
    });
    let file = tempfile::Builder::new()
        .prefix(".ibmon-")
        .suffix(".tmp")
        .permissions(permissions)
        .tempfile_in(directory)?;
    write_to(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    directory_handle.sync_all()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_litter() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("out");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        write_atomically(&path, |out| {
            out.write_all(b"new").and(Err(io::Error::other("full")))
        })
        .unwrap_err();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_link_stays_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let (target, link) = (dir.path().join("target"), dir.path().join("link"));
        fs::write(&target, "old").unwrap();
        symlink(&target, &link).unwrap();
        write_atomically(&link, |out| out.write_all(b"new")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
    }
}
