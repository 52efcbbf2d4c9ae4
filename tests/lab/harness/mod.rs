//! Starting the real parts, and stopping them whatever happens. The benchmarks use it too.

mod background;
mod browser;
mod daemon;
mod desk;
mod guest;
mod http;
mod json;
mod kubernetes;
mod nginx;
mod paths;
mod run;
mod servers;
mod sim;
mod slurm;
mod wait;
mod webhook;

pub use background::Background;
pub use browser::Browser;
pub use daemon::Daemon;
pub use desk::{Desk, ibmon};
pub use guest::Guest;
pub use http::{fetch, free_port};
pub use json::{items, nodes, port};
pub use kubernetes::Kubernetes;
pub use nginx::Nginx;
pub use paths::{project, unpacked};
pub use run::{Ran, Run};
pub use servers::{Alertmanager, InfluxDb, Prometheus, VictoriaMetrics};
pub use sim::{Sim, fat_tree};
pub use slurm::Slurm;
pub use wait::{eventually, wait_until};
pub use webhook::Webhook;
