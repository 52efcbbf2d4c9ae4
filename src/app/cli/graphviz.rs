//! Running Graphviz, for the formats that ibmon does not draw itself.

use std::{
    io::{Seek, Write},
    process::Command,
};

use anyhow::{Result, bail, ensure};

/// What `program`, a layout engine such as `dot`, makes of a graph in the DOT language.
pub(super) fn render(program: &str, flags: &[&str], dot: &[u8]) -> Result<Vec<u8>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(dot)?;
    input.rewind()?;
    let output = match Command::new(program).args(flags).stdin(input).output() {
        Ok(output) => output,
        Err(error) => {
            bail!("cannot run Graphviz's {program}: {error}; install the graphviz package")
        }
    };
    ensure!(
        output.status.success(),
        "{program} failed: {:.300}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
