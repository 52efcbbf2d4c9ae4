//! The views of an in-memory fabric, as faults come.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Health, Query, Sort, Sources, Views};
use crate::{
    app::testing::{Rig, World, job},
    model::{Counter, Judged, Silence, Verdict},
    output::writer::Publisher,
    state::history::History,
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
        Self::of(World::tree(3, 3, 2))
    }

    fn of(world: World) -> Self {
        let publisher = Publisher::default();
        let rig = Rig::new(world);
        let views = views_of(&rig, &publisher);
        let mut fabric = Self {
            rig,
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
        hits["hits"][0]["target"].clone()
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

fn views_of(rig: &Rig, publisher: &Publisher) -> Views {
    Views::new(Sources {
        latest: publisher.subscribe(),
        history: Arc::new(History::new(Some(rig.dir.path().join("state")))),
        jobs: rig.jobs.book().clone(),
        writers: Vec::new(),
        interval: Duration::from_secs(10),
    })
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
    assert_eq!(fabric.ask("links", json!({"filter": "leaf3"}))["total"], 5);
    let leaf3 = fabric.ask("node", fabric.search("leaf3"));
    assert_eq!(leaf3["findings"]["shown"][0]["check"], "node_silent");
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
    let link_of_node5 = fabric.ask("link", fabric.search("leaf2:2"));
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
    fabric.views = views_of(&fabric.rig, &fabric.publisher);
    fabric.settle();

    assert_eq!(fabric.unhealthy_shapes().hosts.len(), 3);
}

/// 300 hosts, each with errors on its cable.
fn bad_day() -> WatchedFabric {
    let mut fabric = WatchedFabric::of(World::tree(10, 30, 2));
    fabric.change(|world| {
        for host in 1..=300 {
            world
                .port(&format!("node{host}"), 1)
                .count(Counter::SymbolErrors, 5000);
        }
    });
    fabric
}

#[test]
fn hundreds_of_findings_are_all_counted_and_all_reachable() {
    let fabric = bad_day();
    let verdict = &fabric.ask("status", json!({}))["verdict"];
    assert_eq!(
        verdict["critical"].as_u64().unwrap() + verdict["warnings"].as_u64().unwrap(),
        300
    );

    let mut ids = std::collections::BTreeSet::new();
    for offset in (0..300).step_by(30) {
        let page = fabric.ask("findings", json!({"kind": "link_errors", "offset": offset}));
        assert_eq!(page["groups"][0]["count"], 300);
        ids.extend(
            items(&page["findings"])
                .iter()
                .map(|finding| finding["id"].to_string()),
        );
    }
    assert_eq!(ids.len(), 300);
    assert_eq!(
        fabric.ask("findings", json!({"filter": "node[2-8]"}))["total"],
        7
    );
    assert_eq!(
        fabric.ask("findings", json!({"filter": "leaf1"}))["total"],
        30
    );

    let entries = &fabric.ask("timeline", json!({}))["entries"];
    assert_eq!(
        (items(entries).len(), &entries[0]["causes"]),
        (1, &json!(300))
    );
    assert_eq!(items(&entries[0]["events"]).len(), 300);
}

#[test]
fn the_pages_of_the_timeline_reach_every_event_once() {
    let mut fabric = WatchedFabric::new();
    for _ in 0..30 {
        fabric.change(|world| world.unplug("leaf2", 4));
        fabric.change(|world| world.plug(("leaf2", 4), ("spine1", 2)));
    }
    let mut falls = 0;
    let mut pages = 0;
    let mut until = Value::Null;
    while pages == 0 || !until.is_null() {
        let mut page = fabric.ask("timeline", json!({"until": until, "filter": "spine1"}));
        for entry in items(&page["entries"]) {
            let events = items(&entry["events"]).iter().chain([&entry["headline"]]);
            falls += usize::from(events.into_iter().any(|event| event["kind"] == "link_down"));
        }
        until = page["older"].take();
        pages += 1;
    }
    assert_eq!((falls, pages), (30, 2));
    assert_eq!(
        fabric.ask("timeline", json!({"filter": "node2"}))["entries"],
        json!([])
    );
}

#[test]
fn a_dead_leaf_is_one_entry_that_opens_that_leaf_and_its_hosts_are_named_as_missing() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| (1..=5).for_each(|port| world.unplug("leaf2", port)));
    let leaf = fabric.search("leaf2");
    assert_eq!(
        fabric.ask("findings", json!({}))["findings"][0]["target"],
        leaf
    );
    let entries = &fabric.ask("timeline", json!({}))["entries"];
    assert_eq!(
        (items(entries).len(), &entries[0]["headline"]["target"]),
        (1, &leaf)
    );

    assert_eq!(
        fabric.ask("status", json!({}))["missing"],
        json!({"count": 3, "names": "node[4-6]"})
    );
    assert_eq!(fabric.ask("hosts", json!({"hosts": "missing"}))["total"], 3);
    let host = fabric.ask("host", fabric.search("node5"));
    assert_eq!(host["rails"][0]["row"]["far"]["name"], "leaf2");
    assert!(!items(&host["events"]).is_empty());
}

