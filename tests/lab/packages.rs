use std::{fs, process::Command};

use crate::harness::{Desk, Run, Sim, nodes, project};

const FILES: [&str; 8] = [
    "/etc/ibmon/ibmon.toml",
    "/usr/lib/systemd/system/ibmon.service",
    "/usr/share/man/man1/ibmon.1.gz",
    "/usr/share/bash-completion/completions/ibmon",
    "/usr/share/ibmon/prometheus/ibmon.rules.yml",
    "/usr/share/ibmon/grafana/ibmon.json",
    "/usr/share/ibmon/zabbix/template.yaml",
    "/usr/share/ibmon/schemas/snapshot.json",
];

fn pack(kind: &str, desk: &Desk) -> String {
    let mut command = Command::new(project("scripts/package"));
    command
        .args([kind, env!("CARGO_BIN_EXE_ibmon")])
        .arg(desk.path(""))
        .ok()
        .out
        .trim()
        .to_owned()
}

fn assert_whole_and_inert(listing: &str, scripts: &str) {
    FILES
        .iter()
        .for_each(|file| assert!(listing.contains(file), "{file}"));
    let verbs = scripts
        .split("systemctl ")
        .skip(1)
        .map(|rest| rest.split(' ').next().unwrap());
    assert_eq!(verbs.collect::<Vec<_>>(), ["daemon-reload", "disable"]);
    assert!(!listing.contains("/etc/cron") && !listing.contains(".wants"));
}

#[test]
fn the_deb_is_whole_starts_nothing_and_its_program_works() {
    let sim = Sim::small();
    let deb = pack("deb", &sim);
    let dpkg = |flag: &str, rest: &[&str]| {
        Command::new("dpkg-deb")
            .args([flag, &deb])
            .args(rest)
            .current_dir(sim.path(""))
            .ok()
    };
    assert_whole_and_inert(
        &dpkg("-c", &[]).out,
        &dpkg("-I", &["postinst", "prerm"]).out,
    );
    dpkg("-f", &["Depends"])
        .says("libibumad3")
        .says("libibmad5");
    dpkg("-x", &["root"]);
    for page in fs::read_dir(sim.path("root/usr/share/doc/ibmon/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        for link in fs::read_to_string(&page)
            .unwrap_or_default()
            .split("](")
            .skip(1)
        {
            let target = link.split([')', '#']).next().unwrap();
            assert!(
                page.parent().unwrap().join(target).exists(),
                "{page:?} links to {target}"
            );
        }
    }
    let snapshot = sim
        .tool("root/usr/bin/ibmon counters --json --config /dev/null")
        .ok()
        .json();
    assert_eq!(nodes(&snapshot).len(), 17);
    sim.tool("root/usr/bin/ibmon config check root/etc/ibmon/ibmon.toml")
        .ok();
}

#[test]
fn the_rpm_is_whole_and_starts_nothing() {
    let desk = Desk::with(&[]);
    let rpm = pack("rpm", &desk);
    let query = |flag| {
        Command::new("rpm")
            .arg("--dbpath")
            .arg(desk.path("db"))
            .args(["-qp", flag, &rpm])
            .ok()
    };
    assert_whole_and_inert(&query("--list").out, &query("--scripts").out);
    query("--requires").says("libibumad.so.3");
    assert_eq!(query("--configfiles").out.trim(), FILES[0]);
}
