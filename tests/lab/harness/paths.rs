//! Where the project's files and the lab's programs are.

use std::path::{Path, PathBuf};

/// `path` is relative to the root of the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that `scripts/setup tests` unpacked.
pub fn unpacked(name: &str) -> PathBuf {
    let path = project("target/lab/bin").join(name);
    assert!(path.exists(), "{name} is missing; run scripts/test");
    path
}
