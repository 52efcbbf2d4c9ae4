use std::time::{Duration, SystemTime};

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    collect::Account,
    model::{Counter, Node, NodeKind, Port, Reading},
};

const COUNTER: Counter = Counter::LinkDowned;
const MAX: u64 = 255;

#[derive(Debug, Clone, Copy)]
enum Step {
    Count(u64),
    Read,
    /// Another tool, a reboot, or ours with a crash before it was noted.
    Clear,
    /// Ours, straight after a reading.
    Reset,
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
struct Model {
    account: Account,
    narrow: u64,
    wide: u64,
    is_wide: bool,
    truth: u64,
    clock: u64,
}

impl Model {
    fn new() -> Self {
        Self {
            account: Account::new(),
            narrow: 0,
            wide: 0,
            is_wide: false,
            truth: 0,
            clock: 0,
        }
    }

    fn read(&mut self) -> u64 {
        self.clock += 1;
        let mut reading = Reading::old(SystemTime::UNIX_EPOCH, Duration::from_secs(self.clock));
        reading.record(
            COUNTER,
            if self.is_wide { self.wide } else { self.narrow },
            self.is_wide,
        );
        self.account.enter(
            &Node::new(1.into(), NodeKind::Ca),
            &Port::default(),
            &mut reading,
        );
        reading.totals().unwrap().get(COUNTER).unwrap()
    }

    fn take(&mut self, step: Step) -> Option<u64> {
        let total = matches!(step, Step::Read | Step::Reset).then(|| self.read());
        match step {
            Step::Count(n) => {
                (self.narrow, self.wide, self.truth) =
                    ((self.narrow + n).min(MAX), self.wide + n, self.truth + n)
            }
            Step::Clear => (self.narrow, self.wide) = (0, 0),
            Step::Reset if !self.is_wide => {
                self.narrow = 0;
                self.account.note_cleared([COUNTER].into_iter().collect());
            }
            Step::ChangeWidth => self.is_wide = !self.is_wide,
            _ => {}
        }
        total
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_total_never_falls_and_never_passes_the_truth(steps in steps()) {
        let (mut model, mut last) = (Model::new(), 0);
        for step in steps {
            if let Some(total) = model.take(step) {
                prop_assert!((last..=model.truth).contains(&total));
                last = total;
            }
        }
    }

    #[test]
    fn a_total_is_exact_if_each_clear_is_seen_from_both_sides(steps in steps()) {
        let mut model = Model::new();
        for step in steps {
            match step {
                Step::Count(n) if model.narrow + n > MAX => {}
                Step::Clear => [Step::Read, step, Step::Read].into_iter().for_each(|step| { model.take(step); }),
                Step::ChangeWidth => {}
                _ => { model.take(step); }
            }
        }
        prop_assert_eq!(model.read(), model.truth);
    }
}
