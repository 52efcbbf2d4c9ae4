//! The tables of `ibmon list`.

use std::io::{self, Write};

use itertools::Itertools;
use jiff::Timestamp;

use super::{
    Colour, Column,
    columns::{cut, lines_of, or_dash},
    jobs::job_lines,
    physical::{HARDWARE_COLUMNS, ber_cell, hardware_cells},
    repairs::write_repairs,
};
use crate::model::{
    End, LabelledPort, Module, fold_host_list,
    inventory::{Availability, CableRecord, HostRecord, Rows, SwitchRecord},
    local_time,
};

const HOST_COLUMNS: [Column; 7] = [
    Column::text("HOST"),
    Column::text("STATE"),
    Column::text("STATUS"),
    Column::number("LINKS"),
    Column::text("RATE"),
    Column::number("UNIT"),
    Column::text("PLUGGED INTO"),
];
const SWITCH_COLUMNS: [Column; 9] = [
    Column::text("SWITCH"),
    Column::text("GUID"),
    Column::text("STATE"),
    Column::text("STATUS"),
    Column::text("TIER"),
    Column::number("UNIT"),
    Column::number("RAIL"),
    Column::number("LINKS"),
    Column::text("HOSTS"),
];
const CABLE_COLUMNS: [Column; 9] = [
    Column::text("FROM"),
    Column::number("PORT"),
    Column::text("TO"),
    Column::number("PORT"),
    Column::text("STATE"),
    Column::text("STATUS"),
    Column::text("RATE"),
    Column::number("RAIL"),
    Column::number("ERRORS"),
];

pub(crate) fn write_rows(rows: &Rows, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let lines = match rows {
        Rows::Hosts(hosts) => host_lines(hosts),
        Rows::Jobs(jobs) => job_lines(jobs),
        Rows::Switches(switches) => switch_lines(switches),
        Rows::Repairs(repairs) => return write_repairs(repairs, colour, out),
        Rows::Cables(cables) => cable_lines(cables),
    };
    colour.table(out, &lines)
}

fn host_lines(hosts: &[HostRecord]) -> Vec<String> {
    let has_jobs = hosts.iter().any(|host| host.jobs.is_some());
    let has_unfit = hosts.iter().any(|host| !host.fit);
    let mut columns = HOST_COLUMNS.to_vec();
    columns.extend(has_jobs.then_some(Column::text("JOBS")));
    columns.extend(has_unfit.then_some(Column::text("UNFIT")));
    let row = |host: &HostRecord| {
        let mut cells = host_row(host);
        cells.extend(has_jobs.then(|| cut(&host.jobs.iter().flatten().join(" "))));
        cells.extend(has_unfit.then(|| host.unfit_in_words().unwrap_or_default()));
        cells
    };
    lines_of(&columns, hosts.iter().map(row))
}

fn switch_lines(switches: &[SwitchRecord]) -> Vec<String> {
    if switches.iter().all(|switch| switch.hardware.is_none()) {
        return lines_of(&SWITCH_COLUMNS, switches.iter().map(switch_row));
    }
    let row = |switch: &SwitchRecord| {
        [switch_row(switch), hardware_cells(switch.hardware.as_ref())].concat()
    };
    lines_of(
        &[&SWITCH_COLUMNS[..], &HARDWARE_COLUMNS].concat(),
        switches.iter().map(row),
    )
}

fn cable_lines(cables: &[CableRecord]) -> Vec<String> {
    let has_phy =
        |cable: &CableRecord| cable.effective_ber().is_some() || cable.modules().next().is_some();
    if !cables.iter().any(has_phy) {
        return lines_of(&CABLE_COLUMNS, cables.iter().map(cable_row));
    }
    let more_columns = [
        Column::number("BER"),
        Column::number("RX dBm"),
        Column::text("MODULE"),
    ];
    let row = |cable: &CableRecord| {
        let dimmest = cable
            .modules()
            .filter_map(Module::lowest_rx_power_dbm)
            .reduce(f64::min);
        let mut cells = cable_row(cable);
        cells.push(ber_cell(cable.effective_ber()));
        cells.push(or_dash(dimmest.map(|dbm| format!("{dbm:.1}"))));
        cells.push(or_dash(cable.modules().find_map(Module::label)));
        cells
    };
    lines_of(
        &[&CABLE_COLUMNS[..], &more_columns].concat(),
        cables.iter().map(row),
    )
}

pub(super) fn state_words(state: Availability, since: Option<Timestamp>) -> String {
    match since {
        Some(since) => format!("{state} since {}", local_time(since)),
        None => state.to_string(),
    }
}

fn host_row(host: &HostRecord) -> Vec<String> {
    let rates = host
        .links
        .iter()
        .filter_map(|it| it.link.rate_of(it.planes));
    let rates = rates.unique().join(", ");
    vec![
        host.name.clone(),
        state_words(host.state, host.down_since),
        or_dash(host.status),
        format!("{}/{}", host.links_up(), host.links.len()),
        or_dash((!rates.is_empty()).then_some(rates)),
        or_dash(host.unit),
        places_of(host),
    ]
}

/// As in `leaf-r[0-7] port 5`.
fn places_of(host: &HostRecord) -> String {
    let remotes = || host.links.iter().filter_map(|link| link.remote.as_ref());
    let switches = cut(&host.switches());
    let ports = remotes().filter_map(End::labelled_port);
    match ports.map(LabelledPort::in_words).all_equal_value() {
        Ok(port) => format!("{switches} {port}"),
        Err(_) => switches,
    }
}

fn switch_row(switch: &SwitchRecord) -> Vec<String> {
    vec![
        switch.short_name.clone(),
        switch.guid.to_string(),
        state_words(switch.state, switch.down_since),
        or_dash(switch.status),
        or_dash(switch.tier.as_ref()),
        or_dash(switch.unit),
        or_dash(switch.rail),
        format!(
            "{}/{}",
            switch.links_up,
            switch.links_up + switch.links_down
        ),
        cut(&fold_host_list(switch.hosts.iter().map(String::as_str))),
    ]
}

fn cable_row(cable: &CableRecord) -> Vec<String> {
    let [near, far] = &cable.ends;
    let errors = near.error_count().zip(far.error_count());
    vec![
        near.short_name.clone(),
        near.labelled_port().to_string(),
        far.short_name.clone(),
        far.labelled_port().to_string(),
        state_words(cable.link.state, cable.link.down_since),
        or_dash(cable.status),
        or_dash(cable.link.rate_of(cable.planes)),
        or_dash(cable.link.rail),
        or_dash(errors.map(|(near, far)| near.saturating_add(far))),
    ]
}
