//! The connection, by `$KUBECONFIG` or the pod's own account.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use kube::{
    Api, Client,
    api::{ApiResource, GroupVersionKind, Object},
};
use tokio::runtime::{Builder, Runtime};

/// It has a runtime of its own, so that a long list holds up none of the daemon's answers.
pub(crate) struct Cluster {
    pub(super) runtime: Runtime,
    client: Client,
    pub(super) timeout: Duration,
}

impl Cluster {
    /// It sends nothing yet. Each later request is given up after `timeout`.
    pub fn connect(timeout: Duration) -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        // The library's own words may quote the file, and so a token.
        let config = runtime.block_on(kube::Config::infer()).map_err(|_| {
            anyhow!("found no usable Kubernetes config; set KUBECONFIG, or run ibmon in a pod")
        })?;
        let client = runtime.block_on(async { Client::try_from(config) });
        Ok(Self {
            client: client
                .map_err(in_words)
                .context("cannot use the Kubernetes config")?,
            runtime,
            timeout,
        })
    }

    /// Of one kind of the core API, in all namespaces. Only what `Spec` and `Status` name is parsed.
    pub fn api<Spec: Clone, Status: Clone>(&self, kind: &str) -> Api<Object<Spec, Status>> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind));
        Api::all_with(self.client.clone(), &resource)
    }

    pub fn wait_for<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        let in_time = async { tokio::time::timeout(self.timeout, request).await };
        let answer = self.runtime.block_on(in_time).map_err(|_| {
            let timeout = humantime::format_duration(self.timeout);
            anyhow!("Kubernetes gave no answer in {timeout}; see whether its API server is up")
        })?;
        answer.map_err(in_words)
    }
}

pub(super) fn in_words(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!("Kubernetes refuses: {}", status.message),
        // These may quote what a credential plugin has printed.
        kube::Error::Auth(_) => anyhow!("cannot get the credentials that its config names"),
        other => {
            let error = anyhow!(other);
            let causes = error.chain().skip(1).map(ToString::to_string).dedup();
            let cause = causes.last().unwrap_or_else(|| error.to_string());
            anyhow!("cannot reach Kubernetes: {cause}")
        }
    }
}
