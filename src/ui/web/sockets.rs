//! The Unix sockets by which commands on this host find the daemon, whatever its `listen` says.
//!
//! One takes questions, and the other changes too. Their files' permissions say who may use each.

use std::{
    env,
    fs::{self, DirBuilder, Permissions},
    hash::BuildHasher,
    io,
    os::{
        fd::AsRawFd,
        unix::{
            fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown},
            net::UnixStream,
        },
    },
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use itertools::Itertools;
use rustix::{
    fs::{Mode, OFlags},
    process::geteuid,
};
use tokio::net::{UnixListener, UnixSocket};

use crate::input::files::write_atomically;

/// The shipped unit makes it, and so does a daemon that root has started.
const SYSTEM_DIRECTORY: &str = "/run/ibmon";
/// A link to the sockets, in the state directory.
const POINTER_FILE: &str = "daemon";
const BACKLOG: u32 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Purpose {
    Questions,
    Changes,
}

/// Those of one daemon. They are named after its state directory, which no other can be using.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Sockets {
    /// Their paths, without the extensions.
    stem: PathBuf,
}

impl Sockets {
    /// For a daemon that is starting.
    pub fn create(state_dir: &Path) -> Result<Self> {
        let is_usable = |directory: &PathBuf| {
            DirBuilder::new().mode(0o755).create(directory).ok();
            let is_own =
                fs::symlink_metadata(directory).is_ok_and(|it| it.uid() == geteuid().as_raw());
            is_own && rustix::fs::access(directory, rustix::fs::Access::WRITE_OK).is_ok()
        };
        let directory = directories().into_iter().find(is_usable);
        let directory = directory.with_context(|| format!("cannot write to {SYSTEM_DIRECTORY}"))?;
        // The umask must not keep other users out.
        fs::set_permissions(&directory, Permissions::from_mode(0o755))?;
        let name = rustc_hash::FxBuildHasher.hash_one(state_dir.canonicalize()?);
        let stem = std::path::absolute(directory.join(format!("{name:016x}")))?;
        write_atomically(&state_dir.join(POINTER_FILE), |out| {
            out.write_all(stem.as_os_str().as_encoded_bytes())
        })?;
        Ok(Self { stem })
    }

    /// Those that the daemon with that state directory has, or last had.
    pub fn of_state(state_dir: &Path) -> Option<Self> {
        let stem = fs::read_to_string(state_dir.join(POINTER_FILE)).ok()?;
        Some(Self { stem: stem.into() })
    }

    /// Those of the system's daemons and of this user's. Some may be left from one that was killed.
    pub fn on_this_host() -> Vec<Self> {
        // Anyone can make a directory in /tmp, and pose as a daemon in it.
        let is_trusted = |directory: &PathBuf| {
            let owner = fs::symlink_metadata(directory).map(|it| it.uid());
            directory == Path::new(SYSTEM_DIRECTORY)
                || owner.is_ok_and(|uid| uid == 0 || uid == geteuid().as_raw())
        };
        let trusted = directories().into_iter().filter(is_trusted);
        let files = trusted.flat_map(fs::read_dir).flatten().flatten();
        let stems = files.map(|file| file.path().with_extension(""));
        stems.sorted().dedup().map(|stem| Self { stem }).collect()
    }

    pub fn path(&self, purpose: Purpose) -> PathBuf {
        self.stem.with_extension(purpose.to_string())
    }

    pub fn connect(&self, purpose: Purpose) -> io::Result<UnixStream> {
        by_short_path(&self.path(purpose), |path| UnixStream::connect(path))
    }

    /// Nobody can connect before it has the permissions of `admit_writers_of`.
    pub fn listen(&self, purpose: Purpose, state_dir: &Path) -> io::Result<UnixListener> {
        let path = self.path(purpose);
        fs::remove_file(&path).ok();
        let socket = UnixSocket::new_stream()?;
        by_short_path(&path, |path| socket.bind(path))?;
        self.admit_writers_of(purpose, state_dir)?;
        socket.listen(BACKLOG)
    }

    pub fn admit_everyone(&self, purpose: Purpose) -> io::Result<()> {
        fs::set_permissions(self.path(purpose), Permissions::from_mode(0o666))
    }

    /// The daemon's user and root, and the directory's group if that may write to it.
    pub fn admit_writers_of(&self, purpose: Purpose, state_dir: &Path) -> io::Result<()> {
        let path = self.path(purpose);
        let state = state_dir.metadata()?;
        let is_for_group =
            state.mode() & 0o020 != 0 && chown(&path, None, Some(state.gid())).is_ok();
        let mode = if is_for_group { 0o660 } else { 0o600 };
        fs::set_permissions(path, Permissions::from_mode(mode))
    }

    pub fn remove(&self, purpose: Purpose) {
        fs::remove_file(self.path(purpose)).ok();
    }
}

/// A daemon takes the first that it can write to. The variable keeps a simulator's daemons apart.
fn directories() -> Vec<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    if let Some(directory) = variable("IBMON_LOCK_DIR") {
        return vec![directory.join("ibmon-sockets")];
    }
    let of_session = variable("XDG_RUNTIME_DIR").map(|it| it.join("ibmon-sockets"));
    let last_resort = PathBuf::from(format!("/tmp/ibmon-sockets-{}", geteuid().as_raw()));
    [Some(SYSTEM_DIRECTORY.into()), of_session, Some(last_resort)]
        .into_iter()
        .flatten()
        .collect()
}

/// A socket's address holds only 107 bytes, so its directory is given by a descriptor.
fn by_short_path<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let (directory, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::NotFound)?;
    let directory = rustix::fs::open(directory, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    act(&Path::new(&format!("/proc/self/fd/{}", directory.as_raw_fd())).join(name))
}
