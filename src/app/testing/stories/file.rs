//! Reading a story back from the words that it prints as.

use itertools::iproduct;

use super::{
    cast::CAST,
    story::{CHECKS_OF_CABLES, Change, Health, Process, Runner, Silence, Step, Story},
};

/// A story, and the alarms of its last verdict.
pub(super) struct StoryFile {
    pub story: Story,
    pub alarms: Vec<String>,
}

/// A line that starts with `#` is a comment, and one that starts with `=>` is an alarm.
pub(super) fn parse(text: &str) -> StoryFile {
    let lines = text.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let heading = lines.next().expect("a heading");
    let mut story = Story {
        runner: match numbers_in(heading).first() {
            Some(&seconds) => Runner::Cron {
                seconds: seconds.unsigned_abs(),
            },
            None => Runner::Daemon,
        },
        resets_counters: heading.contains("resets on"),
        reads_phy: heading.contains("--phy"),
        worn_cables: Vec::new(),
        steps: Vec::new(),
    };
    let mut alarms = Vec::new();
    for line in lines {
        if let Some(alarm) = line.strip_prefix("=> ") {
            alarms.push(alarm.to_owned());
        } else if let Some(name) = line.strip_suffix(" has gone down 254 times") {
            story
                .worn_cables
                .extend((0..CAST.cables.len()).find(|&it| CAST.cable_name(it) == name));
        } else {
            let mut steps = steps_with(numbers_in(line).first().copied().unwrap_or(0)).into_iter();
            let step = steps.find(|step| step.to_string() == line);
            story
                .steps
                .push(step.unwrap_or_else(|| panic!("no such step: {line}")));
        }
    }
    StoryFile { story, alarms }
}

fn numbers_in(line: &str) -> Vec<i64> {
    let words = line.split([' ', ',']);
    words.filter_map(|word| word.parse().ok()).collect()
}

/// Every step whose number, if it has one, is that.
fn steps_with(number: i64) -> Vec<Step> {
    let requests = number as u32;
    let minutes = number.unsigned_abs();
    let mut steps = vec![
        Step::Sweeps(number as u8),
        Step::Restart,
        Step::Kill { requests },
        Step::KillAtReset,
        Step::RunCounters,
        Step::ClockSteps { hours: number },
    ];
    for change in every_change() {
        steps.extend([Step::Change(change), Step::DuringSweep { change, requests }]);
    }
    steps.extend([true, false].map(|reboots| Step::Downtime { minutes, reboots }));
    let machines = 0..CAST.machines.len();
    steps.extend(
        machines
            .clone()
            .map(|machine| Step::ClearCounters { machine }),
    );
    let of_cables = iproduct!(0..CAST.cables.len(), CHECKS_OF_CABLES);
    let silences = of_cables
        .map(|(cable, check)| Silence::Cable { cable, check })
        .chain(machines.map(|machine| Silence::Host { machine }));
    steps.extend(
        iproduct!(silences, [true, false]).map(|(silence, is_so)| Step::Silence { silence, is_so }),
    );
    steps
}

fn every_change() -> Vec<Change> {
    let mut changes = Vec::from([true, false].map(|is_so| Change::Lossy { is_so }));
    for (cable, is_so) in iproduct!(0..CAST.cables.len(), [true, false]) {
        changes.extend([
            Change::Plugged { cable, is_so },
            Change::Bounce { cable },
            Change::Narrow { cable, is_so },
            Change::Noisy { cable, is_so },
            Change::Congested { cable, is_so },
            Change::Refused { cable, is_so },
            Change::Dim { cable, is_so },
            Change::Replaced { cable },
        ]);
    }
    for machine in 0..CAST.machines.len() {
        let healths = [
            Health::Sound,
            Health::CountersSilent,
            Health::Hung,
            Health::Dropping,
        ];
        changes.extend(healths.map(|health| Change::Health { machine, health }));
        changes.extend([true, false].map(|is_so| Change::Powered { machine, is_so }));
    }
    for manager in 0..CAST.managers.len() {
        let processes = [Process::Running, Process::Busy, Process::Stopped];
        changes.extend(processes.map(|process| Change::Manager { manager, process }));
    }
    changes
}
