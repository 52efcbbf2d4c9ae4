//! The writer against a scripted server, for the answers that a real one is hard to make give.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, mpsc},
    thread,
};

use flate2::read::GzDecoder;

use super::{InfluxWriter, batch::Batch, buffer::Buffer};
use crate::{
    app::testing::{Rig, World},
    output::writer::{InfluxConfig, Writer, WriterHealth},
};

struct Request {
    /// The request line and the headers, in lower case.
    head: String,
    points: Vec<String>,
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head_lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let head = head_lines.join("\n").to_lowercase();

    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let length = length.unwrap().parse().unwrap();
    let body = BufReader::new(GzDecoder::new(reader.take(length)));
    let points = body.lines().map(Result::unwrap).collect();
    Request { head, points }
}

struct Server {
    /// For a 1.x database on this server.
    config: InfluxConfig,
    requests: mpsc::Receiver<Request>,
}

/// Answers one request with each status, and then stops.
fn serve(statuses: &'static [u16]) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/prefix", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for status in statuses {
            let (mut stream, _address) = listener.accept().unwrap();
            let request = read_request(&stream);
            let headers = "connection: close\r\ncontent-length: 0\r\n";
            write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\n").unwrap();
            sender.send(request).unwrap();
        }
    });
    let config = InfluxConfig {
        url: url.parse().ok(),
        database: Some("ib".into()),
        ..InfluxConfig::default()
    };
    Server { config, requests }
}

fn new_health() -> Arc<WriterHealth> {
    Arc::new(WriterHealth::new("test".into()))
}

/// A writer that has been given a fabric of six ports.
fn writer_with_six_points(config: &InfluxConfig) -> InfluxWriter {
    let mut writer = InfluxWriter::new(config, new_health()).unwrap();
    let fabric = Rig::new(World::tree(1, 3, 0)).sweep();
    writer.write(&Arc::new(fabric)).unwrap();
    writer
}

#[test]
fn speaks_the_2x_write_api() {
    let server = serve(&[204]);
    let token_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token_file, "abc==\r\n").unwrap();
    let config = InfluxConfig {
        database: None,
        org: Some("h p&c".into()),
        bucket: Some("ib".into()),
        token_file: Some(token_file.path().into()),
        ..server.config
    };

    writer_with_six_points(&config).finish().unwrap();

    let Request { head, points } = server.requests.recv().unwrap();
    assert!(
        head.starts_with("post /prefix/api/v2/write?org=h+p%26c&bucket=ib http/1.1"),
        "{head}"
    );
    assert!(head.contains("authorization: token abc=="));
    assert!(head.contains("content-encoding: gzip"));
    assert_eq!(points.len(), 6);
}

#[test]
fn retries_splits_or_drops_as_the_status_says() {
    // Unavailable, then too large. Of the two halves, one is taken and one rejected.
    let server = serve(&[503, 413, 204, 400]);
    let mut writer = writer_with_six_points(&server.config);

    let requests = server.requests.iter();
    let sizes: Vec<_> = requests.map(|request| request.points.len()).collect();
    writer.finish().unwrap();

    assert_eq!(sizes, [6, 6, 3, 3]);
    let counts = writer.buffer.health.counts();
    assert_eq!(counts.failures, 2);
    assert_eq!(counts.dropped_points, 3);
}

#[test]
fn a_full_buffer_drops_its_oldest_and_counts_them() {
    // There is room for two batches of 10 bytes.
    let buffer = Buffer::new(25, new_health());
    for points in 1..=4 {
        buffer.push(Batch {
            gzipped: [0; 10].into(),
            points,
        });
    }
    assert_eq!(buffer.take().unwrap().points, 3);
    assert_eq!(buffer.health.counts().dropped_points, 1 + 2);
}
