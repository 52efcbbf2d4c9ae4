use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::Arc,
};

use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::harness::Sim;

#[test]
fn tls_and_credentials_guard_everything_but_health() {
    let (sim, identity) = (
        Sim::small(),
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap(),
    );
    sim.write("cert", identity.cert.pem());
    sim.write("key", identity.signing_key.serialize_pem());
    sim.write("secret", "hunter2\n");
    let http = "tls_cert_file='cert'\ntls_key_file='key'\nusername='me'\npassword_file='secret'\ntoken_file='secret'";
    sim.write("ibmon.toml", format!("[http]\n{http}"));
    let daemon = sim.daemon("--config ibmon.toml --log-level trace");
    daemon.process.logs("swept in");

    let roots = RootCerts::Specific(Arc::new(vec![
        Certificate::from_der(identity.cert.der()).to_owned(),
    ]));
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false);
    let agent = config
        .tls_config(TlsConfig::builder().root_certs(roots).build())
        .build()
        .new_agent();
    let url = |path| format!("https://{}{path}", daemon.address);
    let status = |path, offer| {
        agent
            .get(url(path))
            .header("Authorization", offer)
            .call()
            .unwrap()
            .status()
            .as_u16()
    };
    let offers = [
        "",
        "Bearer hunter",
        "Bearer hunter2",
        "Basic bWU6aHVudGVyMg==",
    ];
    assert_eq!(
        offers.map(|offer| status("/metrics", offer)),
        [401, 401, 200, 200]
    );
    assert_eq!(
        [status("/api/v1/fabrics", ""), status("/healthz", "")],
        [401, 200]
    );
    assert_eq!(
        agent
            .post(url("/metrics"))
            .header("Authorization", offers[2])
            .send("")
            .unwrap()
            .status(),
        405
    );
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
    let [_idle, _idle_too, mut client] =
        [(); 3].map(|()| TcpStream::connect(&daemon.address).unwrap());
    client
        .write_all(b"GET /metrics HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n")
        .unwrap();
    let mut response = Vec::new();
    client.read_to_end(&mut response).unwrap();
    let body = &response[response
        .windows(4)
        .position(|four| four == b"\r\n\r\n")
        .unwrap()
        + 4..];
    assert!(
        std::io::read_to_string(flate2::read::GzDecoder::new(body))
            .unwrap()
            .contains("ibmon_port_state{")
    );
}
