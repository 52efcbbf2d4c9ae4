//! `ibmon man`: one manual page, with a section for each subcommand.
//!
//! The page is in roff, where `.SH` starts a section, `.SS` a subsection and `.PP` a paragraph.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;

pub(super) fn write(root: &Command, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(root.clone().disable_help_subcommand(true));
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;

    writeln!(out, ".SH \"EXIT STATUS\"")?;
    writeln!(out, "{}", root.get_after_help().unwrap_or_default())?;
    writeln!(out, "check and diff have their own.")?;

    for command in root.get_subcommands() {
        write_section("ibmon", command, out)?;
    }

    writeln!(out, ".SH \"SEE ALSO\"")?;
    writeln!(out, "The manual starts at /usr/share/doc/ibmon/README.md.")
}

/// Writes the section of `command`, and then those of its own subcommands.
fn write_section(parent_name: &str, command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let name = format!("{parent_name} {}", command.get_name());
    let without_help = command
        .clone()
        .bin_name(&name)
        .disable_help_flag(true)
        .disable_help_subcommand(true);
    let page = Man::new(without_help);
    let mut body = Vec::new();
    page.render_synopsis_section(&mut body)?;
    page.render_description_section(&mut body)?;
    if let Some(remark) = command.get_after_help() {
        writeln!(body, ".PP\n{remark}")?;
    }
    page.render_options_section(&mut body)?;

    // What would be the sections of a page of its own are subsections here.
    let body = String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ");
    write!(out, ".SH \"{}\"\n{body}", name.to_uppercase())?;

    for subcommand in command.get_subcommands() {
        write_section(&name, subcommand, out)?;
    }
    Ok(())
}
