//! The user's own browser: a headless one that takes pictures, and the one on their desktop.

mod tab;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use tab::Tab;

use crate::error::{Error, Result};
use crate::exec::{Command, Context, Socket};
use crate::files;
use crate::host::Host;
use crate::text::last_lines;

const PROGRAMS: [&str; 9] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
const FLAGS: [&str; 10] = [
    "--headless",
    "--remote-debugging-port=0",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
];
const TIME_TO_START: Duration = Duration::from_secs(60);

pub fn find(host: &Host) -> Result<PathBuf> {
    match host.var("CHROME_PATH") {
        Some(named) => host.locate(named),
        None => PROGRAMS.iter().find_map(|program| host.locate(program)),
    }
    .ok_or(Error::NoBrowser)
}

/// A headless browser that is running. Whoever started it ends it, by its mark.
pub struct Browser {
    address: SocketAddr,
    path: String,
}

impl Browser {
    /// `profile` is a folder with nothing in it, so that no page gets the user's cookies.
    pub fn start(cx: &Context, profile: &Path, mark: &str) -> Result<Self> {
        files::create_private_folder(profile)?;
        let log = profile.join("log");
        let command = Command::in_background(&log, mark, false).arg(find(&cx.host)?).args(FLAGS);
        // It refuses to start as root with its sandbox on.
        let command = command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        cx.run(command.arg(format!("--user-data-dir={}", profile.display())).arg("about:blank"))?;

        let began = Instant::now();
        while began.elapsed() < TIME_TO_START && Command::status_in_background(&log).is_none() {
            let written = files::read(&profile.join("DevToolsActivePort"))?.unwrap_or_default();
            if let Some((port, path)) = written.split_once('\n')
                && let Ok(port) = port.parse()
            {
                return Ok(Self { address: (Ipv4Addr::LOCALHOST, port).into(), path: path.trim().into() });
            }
            cx.sleep(Duration::from_millis(20))?;
        }
        let words = last_lines(&files::read(&log)?.unwrap_or_default());
        Err(Error::Command { action: "start the browser".into(), words })
    }

    pub fn new_tab<'a>(&self, cx: &'a Context) -> Result<Tab<'a>> {
        Tab::open(cx, Socket::open(self.address, &self.path)?)
    }
}

/// Opens the file where a user sits at a desktop, and says whether it did.
pub fn show(cx: &Context, file: &Path) -> bool {
    let host = &cx.host;
    let (opener, has_desktop) = match cfg!(target_os = "macos") {
        true => ("open", host.var("SSH_CONNECTION").is_none()),
        false => ("xdg-open", host.var("DISPLAY").or(host.var("WAYLAND_DISPLAY")).is_some()),
    };
    // xdg-open may last as long as the browser does.
    let open = Command::new("/bin/sh").args(["-c", r#""$@" >/dev/null 2>&1 &"#, "sh", opener]).arg(file);
    (cx.can_ask() || host.is_attended) && has_desktop && host.locate(opener).is_some() && cx.run(open).is_ok()
}
