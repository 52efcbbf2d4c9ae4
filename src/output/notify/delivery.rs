//! Getting a message through to a receiver that may refuse some of it. It does no I/O itself.
//!
//! A refusal is never tried again as it was, or it would block all later news. What is refused is
//! halved until one finding is left, which is shortened, and then dropped.

use std::time::Duration;

use super::body::Item;

/// Why one request or command did not succeed.
#[derive(Debug)]
pub(super) enum Setback {
    /// The receiver will never take this body.
    Refused {
        why: String,
    },
    Unavailable(Unavailable),
}

/// The same body may be taken later.
#[derive(Debug)]
pub(super) struct Unavailable {
    pub error: anyhow::Error,
    /// How long the receiver has asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl From<anyhow::Error> for Setback {
    fn from(error: anyhow::Error) -> Self {
        Self::Unavailable(Unavailable {
            error,
            retry_after: None,
        })
    }
}

#[derive(Debug)]
pub(super) struct Dropped {
    pub finding_id: String,
    pub why: String,
}

#[derive(Debug, Default)]
pub(super) struct Delivery {
    /// How many of the items, from the first, were delivered or dropped.
    pub settled: usize,
    pub dropped: Vec<Dropped>,
    /// Why the rest was not.
    pub interruption: Option<Unavailable>,
}

impl Delivery {
    /// `transmit` sends some of the items as one body.
    pub fn of(items: &[Item], mut transmit: impl FnMut(&[Item]) -> Result<(), Setback>) -> Self {
        let mut delivery = Self::default();
        if !items.is_empty() {
            delivery.interruption = delivery.settle(items, &mut transmit).err();
        }
        delivery
    }

    fn settle(
        &mut self,
        items: &[Item],
        transmit: &mut impl FnMut(&[Item]) -> Result<(), Setback>,
    ) -> Result<(), Unavailable> {
        let mut result = transmit(items);
        if let Err(Setback::Refused { why }) = &result {
            let [only] = items else {
                let (first, second) = items.split_at(items.len() / 2);
                self.settle(first, transmit)?;
                return self.settle(second, transmit);
            };
            tracing::debug!("shortening the news of {}, since {why}", only.finding.id);
            result = transmit(&[only.shortened()]);
        }
        match result {
            Ok(()) => {}
            Err(Setback::Refused { why }) => self.dropped.push(Dropped {
                finding_id: items[0].finding.id.clone(),
                why,
            }),
            Err(Setback::Unavailable(unavailable)) => return Err(unavailable),
        }
        self.settled += items.len();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;
    use serde_json::json;

    use super::{super::body::News, *};

    fn items(ids: &[&str]) -> Vec<Item> {
        let item = |id: &&str| Item {
            news: News::Opened,
            finding: serde_json::from_value(json!({
                "id": id, "check": "link_lost", "severity": "warning", "fabric": "f", "ends": [],
                "hosts": vec!["gpu"; if *id == "long" { 5000 } else { 1 }],
                "summary": "down", "advice": "plug it in",
            }))
            .unwrap(),
        };
        ids.iter().map(item).collect()
    }

    #[test]
    fn what_is_refused_costs_no_other_news_and_the_order_is_kept() {
        let mut taken = Vec::new();
        let delivery = Delivery::of(&items(&["a", "bad", "b", "long", "c"]), |items| {
            let is_bad = |item: &Item| item.finding.id == "bad" || item.finding.hosts.len() > 100;
            if items.iter().any(is_bad) {
                return Err(Setback::Refused { why: "no".into() });
            }
            taken.extend(items.iter().map(|item| item.finding.id.clone()));
            Ok(())
        });
        assert_eq!(taken, ["a", "b", "long", "c"]);
        assert_eq!(delivery.settled, 5);
        assert_eq!(delivery.dropped.len(), 1);
        assert_eq!(delivery.dropped[0].finding_id, "bad");
    }

    #[test]
    fn an_outage_halfway_leaves_only_the_rest_owed() {
        let delivery = Delivery::of(&items(&["a", "b", "c", "d"]), |items| match items {
            [_, _, _, ..] => Err(Setback::Refused { why: "long".into() }),
            [first, ..] if first.finding.id == "a" => Ok(()),
            _ => Err(anyhow!("down").into()),
        });
        assert_eq!(delivery.settled, 2);
        assert!(delivery.dropped.is_empty() && delivery.interruption.is_some());
    }
}
