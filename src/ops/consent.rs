//! The settings as far as the user has allowed them, and `allow`. A model that may edit files can write a
//! project's settings, and so can whoever wrote the repository.

use std::path::{Path, PathBuf};

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::config::{ProjectSetting, Settings};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::git::{Git, Repository};
use crate::store::{Run, Store};
use crate::text::{listed, yes_or_no};
use crate::{digest, files};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AllowArgs {
    /// For this run's project; that of this folder by default
    pub run: Option<String>,
    /// Say what the project asks for, and allow nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
    /// Only these, each as `key: value`, so that what is allowed is what the user was shown
    #[arg(skip)]
    pub only: Option<Vec<String>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Allowed {
    /// Those that had not been allowed before.
    pub wishes: Vec<ProjectSetting>,
    pub dry_run: bool,
}

impl Conclusion for Allowed {}

pub fn allow(cx: &Context, args: AllowArgs) -> Result<Allowed> {
    let folder = match &args.run {
        Some(run) => Runs::of(cx)?.find(Some(run))?.cwd.clone(),
        None => cx.host.cwd.clone(),
    };
    let mut allowed = Allowed { wishes: Vec::new(), dry_run: args.dry_run == Some(true) };
    Settings::load(&cx.host, &outside_lanes(cx, &folder)?, |file, asked| {
        allowed.wishes = not_yet_allowed(cx, file, asked)?;
        allowed
            .wishes
            .retain(|setting| args.only.as_ref().is_none_or(|only| only.contains(&setting.to_string())));
        if !allowed.dry_run {
            remember(cx, file, &allowed.wishes)?;
        }
        Ok(Vec::new())
    })?;
    Ok(allowed)
}

/// The settings for `folder`. The user is asked about the `used` keys; other settings that are new do not hold.
pub(super) fn settings_for(cx: &Context, folder: &Path, used: &[&str]) -> Result<Settings> {
    Settings::load(&cx.host, &outside_lanes(cx, folder)?, |file, asked| {
        // What is set up will be torn down, perhaps when nobody is there to ask.
        let is_used = |setting: &ProjectSetting| {
            used.contains(&&*setting.key) || (setting.key == "teardown" && used.contains(&"setup"))
        };
        let (new, mut refused): (Vec<_>, Vec<_>) =
            not_yet_allowed(cx, file, asked)?.into_iter().partition(is_used);
        if !new.is_empty() {
            refused.extend(settle(cx, file, new)?);
        }
        Ok(refused)
    })
}

pub(super) fn settings_of(cx: &Context, run: &Run, used: &[&str]) -> Result<Settings> {
    let settings = settings_for(cx, &run.cwd, used)?;
    Ok(if run.race.is_some() { settings.assuming_auto(&run.cwd) } else { settings })
}

/// Returns the asked that are not to hold.
fn settle(cx: &Context, file: &Path, asked: Vec<ProjectSetting>) -> Result<Vec<ProjectSetting>> {
    let refusal = Error::NotAllowed {
        file: file.to_owned(),
        asked: Vec::from_iter(asked.iter().map(|setting| format!("  {setting}"))).join("\n"),
    };
    match cx.ask(&format!("{refusal}\nAllow it, now and from now on? [y/N]"))? {
        Some(reply) if yes_or_no(&reply) == Some(true) => {
            remember(cx, file, &asked)?;
            return Ok(Vec::new());
        }
        Some(_) => return Err(refusal),
        None if cx.host.is_attended => return Err(refusal),
        None => {}
    }
    // A script has nobody to ask. It runs what is committed, as it would the project's npm scripts.
    let (commands, spending): (Vec<_>, Vec<_>) = asked.into_iter().partition(|setting| setting.is_command);
    if !commands.is_empty() && !are_committed(cx, file, &commands)? {
        return Err(refusal);
    }
    if !spending.is_empty() {
        let keys = listed(spending.iter().map(|setting| &setting.key));
        cx.notice(format!(
            "The project's settings for {keys} cost money, and are ignored until `multi-model allow`."
        ));
    }
    Ok(spending)
}

fn are_committed(cx: &Context, file: &Path, commands: &[ProjectSetting]) -> Result<bool> {
    let file = files::resolved(file);
    let Some(Repository { root, .. }) = file.parent().and_then(Repository::around) else { return Ok(false) };
    let committed = Git::new(cx, &root).file_at("HEAD", file.strip_prefix(&root).unwrap_or(&file))?;
    Ok(committed.is_some_and(|text| commands.iter().all(|setting| setting.is_in(&file, &text))))
}

fn not_yet_allowed(cx: &Context, file: &Path, mut asked: Vec<ProjectSetting>) -> Result<Vec<ProjectSetting>> {
    let store = Store::of(&cx.host)?;
    asked.retain(|setting| !mark_of(&store, file, setting).exists());
    Ok(asked)
}

fn remember(cx: &Context, file: &Path, asked: &[ProjectSetting]) -> Result<()> {
    let store = Store::of(&cx.host)?;
    files::create_private_folder(&store.allowed_folder())?;
    asked.iter().try_for_each(|setting| {
        files::write(&mark_of(&store, file, setting), format!("{}\n", file.display()))
    })
}

fn mark_of(store: &Store, file: &Path, setting: &ProjectSetting) -> PathBuf {
    store.allowed_folder().join(digest::of(&(
        files::resolved(file).to_string_lossy(),
        &setting.key,
        &setting.value,
    )))
}

/// An agent can edit its lane, so for a folder inside one the settings are those of the checkout
/// that the lane came from, which may be a lane in its turn.
fn outside_lanes(cx: &Context, folder: &Path) -> Result<PathBuf> {
    let store = Store::of(&cx.host)?;
    let mut folder = folder.to_owned();
    let mut passed = Vec::new();
    while let Some(name) = store.run_around(&folder).filter(|name| !passed.contains(name))
        && let Some(run) = store.load(&name)?
    {
        folder.clone_from(&run.cwd);
        passed.push(name);
    }
    Ok(folder)
}
