//! `ibmon trace` beside ibtracert.

use serde_json::Value;

use crate::harness::{Run, Sim, fat_tree, items, port};

fn assert_is_route_of_ibtracert(sim: &Sim, route: &Value, from_lid: &Value, to_lid: &Value) {
    let stock = sim.tool(&format!("ibtracert {from_lid} {to_lid}")).ok().out;
    let stock_hops: Vec<&str> = stock.lines().filter(|line| line.contains("->")).collect();
    let own_hops = items(&route["hops"]);
    assert_eq!(own_hops.len(), stock_hops.len());
    for (hop, line) in own_hops.iter().zip(stock_hops) {
        let exit_port = format!("[{}] ->", hop["from"]["port"]);
        let quoted_name = hop["to"]["name"].to_string();
        assert!(line.starts_with(&exit_port), "{hop} {line}");
        assert!(line.ends_with(&quoted_name), "{hop} {line}");
    }
}

#[test]
fn routes_are_those_of_ibtracert() {
    let sim = Sim::new(&fat_tree("70 --radix 8"));
    let snapshot = sim.ibmon("discover --json").ok().json();
    for (from, to) in [
        ("node00001", "node00070"),
        ("node00033", "node00034"),
        ("core0002", "node00009"),
        ("node00050", "leaf0001"),
    ] {
        let own = sim.ibmon(&format!("trace --json {from} {to}")).ok().json();
        let from_lid = &port(&snapshot, from, 1)["lid"];
        let to_lid = &port(&snapshot, to, 1)["lid"];
        assert_is_route_of_ibtracert(&sim, &own["routes"][0], from_lid, to_lid);
        assert_is_route_of_ibtracert(&sim, &own["routes"][1], to_lid, from_lid);
    }

    // A port's errors show on the way there and on the way back.
    sim.set("leaf0001", 2, "SymbolErrorCounter", 12);
    sim.ibmon("trace node00001 node00002")
        .ok()
        .says("sender: SymbolErrorCounter=12")
        .says("receiver: SymbolErrorCounter=12");

    // A file has no forwarding tables.
    sim.ibmon("trace node00001 node00070 --from fabric.net")
        .ok()
        .says("shortest paths")
        .says("  6  leaf0018 port 2");

    sim.ibmon("sm")
        .ok()
        .says("ibsim0:1  master  node00001 mlx5_0");
}
