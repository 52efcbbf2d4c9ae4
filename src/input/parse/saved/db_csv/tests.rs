//! A made-up file, with what the devices of a working cluster have been seen to answer.

use std::{
    fmt::Write,
    time::{Duration, UNIX_EPOCH},
};

use serde_json::json;

use crate::{
    app::config::Config,
    input::parse::{Saved, parse_saved},
    judge::{Checker, Input, Settings},
    model::{CheckKind, Counter, Fabric, Guid, PortId, Severity, SmState, Speed, Status, Verdict},
    output::format::{Snapshot, json},
};

const DAY: u32 = 86_400;
const SWITCH: u64 = 0xc0;
const KEY: &str = "0x00000000005ec2e7";
const NDR: u32 = 0x0800;
const HOSTS: u8 = 4;
const COUNTER_HEADINGS: &str = "NodeGUID,PortNumber,LinkDownedCounter,SymbolErrorCounter,\
    PortRcvErrors,PortXmitDiscards,SymbolErrorCounterExt,LinkDownedCounterExt,PortRcvErrorsExt,\
    QP1DroppedExt";

/// A row of PM_INFO or PM_DELTA.
#[derive(Clone, Copy, Default)]
struct Counts {
    falls: u64,
    symbol_errors: u64,
    rcv_errors: u64,
    discards: u64,
    wide_rcv_errors: u64,
}

#[derive(Clone, Copy)]
struct Cable {
    at_host: Counts,
    at_switch: Counts,
    /// At the host, while ibdiagnet paused.
    rise: Counts,
    speed: u32,
}

/// The hosts gpu1 to gpu4, each on the port of its number of one switch.
struct File {
    cables: [Cable; HOSTS as usize],
    host_uptime: u32,
    switch_celsius: u8,
    sm_state: u8,
}

impl File {
    fn healthy() -> Self {
        let after_reboots = Counts {
            falls: 60,
            discards: 900,
            ..Counts::default()
        };
        let cable = Cable {
            at_host: Counts::default(),
            at_switch: after_reboots,
            rise: Counts::default(),
            speed: NDR,
        };
        Self {
            cables: [cable; _],
            host_uptime: 5 * DAY,
            switch_celsius: 46,
            sm_state: 3,
        }
    }

    fn cable_of(&mut self, host: u8) -> &mut Cable {
        &mut self.cables[usize::from(host - 1)]
    }

    /// `rows_of` gives the rows for one host, from its GUID, its number and its cable.
    fn for_each_host(&self, rows_of: impl Fn(u64, u8, &Cable) -> String) -> String {
        let rows = (1..).zip(&self.cables).map(|(host, cable)| {
            let guid = host_port(host).guid.get();
            rows_of(guid, host, cable) + "\n"
        });
        rows.collect()
    }

