//! Just enough WebDriver to click and type in Chromium.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

const FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    /// Of the session, once there is one.
    url: String,
}

impl Browser {
    /// `None` if Chromium is not installed.
    pub fn open(page: &Path) -> Option<Browser> {
        if !crate::has_tool("chromium", "Chromium")
            || !crate::has_tool("chromedriver", "ChromeDriver")
        {
            return None;
        }
        let mut command = Command::new("chromedriver");
        let mut driver = command.arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(driver.stdout.as_mut().unwrap()).lines().find_map(|line| {
            let line = line.unwrap();
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
        });
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        let url = format!("http://127.0.0.1:{}/session", port.unwrap());
        let mut browser = Browser { driver, agent: agent.into(), url };

        // The page is ours, so its owner is who we are. Chromium has no sandbox for root.
        let is_root = page.metadata().unwrap().uid() == 0;
        let flags: Vec<_> = FLAGS.into_iter().chain(is_root.then_some("--no-sandbox")).collect();
        let wanted = json!({
            "goog:chromeOptions": { "args": flags },
            "goog:loggingPrefs": { "browser": "ALL" },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": format!("file://{}", page.display()) }));
        Some(browser)
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let mut response =
            self.agent.post(format!("{}{path}", self.url)).send(body.to_string()).unwrap();
        let value = serde_json::from_reader::<_, Value>(response.body_mut().as_reader());
        let value = value.unwrap()["value"].take();
        assert!(response.status().is_success(), "{path} {body}: {value}");
        value
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/{action}"), body);
    }

    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    /// Types over what the field has.
    pub fn enter(&self, selector: &str, text: &str) {
        let select_all_and_delete = "\u{e009}a\u{e000}\u{e003}";
        self.act(selector, "value", json!({ "text": format!("{select_all_and_delete}{text}") }));
    }

    /// The value of an expression, once the page has handled its pending events.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script =
            format!("requestAnimationFrame(() => setTimeout(() => arguments[0]({expression})))");
        self.post("/execute/async", json!({ "script": script, "args": [] }))
    }

    /// The text of each element that matches and can be seen.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!("{all}.filter(e => e.checkVisibility()).map(e => e.textContent)");
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Script errors, and whatever the page's policy has blocked.
    pub fn log(&self) -> Value {
        self.post("/se/log", json!({ "type": "browser" }))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // A test that has failed already should not fail again here.
        let _ = self.agent.delete(&self.url).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
