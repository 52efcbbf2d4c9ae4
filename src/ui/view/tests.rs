//! The views of an in-memory fabric, as faults come.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{Health, Query, Views};
use crate::{
    app::testing::{Rig, World},
    output::writer::Publisher,
};

/// Enough sweeps for there to be rates, and for a fault to be confirmed.
const SWEEPS_TO_SETTLE: usize = 3;

/// Three leaves under two spines, with the views of them. Each leaf has three hosts on ports 1 to
/// 3, `spine1` on port 4 and `spine2` on port 5.
struct WatchedFabric {
    rig: Rig,
    publisher: Publisher,
    views: Views,
}

/// The shapes of each kind on the map that are not `Health::Ok`, by name.
#[derive(Default)]
struct UnhealthyShapes {
    switches: BTreeMap<String, Health>,
    /// Named by where they are cabled, like `leaf1 port 2`.
    hosts: BTreeMap<String, Health>,
    /// Named like `leaf1 to spine2`.
    wires: BTreeMap<String, Health>,
}

impl WatchedFabric {
    fn new() -> Self {
        let publisher = Publisher::default();
        let interval = Duration::from_secs(10);
        let views = Views::new(publisher.subscribe(), Arc::default(), interval);
        let mut fabric = Self {
            rig: Rig::new(World::tree(3, 3, 2)),
            publisher,
            views,
        };
        fabric.settle();
        fabric
    }

    fn change(&mut self, change: impl FnOnce(&mut World)) {
        change(&mut self.rig.lab.world());
        self.settle();
    }

    fn settle(&mut self) {
        self.rig.rediscover();
        for _ in 0..SWEEPS_TO_SETTLE {
            let fabric = self.rig.sweep();
            let judged = self.rig.judge(fabric);
            self.publisher.publish(judged);
        }
    }

    fn ask(&self, view: &str, query: Value) -> Value {
        let query: Query = serde_json::from_value(query).unwrap();
        self.views.answer(view, &query).unwrap()
    }

    /// Where the first result of a search leads, as a query.
    fn search(&self, text: &str) -> Value {
        let hits = self.ask("search", json!({"filter": text}));
        let [target, _facts] = items(&hits[0]) else {
            panic!("no hit for {text}: {hits}");
        };
        target.clone()
    }

    fn first_link_row(&self, filter: &str) -> Value {
        self.ask("links", json!({"filter": filter}))["rows"][0].take()
    }

    /// Where each switch and each host is on the map.
    fn places(&self) -> Value {
        let map = self.ask("map", json!({}));
        let cards = items(&map["cards"]).iter();
        let switches: Value = cards.map(|card| card["rect"].clone()).collect();
        json!({"switches": switches, "hosts": map["chips"]})
    }

