//! The hand-written readers of what users and schedulers hand over, as a fuzzer calls them.

use std::sync::LazyLock;

use super::{Rig, World};
use crate::{
    input::{
        Moment,
        jobs::{parse_job_file, parse_squeue},
        parse::{
            NameMap, parse_cabling, parse_m_key, parse_neighbor_guids, parse_port_keys,
            parse_saved, parse_thresholds,
        },
    },
    model::{Fabric, Mark, PortLabel, expand_host_list, fold_host_list, plant::Directory},
};

/// `scripts/fuzz` has the same names.
#[derive(Debug, Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum FuzzedReader {
    /// Every format of `--from`, and the search for the tiers and rails of what it has.
    Saved,
    /// A cabling plan.
    Plan,
    /// A file of jobs, and `squeue`'s output.
    Jobs,
    /// Name maps, thresholds and OpenSM's files of keys.
    Lists,
    /// What is typed or stands in a node's reason: names, host lists, times, labels and marks.
    Words,
}

impl FuzzedReader {
    /// Any result will do. It must only come soon, in little memory, and without a panic.
    pub fn read(self, bytes: &[u8]) {
        let text = &*String::from_utf8_lossy(bytes);
        match self {
            Self::Saved => {
                let saved = parse_saved(text, "fuzz").and_then(Result::ok);
                for fabric in saved.iter().flat_map(|it| &it.fabrics) {
                    fabric.plant().structure();
                    fabric.plant().rails();
                }
            }
            Self::Plan => _ = parse_cabling(text),
            Self::Jobs => {
                _ = parse_job_file(text, "fuzz");
                _ = parse_squeue(text, "\n");
            }
            Self::Lists => {
                _ = NameMap::from_text(text);
                _ = parse_thresholds(text);
                _ = parse_m_key(text);
                _ = parse_port_keys(text);
                _ = parse_neighbor_guids(text);
            }
            Self::Words => read_word(text),
        }
    }
}

fn read_word(word: &str) {
    static FABRIC: LazyLock<Fabric> = LazyLock::new(|| Rig::new(World::rails(1, 2, 2, 2)).sweep());

    _ = Directory::of([&*FABRIC]).select(&[word.to_owned()]);
    if let Ok(hosts) = expand_host_list(word) {
        fold_host_list(hosts.iter().map(String::as_str));
    }
    if let Ok(moment) = word.parse::<Moment>() {
        moment.at_present(&jiff::ZonedDateTime::now());
    }
    _ = word.parse::<PortLabel>();
    _ = Mark::parse(word);
}
