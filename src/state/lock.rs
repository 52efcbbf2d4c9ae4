//! Lock files that say who holds them. The kernel frees one however its holder dies.

use std::{
    fs::{File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process,
};

use crate::model::printable;

/// In bytes. Anyone may have written the file.
const LONGEST_NOTE: u64 = 200;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LockError {
    #[error("{} is held by {holder}", path.display())]
    Held { path: PathBuf, holder: String },
    #[error("cannot lock {}: {cause}", path.display())]
    Failed { path: PathBuf, cause: io::Error },
}

/// It is held until it is dropped.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// `role` tells the next comer who we are, such as `ibmon daemon`.
    pub fn acquire(path: &Path, role: &str) -> Result<Self, LockError> {
        let failed = |cause| LockError::Failed {
            path: path.into(),
            cause,
        };
        // The directory may be open to all, and whoever can open the file can hold it.
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(path)
            .map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {
                // On a full disk the lock still works, without its note.
                write_note(&file, role).ok();
                Ok(Self { _file: file })
            }
            Err(TryLockError::WouldBlock) => Err(LockError::Held {
                path: path.into(),
                holder: read_note(&file).unwrap_or_else(|| "another process".to_owned()),
            }),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }
}

fn write_note(mut file: &File, role: &str) -> io::Result<()> {
    file.set_len(0)?;
    writeln!(file, "{role} (pid {})", process::id())
}

fn read_note(file: &File) -> Option<String> {
    let mut note = String::new();
    file.take(LONGEST_NOTE).read_to_string(&mut note).ok()?;
    (!note.is_empty()).then(|| printable(&note))
}
