use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{Query, Views};
use crate::{
    app::testing::{Rig, World},
    output::writer::Publisher,
};

struct Watched(Rig, Publisher, Views);

impl Watched {
    fn new() -> Self {
        let publisher = Publisher::default();
        let views = Views::new(
            publisher.subscribe(),
            Arc::default(),
            Duration::from_secs(10),
        );
        let mut watched = Self(Rig::new(World::tree(3, 3, 2)), publisher, views);
        watched.change(|_| {});
        watched
    }

    fn change(&mut self, change: impl FnOnce(&mut World)) {
        change(&mut self.0.lab.world());
        self.0.rediscover();
        for _ in 0..3 {
            let mut fabric = self.0.sweep();
            let judged = self.0.judge(fabric);
            self.1.publish(judged);
        }
    }

    fn ask(&self, view: &str, query: Value) -> Value {
        self.2
            .answer(view, &serde_json::from_value::<Query>(query).unwrap())
            .unwrap()
    }

    fn places(&self) -> Vec<Value> {
        let map = self.ask("map", json!({}));
        let cards = map["cards"]
            .as_array()
            .unwrap()
            .iter()
            .map(|card| card["rect"].clone());
        cards.chain([map["chips"].clone()]).collect()
    }

    /// A digit each: five cards by name, nine hosts, and the wires.
    fn health(&self) -> String {
        self.ask("paint", json!({}))["health"]
            .as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect()
    }
}

#[test]
fn a_silent_switch_keeps_its_place_and_takes_the_blame() {
    let mut watched = Watched::new();
    let places = watched.places();
    watched.change(|world| world.device("leaf3").is_sma_silent = true);
    assert_eq!(
        (watched.places(), &watched.health()[..14]),
        (places, "00300000000111")
    );
    assert_eq!(watched.ask("links", json!({"filter": "leaf3"}))["total"], 2);
    let hit = watched.ask("search", json!({"filter": "leaf3"}))[0][0].clone();
    assert_eq!(
        watched.ask("node", json!({"guid": hit["guid"]}))["findings"][0]["check"],
        "node_silent"
    );
}

#[test]
fn lost_cables_stay_on_the_map_and_are_listed_once() {
    let mut watched = Watched::new();
    let places = watched.places();
    watched.change(|world| {
        [2, 4]
            .into_iter()
            .for_each(|port| world.unplug("leaf2", port))
    });
    let health = watched.health();
    assert_eq!(
        (
            watched.places(),
            &health[5..14],
            health[14..].matches('2').count()
        ),
        (places, "000010000", 1)
    );
    assert_eq!(watched.ask("links", json!({}))["total"], 15);
    let hit = watched.ask("search", json!({"filter": "node5"}))[0][0].clone();
    assert_eq!(watched.ask("link", hit)["row"]["link"], "down");
}

#[test]
fn a_link_with_an_unread_end_is_not_said_to_have_no_errors() {
    let mut watched = Watched::new();
    watched.change(|world| world.device("node2").is_pma_silent = true);
    let errors = |name| watched.ask("links", json!({"filter": name}))["rows"][0]["errors"].clone();
    assert_eq!(
        [errors("node2"), errors("node3")],
        [json!(null), json!(0.0)]
    );
}
