use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Background, Desk, eventually, free_port, get, items};

/// Chromium, through WebDriver. It can reach nothing but loopback.
pub struct Browser {
    session: String,
    _driver: Background,
    _desk: Desk,
}

fn post(url: &str, body: &Value) -> Value {
    let request = ureq::post(url)
        .config()
        .proxy(None)
        .http_status_as_error(false)
        .build();
    let text = request
        .content_type("application/json")
        .send(body.to_string())
        .unwrap()
        .body_mut()
        .read_to_string()
        .unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["value"].take()
}

impl Browser {
    pub fn new() -> Self {
        let (desk, port) = (Desk::with(&[]), free_port());
        let driver = Background::start(
            Command::new("chromedriver")
                .arg(format!("--port={port}"))
                .env("TMPDIR", desk.path(""))
                .env("HOME", desk.path("")),
            &desk.path(""),
        );
        let url = format!("http://127.0.0.1:{port}");
        eventually("chromedriver", || get(&format!("{url}/status"), &[]));
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--window-size=1500,1040",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let wishes =
            json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "ALL"}});
        let started = post(
            &format!("{url}/session"),
            &json!({"capabilities": {"alwaysMatch": wishes}}),
        );
        Self {
            session: format!(
                "{url}/session/{}",
                started["sessionId"]
                    .as_str()
                    .unwrap_or_else(|| panic!("{started}"))
            ),
            _driver: driver,
            _desk: desk,
        }
    }

    fn send(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), &body)
    }

    pub fn open(&self, url: &str) {
        self.send("url", json!({"url": url}));
    }

    /// The expression may await.
    pub fn eval(&self, expression: &str) -> Value {
        self.send(
            "execute/sync",
            json!({"script": format!("return (async () => {expression})()"), "args": []}),
        )
    }

    #[track_caller]
    pub fn until(&self, expression: &str) {
        eventually(expression, || {
            (self.eval(&format!("Boolean({expression})")) == true).then_some(())
        });
    }

    #[track_caller]
    pub fn shows(&self, selector: &str, words: &str) {
        self.until(&format!(
            "document.querySelector({}).innerText.includes({})",
            json!(selector),
            json!(words)
        ));
    }

    /// An element that is replaced in between is looked for again.
    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        eventually(selector, || {
            let found = self.send(
                "element",
                json!({"using": "css selector", "value": selector}),
            );
            let id = found["element-6066-11e4-a52e-4f735466cecf"].as_str()?;
            self.send(&format!("element/{id}/{action}"), body.clone())
                .is_null()
                .then_some(())
        });
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.act(selector, "value", json!({"text": text}));
    }

    pub fn console(&self) -> Vec<String> {
        items(&self.send("se/log", json!({"type": "browser"})))
            .iter()
            .map(|entry| entry["message"].to_string())
            .collect()
    }

    /// As PNG.
    pub fn screenshot(&self) -> Vec<u8> {
        let answer: Value =
            serde_json::from_str(&get(&format!("{}/screenshot", self.session), &[]).unwrap().1)
                .unwrap();
        BASE64_STANDARD
            .decode(answer["value"].as_str().unwrap())
            .unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        ureq::delete(&self.session)
            .config()
            .proxy(None)
            .build()
            .call()
            .ok();
    }
}
