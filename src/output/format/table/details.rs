//! The page of `ibmon show`: what it is, its cables, its findings and what has happened to it.

use std::io::{self, Write};

use itertools::Itertools;

use super::{
    Colour, Column,
    colour::Tone,
    columns::{lines_of, or_dash},
    findings::write_finding,
    inventory::state_words,
    jobs::job_lines,
    physical::{HARDWARE_COLUMNS, PORT_COLUMNS, hardware_cells, port_cells, write_table},
    serials::write_life,
    units::scaled,
};
use crate::{
    model::{
        Hardware, LoggedEvent, count_of,
        inventory::{CableEnd, CableRecord, Details, HostRecord, SwitchRecord},
        local_time, printable,
    },
    output::format::work_words::take_out_lines,
};

const CABLE_COLUMNS: [Column; 9] = [
    Column::text("FROM"),
    Column::number("PORT"),
    Column::text("TO"),
    Column::number("PORT"),
    Column::text("STATE"),
    Column::text("RATE"),
    Column::number("RAIL"),
    Column::number("OUT"),
    Column::number("IN"),
];
const ERROR_COLUMNS: [Column; 5] = [
    Column::text("COUNTED AT"),
    Column::text("FACING"),
    Column::text("COUNTER"),
    Column::number("TOTAL"),
    Column::number("JUST NOW"),
];

pub(crate) fn write_details(
    details: &Details,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    for life in &details.serials {
        write_life(life, colour, out)?;
        writeln!(out)?;
    }
    let is_nothing_in_sight =
        details.hosts.is_empty() && details.switches.is_empty() && details.cables.is_empty();
    if is_nothing_in_sight && !details.serials.is_empty() {
        return Ok(());
    }
    let hosts = details.hosts.iter().map(host_line);
    for line in hosts.chain(details.switches.iter().map(switch_line)) {
        colour.line(out, Tone::Heading, &printable(&line))?;
    }
    if !details.hosts.is_empty() || !details.switches.is_empty() {
        writeln!(out)?;
    }
    if details.cables.is_empty() {
        writeln!(out, "No cable is known.")?;
    } else {
        colour.table(
            out,
            &lines_of(&CABLE_COLUMNS, details.cables.iter().map(cable_row)),
        )?;
        writeln!(out)?;
        write_take_outs(&details.cables, out)?;
        write_errors(&details.cables, colour, out)?;
    }
    write_physical(details, colour, out)?;
    if let Some(jobs) = details.jobs.as_deref().filter(|jobs| !jobs.is_empty()) {
        writeln!(out)?;
        colour.table(out, &job_lines(jobs))?;
    }

    for finding in &details.findings {
        write_finding(finding, colour, out)?;
    }
    if details.findings.is_empty() {
        writeln!(out, "No findings.")?;
    }
    match details.events.as_deref() {
        None => Ok(()),
        Some([]) => writeln!(out, "No recent events."),
        Some(events) => {
            writeln!(out)?;
            let columns = ["TIME", "EVENT", "WHAT"].map(Column::text);
            colour.table(out, &lines_of(&columns, events.iter().map(event_row)))
        }
    }
}

fn host_line(host: &HostRecord) -> String {
    let mut parts = vec![
        state_words(host.state, host.down_since),
        format!(
            "{} of {} up",
            host.links_up(),
            count_of(host.links.len(), "link")
        ),
    ];
    parts.extend(host.unit.map(|unit| format!("unit {unit}")));
    parts.extend(host.status.map(|status| format!("status {status}")));
    parts.extend(
        host.unfit_in_words()
            .map(|why| format!("unfit for jobs ({why})")),
    );
    format!("Host {}: {}", host.name, parts.join(", "))
}

fn switch_line(switch: &SwitchRecord) -> String {
    let links = count_of(switch.links_up + switch.links_down, "link");
    let mut parts = vec![
        state_words(switch.state, switch.down_since),
        format!("{} of {links} up", switch.links_up),
    ];
    parts.extend(switch.tier.clone());
    parts.extend(switch.unit.map(|unit| format!("unit {unit}")));
    parts.extend(switch.rail.map(|rail| format!("rail {rail}")));
    parts.push(format!("GUID {}", switch.guid));
    parts.extend(switch.lid.map(|lid| format!("LID {lid}")));
    parts.extend(switch.status.map(|status| format!("status {status}")));
    format!("Switch {}: {}", switch.short_name, parts.join(", "))
}