    fn text(&self) -> String {
        let mut text = String::new();
        let mut section = |name: &str, start: &str, rows: String| {
            writeln!(text, "START_{name}\n{start}\n{rows}END_{name}\n").unwrap();
        };
        section(
            "RUN_INFO",
            "Date,Args\n\"2026-03-01 13:00:00 CET +0100\",\"--pm_pause_time 10\"",
            String::new(),
        );
        section(
            "NODES",
            &format!("NodeDesc,NumPorts,NodeType,NodeGUID\n\"leaf1\",4,2,{SWITCH:#x}"),
            self.for_each_host(|guid, host, _| format!("\"gpu{host} mlx5_0\",1,1,{guid:#x}")),
        );
        section(
            "PORTS",
            &format!(
                "NodeGuid,PortNum,MKey,LID,PortState,LinkWidthActv,LinkSpeedActv\n\
                 {SWITCH:#x},0,{KEY},9,4,0,0"
            ),
            self.for_each_host(|guid, host, Cable { speed, .. }| {
                format!(
                    "{guid:#x},1,{KEY},{host},4,2,{speed}\n{SWITCH:#x},{host},{KEY},0,4,2,{speed}"
                )
            }),
        );
        section(
            "LINKS",
            "NodeGuid1,PortNum1,NodeGuid2,PortNum2",
            self.for_each_host(|guid, host, _| format!("{SWITCH:#x},{host},{guid:#x},1")),
        );
        section(
            "SM_INFO",
            "NodeGUID,PortGUID,PortNumber,Sm_Key,ActCount,SmState,Priority",
            format!(
                "{SWITCH:#x},{SWITCH:#x},0,{KEY},4000,{},12\n",
                self.sm_state
            ),
        );
        section(
            "PM_INFO",
            COUNTER_HEADINGS,
            self.for_each_host(|guid, host, cable| {
                let at_host = counter_row(guid, 1, cable.at_host);
                format!("{at_host}\n{}", counter_row(SWITCH, host, cable.at_switch))
            }),
        );
        section(
            "PM_DELTA",
            COUNTER_HEADINGS,
            self.for_each_host(|guid, _, cable| counter_row(guid, 1, cable.rise)),
        );
        section(
            "NODES_INFO",
            &format!(
                "NodeGUID,HWInfo_UpTime,FWInfo_PSID,FWInfo_Extended_Major,FWInfo_Extended_Minor,\
                 FWInfo_Extended_SubMinor\n{SWITCH:#x},{:#x},MT_1,0x1f,0x7dc,0x400",
                16 * DAY
            ),
            self.for_each_host(|guid, _, _| {
                format!("{guid:#x},{:#x},UNKNOWN,0x1c,0x28,0x3e8", self.host_uptime)
            }),
        );
        section(
            "TEMP_SENSING",
            &format!(
                "NodeGUID,CurrentTemperature\n{SWITCH:#x},{}",
                self.switch_celsius
            ),
            self.for_each_host(|guid, _, _| format!("{guid:#x},255")),
        );
        text
    }

    fn verdict(&self) -> Verdict {
        judge(&read(&self.text()).fabrics[0])
    }
}

/// The wide forms of symbol errors and falls are dead, and the device lacks QP1Dropped.
fn counter_row(guid: u64, port: u8, counts: Counts) -> String {
    let Counts {
        falls,
        symbol_errors,
        rcv_errors,
        discards,
        wide_rcv_errors,
    } = counts;
    format!(
        "{guid:#x},{port},{falls},{symbol_errors},{rcv_errors},{discards},0,0,{wide_rcv_errors},-1"
    )
}

fn host_port(host: u8) -> PortId {
    PortId {
        guid: Guid::from(0xa0 + u64::from(host)),
        port: 1,
    }
}

fn read(text: &str) -> Saved {
    parse_saved(text, "f").unwrap().unwrap()
}

fn judge(fabric: &Fabric) -> Verdict {
    let settings = Settings {
        input: Input::File {
            read_at: Default::default(),
        },
        ..Config::default()
            .check_settings(&Default::default())
            .unwrap()
    };
    Checker::default().judge_once(fabric, &settings).verdict
}

/// The hosts of each warning or critical finding.
fn blamed(verdict: &Verdict) -> Vec<String> {
    let alarms = verdict.findings.iter().filter(|finding| finding.is_alarm());
    let mut hosts: Vec<_> = alarms.map(|finding| finding.hosts.join(" ")).collect();
    hosts.sort();
    hosts
}

#[test]
fn all_but_the_keys_is_read() {
    let saved = read(&File::healthy().text());
    assert_eq!(saved.problems, []);
    let fabric = &saved.fabrics[0];
    assert!(fabric.is_complete());
    assert_eq!(
        fabric.time,
        Some(UNIX_EPOCH + Duration::from_secs(1_772_366_400))
    );
    assert_eq!(fabric.ports_read().count(), 8);
    let counters = &fabric.reading(host_port(1)).unwrap().counters;
    assert_eq!(counters.get(Counter::Qp1Dropped), None);

    let switch = fabric.measurements.hardware(SWITCH.into()).unwrap();
    assert_eq!(switch.firmware.as_deref(), Some("31.2012.1024"));
    assert_eq!(switch.uptime_seconds, Some(16 * DAY));
    assert_eq!(switch.temperature_c, Some(46.0));
    let adapter = fabric.measurements.hardware(host_port(1).guid).unwrap();
    assert_eq!(adapter.temperature_c, None);
    assert_eq!(adapter.psid, None);
    assert_eq!(fabric.subnet_managers[0].state, Some(SmState::Master));

    let mut written = Vec::new();
    json::write(&Snapshot::new("admin1", [fabric]), &mut written).unwrap();
    let everything = format!("{}{fabric:?}", String::from_utf8(written).unwrap());
    assert!(!everything.contains("5ec2e7") && !everything.contains("6210279"));
}

