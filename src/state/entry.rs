//! What is to be added to the chronicle and to the cables' records. The next save does that, in order.

use crate::model::{
    Cause, FallCause, Finding, Guid, LoggedFall, PortId, RepairNote, Stay, Stretch, Time,
};

#[derive(Debug)]
pub(super) enum Entry {
    /// It is new, or has grown longer.
    Stretch {
        fabric: String,
        stretch: Stretch,
    },
    Opened {
        episode: EpisodeKey,
        since: Time,
        finding: Box<Finding>,
    },
    Reworded {
        episode: EpisodeKey,
        words: Cause,
    },
    Closed {
        episode: EpisodeKey,
        until: Time,
    },
    /// The watch was broken off, so its open episodes end with its last stretch.
    Interrupted {
        fabric: String,
    },
    Fell {
        fabric: String,
        fall: Box<LoggedFall>,
    },
    /// A restart explains the falls of that port that were noticed at `since` or later.
    Restarted {
        port: PortId,
        since: Time,
        cause: FallCause,
    },
    LidChanged {
        port: PortId,
        old: u16,
        time: Time,
    },
    Renamed {
        guid: Guid,
        old: String,
        new: String,
        time: Time,
    },
    PeerChanged {
        port: PortId,
        old: PortId,
        time: Time,
    },
    /// `reading` is a stay with only what one sweep shows.
    ModuleRead {
        port: PortId,
        serial: String,
        reading: Box<Stay>,
    },
    /// From then on the port's errors and falls are another cable's, or a mended one's.
    Renewed {
        port: PortId,
        time: Time,
        repair: Option<RepairNote>,
    },
    /// Erases what is older than its retention.
    Prune,
}

#[derive(Debug, Clone)]
pub(super) struct EpisodeKey {
    pub fabric: String,
    pub hash: i64,
}
