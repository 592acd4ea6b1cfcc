//! `doctor`: what a launch depends on, each with its remedy.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::outcome::{Completion, Conclusion};
use crate::error::{At, Problem, Result};
use crate::exec::Context;
use crate::git::Git;
use crate::lane::require_sandbox;
use crate::store::Store;
use crate::tmux::Tmux;
use crate::{files, opencode, relay};

const PACKAGE: &str = "opencode-multi-model";

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnosis {
    pub checks: Vec<Checkup>,
}

impl Conclusion for Diagnosis {
    fn completion(&self) -> Completion {
        let failed: Vec<_> =
            self.checks.iter().filter(|check| check.level == Level::Failed).map(|check| check.name).collect();
        if failed.is_empty() {
            return Completion::Done;
        }
        let message = format!("A launch will not work until this is mended: {}.", failed.join(", "));
        Completion::Failed(Problem { code: "unhealthy".into(), message, hint: None })
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Finding"))]
pub struct Checkup {
    pub name: &'static str,
    pub level: Level,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Ok,
    Warning,
    Failed,
}

pub fn doctor(cx: &Context) -> Result<Diagnosis> {
    let git = || Git::new(cx, &cx.host.cwd).version();
    let opencode = || Ok(opencode::usable_version(cx, &cx.find("opencode")?)?.text);
    let mut opencode = finding("opencode", opencode());
    let is_first = opencode.level == Level::Ok && matches!(first_two_numbers(&opencode.detail), Some((1, _)));
    // Claude Code and Codex can race without it.
    if cx.host.locate("opencode").is_none() && !relay::installed(&cx.host).is_empty() {
        opencode.level = Level::Warning;
    }
    let checks = vec![
        at_least("git", (2, 39), git()),
        at_least("tmux", (3, 2), Tmux::new(cx, None).version()),
        opencode,
        finding("data folder", data_folder(cx)),
        finding("settings", settings(cx)),
        sandbox(cx),
        plugin_entry(cx, is_first)?,
    ];
    cx.check_cancelled()?;
    Ok(Diagnosis { checks })
}

fn finding(name: &'static str, result: Result<String>) -> Checkup {
    match result.map_err(Problem::from) {
        Ok(detail) => Checkup { name, level: Level::Ok, detail, remedy: None },
        Err(Problem { message, hint, .. }) => {
            let remedy = hint.or_else(|| Some(format!("Repair or reinstall {name}.")));
            Checkup { name, level: Level::Failed, detail: message, remedy }
        }
    }
}

fn at_least(name: &'static str, oldest: (u32, u32), version: Result<String>) -> Checkup {
    let found = finding(name, version);
    if found.level == Level::Ok && first_two_numbers(&found.detail).is_some_and(|version| version < oldest) {
        let remedy = Some(format!("Install {name} {}.{} or later.", oldest.0, oldest.1));
        return Checkup { level: Level::Failed, remedy, ..found };
    }
    found
}

fn first_two_numbers(text: &str) -> Option<(u32, u32)> {
    let mut numbers =
        text.split(|character: char| !character.is_ascii_digit()).filter_map(|number| number.parse().ok());
    numbers.next().zip(numbers.next())
}

fn data_folder(cx: &Context) -> Result<String> {
    let store = Store::of(&cx.host)?;
    let nearest = store.root().ancestors().find(|folder| folder.exists()).unwrap_or(store.root());
    tempfile::tempfile_in(nearest).at("write in", nearest)?;
    Ok(store.root().display().to_string())
}

fn settings(cx: &Context) -> Result<String> {
    let settings = super::settings_for(cx, &cx.host.cwd, &[])?;
    let said: Vec<_> =
        settings.sources.iter().map(|file| file.display().to_string()).chain(settings.notes).collect();
    Ok(if said.is_empty() { "none, which is fine".into() } else { said.join("; ") })
}

/// Only a warning, since a launch works without it.
fn sandbox(cx: &Context) -> Checkup {
    let found = finding("sandbox", require_sandbox(cx, &cx.host.cwd).map(|()| "lanes are confined".into()));
    Checkup { level: if found.level == Level::Ok { Level::Ok } else { Level::Warning }, ..found }
}

/// Only a warning, since the command works without the plugin. opencode 1 draws only for one in a second list.
fn plugin_entry(cx: &Context, has_second_list: bool) -> Result<Checkup> {
    let own = cx.host.opencode_config()?;
    let missing = |list: &str, what: &str| Checkup {
        name: "plugin",
        level: Level::Warning,
        detail: format!("not listed in {list}, so opencode does not offer {what}"),
        remedy: Some(format!(
            "Run `npm run setup` in your clone, or add \"plugin\": [\"{PACKAGE}\"] to {}.",
            own.join(list).display()
        )),
    };
    let listed = |list, variable| listing_us(cx, &own, list, variable);
    Ok(match listed("opencode", "OPENCODE_CONFIG") {
        None => missing("opencode.json", "the tool"),
        Some(_) if has_second_list && listed("tui", "OPENCODE_TUI_CONFIG").is_none() => {
            missing("tui.json", "/race and /lanes")
        }
        Some(file) => finding("plugin", Ok(format!("listed in {}", file.display()))),
    })
}

/// The first of opencode's files with this stem, or the one that the variable names, that has our plugin.
fn listing_us(cx: &Context, own: &Path, stem: &str, variable: &str) -> Option<PathBuf> {
    let folders = cx
        .host
        .cwd
        .ancestors()
        .flat_map(|folder| [folder.to_owned(), folder.join(".opencode")])
        .chain([own.to_owned()]);
    let candidates =
        folders.flat_map(|folder| ["json", "jsonc"].map(|ending| folder.join(stem).with_extension(ending)));
    let lists_us = |file: &PathBuf| {
        let text = files::read(file).ok().flatten().unwrap_or_default();
        let config: Value = crate::text::from_jsonc(&text);
        let entries = ["plugin", "plugins"].iter().filter_map(|key| config[key].as_array()).flatten();
        // An entry is a name or a path, alone or with its options.
        let mut names = entries
            .filter_map(|entry| [entry, &entry[0], &entry["package"]].into_iter().find_map(Value::as_str));
        names.any(|name| {
            name.contains(PACKAGE)
                || is_in_our_package(&file.with_file_name(name.trim_start_matches("file://")))
        })
    };
    candidates.chain(cx.host.var(variable).map(PathBuf::from)).find(lists_us)
}

fn is_in_our_package(path: &Path) -> bool {
    let manifest =
        path.ancestors().find_map(|folder| files::read_json::<Value>(&folder.join("package.json")));
    path.exists() && manifest.is_some_and(|manifest| manifest["name"] == PACKAGE)
}