    /// Pairs the map's shapes with their paint, as the page does.
    fn unhealthy_shapes(&self) -> UnhealthyShapes {
        let map = self.ask("map", json!({}));
        let paint = self.ask("paint", json!({}));
        let mut healths = items(&paint["health"]).iter().map(health_from_number);
        let mut take_health = |shapes: &mut BTreeMap<String, Health>, name: String| {
            let health = healths.next().expect("a health for each shape");
            if health != Health::Ok {
                shapes.insert(name, health);
            }
        };

        let mut shapes = UnhealthyShapes::default();
        for card in items(&map["cards"]) {
            take_health(&mut shapes.switches, label_of(card));
        }
        for chip in items(&map["chips"]) {
            take_health(&mut shapes.hosts, chip_name(chip, &map));
        }
        for wire in items(&map["wires"]) {
            take_health(&mut shapes.wires, wire_name(wire, &map));
        }
        shapes
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

fn label_of(card: &Value) -> String {
    card["label"].as_str().unwrap().to_owned()
}

fn health_from_number(number: &Value) -> Health {
    Health::from_repr(number.as_u64().unwrap() as u8).unwrap()
}

fn card_name(index: &Value, map: &Value) -> String {
    let card = &map["cards"][index.as_u64().unwrap() as usize];
    label_of(card)
}

fn chip_name(chip: &Value, map: &Value) -> String {
    let [card, _switch, port, ..] = items(chip) else {
        panic!("{chip} is no chip");
    };
    format!("{} port {port}", card_name(card, map))
}

fn wire_name(wire: &Value, map: &Value) -> String {
    let mut names = Vec::new();
    for end in items(&wire["ends"]) {
        names.push(card_name(&end["card"], map));
    }
    names.sort();
    names.join(" to ")
}

/// Those shapes, all with that health.
fn all(health: Health, names: &[&str]) -> BTreeMap<String, Health> {
    names.iter().map(|&name| (name.into(), health)).collect()
}

#[test]
fn a_silent_switch_keeps_its_place_and_takes_the_blame() {
    let mut fabric = WatchedFabric::new();
    let places_before = fabric.places();

    fabric.change(|world| world.device("leaf3").is_sma_silent = true);

    assert_eq!(fabric.places(), places_before);
    let unhealthy = fabric.unhealthy_shapes();
    assert_eq!(unhealthy.switches, all(Health::Critical, &["leaf3"]));
    assert_eq!(
        unhealthy.hosts,
        all(
            Health::Unread,
            &["leaf3 port 1", "leaf3 port 2", "leaf3 port 3"]
        )
    );
    let uplinks = fabric.ask("links", json!({"filter": "leaf3"}));
    assert_eq!(uplinks["total"], 2);
    let leaf3 = fabric.ask("node", fabric.search("leaf3"));
    assert_eq!(leaf3["findings"][0]["check"], "node_silent");
}

#[test]
fn lost_cables_stay_on_the_map_and_are_listed_once() {
    let mut fabric = WatchedFabric::new();
    let places_before = fabric.places();

    fabric.change(|world| {
        world.unplug("leaf2", 2);
        world.unplug("leaf2", 4);
    });

    assert_eq!(fabric.places(), places_before);
    let unhealthy = fabric.unhealthy_shapes();
    assert_eq!(unhealthy.hosts, all(Health::Unread, &["leaf2 port 2"]));
    assert_eq!(unhealthy.wires, all(Health::Warning, &["leaf2 to spine1"]));
    let host_links = 9;
    let uplinks = 6;
    assert_eq!(
        fabric.ask("links", json!({}))["total"],
        host_links + uplinks
    );
    let link_of_node5 = fabric.ask("link", fabric.search("node5"));
    assert_eq!(link_of_node5["row"]["link"], "down");
}

#[test]
fn a_link_with_an_unread_end_is_not_said_to_have_no_errors() {
    let mut fabric = WatchedFabric::new();

    fabric.change(|world| world.device("node2").is_pma_silent = true);

    assert_eq!(fabric.first_link_row("node2")["errors"], Value::Null);
    assert_eq!(fabric.first_link_row("node3")["errors"], 0.0);
}

#[test]
fn the_status_gives_the_structure_in_words_and_in_numbers() {
    let fabric = WatchedFabric::new();

    let summary = &fabric.ask("status", json!({}))["fabrics"][0];

    assert_eq!(summary["shape"], "9 hosts, 5 switches (3 leaf, 2 spine)");
    assert_eq!(summary["structure"]["hosts"], 9);
    assert_eq!(
        summary["structure"]["tiers"],
        json!([{"name": "leaf", "switches": 3}, {"name": "spine", "switches": 2}])
    );
}

#[test]
fn the_hosts_of_a_lost_leaf_are_still_on_the_map_after_a_restart() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        world.unplug("leaf2", 4);
        world.unplug("leaf2", 5);
    });

    fabric.rig.stop();
    fabric.views = Views::new(
        fabric.publisher.subscribe(),
        Arc::default(),
        Duration::from_secs(10),
    );
    fabric.settle();

    assert_eq!(fabric.unhealthy_shapes().hosts.len(), 3);
}
