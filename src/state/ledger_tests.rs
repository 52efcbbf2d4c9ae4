//! Property tests of the totals, against a model of one counter on one device.

use std::time::{Duration, SystemTime};

use enum_map::EnumMap;
use proptest::{prelude::*, test_runner::RngSeed};

use super::ledger;
use crate::model::{Account, Counter, CounterSet, Form, Node, NodeKind, Port, PortRef, Sample};

const COUNTER: Counter = Counter::LinkDowned;
/// Where its narrow form sticks.
const MAX: u64 = 255;

#[derive(Debug, Clone, Copy)]
enum Step {
    Count(u64),
    /// With so many events between the replies of the two forms, and that form first.
    Read {
        meanwhile: u64,
        first: Form,
    },
    /// A reboot, or another tool that clears both forms.
    Clear,
    /// Another tool, or ours with a crash before it was noted.
    ClearOnly(Form),
    /// Ours, straight after a reading.
    Reset,
    /// As with new firmware.
    Become(Wide),
}

const READ: Step = Step::Read {
    meanwhile: 0,
    first: Form::Narrow,
};

/// What the device's 64-bit form does.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Wide {
    #[default]
    Absent,
    Counts,
    Dead,
    Nonsense,
}

fn wide_forms() -> impl Strategy<Value = Wide> {
    prop::sample::select(&[Wide::Absent, Wide::Counts, Wide::Dead, Wide::Nonsense])
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let forms = || prop::sample::select(&Form::BOTH);
    let step = prop_oneof![
        6 => (0..120_u64).prop_map(Step::Count),
        6 => (0..3_u64, forms()).prop_map(|(meanwhile, first)| Step::Read { meanwhile, first }),
        2 => Just(Step::Clear),
        1 => forms().prop_map(Step::ClearOnly),
        2 => Just(Step::Reset),
        // One that died and woke again would look just like one that was cleared and counted on.
        1 => wide_forms().prop_filter("not dead", |&wide| wide != Wide::Dead).prop_map(Step::Become),
    ];
    prop::collection::vec(step, 0..60)
}

/// A device with both forms of one counter, and the truth.
#[derive(Default)]
struct Model {
    account: Account,
    values: EnumMap<Form, u64>,
    wide: Wide,
    truth: u64,
    /// The sum of the rises that were reported.
    reported: u64,
    seconds: u64,
}

impl Model {
    fn new(wide: Wide) -> Self {
        let mut model = Self {
            wide,
            ..Self::default()
        };
        model.take(READ);
        model
    }

    fn count(&mut self, events: u64) {
        self.values[Form::Narrow] = (self.values[Form::Narrow] + events).min(MAX);
        self.values[Form::Wide] += events;
        self.truth += events;
    }

    fn answer(&self, form: Form, sample: &mut Sample) {
        match (form, self.wide) {
            (Form::Narrow, _) | (_, Wide::Counts) => sample.set(form, COUNTER, self.values[form]),
            (_, Wide::Dead) => sample.set(form, COUNTER, 0),
            (_, Wide::Nonsense) => sample.set(form, COUNTER, u64::MAX - 39),
            (_, Wide::Absent) => {}
        }
    }

    /// Returns the total.
    fn read(&mut self, meanwhile: u64, first: Form) -> u64 {
        self.seconds += 1;
        let mut sample = Sample::new(SystemTime::UNIX_EPOCH, Duration::from_secs(self.seconds));
        self.answer(first, &mut sample);
        self.count(meanwhile);
        for form in Form::BOTH.into_iter().filter(|&form| form != first) {
            self.answer(form, &mut sample);
        }
        let end = PortRef {
            node: &Node::new(1.into(), NodeKind::Ca),
            port: &Port::default(),
        };
        let entry = ledger::enter(&mut self.account, end, &sample, Duration::MAX);
        self.reported += entry.rates.map_or(0, |rates| rates.rise(COUNTER));
        entry.totals.get(COUNTER).unwrap()
    }

    /// Returns the total, if the step reads it.
    fn take(&mut self, step: Step) -> Option<u64> {
        match step {
            Step::Count(events) => self.count(events),
            Step::Clear => self.values.clear(),
            Step::ClearOnly(form) => self.values[form] = 0,
            Step::Become(wide) => self.wide = wide,
            Step::Read { meanwhile, first } => return Some(self.read(meanwhile, first)),
            Step::Reset => {
                let total = self.take(READ);
                self.values[Form::Narrow] = 0;
                ledger::note_cleared(&mut self.account, CounterSet::only(COUNTER));
                return total;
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
    fn a_total_never_falls_and_never_passes_the_truth(wide in wide_forms(), steps in steps()) {
        let mut model = Model::new(wide);
        let mut last = 0;
        for step in steps {
            if let Some(total) = model.take(step) {
                prop_assert!((last..=model.truth).contains(&total));
                prop_assert!(model.reported <= total);
                last = total;
            }
        }
    }

    #[test]
    fn a_total_is_exact_if_each_clear_is_seen_from_both_sides(
        wide in wide_forms(),
        steps in steps(),
    ) {
        let mut model = Model::new(wide);
        for step in steps {
            let may_fill = |events| model.values[Form::Narrow] + events > MAX;
            match step {
                Step::Count(events) | Step::Read { meanwhile: events, .. }
                    if wide != Wide::Counts && may_fill(events) => {}
                Step::Become(_) => {}
                Step::Clear | Step::ClearOnly(_) => {
                    model.take(READ);
                    model.take(step);
                    model.take(READ);
                }
                _ => {
                    model.take(step);
                }
            }
        }
        prop_assert_eq!(model.take(READ), Some(model.truth));
        prop_assert_eq!(model.reported, model.truth);
    }
}
