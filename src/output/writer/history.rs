//! The writer that adds each snapshot to the history, which the charts are drawn from.

use std::sync::Arc;

use super::interface::{WriteResult, Writer};
use crate::{model::Fabric, state::history::History};

pub(crate) struct HistoryWriter(pub Arc<History>);

impl Writer for HistoryWriter {
    fn name(&self) -> String {
        "history".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        self.0.add(fabric).map_err(with_causes)?;
        Ok(())
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.0.forget(name);
        Ok(())
    }

    fn finish(&mut self) -> WriteResult {
        self.0.store_all().map_err(with_causes)?;
        Ok(())
    }
}

/// The error's message, followed by those of its causes.
fn with_causes(error: anyhow::Error) -> String {
    format!("{error:#}")
}
