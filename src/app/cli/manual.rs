//! `ibmon man`: one page, with a section for each subcommand.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;

pub(super) fn write(root: Command, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(root.clone().disable_help_subcommand(true));
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    writeln!(
        out,
        ".SH \"EXIT STATUS\"\n{}",
        root.get_after_help().unwrap_or_default()
    )?;
    writeln!(out, "check and diff have their own.")?;
    root.get_subcommands()
        .try_for_each(|command| write_section("ibmon", command, out))?;
    writeln!(
        out,
        ".SH \"SEE ALSO\"\nThe manual starts at /usr/share/doc/ibmon/README.md."
    )
}

fn write_section(parent: &str, command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let name = format!("{parent} {}", command.get_name());
    let bare = command
        .clone()
        .bin_name(&name)
        .disable_help_flag(true)
        .disable_help_subcommand(true);
    let (page, mut body) = (Man::new(bare), Vec::new());
    page.render_synopsis_section(&mut body)?;
    page.render_description_section(&mut body)?;
    if let Some(remark) = command.get_after_help() {
        writeln!(body, ".PP\n{remark}")?;
    }
    page.render_options_section(&mut body)?;
    let body = String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ");
    write!(out, ".SH \"{}\"\n{body}", name.to_uppercase())?;
    command
        .get_subcommands()
        .try_for_each(|inner| write_section(&name, inner, out))
}
