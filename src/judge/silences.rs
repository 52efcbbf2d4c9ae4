//! Which faults and gaps the operator knows of.

use super::{evidence::Evidence, fault::Fault};
use crate::model::{CheckKind, Group, PortId, Silence, Time};

impl Evidence<'_> {
    /// By the config.
    pub fn silence_of_id(&self, id: &str) -> Option<Silence> {
        self.settings.silence_of(id, self.past.time)
    }

    /// By the config, or by `ibmon silence`.
    pub fn silence_of(&self, check: &CheckKind, fault: &Fault) -> Option<Silence> {
        let of_work = || {
            let seen_at = self.settings.now(self.last_seen(check, fault));
            let mut sites = self.work_sites.iter();
            sites.find_map(|site| site.silence_of(check, fault, seen_at))
        };
        let own_id = Group::from(fault.subject.clone()).id(check);
        self.silence_of_id(&own_id).or_else(of_work)
    }

    /// Falls are remembered for a while, but the reboots of planned work end with that work.
    fn last_seen(&self, check: &CheckKind, fault: &Fault) -> Time {
        if !matches!(check, CheckKind::LinkFlapping | CheckKind::LinkBounced) {
            return self.past.time;
        }
        let falls = fault.places().flat_map(|id| self.past.falls_at(id));
        let seen_down = falls.map(|fall| fall.returned.unwrap_or(self.past.time));
        seen_down.max().unwrap_or(self.past.time)
    }

    /// Whether planned work explains that this port, or node, cannot be read.
    pub fn is_gap_excused(&self, place: PortId) -> bool {
        let mut sites = self.work_sites.iter();
        sites.any(|site| site.excuses_gap_at(place, self.now()))
    }
}
