//! One SMP, for code that needs each answer before it knows its next question.

use std::time::Duration;

use crate::{
    collect::collector::{Cadence, Collector, Spec},
    mad::{
        Packet,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::Failure,
};

pub(in crate::collect) struct SingleRequest {
    unsent: Option<Order>,
    result: Result<Packet, Failure>,
}

impl SingleRequest {
    pub fn new(order: Order) -> Self {
        Self {
            unsent: Some(order),
            result: Err(Failure::Withdrawn),
        }
    }
}

impl Collector for SingleRequest {
    const SPEC: Spec = Spec {
        name: "single request",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Result<Packet, Failure>;

    fn start(&mut self, orders: &mut Vec<Order>) {
        orders.extend(self.unsent.take());
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, _: &mut Vec<Order>) {
        self.result = completion.result;
    }

    fn finish(self) -> Self::Output {
        self.result
    }
}
