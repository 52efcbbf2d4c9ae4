//! Running Graphviz, for the formats that ibmon does not draw itself.

use std::{
    io::{Seek, Write},
    process::Command,
};

use anyhow::{Result, anyhow, ensure};

/// `program` is a layout engine, such as `dot`.
pub(super) fn render(program: &str, flags: &[&str], dot: &[u8]) -> Result<Vec<u8>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(dot)?;
    input.rewind()?;
    let output = Command::new(program).args(flags).stdin(input).output();
    let output = output.map_err(|error| {
        anyhow!("cannot run Graphviz's {program}: {error}; install the graphviz package")
    })?;
    ensure!(
        output.status.success(),
        "{program} failed: {:.300}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
