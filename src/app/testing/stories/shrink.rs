//! Cutting a failing story down, by leaving out whatever it fails without (delta debugging).

use super::{
    play::play,
    story::{Step, Story},
};

/// Returns the short story in words, with the promise that it breaks.
pub(super) fn shrink(mut story: Story) -> String {
    while let Some(simpler) = simpler_stories(&story).find(|simpler| play(simpler).is_err()) {
        story = simpler;
    }
    story
        .steps
        .dedup_by(|later, earlier| match (earlier, *later) {
            (Step::Sweeps(count), Step::Sweeps(more)) if count.checked_add(more).is_some() => {
                *count += more;
                true
            }
            _ => false,
        });
    format!("{story}{}", play(&story).err().unwrap_or_default())
}

/// Those that lack the most come first.
fn simpler_stories(story: &Story) -> impl Iterator<Item = Story> + use<> {
    let mut stories = Vec::new();
    let with_steps = |steps: Vec<Step>| Story {
        steps,
        ..story.clone()
    };
    let mut length = story.steps.len();
    while length > 0 {
        for start in (0..=story.steps.len() - length).rev().step_by(length) {
            stories.push(with_steps(
                [&story.steps[..start], &story.steps[start + length..]].concat(),
            ));
        }
        length /= 2;
    }
    for (index, &step) in story.steps.iter().enumerate() {
        for simpler in simpler_steps(step) {
            let mut steps = story.steps.clone();
            steps[index] = simpler;
            stories.push(with_steps(steps));
        }
    }
    if !story.worn_cables.is_empty() {
        stories.push(Story {
            worn_cables: Vec::new(),
            ..story.clone()
        });
    }
    if story.reads_phy {
        stories.push(Story {
            reads_phy: false,
            ..story.clone()
        });
    }
    if story.resets_counters {
        stories.push(Story {
            resets_counters: false,
            ..story.clone()
        });
    }
    stories.into_iter()
}

fn simpler_steps(step: Step) -> Vec<Step> {
    match step {
        Step::Sweeps(count @ 2..) => vec![Step::Sweeps(count / 2), Step::Sweeps(count - 1)],
        Step::DuringSweep { change, .. } => vec![Step::Change(change), Step::Sweeps(1)],
        Step::ClearCounters { .. } | Step::KillAtReset => vec![Step::Sweeps(2)],
        Step::Kill { .. } | Step::Downtime { .. } => vec![Step::Restart, Step::Sweeps(1)],
        _ => Vec::new(),
    }
}
