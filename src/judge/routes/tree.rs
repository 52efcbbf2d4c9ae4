//! The routes from every leaf to one LID.

use super::network::{Beyond, Network};
use crate::model::{DeadEnd, Lid, TableEntry};

/// What becomes of a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Fate {
    Arrives,
    Dropped {
        switch: usize,
        how: DeadEnd,
    },
    /// `switch` is the lowest of the loop's switches.
    Loops {
        switch: usize,
    },
    Unknown,
}

/// One is reused for all destinations, to spare the allocations.
pub(super) struct RouteTree<'a> {
    network: &'a Network<'a>,
    visits: Vec<Visit>,
    /// The switches that some route uses. Outside a loop, each comes after the one it sends to.
    pub order: Vec<usize>,
    path: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    is_seen: bool,
    fate: Option<Fate>,
    exit: Option<usize>,
}

enum Step {
    To(usize),
    End(Fate),
}

impl<'a> RouteTree<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        Self {
            network,
            visits: vec![Visit::default(); network.switches.len()],
            order: Vec::new(),
            path: Vec::new(),
        }
    }

    /// `lid` is one of those of the terminal `destination`.
    pub fn grow(&mut self, destination: usize, lid: Lid) {
        for switch in self.order.drain(..) {
            self.visits[switch] = Visit::default();
        }
        for &leaf in &self.network.leaves {
            if self.network.senders(leaf, destination) > 0 {
                self.follow(leaf, destination, lid);
            }
        }
    }

    /// `None` for a switch that no route uses.
    pub fn fate(&self, switch: usize) -> Option<Fate> {
        self.visits[switch].fate
    }

    /// The channel by which packets leave that switch.
    pub fn exit(&self, switch: usize) -> Option<usize> {
        self.visits[switch].exit
    }

    pub fn next(&self, switch: usize) -> Option<usize> {
        self.network.next_switch(self.exit(switch)?)
    }

    /// Goes on until it meets a switch whose fate is known, and gives that fate to those it passed.
    fn follow(&mut self, leaf: usize, destination: usize, lid: Lid) {
        let mut at = leaf;
        let fate = loop {
            if let Some(fate) = self.visits[at].fate {
                break fate;
            }
            if self.visits[at].is_seen {
                let in_loop = self.path.iter().copied().skip_while(|&switch| switch != at);
                break Fate::Loops {
                    switch: in_loop.min().unwrap_or(at),
                };
            }
            self.visits[at].is_seen = true;
            self.path.push(at);
            match self.step(at, destination, lid) {
                Step::To(next) => at = next,
                Step::End(fate) => break fate,
            }
        };
        while let Some(switch) = self.path.pop() {
            self.visits[switch].fate = Some(fate);
            self.order.push(switch);
        }
    }

    fn step(&mut self, switch: usize, destination: usize, lid: Lid) -> Step {
        let network = self.network;
        let dropped = |how| Step::End(Fate::Dropped { switch, how });
        let table = network.switches[switch].table;
        let port = match table.map_or(TableEntry::Unread, |table| table.entry(lid)) {
            TableEntry::Port(port) => port,
            TableEntry::NoRoute => return dropped(DeadEnd::NoEntry),
            TableEntry::Unread => return Step::End(Fate::Unknown),
        };
        let Some(channel) = network.channel(switch, port) else {
            return dropped(DeadEnd::InactivePort(port));
        };
        self.visits[switch].exit = Some(channel);
        match network.channels[channel].leads_to {
            Beyond::Switch(next) => Step::To(next),
            Beyond::Terminal(terminal)
                if network.terminals[destination].planes.contains(&terminal) =>
            {
                Step::End(Fate::Arrives)
            }
            Beyond::Terminal(_) | Beyond::OtherDevice => dropped(DeadEnd::WrongDevice(port)),
            Beyond::Inactive => dropped(DeadEnd::InactivePort(port)),
            Beyond::Unread => Step::End(Fate::Unknown),
        }
    }
}
