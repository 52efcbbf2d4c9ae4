//! The routes by which an operator tells the daemon something. The page never uses them.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Json,
    body::Bytes,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::{task::spawn_blocking, time::timeout};

use super::questions::error_response;
use crate::{
    model::{BadInstruction, Instruction, printable},
    output::writer::{Latest, LatestReader},
    state::{State, log_events},
};

/// The change is stored by then in any case.
const LONGEST_WAIT_FOR_SWEEP: Duration = Duration::from_secs(15);

/// It answers once a sweep has followed, so that the next question gets the new verdict.
pub(super) async fn take_change(
    state: Arc<Mutex<State>>,
    mut latest: LatestReader,
    body: Bytes,
) -> Response {
    let instruction: Instruction = match serde_json::from_slice(&body) {
        Ok(instruction) => instruction,
        Err(error) => {
            return error_response(
                StatusCode::BAD_REQUEST,
                &format!("that is no change: {error}"),
            );
        }
    };
    let by = printable(&instruction.by);
    let obeyed = spawn_blocking(move || {
        let mut state = state.lock();
        let now = SystemTime::now();
        let receipt = state.obey(&instruction, Timestamp::now())?;
        anyhow::Ok((receipt, now))
    });
    let (receipt, stored_at) = match obeyed.await.unwrap_or_else(|error| Err(error.into())) {
        Ok(obeyed) => obeyed,
        Err(error) if error.is::<BadInstruction>() => {
            return error_response(StatusCode::BAD_REQUEST, &error.to_string());
        }
        Err(error) => {
            return error_response(StatusCode::SERVICE_UNAVAILABLE, &format!("{error:#}"));
        }
    };
    log_events(&receipt.events);
    for silence in &receipt.silences {
        tracing::info!("{by} has added or removed silence {}", silence.id);
    }
    let has_followed = |latest: &Latest| {
        let mut fabrics = latest.values().map(|published| &published.fabric);
        fabrics.all(|fabric| fabric.is_unreachable() || fabric.time >= Some(stored_at))
    };
    timeout(LONGEST_WAIT_FOR_SWEEP, latest.wait_for(has_followed))
        .await
        .ok();
    Json(receipt).into_response()
}
