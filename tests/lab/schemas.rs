//! Every JSON format that ibmon writes fits its schema in `schemas/`.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use crate::harness::{Run, Sim, fat_tree, project};

/// A command line or an HTTP path, with the schema of what it gives.
struct Case {
    schema: &'static str,
    request: &'static str,
}

const fn case(schema: &'static str, request: &'static str) -> Case {
    Case { schema, request }
}

const FABRIC_COMMANDS: &[Case] = &[
    case("snapshot", "counters --state-dir state --json"),
    case("snapshot", "discover --from before.json --json"),
    case("forcegraph", "discover --format forcegraph"),
    case(
        "check",
        "check --state-dir state --config quiet.toml --json",
    ),
    case("check", "check --from absent --json"),
    case("check", "check node0000[1-2] --baseline before.json --json"),
    case(
        "show",
        "show node00001,leaf0002 --state-dir state --window 100ms --json",
    ),
    case("list", "list hosts --state-dir state --json"),
    case("list", "list switches --json"),
    case("list", "list cables --json"),
    case("list", "list repairs --jobs jobs.csv --window 100ms --json"),
    case("events", "events --state-dir state --json"),
    case(
        "events-summary",
        "events --summary --state-dir state --json",
    ),
    case("silences", "silence list --state-dir state --json"),
    case("diff", "diff before.json --json"),
    case("sm", "sm --json"),
    case("audit", "audit --json"),
    case("routes", "routes --jobs jobs.csv --json"),
    case(
        "routes-through",
        "routes --through leaf0001:5 --jobs jobs.csv --json",
    ),
    case(
        "list",
        "list jobs --jobs jobs.csv --config quiet.toml --json",
    ),
    case("list", "list hosts --jobs jobs.csv --json"),
    case(
        "show",
        "show node00002 --jobs jobs.csv --window 100ms --json",
    ),
    case("trace", "trace node00001 node00006 --json"),
    case("names", "names --lint --node-name-map names --json"),
    case("map", "map --collapse --json"),
    case("plan", "plan --samplers samplers --out ib --json"),
    case("plan-lidnames", "plan --lidnames --json"),
    case("report", "report --sysfs-root absent --json"),
    case("config-check", "config check names --json"),
];

const HOST_COMMANDS: &[Case] = &[
    case("ports", "ports --json"),
    case("ports", "ports --watch 100ms --count 1 --json"),
    case("check", "check --local --expect-ports 1 --json"),
    case("zabbix-discovery", "zabbix discovery"),
    case("zabbix-get", "zabbix get state mlx5_0:1 --json"),
];

const HTTP_PATHS: &[Case] = &[
    case("snapshot", "/api/v1/fabrics"),
    case("check", "/api/v1/findings"),
    case("events", "/api/v1/events"),
    case("list", "/api/v1/hosts"),
    case("list", "/api/v1/repairs"),
    case("list", "/api/v1/switches?match=leaf*"),
    case("list", "/api/v1/cables?match=leaf0001:1&match=node0001*"),
];

/// Users' schemas let later releases add keys. Here a key that they lack is a failure.
fn forbid_other_keys(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else {
        return;
    };
    for child in object.values_mut() {
        forbid_other_keys(child);
    }
    if object.contains_key("properties") {
        object.insert("additionalProperties".into(), false.into());
    }
}

fn schema_names() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for file in fs::read_dir(project("schemas")).unwrap() {
        let path = file.unwrap().path();
        names.insert(path.file_stem().unwrap().to_str().unwrap().to_owned());
    }
    names
}

fn url_of(schema_name: &str) -> String {
    format!("mem:///{schema_name}.json")
}

/// A compiler that has every schema, since they refer to each other.
fn strict_compiler() -> boon::Compiler {
    let mut compiler = boon::Compiler::new();
    compiler.enable_format_assertions();
    for name in schema_names() {
        let bytes = fs::read(project(&format!("schemas/{name}.json"))).unwrap();
        let mut schema = serde_json::from_slice(&bytes).unwrap();
        forbid_other_keys(&mut schema);
        compiler.add_resource(&url_of(&name), schema).unwrap();
    }
    compiler
}

/// Asserts that `text` is JSON that fits the schema of that name, with no further keys.
#[track_caller]
pub fn assert_fits(name: &str, text: &str) {
    let mut schemas = boon::Schemas::new();
    let index = strict_compiler()
        .compile(&url_of(name), &mut schemas)
        .unwrap();
    let value = match serde_json::from_str(text) {
        Ok(value) => value,
        Err(error) => panic!("{name}: {error} in {text:.200}"),
    };
    if let Err(error) = schemas.validate(&value, index) {
        panic!("{name}: {error:#}");
    }
}

/// A fabric with faults that bring out the optional keys, and the files that the commands name.
fn fabric_with_faults() -> Sim {
    let net = fat_tree("70 --radix 8 --chassis").replace("node00009 mlx5_0", "localhost HCA-1");
    let sim = Sim::new(&net);
    sim.write("samplers", "node00001\nnode00040\n");
    sim.write("names", "nonsense\n");
    sim.write(
        "jobs.csv",
        "id,user,name,start,hosts\n1,u,n,0,node[00001-00020]\n2,u,n,,node00002 absent\nbad",
    );
    sim.write(
        "quiet.toml",
        "[[check.silence]]\nid = 'sm_no_standby'\nreason = 'one host'\nuntil = 2999-01-01",
    );
    sim.ibmon("counters --state-dir state -o before.json").ok();
    sim.set("leaf0002", 2, "SymbolErrorCounter", 65_535);
    sim.console(&format!("Unlink {}[3]", sim.id("leaf0002")));
    sim.console(&format!("Error {} 100", sim.id("node00020")));
    sim
}

#[test]
fn every_json_format_fits_its_schema_on_a_fabric_with_faults() {
    let sim = fabric_with_faults();
    for case in FABRIC_COMMANDS {
        assert_fits(case.schema, &sim.ibmon(case.request).run().out);
    }
    assert_fits("plan-file", &sim.read("ib.plan.json"));

    let daemon = sim.daemon("");
    daemon.snapshot_until(|_| true);
    for case in HTTP_PATHS {
        let body = daemon.fetch(case.request).body;
        assert_fits(case.schema, &body);
    }
}

#[test]
fn every_json_format_of_the_host_fits_its_schema() {
    let host = crate::host::host();
    for case in HOST_COMMANDS {
        let line = format!("{} --sysfs-root sys", case.request);
        assert_fits(case.schema, &host.ibmon(&line).ok().out);
    }
}

#[test]
fn every_schema_is_tried() {
    let mut tried = BTreeSet::from(["plan-file".to_owned(), "common".to_owned()]);
    for case in FABRIC_COMMANDS.iter().chain(HOST_COMMANDS) {
        tried.insert(case.schema.to_owned());
    }
    assert_eq!(tried, schema_names());
}