fn cable_row(cable: &CableRecord) -> Vec<String> {
    let [near, far] = &cable.ends;
    let sent_by = |end: &CableEnd| or_dash(end.transmit_bps.map(|bps| scaled(bps, "b/s")));
    vec![
        near.short_name.clone(),
        near.labelled_port().to_string(),
        far.short_name.clone(),
        far.labelled_port().to_string(),
        state_words(cable.link.state, cable.link.down_since),
        or_dash(cable.link.rate_of(cable.planes)),
        or_dash(cable.link.rail),
        sent_by(near),
        sent_by(far),
    ]
}

fn write_take_outs(cables: &[CableRecord], out: &mut dyn Write) -> io::Result<()> {
    for cable in cables {
        let Some(take_out) = &cable.take_out else {
            continue;
        };
        if cables.len() > 1 {
            writeln!(out, "{}:", printable(&cable.name))?;
        }
        for line in take_out_lines(take_out) {
            writeln!(out, "{}", printable(&line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_errors(cables: &[CableRecord], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Vec::new();
    for [near, far] in cables.iter().map(|cable| &cable.ends) {
        rows.extend(error_rows(near, far));
        rows.extend(error_rows(far, near));
    }
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let read = ends.filter(|end| end.errors.is_some()).count();
    let all = 2 * cables.len();
    if !rows.is_empty() {
        colour.table(out, &lines_of(&ERROR_COLUMNS, rows.into_iter()))?;
    } else if read > 0 {
        writeln!(out, "No errors are counted at {}.", count_of(read, "end"))?;
    }
    match read {
        0 => writeln!(out, "No counters were read."),
        _ if read < all => writeln!(out, "{} of the {all} ends could not be read.", all - read),
        _ => Ok(()),
    }
}

fn write_physical(details: &Details, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let mut ports = Vec::new();
    for end in details.cables.iter().flat_map(|cable| &cable.ends) {
        if end.phy.is_some() || end.module.is_some() {
            let name = end.to_string();
            ports.push(
                [
                    vec![name],
                    port_cells(end.phy.as_deref(), end.module.as_deref()),
                ]
                .concat(),
            );
        }
    }
    write_table("RECEIVED AT", &PORT_COLUMNS, ports, colour, out)?;

    let mut devices = Vec::new();
    let mut add_device = |name: String, hardware: &Option<Hardware>| {
        if hardware.is_some() {
            devices.push([vec![name], hardware_cells(hardware.as_ref())].concat());
        }
    };
    for link in details.hosts.iter().flat_map(|host| &host.links) {
        add_device(
            link.adapter
                .clone()
                .unwrap_or_else(|| link.guid.to_string()),
            &link.hardware,
        );
    }
    for switch in &details.switches {
        add_device(switch.short_name.clone(), &switch.hardware);
    }
    write_table("DEVICE", &HARDWARE_COLUMNS, devices, colour, out)
}

fn error_rows(end: &CableEnd, facing: &CableEnd) -> Vec<Vec<String>> {
    let row = |(counter, total): (&String, &u64)| {
        let rise = end
            .new_errors
            .as_ref()
            .map(|rises| rises.get(counter).copied().unwrap_or(0));
        let just_now = if end.saturated.contains(counter) {
            "stuck".to_owned()
        } else {
            or_dash(rise.map(|rise| format!("+{rise}")))
        };
        vec![
            end.to_string(),
            facing.to_string(),
            counter.clone(),
            total.to_string(),
            just_now,
        ]
    };
    end.errors.iter().flatten().map(row).collect_vec()
}

fn event_row(event: &LoggedEvent) -> Vec<String> {
    vec![
        local_time(event.time),
        event.kind.to_string(),
        event.summary_with_jobs(),
    ]
}
