//! The inventory: a row for each host, switch or cable.

use std::io::{self, Write};

use itertools::Itertools;

use super::{repairs, row::Row};
use crate::model::{
    ErrorStage, JobRecord, fold_host_list,
    inventory::{CableEnd, CableRecord, HostRecord, Rows, SwitchRecord},
};

const HOST_TITLES: [&str; 14] = [
    "name",
    "state",
    "status",
    "down_since",
    "unit",
    "links_up",
    "links",
    "data_rate_bps",
    "adapters",
    "guids",
    "plugged_into",
    "jobs",
    "fit",
    "unfit_reason",
];

const JOB_TITLES: [&str; 16] = [
    "id",
    "user",
    "name",
    "state",
    "status",
    "alarms",
    "start",
    "last_seen",
    "hosts",
    "unmatched",
    "shared_hosts",
    "transmit_bytes_per_second",
    "receive_bytes_per_second",
    "stalled",
    "wait_ticks_per_second",
    "watched_seconds",
];
const SWITCH_TITLES: [&str; 22] = [
    "name",
    "short_name",
    "fabric",
    "guid",
    "lid",
    "device_id",
    "state",
    "status",
    "down_since",
    "tier",
    "unit",
    "rail",
    "port_count",
    "links_up",
    "links_down",
    "hosts",
    "firmware",
    "psid",
    "part",
    "serial",
    "temperature_c",
    "slow_fans",
];
const CABLE_TITLES: [&str; 37] = [
    "fabric",
    "node",
    "guid",
    "port",
    "lid",
    "errors",
    "peer",
    "peer_guid",
    "peer_port",
    "peer_lid",
    "peer_errors",
    "host",
    "state",
    "status",
    "down_since",
    "width",
    "speed",
    "data_rate_bps",
    "rail",
    "internal",
    "serial",
    "part",
    "length_m",
    "temperature_c",
    "rx_power_dbm",
    "raw_ber",
    "effective_ber",
    "peer_serial",
    "peer_part",
    "peer_length_m",
    "peer_temperature_c",
    "peer_rx_power_dbm",
    "peer_raw_ber",
    "peer_effective_ber",
    "label",
    "peer_label",
    "cable_id",
];

/// Further columns of numbers, after those of a list.
#[derive(Default)]
pub(crate) struct Figures {
    pub titles: &'static [&'static str],
    /// For each record, a value for each title.
    pub rows: Vec<Vec<Option<f64>>>,
}

pub(crate) fn write_rows(rows: &Rows, out: &mut dyn Write) -> io::Result<()> {
    write_rows_with(rows, &Figures::default(), out)
}

pub(crate) fn write_rows_with(rows: &Rows, more: &Figures, out: &mut dyn Write) -> io::Result<()> {
    match rows {
        Rows::Hosts(hosts) => write_all(&HOST_TITLES, hosts, add_host, more, out),
        Rows::Switches(switches) => write_all(&SWITCH_TITLES, switches, add_switch, more, out),
        Rows::Jobs(jobs) => write_all(&JOB_TITLES, jobs, add_job, more, out),
        Rows::Repairs(rows) => write_all(&repairs::TITLES, rows, repairs::add_repair, more, out),
        Rows::Cables(cables) => write_all(&CABLE_TITLES, cables, add_cable, more, out),
    }
}

fn write_all<T>(
    titles: &[&str],
    records: &[T],
    add: fn(&mut Row, &T),
    more: &Figures,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut row = Row::default();
    row.add_each(titles);
    row.add_each(more.titles);
    row.write_to(&mut writer)?;
    for (index, record) in records.iter().enumerate() {
        add(&mut row, record);
        for &figure in more.rows.get(index).into_iter().flatten() {
            row.add_if_known(figure);
        }
        row.write_to(&mut writer)?;
    }
    writer.flush()
}

/// The last three cells list the host's links in one order, split by `|`.
fn add_host(row: &mut Row, host: &HostRecord) {
    let links = || host.links.iter();
    row.add_name(&host.name);
    row.add(host.state);
    row.add_if_known(host.status);
    row.add_if_known(host.down_since);
    row.add_if_known(host.unit);
    row.add(host.links_up());
    row.add(host.links.len());
    row.add_if_known(
        links()
            .filter_map(|link| link.link.data_rate_bps)
            .sum1::<u64>(),
    );
    row.add_name(
        &links()
            .map(|link| link.adapter.as_deref().unwrap_or_default())
            .join("|"),
    );
    row.add(links().map(|link| link.guid).join("|"));
    let mut remotes = links().map(|link| {
        link.remote
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default()
    });
    row.add_name(&remotes.join("|"));
    row.add_name(&host.jobs.iter().flatten().join(" "));
    row.add(host.fit);
    row.add_name(host.unfit_reason.as_deref().unwrap_or_default());
}

