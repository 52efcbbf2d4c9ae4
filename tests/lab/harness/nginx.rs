//! A real nginx, as a reverse proxy on loopback.

use std::process::Command;

use super::{Background, Desk, eventually, fetch, free_port, unpacked};

pub struct Nginx {
    _process: Background,
    pub url: String,
    pub desk: Desk,
}

impl Nginx {
    /// `locations` is the inside of its `server` block.
    pub fn start(locations: &str) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path tmp;"));
        let config = format!(
            "daemon off; master_process off; pid pid; error_log stderr; events {{}}\n\
             http {{ access_log off; {} server {{ listen {address}; {locations} }} }}",
            temporary.concat()
        );
        let desk = Desk::with(&[("nginx.conf", &config)]);
        let mut command = Command::new(unpacked("nginx"));
        command
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(desk.root());
        let process = Background::start(&mut command, desk.root());
        let url = format!("http://{address}");
        eventually("nginx", || fetch(&url, &[]));
        Self {
            _process: process,
            url,
            desk,
        }
    }
}
