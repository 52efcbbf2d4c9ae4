//! Users' files: reading them within a limit, writing them atomically, and noticing edits.

mod read;
mod watched;
mod write;

pub(crate) use read::{read_saved, read_text};
pub(crate) use watched::Watched;
pub(crate) use write::write_atomically;
