//! Headless Chromium, driven through chromedriver by the WebDriver protocol.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Background, Desk, eventually, free_port, items};

/// The key under which WebDriver gives an element's id.
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

const CHROMIUM_FLAGS: [&str; 6] = [
    "--headless",
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--window-size=1500,1040",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// One browser window. It can reach nothing but loopback.
pub struct Browser {
    session_url: String,
    agent: ureq::Agent,
    _driver: Background,
    /// Chromium's profile and temporary files.
    _home: Desk,
}

impl Browser {
    pub fn new() -> Self {
        let home = Desk::with(&[]);
        let port = free_port();
        let mut command = Command::new("chromedriver");
        command
            .arg(format!("--port={port}"))
            .env("TMPDIR", home.path(""))
            .env("HOME", home.path(""));
        let driver = Background::start(&mut command, &home.path(""));

        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let driver_url = format!("http://127.0.0.1:{port}");
        eventually("chromedriver", || {
            agent.get(format!("{driver_url}/status")).call().ok()
        });
        Self {
            session_url: start_session(&agent, &driver_url),
            agent,
            _driver: driver,
            _home: home,
        }
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({"url": url}));
    }

    /// The value of a JavaScript expression, which may `await`. If it throws, WebDriver's error.
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!("return (async () => {expression})()");
        self.command("execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until a JavaScript expression is truthy.
    #[track_caller]
    pub fn until(&self, expression: &str) {
        let condition = format!("Boolean({expression})");
        eventually(expression, || (self.eval(&condition) == true).then_some(()));
    }

    /// Waits until a JavaScript expression has that value. A failure shows the values that it had.
    #[track_caller]
    pub fn until_equal(&self, expression: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        let what = format!("{expression} become {expected}");
        self.until_value(&what, expression, |value| *value == expected);
    }

    /// Waits until the first element that matches has those words in its text.
    #[track_caller]
    pub fn shows(&self, selector: &str, words: &str) {
        let text = format!("document.querySelector({})?.innerText", json!(selector));
        self.until_value(&format!("{words:?} in {selector}"), &text, |text| {
            text.as_str().is_some_and(|text| text.contains(words))
        });
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    /// Clicks at a point of the window, in CSS pixels.
    pub fn click_at(&self, x: i64, y: i64) {
        let steps = json!([
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]);
        let mouse = json!({"type": "pointer", "id": "mouse", "actions": steps});
        self.command("actions", json!({"actions": [mouse]}));
    }

    /// Puts two fingers down on either side of that point, and moves them to twice the distance.
    pub fn spread_fingers_at(&self, x: i64, y: i64) {
        let finger = |side: i64| {
            json!({
                "type": "pointer", "id": format!("finger{side}"), "parameters": {"pointerType": "touch"},
                "actions": [
                    {"type": "pointerMove", "x": x + 50 * side, "y": y},
                    {"type": "pointerDown", "button": 0},
                    {"type": "pointerMove", "x": x + 100 * side, "y": y, "duration": 200},
                    {"type": "pointerUp", "button": 0},
                ],
            })
        };
        self.command("actions", json!({"actions": [finger(-1), finger(1)]}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", json!({"text": text}));
    }

    pub fn resize(&self, width: u32, height: u32) {
        self.command("window/rect", json!({"width": width, "height": height}));
    }

    /// What has been logged since the last call: errors, failed requests and policy violations.
    pub fn console(&self) -> Vec<String> {
        let log = self.command("se/log", json!({"type": "browser"}));
        let entries = items(&log).iter();
        entries.map(|entry| entry["message"].to_string()).collect()
    }

    /// As PNG.
    #[allow(dead_code, reason = "only the benchmark of the page takes them")]
    pub fn screenshot(&self) -> Vec<u8> {
        let url = format!("{}/screenshot", self.session_url);
        let base64 = value_of(self.agent.get(url).call().unwrap());
        BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap()
    }

    fn command(&self, path: &str, body: Value) -> Value {
        post(&self.agent, &format!("{}/{path}", self.session_url), &body)
    }

    #[track_caller]
    fn until_value(&self, what: &str, expression: &str, is_wanted: impl Fn(&Value) -> bool) {
        let mut last = None;
        eventually(what, || {
            let value = self.eval(expression);
            if is_wanted(&value) {
                return Some(());
            }
            // The test runner shows this only if the test fails.
            if last.as_ref() != Some(&value) {
                println!("saw {value}");
            }
            last = Some(value);
            None
        });
    }

    /// Waits for the element. If the page replaces it in between, it is looked for again.
    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let locator = json!({"using": "css selector", "value": selector});
        eventually(selector, || {
            let found = self.command("element", locator.clone());
            let id = found[ELEMENT_KEY].as_str()?;
            let error = self.command(&format!("element/{id}/{action}"), body.clone());
            error.is_null().then_some(())
        });
    }
}

impl Drop for Browser {
    /// Ends the session, since killing chromedriver would leave Chromium running.
    fn drop(&mut self) {
        self.agent.delete(&self.session_url).call().ok();
    }
}

/// Starts Chromium, and returns the session's URL.
fn start_session(agent: &ureq::Agent, driver_url: &str) -> String {
    let capabilities = json!({
        "goog:chromeOptions": {"args": CHROMIUM_FLAGS},
        "goog:loggingPrefs": {"browser": "ALL"},
    });
    let request = json!({"capabilities": {"alwaysMatch": capabilities}});
    let session = post(agent, &format!("{driver_url}/session"), &request);
    let Some(id) = session["sessionId"].as_str() else {
        panic!("Chromium did not start: {session}");
    };
    format!("{driver_url}/session/{id}")
}

fn post(agent: &ureq::Agent, url: &str, body: &Value) -> Value {
    let request = agent.post(url).content_type("application/json");
    value_of(request.send(body.to_string()).unwrap())
}

/// WebDriver wraps every result, and every error, in `{"value": ...}`.
fn value_of(mut response: ureq::http::Response<ureq::Body>) -> Value {
    let text = response.body_mut().read_to_string().unwrap();
    let mut answer: Value = serde_json::from_str(&text).unwrap();
    answer["value"].take()
}
