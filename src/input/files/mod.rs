//! Users' files: reading them within a limit, writing them atomically, and noticing edits.

mod read;
mod secret;
mod watched;
mod write;

pub(crate) use read::{decode, read_saved, read_saved_bytes, read_text, words_on_bad_bytes};
pub(crate) use secret::read_secret;
pub(crate) use watched::Watched;
pub(crate) use write::write_atomically;
