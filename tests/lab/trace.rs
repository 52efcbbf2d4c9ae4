use crate::harness::{Run, Sim, fat_tree, items, port};

#[test]
fn routes_are_those_of_ibtracert() {
    let sim = Sim::start(&fat_tree("70 --radix 8"), true);
    let snapshot = sim.ibmon("discover --json").ok().json();
    for ends in [
        ["node00001", "node00070"],
        ["node00033", "node00034"],
        ["core0002", "node00009"],
        ["node00050", "leaf0001"],
    ] {
        let own = sim
            .ibmon(&format!("trace --json {} {}", ends[0], ends[1]))
            .ok()
            .json();
        let lids = ends.map(|name| port(&snapshot, name, 1)["lid"].to_string());
        for (route, (from, to)) in items(&own["routes"]).iter().zip([(0, 1), (1, 0)]) {
            let stock = sim
                .tool(&format!("ibtracert {} {}", lids[from], lids[to]))
                .ok()
                .out;
            let stock: Vec<_> = stock.lines().filter(|line| line.contains("->")).collect();
            assert_eq!(items(&route["hops"]).len(), stock.len());
            for (hop, line) in items(&route["hops"]).iter().zip(stock) {
                assert!(
                    line.starts_with(&format!("[{}] ->", hop["from"]["port"]))
                        && line.ends_with(&hop["to"]["name"].to_string()),
                    "{hop} {line}"
                );
            }
        }
    }
    sim.set("leaf0001", 2, "SymbolErrorCounter", 12);
    sim.ibmon("trace node00001 node00002")
        .ok()
        .says("sender: SymbolErrorCounter=12")
        .says("receiver: SymbolErrorCounter=12");
    sim.ibmon("trace node00001 node00070 --from fabric.net")
        .ok()
        .says("shortest paths")
        .says("  6  leaf0018 port 2");
    sim.ibmon("sm")
        .ok()
        .says("ibsim0:1  master  node00001 mlx5_0");
}
