//! Property tests of the totals, against a model of one counter on one device.

use std::time::{Duration, SystemTime};

use proptest::{prelude::*, test_runner::RngSeed};

use super::ledger;
use crate::model::{Account, Counter, CounterSet, Node, NodeKind, Port, PortRef, Sample};

const COUNTER: Counter = Counter::LinkDowned;
/// Where its narrow form sticks.
const MAX: u64 = 255;

#[derive(Debug, Clone, Copy)]
enum Step {
    Count(u64),
    Read,
    /// Another tool, a reboot, or ours with a crash before it was noted.
    Clear,
    /// Ours, straight after a reading.
    Reset,
    /// The other of the narrow and wide forms is read from now on.
    ChangeWidth,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        6 => (0..120_u64).prop_map(Step::Count),
        6 => Just(Step::Read),
        2 => Just(Step::Clear),
        2 => Just(Step::Reset),
        1 => Just(Step::ChangeWidth),
    ];
    prop::collection::vec(step, 0..60)
}

/// A device with both forms of one counter, and the truth.
#[derive(Default)]
struct Model {
    account: Account,
    narrow: u64,
    wide: u64,
    reads_wide: bool,
    truth: u64,
    seconds: u64,
}

impl Model {
    /// Returns the total.
    fn read(&mut self) -> u64 {
        self.seconds += 1;
        let mut sample = Sample::new(SystemTime::UNIX_EPOCH, Duration::from_secs(self.seconds));
        if self.reads_wide {
            sample.set_wide(COUNTER, self.wide);
        } else {
            sample.set_narrow(COUNTER, self.narrow);
        }
        let end = PortRef {
            node: &Node::new(1.into(), NodeKind::Ca),
            port: &Port::default(),
        };
        let entry = ledger::enter(&mut self.account, end, &sample, Duration::MAX);
        entry.totals.get(COUNTER).unwrap()
    }

    /// Returns the total, if the step reads it.
    fn take(&mut self, step: Step) -> Option<u64> {
        match step {
            Step::Count(events) => {
                self.narrow = (self.narrow + events).min(MAX);
                self.wide += events;
                self.truth += events;
            }
            Step::Clear => {
                self.narrow = 0;
                self.wide = 0;
            }
            Step::ChangeWidth => self.reads_wide = !self.reads_wide,
            Step::Read => return Some(self.read()),
            Step::Reset => {
                let total = self.read();
                if !self.reads_wide {
                    self.narrow = 0;
                    ledger::note_cleared(&mut self.account, CounterSet::only(COUNTER));
                }
                return Some(total);
            }
        }
        None
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_total_never_falls_and_never_passes_the_truth(steps in steps()) {
        let mut model = Model::default();
        let mut last = 0;
        for step in steps {
            if let Some(total) = model.take(step) {
                prop_assert!((last..=model.truth).contains(&total));
                last = total;
            }
        }
    }

    #[test]
    fn a_total_is_exact_if_each_clear_is_seen_from_both_sides(steps in steps()) {
        let mut model = Model::default();
        for step in steps {
            match step {
                Step::Count(events) if model.narrow + events > MAX => {}
                Step::ChangeWidth => {}
                Step::Clear => {
                    model.read();
                    model.take(step);
                    model.read();
                }
                _ => {
                    model.take(step);
                }
            }
        }
        prop_assert_eq!(model.read(), model.truth);
    }
}
