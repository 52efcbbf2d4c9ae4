//! Ports on loopback for the tests' servers, and asking those servers.

use std::{net::TcpListener, ops::Range};

/// Below the ports that the kernel hands out, which is also as high as Zabbix goes.
const SERVER_PORTS: Range<u16> = 20_000..32_000;

pub fn free_port() -> u16 {
    loop {
        let port = fastrand::u16(SERVER_PORTS);
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

pub struct Response {
    pub status: u16,
    pub body: String,
}

/// Sends a GET request. `None` if there was no answer.
pub fn fetch(url: &str, query: &[(&str, &str)]) -> Option<Response> {
    let request = ureq::get(url)
        .config()
        .proxy(None)
        .http_status_as_error(false)
        .build();
    let mut response = request.query_pairs(query.iter().copied()).call().ok()?;
    Some(Response {
        status: response.status().as_u16(),
        body: response.body_mut().with_config().read_to_string().ok()?,
    })
}