#[test]
fn what_reboots_leave_condemns_nothing() {
    assert_eq!(File::healthy().verdict().status, Status::Ok);
}

#[test]
fn a_count_is_judged_by_the_uptime_of_its_device() {
    let mut file = File::healthy();
    file.cable_of(1).at_host.symbol_errors = 26;
    file.cable_of(2).at_host.symbol_errors = 30_000;
    assert_eq!(blamed(&file.verdict()), ["gpu2"]);

    file.host_uptime = 20_000 * DAY;
    assert_eq!(blamed(&file.verdict()), [""; 0]);
    // The device did not say.
    file.host_uptime = 0;
    assert_eq!(blamed(&file.verdict()), [""; 0]);
}

#[test]
fn a_wide_counter_counts_on_from_a_full_one_unless_it_is_nonsense() {
    let mut file = File::healthy();
    for (host, wide_rcv_errors) in [(1, 1_400_000), (2, u64::MAX - 39)] {
        file.cable_of(host).at_host = Counts {
            rcv_errors: 65_535,
            wide_rcv_errors,
            ..Counts::default()
        };
    }
    let saved = read(&file.text());
    let reading = |host| saved.fabrics[0].reading(host_port(host)).unwrap();
    assert_eq!(reading(1).counters.get(Counter::RcvErrors), Some(1_400_000));
    assert!(!reading(1).is_saturated(Counter::RcvErrors));
    assert_eq!(reading(2).counters.get(Counter::RcvErrors), Some(65_535));
    assert!(reading(2).is_saturated(Counter::RcvErrors));
    assert_eq!(blamed(&file.verdict()), ["gpu1", "gpu2"]);
}

#[test]
fn errors_that_rose_during_the_run_are_judged_by_its_pause() {
    let mut file = File::healthy();
    file.cable_of(3).at_host.symbol_errors = 500;
    file.cable_of(3).rise.symbol_errors = 400;
    // It was cleared between the two readings.
    file.cable_of(4).rise.symbol_errors = 65_000;
    let verdict = file.verdict();
    assert_eq!(blamed(&verdict), ["gpu3"]);
    let summary = verdict.findings[0].summary();
    assert!(
        summary.contains("400") && summary.contains("10 s"),
        "{summary}"
    );
}

#[test]
fn a_hot_switch_and_a_fabric_without_a_master_are_found() {
    let verdict = File {
        switch_celsius: 110,
        sm_state: 2,
        ..File::healthy()
    }
    .verdict();
    let alarms = verdict
        .findings
        .iter()
        .filter(|it| it.severity > Severity::Info);
    let checks: Vec<_> = alarms.map(|finding| finding.check.clone()).collect();
    assert_eq!(checks, [CheckKind::SmMissing, CheckKind::Hardware]);
}

#[test]
fn each_byte_of_the_speed_has_its_own_meaning() {
    for (code, speed) in [
        (0x0000_0004, Some(Speed::Qdr)),
        (0x0001_0004, Some(Speed::Fdr10)),
        (0x0000_0404, Some(Speed::Hdr)),
        (0x0100_0800, Some(Speed::Xdr)),
        (0x0200_0800, None),
    ] {
        let mut file = File::healthy();
        file.cable_of(1).speed = code;
        let saved = read(&file.text());
        let end = saved.fabrics[0].topology.find_port(host_port(1)).unwrap();
        assert_eq!(end.port.speed, speed, "{code:#x}");
    }
}

