//! What only the physical layer shows to have changed: another cable, or other firmware.

use super::change::{Change, ChangeKind};
use crate::model::{End, Fabric, PortRef};

pub(super) fn compare(old: &Fabric, new: &Fabric) -> Vec<Change> {
    let change =
        |kind, ends: Vec<End>, summary| Change::new(kind, &new.name, summary, ends.clone(), ends);
    let mut changes = Vec::new();
    for link in new.topology.all_links() {
        let other_serial = |end: PortRef| {
            let [before, now] =
                [old, new].map(|fabric| fabric.measurements.module(end.id())?.serial.as_ref());
            before.zip(now).filter(|(before, now)| before != now)
        };
        // A cable that has moved is reported as that.
        let earlier = old.topology.link_at(link.near.id());
        if earlier.is_some_and(|earlier| earlier.far.id() == link.far.id())
            && let Some((before, now)) = link.ends().into_iter().find_map(other_serial)
        {
            let [near, far] = link.ends().map(End::at);
            let summary =
                format!("the cable of {near} to {far} is now {now}, in place of {before}");
            changes.push(change(ChangeKind::CableReplaced, vec![near, far], summary));
        }
    }
    for node in new.topology.nodes() {
        let [before, now] =
            [old, new].map(|fabric| fabric.measurements.hardware(node.guid)?.firmware.as_ref());
        if let Some((before, now)) = before.zip(now).filter(|(before, now)| before != now) {
            let end = End::node(node);
            let summary = format!("{end} runs firmware {now}, in place of {before}");
            changes.push(change(ChangeKind::FirmwareChanged, vec![end], summary));
        }
    }
    changes
}
