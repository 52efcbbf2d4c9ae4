//! What `ibmon plan` prints: each sampler's share of the ports, and how far away they are.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::files::PlanFiles;
use crate::{
    output::format::table::{Colour, Column, align_columns},
    tools::plan::Plan,
};

/// One sampler's part of the work.
#[derive(Serialize)]
struct Share<'a> {
    name: &'a str,
    ports: usize,
    mean_hops: f64,
    file: String,
}

pub(super) struct Summary<'a> {
    fabric_name: &'a str,
    plan: &'a Plan<'a>,
    shares: Vec<Share<'a>>,
}

impl<'a> Summary<'a> {
    pub fn new(fabric_name: &'a str, plan: &'a Plan<'a>, files: &PlanFiles) -> Self {
        let mut shares = Vec::new();
        for (index, sampler) in plan.samplers.iter().enumerate() {
            shares.push(Share {
                name: &sampler.name,
                ports: plan.load(index),
                mean_hops: plan.mean_hops_of(index),
                file: files.port_list_path(sampler),
            });
        }
        Self {
            fabric_name,
            plan,
            shares,
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "schema": 1,
            "fabric": self.fabric_name,
            "samplers": self.shares,
            "mean_hops": self.plan.mean_hops(),
        })
    }

    pub fn write_table(&self, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
        let columns = [
            Column::text("SAMPLER"),
            Column::number("PORTS"),
            Column::number("MEAN HOPS"),
            Column::text("FILE"),
        ];
        let rows = self.shares.iter().map(|share| {
            vec![
                share.name.to_owned(),
                share.ports.to_string(),
                format!("{:.2}", share.mean_hops),
                share.file.clone(),
            ]
        });
        colour.table(out, &align_columns(&columns, rows))?;

        let hops = self.plan.mean_hops();
        writeln!(
            out,
            "Fabric {}: {:.2} hops on average; round robin would give {:.2}, \
             and the nearest sampler for all {:.2}",
            self.fabric_name, hops.plan, hops.round_robin, hops.nearest
        )
    }
}
