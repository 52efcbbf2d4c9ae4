//! Made-up jobs.

use std::sync::Arc;

use crate::model::{Job, expand_host_list};

/// `hosts` is a host list.
pub(crate) fn job(id: &str, hosts: &str) -> Arc<Job> {
    Arc::new(Job {
        id: id.into(),
        alias: None,
        user: "user1".to_owned(),
        name: format!("run{id}"),
        start: None,
        phase: Default::default(),
        hosts: expand_host_list(hosts).expect("a host list"),
    })
}
