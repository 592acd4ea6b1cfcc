//! One tab, driven over the DevTools protocol. It has cookies and storage of its own, which go with it.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::evidence::TALLEST;
use crate::exec::{Context, Socket};
use crate::text::excerpt;

/// A dev server may compile a page when it is first asked for.
const TIME_TO_REPLY: Duration = Duration::from_secs(90);
/// A page that keeps a request open is never idle.
const TIME_TO_SETTLE: Duration = Duration::from_secs(5);
const MOST_RETAKES: usize = 5;
const MOST_ERRORS: usize = 10;
/// Pages that draw by chance would otherwise never look the same.
const SAME_LUCK: &str =
    "{ let seed = 1; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647; }";
/// The toolbars of Astro's and Nuxt's dev servers follow the colour scheme and show timings, which would pass
/// for the page's own differences.
const NO_TOOLBARS: &str = "{ const sheet = new CSSStyleSheet(); sheet.replaceSync('astro-dev-toolbar, \
#nuxt-devtools-container, devframes-onboard, devframes-dock-embedded { display: none !important }'); \
document.adoptedStyleSheets.push(sheet); }";
/// Ends animations, and gives the page's height once its fonts are there.
const STILL: &str = "document.fonts.ready.then(() => { for (const one of document.getAnimations()) \
try { one.finish() } catch { one.cancel() } return document.documentElement.scrollHeight })";
const STATE: &str =
    "[performance.getEntriesByType('navigation')[0]?.responseStatus, document.documentElement.scrollHeight]";

pub struct Tab<'a> {
    cx: &'a Context,
    socket: Socket,
    session: Value,
    calls: u64,
    /// The loads after which the network has fallen quiet.
    settled: Vec<Value>,
    /// What its console has reported, each once.
    pub errors: Vec<String>,
}

impl<'a> Tab<'a> {
    pub(super) fn open(cx: &'a Context, socket: Socket) -> Result<Self> {
        let mut tab =
            Self { cx, socket, session: Value::Null, calls: 0, settled: Vec::new(), errors: Vec::new() };
        let context = tab.call("Target.createBrowserContext", json!({ "disposeOnDetach": true }))?;
        let blank = json!({ "url": "about:blank", "browserContextId": context["browserContextId"] });
        let target = tab.call("Target.createTarget", blank)?["targetId"].take();
        tab.session =
            tab.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))?["sessionId"]
                .take();
        for domain in ["Page", "Runtime", "Log"] {
            tab.call(&format!("{domain}.enable"), json!({}))?;
        }
        tab.call("Page.setLifecycleEventsEnabled", json!({ "enabled": true }))?;
        for script in [SAME_LUCK, NO_TOOLBARS] {
            tab.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }))?;
        }
        Ok(tab)
    }

    /// Loads the page on a screen of this size, and returns a PNG of its whole height.
    pub fn picture(&mut self, url: &str, [width, height]: [u64; 2], is_dark: bool) -> Result<Vec<u8>> {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen)?;
        let scheme =
            json!({ "name": "prefers-color-scheme", "value": if is_dark { "dark" } else { "light" } });
        self.call("Emulation.setEmulatedMedia", json!({ "features": [scheme] }))?;
        let load = self.call("Page.navigate", json!({ "url": url }))?;
        if let Some(why) = load["errorText"].as_str().filter(|why| !why.contains("RESPONSE_CODE")) {
            return Err(failure(why));
        }
        let deadline = Instant::now() + TIME_TO_SETTLE;
        let mut has_time = !load["loaderId"].is_null();
        while has_time && !self.settled.contains(&load["loaderId"]) {
            has_time = self.hear(deadline)?.is_some();
        }

        // A script may still be drawing.
        let mut png = self.capture([width, height])?;
        for _ in 0..MOST_RETAKES {
            self.cx.sleep(Duration::from_millis(150))?;
            if std::mem::replace(&mut png, self.capture([width, height])?) == png {
                break;
            }
        }
        Ok(png)
    }

    /// The status with which the page came, and whether it is taller than its picture.
    pub fn state(&mut self) -> Result<(u16, bool)> {
        let asked = self.call("Runtime.evaluate", json!({ "expression": STATE, "returnByValue": true }))?;
        let [status, height] = [0, 1].map(|place| asked["result"]["value"][place].as_u64().unwrap_or(0));
        Ok((status as u16, height > TALLEST))
    }

    fn capture(&mut self, [width, height]: [u64; 2]) -> Result<Vec<u8>> {
        let still = json!({ "expression": STILL, "awaitPromise": true });
        let whole = self.call("Runtime.evaluate", still)?["result"]["value"].as_u64().unwrap_or(0);
        let clip =
            json!({ "x": 0, "y": 0, "width": width, "height": whole.clamp(height, TALLEST), "scale": 1 });
        let taken = self.call(
            "Page.captureScreenshot",
            json!({ "clip": clip, "captureBeyondViewport": whole > height }),
        )?;
        BASE64_STANDARD.decode(taken["data"].as_str().unwrap_or("")).map_err(failure)
    }

    fn send(&mut self, method: &str, params: Value) -> Result<u64> {
        self.calls += 1;
        let mut message = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.socket.send(&message).map(|()| self.calls)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(method, params)?;
        let deadline = Instant::now() + TIME_TO_REPLY;
        while let Some(mut message) = self.hear(deadline)? {
            if message["id"] == id {
                let refusal = message["error"]["message"].as_str().map(failure);
                return refusal.map_or(Ok(message["result"].take()), Err);
            }
        }
        Err(failure(format!("no answer in {} seconds", TIME_TO_REPLY.as_secs())))
    }

    fn hear(&mut self, deadline: Instant) -> Result<Option<Value>> {
        let Some(message) = self.socket.receive(self.cx, deadline)? else { return Ok(None) };
        let (event, about) = (message["method"].as_str().unwrap_or(""), &message["params"]);
        if event == "Page.lifecycleEvent" && about["name"] == "networkIdle" {
            self.settled.push(about["loaderId"].clone());
        } else if event == "Page.javascriptDialogOpening" {
            self.send("Page.handleJavaScriptDialog", json!({ "accept": false }))?;
        } else if let Some(error) = error_in(event, about)
            && self.errors.len() < MOST_ERRORS
            && !self.errors.contains(&error)
        {
            self.errors.push(error);
        }
        Ok(Some(message))
    }
}

fn failure(words: impl ToString) -> Error {
    Error::Command { action: "show the page".into(), words: words.to_string() }
}

/// Its first line.
fn error_in(event: &str, about: &Value) -> Option<String> {
    let text = |value: &Value| value["description"].as_str().or(value["value"].as_str()).map(String::from);
    let (thrown, entry) = (&about["exceptionDetails"], &about["entry"]);
    let error = match event {
        "Runtime.exceptionThrown" => {
            text(&thrown["exception"]).or(thrown["text"].as_str().map(String::from))?
        }
        "Runtime.consoleAPICalled" if about["type"] == "error" => {
            Vec::from_iter(about["args"].as_array()?.iter().filter_map(text)).join(" ")
        }
        "Log.entryAdded" if entry["level"] == "error" => {
            // The browser asks for the icon of its own accord.
            let url =
                Some(entry["url"].as_str().unwrap_or("")).filter(|url| !url.ends_with("/favicon.ico"))?;
            format!("{} {}", entry["text"].as_str()?, url.split('?').next()?)
        }
        _ => return None,
    };
    Some(excerpt(error.lines().next()?, 300))
}
