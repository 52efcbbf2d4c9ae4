//! `ibmon audit` beside `smpquery`, on ibsim under the standard model. BENCH_HOSTS sets the sizes.

mod common;

use std::env;

use common::{
    STANDARD_MODEL,
    harness::{Run, Sim, fat_tree, items},
    time_command,
};

const LARGEST_FOR_STOCK_TOOL: usize = 2000;

fn main() {
    let sizes = env::var("BENCH_HOSTS").unwrap_or_else(|_| "2000 16000".to_owned());
    for hosts in sizes.split_whitespace() {
        let sim = Sim::new(&fat_tree(hosts));
        let is_small = hosts.parse::<usize>().unwrap() <= LARGEST_FOR_STOCK_TOOL;
        let mut audit = sim.ibmon("audit --json");
        audit.envs(STANDARD_MODEL).env("MADTAP_STATS", "stats");
        let own = time_command(if is_small { 7 } else { 1 }, &mut audit, &[0]);
        let stats = sim.stats();
        let mib = stats["peak_kib"].as_f64().unwrap() / 1024.0;
        println!(
            "{hosts:>5} hosts, ibmon audit {own:6.2} s, {} SMPs, at most {} in flight, {mib:.0} MiB",
            stats["smp"], stats["max_in_flight"]
        );
        if is_small {
            let lines = smpquery_lines(&sim);
            sim.write("queries.sh", lines.join("\n"));
            let mut stock = sim.tool("sh -e queries.sh");
            let seconds = time_command(1, stock.envs(STANDARD_MODEL), &[0]);
            println!(
                "  {} runs of smpquery {seconds:.1} s; {:.1} times as fast",
                lines.len(),
                seconds / own
            );
        }
    }
}

/// Only the P_Key tables and PortInfos. It leaves out the discovery, and SL2VL, of which `smpquery`
/// would read far more than ibmon does.
fn smpquery_lines(sim: &Sim) -> Vec<String> {
    let snapshot = sim.ibmon("discover --json").ok().json();
    let nodes = items(&snapshot["fabrics"][0]["nodes"]);
    let is_host = |guid: &serde_json::Value| {
        let index = nodes.binary_search_by_key(&guid.as_str(), |it| it["guid"].as_str());
        nodes[index.unwrap()]["type"] == "ca"
    };
    let mut lines = Vec::new();
    for node in nodes {
        for port in items(&node["ports"])
            .iter()
            .filter(|it| it["state"] == "active")
        {
            let place = format!("{} {}", port["lid"], port["number"]);
            lines.push(format!("smpquery portinfo {place}"));
            if is_host(&node["guid"]) || is_host(&port["remote"]["guid"]) {
                lines.push(format!("smpquery pkeys {place}"));
            }
        }
    }
    lines
}
