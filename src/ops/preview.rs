//! `preview`: a dev server for the base and for each lane, as the lane's work is now.

use std::path::{Path, PathBuf};

use clap::ArgAction::SetTrue;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::outcome::{Completion, Conclusion};
use super::runs::Runs;
use super::settings_of;
use super::view::{PreviewView, addresses};
use crate::check::{CheckSpec, Packages, Previewer};
use crate::config::AUTO;
use crate::error::{Error, Problem, Result};
use crate::exec::{Context, default_jobs, listener, listens_everywhere};
use crate::git::Git;
use crate::lane::{ScratchFolder, Work, stop_previews, until_halted};
use crate::names::{LaneName, RunName, TreeId};
use crate::project::is_manifest;
use crate::store::{Lane, Preview, Run, Store};

#[derive(Debug, Default, Deserialize, Args)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PreviewArgs {
    /// The run's name or id; may be left out where there is only one
    pub run: Option<String>,
    /// Only these lanes; all of them by default
    #[arg(long = "lane", value_name = "LANE")]
    pub lanes: Option<Vec<String>>,
    /// End the servers
    #[arg(long, action = SetTrue)]
    pub stop: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Previewed {
    pub name: RunName,
    /// All that are running, the base's first.
    pub previews: Vec<PreviewView>,
    pub failures: Vec<Unserved>,
    /// The page that has them side by side.
    pub page: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unserved {
    /// Null for the base.
    pub lane: Option<LaneName>,
    pub error: Problem,
}

impl Conclusion for Previewed {
    fn completion(&self) -> Completion {
        match self.previews.is_empty() && !self.failures.is_empty() {
            true => Completion::Failed(Error::EveryLaneFailed.into()),
            false => Completion::done_if(self.failures.is_empty()),
        }
    }
}

pub fn preview(cx: &Context, args: PreviewArgs) -> Result<Previewed> {
    let run = Runs::of(cx)?.find(args.run.as_deref())?;
    let names = args.lanes.unwrap_or_default();
    let lanes = run.select(&names)?;
    let mut failures = Vec::new();
    if args.stop == Some(true) {
        stop_previews(cx, &run, (!names.is_empty()).then_some(&lanes[..]))?;
    } else {
        failures = until_halted(cx, &run, |cx| start(cx, &run, &lanes))?;
    }
    let previews = addresses(&run);
    let page = (!previews.is_empty()).then(|| ScratchFolder::page_of_previews(&cx.host, &run));
    Ok(Previewed { name: run.name.clone(), previews, failures, page })
}

fn start(cx: &Context, run: &Run, lanes: &[Lane]) -> Result<Vec<Unserved>> {
    let settings = settings_of(cx, run, &["setup", "preview"])?;
    let spec = CheckSpec::of(&settings, &run.cwd)?;
    let command = spec.preview.as_ref().map(|command| command.line.clone());
    let scratch = ScratchFolder::of_previews(cx, run)?;
    Runs::of(cx)?.reload_live(run)?;

    let git = Git::of(cx, run)?;
    let works = cx.parallel(default_jobs(), lanes, |cx, &lane| Work::of(&Git::of(cx, run)?, lane));
    let mut failures = Vec::new();
    let mut wanted = vec![(None, git.tree_of(&run.repo()?.base)?)];
    for (lane, work) in lanes.iter().zip(works) {
        match work {
            Ok(work) => wanted.push((Some(*lane), work.to)),
            Err(error) => failures.push(Unserved { lane: Some(lane.name.clone()), error: error.into() }),
        }
    }

    // One that still serves the same files stays as it is.
    let mut all = run.previews();
    let mut new = Vec::new();
    let mut ports = Store::of(&cx.host)?.free_ports(cx)?;
    for (lane, tree) in &wanted {
        let name = format!("preview-{:02}", lane.map_or(0, |lane| lane.index + 1));
        let old = all.extract_if(.., |old| old.name == name).next();
        let is_current = |old: &Preview| {
            old.tree == *tree && old.command == command && old.url.is_some() && listener(old.port).is_some()
        };
        let port = old.as_ref().map_or_else(|| ports.take(), |old| Ok(old.port))?;
        all.push(old.filter(is_current).unwrap_or_else(|| {
            new.push(name.clone());
            let lane = lane.map(|lane| lane.name.clone());
            Preview { lane, name, port, tree: tree.clone(), command: command.clone(), url: None }
        }));
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    run.write_previews(&all)?;
    drop(ports);

    cx.progress("Starting the servers");
    let previewer = Previewer::new(cx, scratch, spec)?;
    // A set-up of the user's own may do more than install.
    let may_borrow = settings.setup.as_ref().is_none_or(|line| line == AUTO);
    let starting = Vec::from_iter(all.iter_mut().filter(|preview| new.contains(&preview.name)));
    let errors = cx.parallel(starting.len(), starting, |cx, preview| {
        let packages = may_borrow.then(|| packages_for(&git, &preview.tree, &wanted)).flatten();
        let started = previewer.start(cx, preview, packages.as_ref()).map(|url| preview.url = Some(url));
        started.err().map(|error| Unserved { lane: preview.lane.clone(), error: error.into() })
    });
    failures.extend(errors.into_iter().flatten());
    all.retain(|preview| preview.url.is_some());
    run.write_previews(&all)?;
    if all.is_empty() {
        previewer.scratch().clear()?;
    }
    cx.check_cancelled()?;
    if all.is_empty() && failures.iter().all(|one| one.error == Error::NoPreview.into()) {
        return Err(Error::NoPreview);
    }
    if all.iter().any(|preview| listens_everywhere(preview.port)) {
        cx.notice("Other machines can reach these servers. Have `preview` listen on $HOST alone.".into());
    }
    Ok(failures)
}

/// Those of a lane that has installed what `tree` asks for. The checkout's are never lent, since a link could change them.
fn packages_for(git: &Git, tree: &TreeId, lanes: &[(Option<Lane>, TreeId)]) -> Option<Packages> {
    lanes.iter().find_map(|(lane, own)| {
        let lane = lane.as_ref()?;
        let is_real =
            |folder: &Path| lane.path().join(folder).symlink_metadata().is_ok_and(|found| found.is_dir());
        lane.run.start_folder().ancestors().find(|folder| is_real(&folder.join("node_modules")))?;
        let asks_the_same = git.edits(own, tree, &[]).ok()?.iter().all(|edit| !is_manifest(&edit.path));
        let files = asks_the_same.then(|| git.files_of(tree).ok())??;
        let manifests = files.iter().filter(|file| file.ends_with("package.json"));
        let folders =
            manifests.map(|file| file.with_file_name("node_modules")).filter(|folder| is_real(folder));
        Some(Packages { lane: lane.path(), folders: folders.collect() })
    })
}
