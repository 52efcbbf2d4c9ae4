//! The running jobs, and the two tables that join them to the ports.
//!
//! No port's series has a job label: it would start a new series with every job. The label is
//! `job_id`, because Prometheus gives every series a `job` of its own.

use std::io;

use super::{
    encoder::{Encoder, Kind},
    labels::Labels,
};
use crate::model::{Fabric, JobRecord, JobState, JobTable, Status};

pub(super) fn write(
    table: &JobTable,
    fabrics: &[&Fabric],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let help = "Whether the scheduler's last list of jobs was read whole";
    encoder
        .family(Kind::Gauge, "ibmon_jobs_up", help)
        .add(&Labels::new(), table.gap.is_none())?;

    let running = || {
        table
            .records
            .iter()
            .filter(|record| record.state == JobState::Running)
    };
    let labels_of = |record: &JobRecord| Labels::new().text("job_id", &record.job.id);
    let mut family = encoder.family(Kind::Gauge, "ibmon_job_info", "A running job");
    for record in running() {
        family.add_info(
            &labels_of(record)
                .text("user", &record.job.user)
                .text("name", &record.job.name),
        )?;
    }
    let help = "A job's verdict, as the exit code of `ibmon check --job`";
    let mut family = encoder.family(Kind::Gauge, "ibmon_job_status", help);
    for record in running() {
        family.add(&labels_of(record), Status::nagios_code(record.status))?;
    }
    let mut family = encoder.family(
        Kind::Gauge,
        "ibmon_job_host_info",
        "A host of a running job",
    );
    for record in running() {
        for host in record.fabric_hosts.iter() {
            family.add_info(&labels_of(record).text("host", host))?;
        }
    }
    let mut family = encoder.family(
        Kind::Gauge,
        "ibmon_host_adapter_info",
        "The host of an adapter",
    );
    for fabric in fabrics {
        for node in fabric.topology.nodes() {
            if let Some(host) = fabric.plant().host_of(node.guid) {
                family.add_info(
                    &Labels::new()
                        .text("fabric", &fabric.name)
                        .plain("guid", node.guid)
                        .text("host", host),
                )?;
            }
        }
    }
    Ok(())
}
