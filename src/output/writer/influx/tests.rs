//! Against a scripted server, for the answers that a real one is hard to make give.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, mpsc},
    thread,
};

use super::{
    InfluxWriter,
    buffer::{Batch, Buffer},
};
use crate::{
    app::testing::{Rig, World},
    output::writer::{InfluxConfig, Writer, WriterHealth},
};

/// Each request's head, in lower case, and its points.
fn serve(statuses: &'static [u16]) -> (InfluxConfig, mpsc::Receiver<(String, Vec<String>)>) {
    let (listener, (sender, requests)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/prefix", listener.local_addr().unwrap())
        .parse()
        .ok();
    thread::spawn(move || {
        for (status, stream) in statuses.iter().zip(listener.incoming()) {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("content-length: "))
                .unwrap()
                .parse()
                .unwrap();
            let body = BufReader::new(flate2::read::GzDecoder::new(stream.by_ref().take(length)));
            let points = body.lines().map(Result::unwrap).collect();
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
            )
            .unwrap();
            sender.send((head, points)).unwrap();
        }
    });
    (
        InfluxConfig {
            url,
            database: Some("ib".into()),
            ..InfluxConfig::default()
        },
        requests,
    )
}

/// It has been given six ports.
fn started(config: &InfluxConfig) -> (InfluxWriter, Arc<WriterHealth>) {
    let health = Arc::new(WriterHealth::new("test".into()));
    let mut writer = InfluxWriter::new(config, health.clone()).unwrap();
    writer
        .write(&Arc::new(Rig::new(World::tree(1, 3, 0)).sweep()))
        .unwrap();
    (writer, health)
}

#[test]
fn speaks_the_2x_write_api() {
    let (config, requests) = serve(&[204]);
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "abc==\r\n").unwrap();
    let (org, bucket, token_file) = (
        Some("h p&c".into()),
        Some("ib".into()),
        Some(token.path().into()),
    );
    started(&InfluxConfig {
        database: None,
        org,
        bucket,
        token_file,
        ..config
    })
    .0
    .finish()
    .unwrap();
    let (head, points) = requests.recv().unwrap();
    assert!(
        head.starts_with("post /prefix/api/v2/write?org=h+p%26c&bucket=ib http/1.1"),
        "{head}"
    );
    assert!(head.contains("authorization: token abc==") && head.contains("content-encoding: gzip"));
    assert_eq!(points.len(), 6);
}

#[test]
fn retries_splits_or_drops_as_the_status_says() {
    let (config, requests) = serve(&[503, 413, 204, 400]);
    let (mut writer, health) = started(&config);
    let sizes: Vec<_> = requests.iter().map(|(_, points)| points.len()).collect();
    writer.finish().unwrap();
    assert_eq!(sizes, [6, 6, 3, 3]);
    assert_eq!(
        (health.counts().failures, health.counts().dropped_points),
        (2, 3)
    );
}

#[test]
fn a_full_buffer_drops_its_oldest_and_counts_them() {
    let buffer = Buffer::new(25, Arc::new(WriterHealth::new("test".into())));
    (1..=4).for_each(|points| {
        buffer.push(Batch {
            gzipped: [0; 10].into(),
            points,
        })
    });
    assert_eq!(
        (
            buffer.take().unwrap().points,
            buffer.health.counts().dropped_points
        ),
        (3, 3)
    );
}
