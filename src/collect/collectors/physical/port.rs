//! What is known of one port's physical layer, and when to read more.

use std::sync::Arc;

use super::task::PortPart;
use crate::{
    mad::{
        Packet,
        vendor::{Capabilities, Lanes, decode_last_down, decode_module, decode_signal},
    },
    model::{BitCounts, Module, ModuleKind, Phy, PortId, Time},
};

/// Why a port is to be read, the weakest reason first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Occasion {
    /// A command wants a second reading of the error rates.
    SecondReading,
    /// Its counters have new errors.
    Suspect,
    Regular,
    /// It is new, or its link has gone down or come up, so even its cable may be another.
    Bounce,
}

#[derive(Default)]
pub(super) struct PortRecord {
    /// Its far end. None while it is down.
    pub remote: Option<PortId>,
    pub is_up: bool,
    pub phy: Option<Arc<Phy>>,
    pub module: Option<Arc<Module>>,
    lanes: Option<Lanes>,
    /// The counts of the last regular reading, and of the one before it.
    last_counts: Option<BitCounts>,
    earlier_counts: Option<BitCounts>,
    is_regular_reading_due: bool,
}

impl PortRecord {
    pub fn parts_to_read(&mut self, occasion: Occasion) -> Vec<PortPart> {
        if occasion == Occasion::Bounce {
            // A link that trains makes errors, which say nothing of how it runs.
            self.last_counts = None;
            self.earlier_counts = None;
        }
        if !self.is_up {
            self.phy = None;
            self.module = None;
            return vec![PortPart::LinkDown, PortPart::Module];
        }
        self.is_regular_reading_due |= occasion >= Occasion::Regular;
        let is_copper = self
            .module
            .as_ref()
            .is_some_and(|module| module.kind == Some(ModuleKind::Copper));
        match occasion {
            Occasion::Bounce => vec![
                PortPart::LinkDown,
                PortPart::Lanes,
                PortPart::Module,
                PortPart::Signal,
            ],
            Occasion::SecondReading => vec![PortPart::Signal],
            _ if is_copper => vec![PortPart::Signal],
            _ if self.lanes.is_none() => vec![PortPart::Lanes, PortPart::Module, PortPart::Signal],
            _ => vec![PortPart::Module, PortPart::Signal],
        }
    }

    pub fn take(&mut self, part: PortPart, reply: &Packet, capabilities: Capabilities, time: Time) {
        match part {
            PortPart::Lanes => self.lanes = Lanes::decode(reply),
            PortPart::Module => self.take_module(reply, capabilities),
            PortPart::Signal if self.is_up => self.take_signal(reply, capabilities, time),
            PortPart::Signal => {}
            PortPart::LinkDown => match (decode_last_down(reply).map(Box::new), &mut self.phy) {
                (last_down, Some(phy)) => Arc::make_mut(phy).last_down = last_down,
                (None, None) => {}
                (last_down, None) => {
                    self.phy = Some(Arc::new(Phy {
                        last_down,
                        ..Phy::at(time)
                    }))
                }
            },
        }
    }

    /// A value that could not be read again is no longer known.
    pub fn forget(&mut self, part: PortPart) {
        match (part, &mut self.phy) {
            (PortPart::Lanes, _) => self.lanes = None,
            (PortPart::Module, _) => self.module = None,
            (PortPart::LinkDown, Some(phy)) => Arc::make_mut(phy).last_down = None,
            (PortPart::Signal, Some(phy)) => {
                let last_down = phy.last_down.clone();
                self.phy = last_down.is_some().then(|| {
                    Arc::new(Phy {
                        last_down,
                        ..Phy::at(phy.time)
                    })
                });
            }
            (_, None) => {}
        }
    }

    fn take_module(&mut self, reply: &Packet, capabilities: Capabilities) {
        let module = decode_module(reply, self.lanes.as_ref(), capabilities.has_microwatts());
        // A link that is down is dark for many reasons.
        let module = if self.is_up {
            module
        } else {
            module.map(Module::without_sensors)
        };
        if let Some((old, new)) = self.module.as_ref().zip(module.as_ref())
            && old.serial != new.serial
        {
            self.last_counts = None;
            self.earlier_counts = None;
        }
        self.module = module.map(Arc::new);
    }

    /// A reading between two regular ones is compared with the one before last, so that its interval
    /// is never too short to judge.
    fn take_signal(&mut self, reply: &Packet, capabilities: Capabilities, time: Time) {
        let mut phy = Phy {
            last_down: self.phy.as_ref().and_then(|phy| phy.last_down.clone()),
            ..Phy::at(time)
        };
        decode_signal(reply, capabilities, &mut phy);
        if std::mem::take(&mut self.is_regular_reading_due) || self.last_counts.is_none() {
            self.earlier_counts = std::mem::replace(&mut self.last_counts, phy.counts);
        }
        let start = self.earlier_counts.or(self.last_counts);
        phy.interval = phy
            .counts
            .zip(start)
            .and_then(|(now, start)| now.since(&start));
        self.phy = Some(Arc::new(phy));
    }
}
