//! The daemon's HTTP server: TLS, credentials, and the limits on clients.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    sync::Arc,
};

use flate2::read::GzDecoder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::harness::Sim;

const GUARDED_CONFIG: &str = "
    [http]
    tls_cert_file = 'cert'
    tls_key_file = 'key'
    username = 'me'
    password_file = 'secret'
    token_file = 'secret'
";

// Values of the `Authorization` header.
const NO_CREDENTIALS: &str = "";
const PART_OF_TOKEN: &str = "Bearer hunter";
const TOKEN: &str = "Bearer hunter2";
/// `me:hunter2`
const PASSWORD: &str = "Basic bWU6aHVudGVyMg==";

/// A client that trusts one certificate.
struct HttpsClient {
    agent: ureq::Agent,
    origin: String,
}

impl HttpsClient {
    fn new(address: &str, trusted_der: &[u8]) -> Self {
        let certificate = Certificate::from_der(trusted_der).to_owned();
        let roots = RootCerts::Specific(Arc::new(vec![certificate]));
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .tls_config(TlsConfig::builder().root_certs(roots).build())
            .build();
        Self {
            agent: config.new_agent(),
            origin: format!("https://{address}"),
        }
    }

    fn status_of_get(&self, path: &str, authorization: &str) -> u16 {
        let request = self.agent.get(format!("{}{path}", self.origin));
        let response = request.header("Authorization", authorization).call();
        response.unwrap().status().as_u16()
    }

    fn status_of_post(&self, path: &str, authorization: &str) -> u16 {
        let request = self.agent.post(format!("{}{path}", self.origin));
        let response = request.header("Authorization", authorization).send("");
        response.unwrap().status().as_u16()
    }
}

#[test]
fn tls_and_credentials_guard_everything_but_health() {
    let sim = Sim::small();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    sim.write("cert", identity.cert.pem());
    sim.write("key", identity.signing_key.serialize_pem());
    sim.write("secret", "hunter2\n");
    sim.write("ibmon.toml", GUARDED_CONFIG);
    let daemon = sim.daemon("--config ibmon.toml --log-level trace");
    daemon.process.logs("swept in");
    let client = HttpsClient::new(&daemon.address, identity.cert.der());

    assert_eq!(client.status_of_get("/metrics", NO_CREDENTIALS), 401);
    assert_eq!(client.status_of_get("/metrics", PART_OF_TOKEN), 401);
    assert_eq!(client.status_of_get("/metrics", TOKEN), 200);
    assert_eq!(client.status_of_get("/metrics", PASSWORD), 200);
    for path in ["/api/v1/fabrics", "/", "/ui/status", "/ui/events"] {
        assert_eq!(client.status_of_get(path, NO_CREDENTIALS), 401, "{path}");
        assert_eq!(client.status_of_get(path, TOKEN), 200, "{path}");
    }
    assert_eq!(client.status_of_get("/healthz", NO_CREDENTIALS), 200);
    assert_eq!(client.status_of_post("/metrics", TOKEN), 405);
    assert!(!daemon.process.log().contains("hunter2"));
}

#[test]
fn idle_clients_are_dropped_to_make_room() {
    let sim = Sim::small();
    sim.write(
        "ibmon.toml",
        "[http]\nmax_connections = 2\nclient_timeout = '300ms'",
    );
    let daemon = sim.daemon("--config ibmon.toml");
    daemon.snapshot_until(|_| true);
    let _first_idle_client = TcpStream::connect(&daemon.address).unwrap();
    let _second_idle_client = TcpStream::connect(&daemon.address).unwrap();

    let mut client = TcpStream::connect(&daemon.address).unwrap();
    let request = b"GET /metrics HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n";
    client.write_all(request).unwrap();
    let mut response = Vec::new();
    client.read_to_end(&mut response).unwrap();

    let metrics = io::read_to_string(GzDecoder::new(body_of(&response))).unwrap();
    assert!(metrics.contains("ibmon_port_state{"));
}

fn body_of(response: &[u8]) -> &[u8] {
    const END_OF_HEAD: &[u8] = b"\r\n\r\n";
    let head_length = response
        .windows(END_OF_HEAD.len())
        .position(|bytes| bytes == END_OF_HEAD)
        .unwrap();
    &response[head_length + END_OF_HEAD.len()..]
}
