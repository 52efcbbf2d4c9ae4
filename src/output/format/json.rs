//! The snapshot format. What is unknown is left out: it is never 0 and never null.

use std::io::{self, Write};

use serde::{Serialize, Serializer, ser::SerializeMap};

use serde_json::{Value, json};

use super::{Snapshot, Time, by_node};
use crate::collect::Path;
use crate::model::{
    Counts, End, Fabric, LastRemote, Link, LinkModes, PortId, PortReading, Rate, Rates,
    SubnetManager,
};

const SCHEMA: u32 = 1;

pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a `dyn Write`.
    let mut out = io::BufWriter::with_capacity(64 << 10, out);
    serde_json::to_writer(&mut out, &Json(snapshot))?;
    writeln!(out)?;
    out.flush()
}

pub(crate) fn write_pretty(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Json(snapshot))?;
    writeln!(out)
}

/// The result of `ibmon sm`: a snapshot's fabrics without their nodes.
pub(crate) fn managers(fabrics: &[Fabric]) -> Value {
    let fabric = |fabric: &Fabric| {
        let managers = List(
            fabric
                .subnet_managers
                .iter()
                .map(|manager| Json((fabric, manager))),
        );
        json!({"name": fabric.name, "complete": fabric.is_complete(), "gaps": fabric.gaps, "subnet_managers": managers})
    };
    json!({"schema": SCHEMA, "fabrics": List(fabrics.iter().map(fabric))})
}

pub(crate) fn routes(fabric: &Fabric, routes: &[([End; 2], &Path)], is_from_tables: bool) -> Value {
    let (routes, basis) = (
        routes.iter().map(|route| Json((fabric, route))),
        if is_from_tables {
            "forwarding_tables"
        } else {
            "cabling"
        },
    );
    json!({"schema": SCHEMA, "fabric": fabric.name, "basis": basis, "gaps": fabric.gaps, "routes": List(routes)})
}

struct Json<T>(T);

/// An array that is made as it is written.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

fn unless_empty<I: Iterator + Clone>(items: I) -> Option<List<I>> {
    items.clone().next().map(|_| List(items))
}

/// Serializes `Json<$type>` as an object. A key marked `?` takes an `Option`, and is left out if that is `None`.
macro_rules! object {
    ($type:ty, |$value:pat_param| { $($key:literal $kind:tt $field:expr),+ $(,)? }) => {
        impl Serialize for Json<$type> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = &self.0;
                let mut map = serializer.serialize_map(None)?;
                $(object!(@entry map $key $kind $field);)+
                map.end()
            }
        }
    };
    (@entry $map:ident $key:literal : $field:expr) => { $map.serialize_entry($key, &$field)? };
    (@entry $map:ident $key:literal ? $field:expr) => {
        if let Some(field) = &$field {
            $map.serialize_entry($key, field)?;
        }
    };
}

object!(&Snapshot<'_>, |snapshot| {
    "schema": SCHEMA,
    "host" ? Some(snapshot.host).filter(|host| !host.is_empty()),
    "fabrics": List(snapshot.fabrics.iter().map(|&fabric| Json(fabric))),
});

object!(&Fabric, |fabric| {
    "name": fabric.name,
    "sources": fabric.sources,
    "time" ? fabric.time.map(Time),
    "discovered" ? fabric.discovered.map(Time),
    "partial" ? fabric.chosen.as_ref().map(|_| true),
    "complete": fabric.is_complete(),
    "gaps": fabric.gaps,
    "faults" ? unless_empty(fabric.faults.iter()),
    "subnet_managers": List(fabric.subnet_managers.iter().map(|manager| Json((*fabric, manager)))),
    "nodes": List(by_node(fabric).map(|ports| Json((*fabric, ports[0], ports)))),
});

object!((&Fabric, &SubnetManager), |(fabric, manager)| {
    "guid": manager.guid,
    "name" ? fabric.topology.known_name_of(manager.guid),
    "port_guid" ? manager.port_guid,
    "lid" ? manager.lid,
    "state" ? manager.state,
    "priority": manager.priority,
    "activity": manager.activity,
});

object!((&Fabric, PortReading<'_>, Vec<PortReading<'_>>), |(fabric, PortReading { node, .. }, ports)| {
    "guid": node.guid,
    "guid_is_port" ? node.guid_is_port.then_some(true),
    "type": node.kind,
    "name": node.name,
    "description" ? node.description,
    "system_guid" ? node.system_guid,
    "vendor_id" ? node.vendor_id,
    "device_id" ? node.device_id,
    "port_count" ? node.port_count,
    "enhanced_port0" ? node.enhanced_port0,
    "ports": List(ports.iter().map(|&port| Json((*fabric, port)))),
});

object!((&Fabric, PortReading<'_>), |(fabric, PortReading { port, reading, .. })| {
    "number": port.number,
    "guid" ? port.guid,
    "lid" ? port.lid,
    "lmc" ? Some(port.lmc).filter(|&lmc| lmc != 0),
    "state" ? port.state,
    "phys_state" ? port.phys_state,
    "width" ? port.width,
    "speed" ? port.speed,
    "data_rate_bps" ? port.data_rate_bps(),
    "supported" ? port.supported.map(Json),
    "enabled" ? port.enabled.map(Json),
    "remote" ? port.remote.map(|id| Json((id, fabric.topology.known_name_of(id.guid)))),
    "last_remote" ? port.lost_peer().map(Json),
    "time" ? reading.map(|reading| Time(reading.time)),
    "counters" ? reading.map(|reading| Json(&reading.counters)),
    "saturated" ? reading.and_then(|reading| unless_empty(reading.saturated.iter())),
    "totals" ? reading.and_then(|reading| reading.totals()).map(Json),
    "rates" ? reading.and_then(|reading| reading.rates.as_deref()).map(Json),
});

object!((&Fabric, &([End; 2], &Path)), |(fabric, ([from, to], path))| {
    "from": from,
    "to": to,
    "ending": path.ending(),
    "error" ? path.error(),
    "hops": List(path.links(&fabric.topology).map(|link| Json((*fabric, link.ends().map(|e| (e.node, e.port)))))),
});

object!((&Fabric, Link<'_>), |(fabric, [near, far])| {
    "from": End::port(*near),
    "to": End::port(*far),
    "width" ? near.1.width,
    "speed" ? near.1.speed,
    "from_counters" ? fabric.reading(near.0.port_id(near.1)).map(|reading| Json(&reading.counters)),
    "to_counters" ? fabric.reading(far.0.port_id(far.1)).map(|reading| Json(&reading.counters)),
});

object!((PortId, Option<&str>), |(id, name)| { "guid": id.guid, "port": id.port, "name" ? name });

object!(&LastRemote, |last| {
    "guid": last.id.guid,
    "port": last.id.port,
    "name": last.name,
    "type" ? last.is_switch.then_some("switch"),
    "since" ? last.since.map(Time),
});

object!(LinkModes, |modes| { "widths": List(modes.widths()), "speeds": List(modes.speeds()) });

impl Serialize for Json<&Counts> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter())
    }
}

impl Serialize for Json<&Rates> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("seconds", &self.0.seconds)?;
        for (rate, value) in self.0.iter() {
            map.serialize_entry(&rate, &value)?;
        }
        if let Some(rates) = unless_empty(Rate::all().filter(|&rate| self.0.is_lower_bound(rate))) {
            map.serialize_entry("lower_bounds", &rates)?;
        }
        if let Some(rises) = &self.0.rises {
            map.serialize_entry("new_errors", &Json(&**rises))?;
        }
        map.end()
    }
}
