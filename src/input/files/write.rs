//! Writing a file so that no reader sees half of it.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{self, Path},
};

const BUFFER_SIZE: usize = 64 << 10;
/// Before the umask is applied.
const NEW_FILE_MODE: u32 = 0o666;

/// Gives the file what `fill` writes. If that fails, the file stays as it was.
pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match fs::metadata(path) {
        // A rename would replace /dev/null or a pipe with a plain file.
        Ok(existing) if !existing.is_file() => {
            let file = File::options().write(true).open(path)?;
            write_buffered(&file, fill)
        }
        // If the path is a symbolic link, its target is what gets replaced.
        Ok(existing) => replace(&fs::canonicalize(path)?, existing.permissions(), fill),
        Err(_) => {
            let permissions = Permissions::from_mode(NEW_FILE_MODE);
            replace(&path::absolute(path)?, permissions, fill)
        }
    }
}

/// Writes a temporary file beside the absolute `path`, and renames it once it is on the disk.
fn replace(
    path: &Path,
    permissions: Permissions,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    // Opened first, as the directory's own error is clearer than one about a temporary file in it.
    let directory_handle = File::open(directory)?;
    let temporary = tempfile::Builder::new()
        .prefix(".ibmon-")
        .suffix(".tmp")
        .permissions(permissions)
        .tempfile_in(directory)?;
    write_buffered(temporary.as_file(), fill)?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    directory_handle.sync_all()
}

fn write_buffered(
    file: &File,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, file);
    fill(&mut out)?;
    out.flush()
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
        let fail_halfway = |out: &mut dyn Write| {
            out.write_all(b"new")?;
            Err(io::Error::other("full"))
        };
        write_atomically(&path, fail_halfway).unwrap_err();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_link_stays_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let target = dir.path().join("target");
        let link = dir.path().join("link");
        fs::write(&target, "old").unwrap();
        symlink(&target, &link).unwrap();
        write_atomically(&link, |out| out.write_all(b"new")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
    }
}
