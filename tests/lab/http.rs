//! The daemon's HTTP server: TLS, credentials, and the limits on clients.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    sync::Arc,
};

use flate2::read::GzDecoder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::harness::{Run, Sim};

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
    // `any:hunter2` and `any:hunter`, as a browser sends the token.
    assert_eq!(client.status_of_get("/", "Basic YW55Omh1bnRlcjI="), 200);
    assert_eq!(client.status_of_get("/", "Basic YW55Omh1bnRlcg=="), 401);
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
        "[http]\nmax_connections = 2\nclient_timeout = '1h'",
    );
    let daemon = sim.daemon("--config ibmon.toml");
    daemon.snapshot_until(|_| true);
    let starts = ["", "GET /heal", "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"];
    let _idle_clients = [starts; 2]
        .as_flattened()
        .iter()
        .map(|start| {
            let mut client = TcpStream::connect(&daemon.address).unwrap();
            client.write_all(start.as_bytes()).unwrap();
            client
        })
        .collect::<Vec<_>>();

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

#[test]
fn the_events_route_takes_all_that_the_command_does() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(2);
    sim.unlink("leaf0001", 2);
    sim.unlink("leaf0002", 1);
    daemon.json_until("/api/v1/events?kind=node_lost", |log| {
        log["events"][1].is_object()
    });
    let json_at = |query: &str| daemon.json_until(&format!("/api/v1/events?{query}"), |_| true);
    for (flags, query) in [
        (
            "node00005 --kind link_down,link_up",
            "match=node00005&kind=link_down,link_up",
        ),
        ("--since 2h --until 1h", "since=2h&until=1h"),
        ("--fabric ibsim0:1", "fabric=ibsim0:1"),
    ] {
        let printed = sim
            .ibmon(&format!("events {flags} --state-dir state --json"))
            .ok()
            .json();
        assert_eq!(json_at(query), printed);
    }
    let all = json_at("kind=link_down");
    assert_eq!(
        json_at("kind=link_down&limit=1")["events"],
        serde_json::json!([all["events"][1]])
    );
    crate::schemas::assert_fits("events-summary", &json_at("summary=true").to_string());
    for (query, status) in [
        ("kind=fall", 400),
        ("match=nobody", 404),
        ("fabric=other", 404),
        ("job=7", 404),
    ] {
        assert_eq!(
            daemon.fetch(&format!("/api/v1/events?{query}")).status,
            status,
            "{query}"
        );
    }
}
