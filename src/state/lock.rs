//! Lock files that say who holds them. The kernel frees one however its holder dies.

use std::{
    fs::{File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process,
};

use crate::model::printable;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LockError {
    #[error("{} is held by {holder}", path.display())]
    Held { path: PathBuf, holder: String },
    #[error("cannot lock {}: {cause}", path.display())]
    Failed { path: PathBuf, cause: io::Error },
}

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
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let mut file = options.open(path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {
                // On a full disk the lock still works, without its note.
                file.set_len(0)
                    .and_then(|()| writeln!(file, "{role} (pid {})", process::id()))
                    .ok();
                Ok(Self { _file: file })
            }
            Err(TryLockError::WouldBlock) => {
                let mut note = String::new();
                let is_signed = file
                    .take(200)
                    .read_to_string(&mut note)
                    .is_ok_and(|length| length > 0);
                let holder = if is_signed {
                    printable(&note)
                } else {
                    "another process".to_owned()
                };
                Err(LockError::Held {
                    path: path.into(),
                    holder,
                })
            }
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }
}
