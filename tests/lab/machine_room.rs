//! Files and patterns that are easily misread, and the work list in a technician's hands.

use std::fs;

use serde_json::Value;

use crate::{
    harness::{Browser, Desk, Run, Sim, fat_tree, project},
    schemas::assert_fits,
};

/// With the files of `tests/files`. Each `.topo` there states its right result on its first line.
fn desk() -> Desk {
    let desk = Desk::with(&[]);
    for file in fs::read_dir(project("tests/files")).unwrap() {
        let file = file.unwrap();
        desk.write(
            file.file_name().to_str().unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
    desk
}

/// Each warning or worse, as `CHECK at NAME`.
fn alarms(desk: &Desk, file: &str) -> Vec<String> {
    let verdict = desk
        .ibmon(&format!("check --json --from {file}"))
        .run()
        .json();
    let findings = verdict["findings"].as_array().unwrap().iter();
    let in_short =
        |it: &Value| format!("{} at {}", it["check"], it["ends"][0]["name"]).replace('"', "");
    findings
        .filter(|it| it["severity"] != "info")
        .map(in_short)
        .collect()
}

fn rows(desk: &Desk, what: &str, file: &str) -> Vec<Value> {
    let listed = desk
        .ibmon(&format!("list {what} --json --from {file}"))
        .ok();
    assert_fits("list", &listed.out);
    listed.json()[what].as_array().unwrap().clone()
}

#[test]
fn each_kind_of_iblinkinfo_is_read_for_what_it_is() {
    let desk = desk();
    assert_eq!(
        alarms(&desk, "silent-host.iblinkinfo"),
        ["node_silent at leaf2"]
    );
    assert_eq!(
        alarms(&desk, "silent-switch.iblinkinfo"),
        ["node_silent at spine1"]
    );
    assert_eq!(
        alarms(&desk, "could-be.iblinkinfo"),
        ["link_degraded at host1 mlx5_0"]
    );
    assert_eq!(rows(&desk, "cables", "port-labels.iblinkinfo").len(), 1);
    for file in ["silent-host.iblinkinfo", "silent-switch.iblinkinfo"] {
        desk.ibmon(&format!("diff whole.iblinkinfo {file}"))
            .run()
            .exits(2);
    }
    for file in ["switches-only.iblinkinfo", "switches-only.iblinkinfo-l"] {
        desk.ibmon(&format!("check --from {file}"))
            .ok()
            .says("adapters are left out");
        desk.ibmon(&format!("diff whole.iblinkinfo {file}")).ok();
    }
}

#[test]
fn the_stock_iblinkinfo_of_a_sound_fabric_has_no_warning_in_any_form() {
    let sim = Sim::new(&fat_tree("70 --radix 8"));
    for flags in ["", "-l", "--switches-only", "--switches-only -l"] {
        sim.write("saved", sim.tool(&format!("iblinkinfo {flags}")).ok().out);
        sim.ibmon("check --from saved").ok();
    }
}

#[test]
fn right_plans_in_every_spelling_show_no_change() {
    let desk = desk();
    for plan in [
        "fields-prefix.ndt",
        "speed-in-mbps.ndt",
        "hosts-only.ndt",
        "netbox-cables.csv",
        "endpoint-headings.csv",
    ] {
        desk.ibmon(&format!("diff {plan} small.topo"))
            .ok()
            .says("No change");
    }
    desk.ibmon("discover --from xdr-tree.topo -o lanes.csv")
        .ok();
    for plan in ["xdr-tree-plan.csv", "lanes.csv"] {
        desk.ibmon(&format!("diff {plan} xdr-tree.topo"))
            .ok()
            .says("No change");
        desk.ibmon(&format!("check --expect {plan} --from xdr-tree.topo"))
            .ok();
    }
}

#[test]
fn patterns_are_read_as_their_owners_would() {
    let desk = desk();
    assert_eq!(alarms(&desk, "storage-leaves.topo"), [""; 0]);
    assert_eq!(
        alarms(&desk, "worse-is-milder.topo"),
        ["leaf21", "leaf22", "leaf11"].map(|leaf| format!("uplink_imbalance at {leaf}"))
    );
    assert_eq!(
        alarms(&desk, "loops-and-spine.topo"),
        ["miscabled at leaf09", "uplink_imbalance at spine4"]
    );
    desk.ibmon("list repairs --from loops-and-spine.topo")
        .ok()
        .says("Cable leaf12 port 10 to spine4 port 12");
    let switches = rows(&desk, "switches", "empty-line-card.topo");
    let tier_of =
        |chip: &str| &switches.iter().find(|it| it["short_name"] == chip).unwrap()["tier"];
    assert_eq!(tier_of("core1/L05/U1"), tier_of("core1/L01/U1"));

    assert_eq!(rows(&desk, "hosts", "same-names.topo").len(), 8);
    desk.ibmon("discover --format slurm --from same-names.topo")
        .ok()
        .says("192.0.2.[7-8]");
    desk.ibmon("list hosts --from unmanaged-leaves.topo")
        .ok()
        .says("0xfc6a1c03002000a0 port 2 (cage 1/2)");

    assert_eq!(alarms(&desk, "xdr-tree.topo"), [""; 0]);
    let rails = rows(&desk, "switches", "xdr-tree.topo")
        .into_iter()
        .map(|it| it["rail"].as_u64());
    assert_eq!(
        rails.collect::<Vec<_>>(),
        [Some(0), Some(1), Some(2), Some(3), None]
    );
}

#[test]
fn the_printed_commands_take_a_trunk_out_and_bring_it_back() {
    let sim = Sim::new(&fat_tree("32 --radix 8"));
    let crossing = sim.ibmon("routes --through leaf0002:5 --json").ok().json();
    let take_out = &crossing["take_out"];
    assert_eq!(
        (&take_out["safe"], &take_out["uplinks_left"]),
        (&true.into(), &3.into())
    );
    let shown = sim.ibmon("show leaf0002:5 --window 100ms --json").ok();
    assert_fits("show", &shown.out);
    assert_eq!(shown.json()["cables"][0]["take_out"], *take_out);

    for (verb, state) in [("disable", "Disabled"), ("enable", "Polling")] {
        let command = take_out[verb].as_str().unwrap();
        sim.tool(command).ok().says(state);
    }
}

#[test]
fn the_work_list_keeps_text_as_text_on_its_page_and_in_a_spreadsheet() {
    const NAME: &str = "<img src=x onerror=document.title=1>";
    let desk = desk();
    let plan =
        format!("Label,Rack,Switch,Port,Host,Port\n=1+1,{NAME},0xfc6a1c0300200040,2/1,gpu1,1\n");
    desk.write("plan.csv", plan);
    let line = "list repairs --from unmanaged-leaves.topo --expect plan.csv";
    assert_fits("list", &desk.ibmon(&format!("{line} --json")).ok().out);
    desk.ibmon(&format!("{line} --format csv"))
        .ok()
        .says(",cage 2/1,3,")
        .says(",'=1+1,");

    desk.ibmon(&format!("{line} -o sheet.html")).ok();
    let browser = Browser::new();
    browser.open(&format!("file://{}", desk.path("sheet.html").display()));
    browser.shows("table", NAME);
    assert_eq!(browser.eval("document.images.length"), 0);
    browser.shows(".caution", "gpu2");
}

#[test]
fn a_plan_of_some_of_each_leafs_hosts_says_nothing_of_the_others() {
    let desk = Desk::with(&[("fabric.topo", &fat_tree("32 --radix 8"))]);
    let whole = desk
        .ibmon("discover --from fabric.topo --format csv")
        .ok()
        .out;
    let is_left_out = |row: &str| {
        (4..=32)
            .step_by(4)
            .any(|it| row.contains(&format!("node{it:05}")))
    };
    let rows: Vec<&str> = whole.lines().filter(|row| !is_left_out(row)).collect();
    desk.write("part.csv", rows.join("\n"));
    desk.ibmon("check --from fabric.topo --expect part.csv")
        .ok();
}
