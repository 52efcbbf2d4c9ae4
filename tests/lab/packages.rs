//! The deb and the RPM that `scripts/package` builds.

use std::{fs, path::Path, process::Command};

use crate::harness::{Desk, Ran, Run, Sim, nodes, project};

const CONFIG_FILE: &str = "/etc/ibmon/ibmon.toml";

/// What each package must hold.
const FILES: [&str; 10] = [
    "/usr/lib/systemd/system/ibmon-modules.service",
    "/usr/share/doc/ibmon/THIRD-PARTY-NOTICES",
    CONFIG_FILE,
    "/usr/lib/systemd/system/ibmon.service",
    "/usr/share/man/man1/ibmon.1.gz",
    "/usr/share/bash-completion/completions/ibmon",
    "/usr/share/ibmon/prometheus/ibmon.rules.yml",
    "/usr/share/ibmon/grafana/ibmon.json",
    "/usr/share/ibmon/zabbix/template.yaml",
    "/usr/share/ibmon/schemas/snapshot.json",
];

/// Builds a package of that kind in `desk`, and returns its path.
fn build_package(kind: &str, desk: &Desk) -> String {
    let built = Command::new(project("scripts/package"))
        .args([kind, env!("CARGO_BIN_EXE_ibmon")])
        .arg(desk.root())
        .ok();
    built.out.trim().to_owned()
}

fn assert_has_every_file(listing: &str) {
    for file in FILES {
        assert!(listing.contains(file), "{file}");
    }
}

/// `scripts` are those that run when the package is installed and removed.
fn assert_starts_nothing(listing: &str, scripts: &str) {
    let systemctl_verbs: Vec<&str> = scripts
        .split("systemctl ")
        .skip(1)
        .map(|arguments| arguments.split(' ').next().unwrap())
        .collect();
    assert_eq!(systemctl_verbs, ["daemon-reload", "disable"]);
    assert!(!listing.contains("/etc/cron"));
    assert!(!listing.contains(".wants"));
}

/// Asserts that each link in the Markdown pages of `docs` leads to a file.
fn assert_no_broken_links(docs: &Path) {
    for entry in fs::read_dir(docs).unwrap() {
        let page = entry.unwrap().path();
        if page.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            assert!(docs.join(target).exists(), "{page:?} links to {target}");
        }
    }
}

fn dpkg_deb(desk: &Desk, args: &[&str]) -> Ran {
    Command::new("dpkg-deb")
        .args(args)
        .current_dir(desk.root())
        .ok()
}

#[test]
fn the_deb_is_whole_starts_nothing_and_its_program_works() {
    let sim = Sim::small();
    let deb = build_package("deb", &sim);
    let listing = dpkg_deb(&sim, &["--contents", &deb]).out;
    let scripts = dpkg_deb(&sim, &["--info", &deb, "postinst", "prerm"]).out;
    assert_has_every_file(&listing);
    assert_starts_nothing(&listing, &scripts);
    dpkg_deb(&sim, &["--field", &deb, "Depends"])
        .says("libibumad3")
        .says("libibmad5");

    Command::new("lintian")
        .args(["--fail-on", "error", &deb])
        .ok();

    dpkg_deb(&sim, &["--extract", &deb, "root"]);
    assert!(
        sim.read("root/usr/share/doc/ibmon/THIRD-PARTY-NOTICES")
            .contains("Tokio Contributors")
    );
    for folder in ["", "docs", "docs/guides"] {
        assert_no_broken_links(&sim.path("root/usr/share/doc/ibmon").join(folder));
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
    let rpm = build_package("rpm", &desk);
    let query = |flag| {
        Command::new("rpm")
            .arg("--dbpath")
            .arg(desk.path("db"))
            .args(["-qp", flag, &rpm])
            .ok()
    };
    let listing = query("--list").out;
    assert_has_every_file(&listing);
    assert_starts_nothing(&listing, &query("--scripts").out);
    query("--requires").says("libibumad.so.3");
    assert_eq!(query("--configfiles").out.trim(), CONFIG_FILE);
}