#[test]
fn a_file_that_is_cut_off_in_a_section_is_never_ok() {
    let text = File::healthy().text();
    let nodes_end = text.find("END_NODES").unwrap();
    for length in nodes_end..text.len() {
        let start = &text[..length];
        let is_in_section = start.matches("START_").count() > start.matches("END_").count();
        if is_in_section && let Some(Ok(saved)) = parse_saved(start, "f") {
            assert_ne!(judge(&saved.fabrics[0]).status, Status::Ok, "{start}");
        }
    }
}

#[test]
fn a_file_that_is_cut_off_in_its_counters_blames_no_device() {
    let text = File::healthy().text();
    let row = counter_row(host_port(3).guid.get(), 1, Counts::default());
    let saved = read(&text[..text.find(&row).unwrap() + 6]);
    assert_eq!(blamed(&judge(&saved.fabrics[0])), [""]);
}

#[test]
fn an_adapter_that_falls_all_the_time_has_no_excuse() {
    let mut file = File::healthy();
    file.cable_of(2).at_host.falls = 60;
    assert_eq!(blamed(&file.verdict()), [""; 0]);
    file.host_uptime = 3600;
    assert_eq!(blamed(&file.verdict()), ["gpu2"]);
}

#[test]
fn a_port_without_a_row_of_counters_is_a_gap() {
    let text = File::healthy().text();
    let row = counter_row(host_port(2).guid.get(), 1, Counts::default());
    let saved = read(&text.replace(&row, ""));
    let places: Vec<_> = saved.fabrics[0]
        .gaps
        .iter()
        .map(|gap| gap.place())
        .collect();
    assert_eq!(places, [host_port(2)]);
}

#[test]
fn the_setup_is_read_and_a_table_that_is_damaged_or_cut_off_is_not() {
    let start = format!(
        "START_NODES\nNodeDesc,NumPorts,NodeType,NodeGUID\nleaf,2,2,0xc0\ngpu1,1,1,0x1\ngpu2,1,1,0x2\nEND_NODES\n\
         START_PORTS\nNodeGuid,PortNum,PortState,MKey,MKeyProtBits,NMTU,OpVLs,HoQLife,PartEnfInb,PartEnfOutb\n\
         0xc0,0,0,{KEY},2,0,0,0,0,0\n0xc0,1,4,0x0,0,5,3,16,1,0\n0x1,1,4,{KEY},0,4,3,0,0,0\nEND_PORTS\n\
         START_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n0xc0,1,0x1,1\n0xc0,2,0x2,1\nEND_LINKS\n\
         START_AR_INFO\nNodeGUID,e,by_sl_en,enable_by_sl_mask\n0xc0,1,1,6\nEND_AR_INFO\n\
         START_PKEY\nNodeGUID,LocalPortNum,PKey,Membership\n\
         0x1,1,0x7fff,0\n0x1,1,0x0010,1\n0x2,1,0x7fff,0\n0x2,1,0x00\n"
    );
    let read = |text: &str| {
        let saved = super::parse(text, "file").unwrap();
        saved.fabrics[0].measurements.clone()
    };
    assert!(read(&start).tables.is_none());

    let measurements = read(&(start + "END_PKEY\n"));
    let at = |guid: u64, port| PortId {
        guid: guid.into(),
        port,
    };
    let settings = |id| json!(measurements.settings.as_ref().unwrap().get(id));
    let tables = |id| json!(measurements.tables.as_ref().unwrap().get(id));
    assert_eq!(settings(at(SWITCH, 0)), json!({"m_key": "enforced"}));
    assert_eq!(
        settings(at(1, 1)),
        json!({"mtu": 2048, "data_lanes": 4, "m_key": "disclosed"})
    );
    assert_eq!(settings(at(SWITCH, 1))["enforces_outbound"], false);
    assert_eq!(tables(at(SWITCH, 0)), json!({"adaptive_levels": 6}));
    assert_eq!(
        tables(at(1, 1)),
        json!({"partitions": {"0x0010": "full", "0x7fff": "limited"}})
    );
    assert_eq!(tables(at(2, 1)), json!({"error": "line 27 is damaged"}));
}