#[test]
fn the_cables_of_a_dead_leaf_stay_listed_and_name_its_finding() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| (1..=5).for_each(|port| world.unplug("leaf2", port)));

    assert_eq!(fabric.ask("links", json!({}))["total"], 15);
    assert_eq!(
        fabric.first_link_row("leaf2 port 2")["far"]["name"],
        "node5 mlx5_0"
    );
    let link = fabric.ask("link", fabric.search("leaf2 port 2"));
    assert_eq!(
        link["findings"]["shown"][0]["target"],
        fabric.search("leaf2")
    );
}

#[test]
fn a_host_is_judged_by_its_own_cables_as_check_judges_it() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        world.port("leaf2", 4).count(Counter::SymbolErrors, 5000);
        world.port("leaf2", 2).count(Counter::SymbolErrors, 5000);
    });

    assert_eq!(fabric.ask("host", json!({"host": "node4"}))["status"], "ok");
    assert_ne!(fabric.ask("host", json!({"host": "node5"}))["status"], "ok");
}

#[test]
fn a_link_that_is_down_has_the_totals_of_both_its_ends() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| world.port("node5", 1).count(Counter::SymbolErrors, 77));
    fabric.change(|world| world.unplug("leaf2", 2));
    let link = fabric.ask("link", fabric.search("leaf2:2"));
    let far = &link["ends"][1];
    assert_eq!(
        far["counters"][0],
        json!({"name": "SymbolErrorCounter", "count": "77", "has_errors": true})
    );
    assert!(far["read_at"].is_string() && link["ends"][0]["read_at"].is_string());
    assert!(
        items(&link["events"])
            .iter()
            .any(|event| event["kind"] == "link_down")
    );
}

#[test]
fn the_grid_marks_just_the_crossed_cables() {
    let mut world = World::rails(3, 8, 4, 2);
    world.plug(("gpu3 mlx5_1", 1), ("leaf-u1-r2", 3));
    world.plug(("gpu3 mlx5_2", 1), ("leaf-u1-r1", 3));
    let grid = WatchedFabric::of(world).ask("grid", json!({}));
    assert_eq!(grid[0]["hosts"][2], "gpu3");
    assert_eq!(grid[0]["cells"][2], "oxxo");
    let cells = items(&grid).iter().flat_map(|block| items(&block["cells"]));
    assert_eq!(cells.filter(|cells| *cells == "oooo").count(), 23);
}

#[test]
fn a_saved_list_has_every_matching_row_in_the_order_shown() {
    let fabric = bad_day();
    for (view, filter, rows) in [
        ("hosts", "", 300),
        ("hosts", "leaf2", 30),
        ("links", "spine1", 10),
        ("links", "", 320),
    ] {
        let query = Query {
            filter: filter.into(),
            reverse: true,
            sort: Sort::Name,
            ..Query::default()
        };
        let mut csv = Vec::new();
        fabric
            .views
            .write_csv(view, &query, &mut csv)
            .unwrap()
            .unwrap();
        let csv = String::from_utf8(csv).unwrap();
        assert_eq!(csv.lines().count(), 1 + rows, "{view} {filter}");
        assert!(
            !filter.is_empty()
                || view == "links"
                || csv.lines().nth(1).unwrap().starts_with("node300,")
        );
    }
}

#[test]
fn a_jobs_id_in_a_filter_is_never_a_lid_or_a_part_of_a_name() {
    let mut fabric = WatchedFabric::new();
    let lid = fabric.rig.lab.world().port("node9", 1).lid.to_string();
    fabric
        .rig
        .run_jobs(&[job(&lid, "node[1-2]"), job("77", "node9")]);
    fabric.change(|world| world.port("node9", 1).count(Counter::SymbolErrors, 5000));

    for _running_and_ended in 0..2 {
        let ask = |view: &str, filter: &str| fabric.ask(view, json!({"filter": filter}));
        assert_eq!(ask("findings", "77")["total"], 1);
        assert_eq!(ask("findings", &lid)["total"], 0);
        assert_eq!(ask("timeline", &lid)["entries"], json!([]));
        assert_eq!(ask("hosts", &lid)["total"], 2);
        assert_eq!(ask("links", &lid)["total"], 2);
        assert_eq!(ask("jobs", &lid)["total"], 1);
        fabric.rig.run_jobs(&[]);
    }
}

