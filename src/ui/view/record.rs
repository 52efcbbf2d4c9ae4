//! The record of a cable, by its serial, as `ibmon show SERIAL` has it.

use std::path::Path;

use serde::Serialize;

use crate::{
    model::Stay,
    output::format::table::{life_title, repair_lines},
    state::read_cable_lives,
};

#[derive(Debug, Serialize)]
pub(super) struct RecordView {
    pub serial: String,
    pub title: String,
    /// The oldest first.
    stays: Vec<Stay>,
    repairs: Vec<String>,
}

pub(super) fn record(directory: Option<&Path>, serial: &str) -> Option<RecordView> {
    let life = read_cable_lives(directory?, &[serial.to_owned()])
        .ok()?
        .pop()?;
    Some(RecordView {
        title: life_title(&life),
        repairs: repair_lines(&life),
        serial: life.serial,
        stays: life.stays,
    })
}
