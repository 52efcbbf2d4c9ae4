//! Arranging `--help` for a newcomer: commands by task, and tuning flags last.

use std::fmt::Write;

use clap::{Arg, Command};

struct Task {
    heading: &'static str,
    commands: &'static [&'static str],
}

const TASKS: [Task; 6] = [
    Task {
        heading: "Find what is wrong",
        commands: &[
            "check", "show", "top", "events", "trace", "routes", "audit", "sm",
        ],
    },
    Task {
        heading: "See what is there",
        commands: &["list", "map", "discover", "counters", "diff", "ports"],
    },
    Task {
        heading: "Monitor",
        commands: &["daemon", "zabbix", "plan"],
    },
    Task {
        heading: "Tell it what was done",
        commands: &["silence", "repaired", "forget"],
    },
    Task {
        heading: "Set up",
        commands: &["config", "names", "completions"],
    },
    Task {
        heading: "Get help",
        commands: &["report", "man"],
    },
];

/// Flags that few ever need.
const TUNING: [&str; 4] = ["timeout", "retries", "smp_window", "pma_window"];
const TUNING_HEADING: &str = "Tuning";

pub(super) fn arranged(root: Command) -> Command {
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}{}\n{{options}}{{after-help}}",
        commands_by_task(&root),
        heading(&root, "Options"),
    );
    root.help_template(template)
        .mut_subcommands(with_tuning_last)
}

fn heading(root: &Command, text: &str) -> String {
    let style = root.get_styles().get_header();
    format!("{style}{text}:{style:#}")
}

/// clap has only one heading for all subcommands.
fn commands_by_task(root: &Command) -> String {
    let mut text = String::new();
    for task in &TASKS {
        writeln!(text, "{}", heading(root, task.heading)).ok();
        for command in task
            .commands
            .iter()
            .filter_map(|name| root.find_subcommand(name))
        {
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            writeln!(text, "  {:<13}{about}", command.get_name()).ok();
        }
        text.push('\n');
    }
    text
}

/// Headings come in the order of their first flags, and changing a flag moves it to the end.
fn with_tuning_last(mut command: Command) -> Command {
    for id in TUNING {
        if command.get_arguments().any(|arg| arg.get_id() == id) {
            command = command.mut_arg(id, |arg: Arg| arg.help_heading(TUNING_HEADING));
        }
    }
    command.mut_subcommands(with_tuning_last)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use itertools::Itertools;

    use super::*;
    use crate::app::cli::Cli;

    #[test]
    fn every_command_is_under_one_task() {
        let root = Cli::command();
        let commands = root.get_subcommands().map(Command::get_name).sorted();
        let listed = TASKS
            .iter()
            .flat_map(|task| task.commands)
            .copied()
            .sorted();
        assert_eq!(commands.collect_vec(), listed.collect_vec());
    }

    #[test]
    fn tuning_flags_follow_the_common_ones() {
        let mut root = arranged(Cli::command());
        let help = root
            .find_subcommand_mut("check")
            .unwrap()
            .render_help()
            .to_string();
        let position = |flag| help.find(flag).unwrap();
        assert!(position("--from") < position("--url"));
        assert!(position("--url") < position("--smp-window"));
    }
}
