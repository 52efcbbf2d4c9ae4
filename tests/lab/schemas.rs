use std::{collections::BTreeSet, fs};

use serde_json::Value;

use crate::harness::{Run, Sim, fat_tree, project};

/// Users' schemas let later releases add keys. Here a key that they lack is a failure.
fn forbid_other_keys(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else {
        return;
    };
    object.values_mut().for_each(forbid_other_keys);
    if object.contains_key("properties") {
        object.insert("additionalProperties".into(), false.into());
    }
}

fn schema_names() -> BTreeSet<String> {
    let files = fs::read_dir(project("schemas")).unwrap();
    files
        .map(|file| {
            file.unwrap()
                .path()
                .file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[track_caller]
pub fn assert_fits(name: &str, text: &str) {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    for name in schema_names() {
        let mut schema =
            serde_json::from_slice(&fs::read(project(&format!("schemas/{name}.json"))).unwrap())
                .unwrap();
        forbid_other_keys(&mut schema);
        compiler
            .add_resource(&format!("mem:///{name}.json"), schema)
            .unwrap();
    }
    let index = compiler
        .compile(&format!("mem:///{name}.json"), &mut schemas)
        .unwrap();
    let value =
        serde_json::from_str(text).unwrap_or_else(|error| panic!("{name}: {error} in {text:.200}"));
    schemas
        .validate(&value, index)
        .unwrap_or_else(|error| panic!("{name}: {error:#}"));
}

#[test]
fn every_json_format_fits_its_schema_on_a_fabric_with_faults() {
    let net = fat_tree("70 --radix 8 --chassis").replace("node00009 mlx5_0", "localhost HCA-1");
    let (sim, host) = (Sim::start(&net, true), crate::host::host());
    sim.write("samplers", "node00001\nnode00040\n");
    sim.write("names", "nonsense\n");
    sim.write(
        "quiet.toml",
        "[[check.silence]]\nid = 'sm_no_standby'\nreason = 'one host'\nuntil = 2999-01-01",
    );
    sim.ibmon("counters --state-dir state -o before.json").ok();
    sim.set("leaf0002", 2, "SymbolErrorCounter", 65_535);
    sim.console(&format!("Unlink {}[3]", sim.id("leaf0002")));
    sim.console(&format!("Error {} 100", sim.id("node00020")));

    let on_fabric = [
        ("snapshot", "counters --state-dir state --json"),
        ("snapshot", "discover --from before.json --json"),
        ("forcegraph", "discover --format forcegraph"),
        (
            "check",
            "check --state-dir state --config quiet.toml --json",
        ),
        ("check", "check --from absent --json"),
        ("events", "events --state-dir state --json"),
        ("diff", "diff before.json --json"),
        ("sm", "sm --json"),
        ("trace", "trace node00001 node00006 --json"),
        ("names", "names --lint --node-name-map names --json"),
        ("map", "map --collapse --json"),
        ("plan", "plan --samplers samplers --out ib --json"),
        ("plan-lidnames", "plan --lidnames --json"),
        ("report", "report --sysfs-root absent --json"),
        ("config-check", "config check names --json"),
    ];
    let on_host = [
        ("ports", "ports --json"),
        ("ports", "ports --watch 100ms --count 1 --json"),
        ("zabbix-discovery", "zabbix discovery"),
        ("zabbix-get", "zabbix get state mlx5_0:1 --json"),
    ];
    on_fabric
        .iter()
        .for_each(|(name, line)| assert_fits(name, &sim.ibmon(line).run().out));
    on_host.iter().for_each(|(name, line)| {
        assert_fits(
            name,
            &host.ibmon(&format!("{line} --sysfs-root sys")).ok().out,
        )
    });
    assert_fits("plan-file", &sim.read("ib.plan.json"));
    let tried = on_fabric
        .iter()
        .chain(&on_host)
        .map(|entry| entry.0)
        .chain(["plan-file", "common"]);
    assert_eq!(
        tried.map(str::to_owned).collect::<BTreeSet<_>>(),
        schema_names()
    );

    let daemon = sim.daemon("");
    daemon.snapshot_until(|_| true);
    for (name, route) in [
        ("snapshot", "fabrics"),
        ("check", "findings"),
        ("events", "events"),
    ] {
        assert_fits(name, &daemon.get(&format!("/api/v1/{route}")).1);
    }
}