#[test]
fn a_part_of_a_switchs_name_finds_its_hosts_and_jobs() {
    let mut fabric = WatchedFabric::new();
    fabric
        .rig
        .run_jobs(&[job("70", "node[1-2]"), job("77", "node9")]);
    fabric.settle();
    assert_eq!(fabric.ask("hosts", json!({"filter": "af3"}))["total"], 3);
    assert_eq!(fabric.ask("jobs", json!({"filter": "af3"}))["total"], 1);
}

#[test]
fn the_grid_tells_what_is_down_from_what_is_silenced() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        (1..=5).for_each(|port| world.unplug("leaf2", port));
        world.unplug("leaf3", 1);
    });
    let cells = |fabric: &WatchedFabric| {
        let grid = fabric.ask("grid", json!({}));
        json!([grid[1]["cells"], grid[2]["cells"]])
    };
    assert_eq!(cells(&fabric), json!([["d", "d", "d"], ["d", "o", "o"]]));

    let swept = fabric.rig.sweep();
    let judged = fabric.rig.judge(swept);
    let mut findings = judged.verdict.findings.clone();
    for finding in &mut findings {
        finding.silence = Some(Silence {
            reason: "planned".to_owned(),
            until: jiff::Timestamp::MAX,
        });
    }
    let verdict = Verdict::new(judged.verdict.coverage, findings, None);
    fabric.publisher.publish(Judged {
        verdict: Arc::new(verdict),
        ..judged
    });
    assert_eq!(cells(&fabric), json!([["s", "s", "s"], ["s", "o", "o"]]));
}

#[test]
fn an_xdr_switch_is_one_card_and_its_cable_one_row() {
    let mut fabric = WatchedFabric::of(World::xdr_tree());

    fabric.change(|world| world.unplug(&World::xdr_chip("leaf2", 1), 73));

    let map = fabric.ask("map", json!({}));
    assert_eq!(items(&map["cards"]).len(), 5);
    assert_eq!(fabric.ask("status", json!({}))["fabrics"][0]["links"], 12);
    let links = fabric.ask("links", json!({"sort": "worst"}));
    assert_eq!(links["total"], 12);
    assert_eq!(links["rows"][0]["link"], "3 of 4 planes, 4X HDR");
    assert_eq!(links["rows"][1]["health"], "ok");
    let unhealthy = fabric.unhealthy_shapes();
    assert_eq!(unhealthy.wires, all(Health::Warning, &["leaf2 to spine1"]));
    assert_eq!(
        items(&fabric.ask("search", json!({"filter": "leaf3"}))["hits"]).len(),
        1
    );
}

#[test]
fn digits_are_a_part_of_a_name_before_they_are_a_lid_and_a_match_by_lid_says_so() {
    let fabric = WatchedFabric::of(World::tree(2, 20, 2));
    let lid = fabric.rig.lab.world().port("node3", 1).lid.to_string();
    let hosts = |filter: &str| {
        let list = fabric.ask("hosts", json!({"filter": filter, "sort": "name"}));
        let names = items(&list["rows"]).iter().map(|row| &row["cells"][0]);
        names
            .map(|it| it.as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };

    assert_eq!(hosts("33"), ["node33"]);
    assert_eq!(hosts(&format!("lid {lid}")), ["node3"]);
    let hits = fabric.ask("search", json!({"filter": format!("00{lid}")}));
    let title = items(&hits["hits"]).last().unwrap()["title"]
        .as_str()
        .unwrap();
    assert!(title.starts_with(&format!("LID {lid}: node3")), "{title}");
}

#[test]
fn a_filter_takes_the_words_that_the_page_shows() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        world.unplug("leaf1", 2);
        world.port("leaf2", 2).count(Counter::SymbolErrors, 60_000);
    });
    let total =
        |view: &str, filter: &str| fabric.ask(view, json!({"filter": filter}))["total"].take();

    assert_eq!(
        total("links", "leaf2 port 2 (1/2) to node5 mlx5_0 port 1"),
        1
    );
    assert_eq!(total("links", "node5 mlx5_0 port 1"), 1);
    assert_eq!(total("links", "down"), 1);
    assert_eq!(total("links", "critical"), 1);
    assert_eq!(total("links", "4X HDR"), 14);
    assert_eq!(total("hosts", "down"), 1);
    assert_eq!(total("hosts", "Critical"), 1);
    assert_eq!(total("findings", "critical"), 1);
    assert_eq!(total("repairs", "leaf2"), 1);
}

