//! Empties the buffer, oldest first, and backs off while the server will not take it.

use std::time::Duration;

use super::{
    buffer::Buffer,
    client::{Client, Remedy},
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);

/// Returns once the buffer is closed, and is empty or cannot be sent.
pub(super) fn run(client: &Client, buffer: &Buffer) {
    let health = &buffer.health;
    let mut pause = FIRST_PAUSE;
    while let Some(batch) = buffer.take() {
        if let Some(heir) = buffer.heir() {
            heir.push(batch);
            continue;
        }
        let is_last_try = buffer.is_closed();
        let Err(refusal) = client.post(&batch.gzipped) else {
            health.succeeded();
            pause = FIRST_PAUSE;
            continue;
        };
        if refusal.remedy == Remedy::Split
            && batch.points > 1
            && let Ok(halves) = batch.halves()
        {
            halves
                .into_iter()
                .rev()
                .for_each(|half| buffer.put_back(half));
            continue;
        }
        health.failed(&format!("{:?}", refusal.status), &refusal.message);
        match refusal.remedy {
            Remedy::Split | Remedy::Drop => {
                health.count(|counts| counts.dropped_points += batch.points)
            }
            Remedy::Retry(_) if is_last_try => {
                let unsent = batch.points
                    + std::iter::from_fn(|| buffer.take())
                        .map(|batch| batch.points)
                        .sum::<u64>();
                health.count(|counts| counts.dropped_points += unsent);
                tracing::warn!(
                    "writer {}: stopping with {unsent} points unsent",
                    health.name()
                );
            }
            Remedy::Retry(asked) => {
                buffer.put_back(batch);
                buffer.pause(asked.map_or(pause, |asked| asked.clamp(pause, LONGEST_RETRY_AFTER)));
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
    }
}
