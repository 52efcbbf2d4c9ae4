//! A receiver of webhooks on loopback, which keeps what it accepts.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::Value;

#[derive(Default)]
struct Inbox {
    bodies: Vec<Value>,
    /// The header lines of every request, accepted or not.
    heads: Vec<Vec<String>>,
    rule: Option<Box<Rule>>,
}

/// From a body to the answer's status, and any further header lines.
type Rule = dyn FnMut(&Value) -> &'static str + Send;

const ACCEPTED: &str = "200 OK";

pub struct Webhook {
    pub url: String,
    inbox: Arc<Mutex<Inbox>>,
}

impl Webhook {
    pub const SECRET: &str = "s3cret-path";

    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/{}", listener.local_addr().unwrap(), Self::SECRET);
        let inbox = Arc::new(Mutex::default());
        let shared = Arc::clone(&inbox);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(&stream, &shared);
            }
        });
        Self { url, inbox }
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.inbox.lock().unwrap().bodies.clone()
    }

    pub fn heads(&self) -> Vec<Vec<String>> {
        self.inbox.lock().unwrap().heads.clone()
    }

    pub fn answer_by(&self, rule: impl FnMut(&Value) -> &'static str + Send + 'static) {
        self.inbox.lock().unwrap().rule = Some(Box::new(rule));
    }

    pub fn set_refusing(&self, is_refusing: bool) {
        self.answer_by(move |_| {
            if is_refusing {
                "503 Service Unavailable"
            } else {
                ACCEPTED
            }
        });
    }
}

fn answer(mut stream: &TcpStream, inbox: &Mutex<Inbox>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let headers: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = headers.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    })?;
    let body = serde_json::from_reader(reader.take(length)).ok()?;

    let mut inbox = inbox.lock().unwrap();
    inbox.heads.push(headers);
    let status = inbox.rule.as_mut().map_or(ACCEPTED, |rule| rule(&body));
    if status.starts_with(ACCEPTED) {
        inbox.bodies.push(body);
    }
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    )
    .ok()
}