#[test]
fn a_cable_that_has_just_gone_down_is_among_the_worst_and_errors_are_those_of_both_ends() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        world.unplug("leaf3", 3);
        world.port("leaf1", 1).count(Counter::SymbolErrors, 1);
        world.port("node1", 1).count(Counter::SymbolErrors, 1);
    });

    let worst = fabric.ask("links", json!({"sort": "worst"}));
    assert_eq!(worst["rows"][0]["far"]["name"], "node9 mlx5_0");
    assert_eq!(fabric.first_link_row("node1")["error_total"], 2.0);

    let query = Query {
        sort: Sort::Errors,
        ..Query::default()
    };
    let mut csv = Vec::new();
    fabric
        .views
        .write_csv("links", &query, &mut csv)
        .unwrap()
        .unwrap();
    let csv = String::from_utf8(csv).unwrap();
    let lines: Vec<&str> = csv.lines().collect();
    assert!(
        lines[0].ends_with(",errors_at_both_ends") && lines[1].ends_with(",2"),
        "{csv}"
    );
}

#[test]
fn paging_reaches_every_row_once_though_each_sweep_reorders_them() {
    let mut fabric = WatchedFabric::of(World::tree(10, 30, 2));
    for (view, key, total) in [("links", "near", 320), ("hosts", "target", 300)] {
        let first = fabric.ask(view, json!({}));
        fabric
            .rig
            .lab
            .world()
            .port("node299", 1)
            .count(Counter::XmitData, 1_000_000);
        let swept = fabric.rig.sweep();
        let judged = fabric.rig.judge(swept);
        fabric.publisher.publish(judged);
        assert_ne!(fabric.ask(view, json!({}))["order"], first["order"]);

        let second = fabric.ask(view, json!({"offset": 200, "order": first["order"]}));

        let rows = items(&first["rows"]).iter().chain(items(&second["rows"]));
        assert_eq!(rows.map(|row| row[key].to_string()).unique().count(), total);
        fabric.settle();
    }
}

#[test]
fn a_port_whose_host_has_moved_does_not_show_the_new_cable() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| world.unplug("leaf2", 1));
    fabric.change(|world| {
        world.unplug("leaf1", 2);
        world.plug(("leaf2", 1), ("node2", 1));
    });

    let old = fabric.ask("link", fabric.search("leaf1:2"));
    assert_eq!(old["row"]["is_up"], false);
    assert_eq!(items(&old["ends"]).len(), 1, "{}", old["row"]);
    let new = fabric.ask("link", fabric.search("leaf2:1"));
    assert_eq!(new["row"]["far"]["name"], "node2 mlx5_0");
}

#[test]
fn a_lost_trunk_names_its_own_line_and_not_that_of_its_sibling() {
    let mut fabric = WatchedFabric::new();
    fabric.change(|world| {
        world.unplug("leaf1", 5);
        world.unplug("leaf2", 4);
        world.plug(("leaf1", 5), ("spine1", 2));
    });
    fabric.change(|world| world.unplug("leaf1", 5));
    let line_of = |port: &str| {
        let mut query = fabric.search(port);
        query["aspect"] = json!(1.5);
        fabric.ask("link", query)["wire"].take()
    };

    assert!(line_of("leaf1:5").is_object());
    assert_ne!(line_of("leaf1:5"), line_of("leaf1:4"));
}

#[test]
fn each_run_of_a_job_opens_itself_and_an_ended_job_is_found_by_its_name() {
    let mut fabric = WatchedFabric::new();
    for hosts in ["node1", "node9"] {
        let mut run = Arc::unwrap_or_clone(job("4711", hosts));
        run.name = "train-llama".to_owned();
        run.start = Some(jiff::Timestamp::now());
        fabric.rig.run_jobs(&[Arc::new(run)]);
        fabric.settle();
        fabric.rig.run_jobs(&[]);
        fabric.settle();
    }

    let hits = fabric.ask("search", json!({"filter": "LLAMA"}));
    let hosts_of = |hit: &Value| fabric.ask("job", hit["target"].clone())["host_list"].to_string();
    let hosts: Vec<String> = items(&hits["hits"]).iter().map(hosts_of).sorted().collect();
    assert_eq!(hosts, ["\"node1\"", "\"node9\""]);
}
