//! Feeds the charts.

use std::sync::Arc;

use super::{WriteResult, Writer};
use crate::{model::Fabric, state::history::History};

pub(crate) struct HistoryWriter(pub Arc<History>);

impl Writer for HistoryWriter {
    fn name(&self) -> String {
        "history".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        Ok(self.0.add(fabric).map_err(|error| format!("{error:#}"))?)
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.0.forget(name);
        Ok(())
    }

    fn finish(&mut self) -> WriteResult {
        Ok(self.0.store_all().map_err(|error| format!("{error:#}"))?)
    }
}