fn add_job(row: &mut Row, record: &JobRecord) {
    let job = &record.job;
    row.add_name(&job.id);
    row.add_name(&job.user);
    row.add_name(&job.name);
    row.add(record.state);
    row.add(record.status);
    row.add(record.alarms);
    row.add_if_known(job.start);
    row.add(record.last_seen);
    for hosts in [&job.hosts[..], &record.unmatched, &record.shared_hosts] {
        row.add_name(&fold_host_list(hosts.iter().map(String::as_str)));
    }
    let traffic = record.traffic;
    row.add_if_known(traffic.transmit_bytes_per_second);
    row.add_if_known(traffic.receive_bytes_per_second);
    row.add_if_known(traffic.stalled);
    row.add_if_known(traffic.wait_ticks_per_second);
    row.add(record.watched_seconds);
}

fn add_switch(row: &mut Row, switch: &SwitchRecord) {
    row.add_name(&switch.name);
    row.add_name(&switch.short_name);
    row.add_name(&switch.fabric);
    row.add(switch.guid);
    row.add_if_known(switch.lid);
    row.add_if_known(switch.device_id);
    row.add(switch.state);
    row.add_if_known(switch.status);
    row.add_if_known(switch.down_since);
    row.add_name(switch.tier.as_deref().unwrap_or_default());
    row.add_if_known(switch.unit);
    row.add_if_known(switch.rail);
    row.add_if_known(switch.port_count);
    row.add(switch.links_up);
    row.add(switch.links_down);
    row.add_name(&fold_host_list(switch.hosts.iter().map(String::as_str)));

    let hardware = switch.hardware.clone().unwrap_or_default();
    for text in [
        &hardware.firmware,
        &hardware.psid,
        &hardware.part,
        &hardware.serial,
    ] {
        row.add_name(text.as_deref().unwrap_or_default());
    }
    row.add_if_known(hardware.temperature_c);
    let are_fans_judged = hardware.fans.iter().any(|fan| fan.ok.is_some());
    row.add_if_known(are_fans_judged.then(|| hardware.slow_fans().count()));
}

fn add_cable(row: &mut Row, cable: &CableRecord) {
    row.add_name(&cable.fabric);
    for end in &cable.ends {
        add_end(row, end);
    }
    row.add_name(cable.ends[0].host.as_deref().unwrap_or_default());
    row.add(cable.link.state);
    row.add_if_known(cable.status);
    row.add_if_known(cable.link.down_since);
    row.add_name(cable.link.width.as_deref().unwrap_or_default());
    row.add_name(cable.link.speed.as_deref().unwrap_or_default());
    row.add_if_known(cable.link.data_rate_bps);
    row.add_if_known(cable.link.rail);
    row.add(cable.internal);
    for end in &cable.ends {
        add_physical(row, end);
    }
    for end in &cable.ends {
        row.add_if_known(end.label);
    }
    row.add_name(cable.cable_id.as_deref().unwrap_or_default());
}

/// Of the lanes it gives the dimmest.
fn add_physical(row: &mut Row, end: &CableEnd) {
    let module = end.module.clone().unwrap_or_default();
    row.add_name(module.serial.as_deref().unwrap_or_default());
    row.add_name(module.part.as_deref().unwrap_or_default());
    row.add_if_known(module.length_m);
    row.add_if_known(module.temperature_c);
    row.add_if_known(module.lowest_rx_power_dbm());
    for stage in [ErrorStage::Raw, ErrorStage::Effective] {
        let rate = end.phy.as_ref().and_then(|phy| phy.average(stage));
        row.add_if_known(rate.map(|rate| format!("{rate:e}")));
    }
}

fn add_end(row: &mut Row, end: &CableEnd) {
    row.add_name(&end.name);
    row.add(end.guid);
    row.add(end.port);
    row.add_if_known(end.lid);
    row.add_if_known(end.error_count());
}
