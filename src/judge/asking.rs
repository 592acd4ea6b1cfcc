//! Puts one question to the judge: in a clean copy of the base, within the cap, and never twice.

use std::path::{Path, PathBuf};

use super::Judge;
use super::question::ONCE_MORE;
use crate::agent::{Question, Reply};
use crate::error::{Error, Problem, Result};
use crate::files::{self, Folder, PathSet};
use crate::git::Git;
use crate::names::without_variant;
use crate::store::{Attachment, CacheEntry};
use crate::text::excerpt;
use crate::{opencode, relay};

impl Judge<'_> {
    /// A reply that cannot be read is asked for once more.
    pub(super) fn ask<T>(
        &mut self,
        text: &str,
        pictures: &[Attachment],
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Problem> {
        let entry = CacheEntry::of(&self.scratch.run, &(self.model, text, pictures));
        let known = if self.rerun { None } else { entry.read::<Reply>() };
        if let Some(known) = known
            && let Some(answer) = read(&known.text)
        {
            self.count(known.cost);
            return Ok(answer);
        }
        let mut reply = self.put(text, pictures)?;
        if read(&reply.text).is_none() {
            let first_cost = reply.cost;
            reply = self.put(&format!("{text}{ONCE_MORE}"), pictures)?;
            reply.cost = reply.cost.zip(first_cost).map(|(second, first)| first + second);
        }
        let answer = read(&reply.text).ok_or_else(|| Error::NoRanking(excerpt(&reply.text, 120)))?;
        entry.write_log(text)?;
        entry.write(&reply)?;
        Ok(answer)
    }

    pub(super) fn takes_images(&self) -> bool {
        let of_opencode = || {
            let mut catalogue =
                opencode::installed(self.cx).and_then(|opencode| opencode.catalogue(self.cx)).ok()?;
            catalogue.remove(without_variant(self.model))
        };
        let abilities = relay::for_model(self.model).map(|agent| agent.abilities()).or_else(of_opencode);
        abilities.is_some_and(|abilities| abilities.inputs.iter().any(|kind| kind == "image"))
    }

    fn count(&mut self, cost: Option<f64>) {
        if let Some(cost) = cost {
            *self.cost.get_or_insert_default() += cost;
        }
    }

    fn put(&mut self, text: &str, pictures: &[Attachment]) -> Result<Reply, Problem> {
        let cap = self.scratch.run.caps.dollars;
        let budget = cap.map(|cap| cap - self.cost.unwrap_or(0.0));
        if let Some(cap) = cap
            && budget <= Some(0.0)
        {
            return Err(Error::CapMet { cap: format!("${cap}"), flag: "--max-cost" }.into());
        }
        let folder = self.clean_copy()?;
        let question = Question { model: self.model, folder: &folder, text, pictures, budget };
        let mut reply = match relay::for_model(self.model) {
            Some(agent) => (agent.ask)(self.cx, &question)?,
            None => opencode::installed(self.cx)?.ask(self.cx, &question)?,
        };
        self.count(reply.cost);
        reply.error.take().map_or(Ok(reply), Err)
    }

    /// A repository of its own with the base's files and nothing else: no link, no secret, and no way to a lane.
    /// The project's untracked opencode settings may name the judge's provider, and go in the folder above.
    fn clean_copy(&mut self) -> Result<PathBuf> {
        if let Some(folder) = &self.folder {
            return Ok(folder.clone());
        }
        let run = &self.scratch.run;
        let above = self.scratch.make_room("judge")?;
        let folder = above.join("project");
        let git = Git::of(self.cx, run)?;
        let base = git.tree_of(&run.repo()?.base)?;
        let tracked = git.files_of(&base)?;
        git.export(&base, &tracked, &folder)?;
        for link in tracked.iter().map(|file| folder.join(file)).filter(|file| file.is_symlink()) {
            files::remove(&link)?;
        }
        Git::new(self.cx, &folder).init()?;

        let tracked: PathSet = tracked.into_iter().collect();
        let mut settings = Vec::new();
        for path in opencode::project_files(run.checkout(), Path::new(""))
            .into_iter()
            .filter(|path| files::stays_inside(path))
        {
            settings.extend(files::below(&run.checkout().join(&path)).map(|(file, _)| path.join(file)));
            settings.push(path);
        }
        settings.retain(|file| !tracked.covers(file));
        Folder(above).copy_from(&Folder(run.checkout().to_owned()), &settings)?;
        Ok(self.folder.insert(folder).clone())
    }
}
