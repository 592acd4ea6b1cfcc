//! `recover`: the user's files, branches and git settings as they were when watched lanes started.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::ArgAction::SetTrue;
use clap::{Args, ValueHint};
use serde::{Deserialize, Serialize};

use super::outcome::Conclusion;
use super::runs::Runs;
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files::{self, Folder, PathSet};
use crate::git::Git;
use crate::lane::AtLaunch;
use crate::names::{CommitId, RunName};
use crate::store::{self, Run};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RecoverArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Bring back this branch or tag
    #[arg(long = "ref", value_name = "NAME")]
    pub refs: Option<Vec<String>>,
    /// Bring back the repository's git settings
    #[arg(long, action = SetTrue)]
    pub settings: Option<bool>,
    /// Bring back these files and folders. With nothing named, everything is brought back
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Option<Vec<PathBuf>>,
    /// Put back the files and settings that the last recover wrote over
    #[arg(long, action = SetTrue, conflicts_with_all = ["paths", "refs", "settings"])]
    pub undo: Option<bool>,
    /// Say what would change, and change nothing
    #[arg(long, action = SetTrue)]
    pub dry_run: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Recovered {
    pub name: RunName,
    /// Relative to the checkout.
    pub files: Vec<PathBuf>,
    /// The branches that were made. One that has been rewritten stays, and gets another beside it.
    pub branches: Vec<String>,
    /// The same for tags.
    pub tags: Vec<String>,
    /// Whether the repository's git settings were put back.
    pub settings: bool,
    pub dry_run: bool,
}

impl Conclusion for Recovered {}

type Tips = BTreeMap<String, CommitId>;

/// A state of the user's files and settings that can be gone back to.
struct Earlier {
    paths: Vec<PathBuf>,
    files: Folder,
    settings: Folder,
}

pub fn recover(cx: &Context, args: RecoverArgs) -> Result<Recovered> {
    let runs = Runs::of(cx)?;
    let locked = runs.lock(&runs.find_any(args.run.as_deref())?)?;
    let run = locked.get();
    let at_launch = AtLaunch::of(&run).ok_or_else(|| Error::NothingToRecover(run.name.to_string()))?;
    let _checkout = runs.store.lock_checkouts(cx)?;
    let git = Git::of(cx, &run)?;
    let temporary = git.temporary_folder()?;
    let is_undo = args.undo == Some(true);
    let mut earlier = if is_undo {
        last_overwritten(&run)?
    } else {
        as_launched(&git, &at_launch, Folder(temporary.path().into()))?
    };

    let chosen: Vec<_> =
        args.paths.iter().flatten().map(|path| files::resolved(&cx.host.cwd.join(path))).collect();
    let named = args.refs.unwrap_or_default();
    let wants_all = chosen.is_empty() && named.is_empty() && args.settings != Some(true);
    let stored: Vec<_> = at_launch.branches.keys().chain(at_launch.tags.keys()).collect();
    if let Some(name) = named.iter().find(|name| !stored.contains(name)) {
        return Err(Error::BadArgument {
            what: "The name",
            problem: format!("{name:?} was no branch or tag of yours at the launch"),
            hint: "`multi-model recover --dry-run` lists what can be brought back.",
        });
    }
    let checkout = Folder(run.checkout().to_owned());
    earlier.paths.retain(|file| {
        let is_chosen = wants_all || chosen.iter().any(|path| checkout.path(file).starts_with(path));
        is_chosen && !checkout.agrees_with(&earlier.files, file)
    });
    let git_dir = Folder(run.repo()?.git_dir.clone());
    let mut settings = vec![PathBuf::from("config")];
    settings.retain(|file| {
        (wants_all || args.settings == Some(true))
            && earlier.settings.has(file)
            && !git_dir.agrees_with(&earlier.settings, file)
    });

    let dry_run = args.dry_run == Some(true);
    if !dry_run && earlier.paths.len() + settings.len() > 0 {
        let kept = overwritten_folder(&run).join(store::now().to_string());
        Folder(kept.join("files")).copy_from(&checkout, &earlier.paths)?;
        Folder(kept.join("git")).copy_from(&git_dir, &settings)?;
        earlier.paths.iter().cloned().collect::<PathSet>().write(&kept.join("paths"))?;
        checkout.make_like(&earlier.files, &earlier.paths)?;
        git_dir.make_like(&earlier.settings, &settings)?;
    }
    let is_wanted = |name: &String| !is_undo && (wants_all || named.contains(name));
    let mut branches = at_launch.branches.clone();
    let now = git.users_branches()?;
    for (name, then) in &at_launch.branches {
        let has_moved_on = || now.get(name).map_or(Ok(false), |tip| git.is_ancestor(then, tip));
        if !is_wanted(name) || now.get(name) == Some(then) || has_moved_on()? {
            branches.remove(name);
        }
    }
    let branches = bring_back(&git, "heads", branches, &now, dry_run)?;
    let (mut tags, now) = (at_launch.tags, git.tags()?);
    tags.retain(|name, then| is_wanted(name) && now.get(name) != Some(then));
    let tags = bring_back(&git, "tags", tags, &now, dry_run)?;
    Ok(Recovered {
        name: run.name.clone(),
        files: earlier.paths,
        branches,
        tags,
        settings: !settings.is_empty(),
        dry_run,
    })
}

/// The files that were uncommitted then or are now. Those that are new since are left out, and so stay.
fn as_launched(git: &Git, at_launch: &AtLaunch, files: Folder) -> Result<Earlier> {
    let then = Vec::from_iter(at_launch.uncommitted());
    let now = if at_launch.is_without_files { Vec::new() } else { git.uncommitted()? };
    git.export(&git.tree_of(&at_launch.head)?, &now, &files.0)?;
    files.copy_from(&at_launch.files(), &then)?;
    let paths: BTreeSet<_> = then.into_iter().chain(now).filter(|file| files.has(file)).collect();
    Ok(Earlier { paths: paths.into_iter().collect(), files, settings: at_launch.settings() })
}

fn overwritten_folder(run: &Run) -> PathBuf {
    run.own_folder().join("recovered")
}

fn last_overwritten(run: &Run) -> Result<Earlier> {
    let folder = files::list(&overwritten_folder(run))?.pop().ok_or(Error::BadArgument {
        what: "The run",
        problem: "has no recover to take back".into(),
        hint: "Leave out --undo.",
    })?;
    let paths = Vec::from_iter(PathSet::read(&folder.join("paths")));
    Ok(Earlier { paths, files: Folder(folder.join("files")), settings: Folder(folder.join("git")) })
}

/// No ref is ever moved, since the user may have moved it. Returns the names of those that were made.
fn bring_back(git: &Git, kind: &str, lost: Tips, now: &Tips, dry_run: bool) -> Result<Vec<String>> {
    let mut made = Vec::new();
    for (name, then) in lost {
        let name = if now.contains_key(&name) { format!("{name}-{}", then.short()) } else { name };
        if now.contains_key(&name) {
            continue;
        }
        if !dry_run {
            git.set_ref(&format!("refs/{kind}/{name}"), &then)?;
        }
        made.push(name);
    }
    Ok(made)
}
