//! `--screenshot`: serves the base and each result in the check's workers, and has a browser look at them.

use std::sync::OnceLock;

use super::Comparer;
use super::base::Base;
use super::combine::Combiner;
use crate::browser::Browser;
use crate::check::can_serve;
use crate::digest;
use crate::error::{Error, Result};
use crate::evidence::{Circumstance, Look, Pairing, Picture, Role, SCREENS, Table};
use crate::exec::Context;
use crate::files;
use crate::git::Git;
use crate::project::is_visual;
use crate::verdict::Want;

const BROWSER: &str = "browser";

impl Comparer {
    pub(super) fn look(&mut self, cx: &Context, base: &Base, table: &Table) -> Result<Vec<Look>> {
        if self.checker.spec().screenshots.is_empty() {
            return Ok(Vec::new());
        }
        let looks = self.look_at_each(cx, base, table);
        self.checker.scratch().discard(BROWSER)?;
        let looks = looks?;
        if looks.iter().any(|look| look.failure.is_some())
            && let Some(setup) = self.checker.take_spare_setup()
        {
            self.circumstances.push(Circumstance::NeededSetUp(setup.line.clone()));
            return self.look(cx, base, table);
        }
        Ok(looks)
    }

    fn look_at_each(&self, cx: &Context, base: &Base, table: &Table) -> Result<Vec<Look>> {
        let (checker, scratch) = (&self.checker, self.checker.scratch());
        let paths = &checker.spec().screenshots;
        let combiner = Combiner { git: Git::of(cx, &base.run)?, base, table, spec: checker.spec() };
        let job = |side| combiner.job(&Want { pairing: Pairing::trusted(side), repeat: None }, false);
        let jobs = table.sides().map(job).collect::<Result<Vec<_>>>()?;

        let browser = OnceLock::new();
        let start = |cx| Browser::start(cx, &scratch.make_room(BROWSER)?, &scratch.claim(BROWSER, None).mark);
        let seen = checker.visit(cx, &jobs, paths, &|visiting, origin| {
            let browser = browser.get_or_init(|| start(cx)).as_ref();
            let browser = browser.map_err(|error| Error::Agent(error.to_string()))?;
            paths.iter().map(|path| self.look_at(visiting, browser, origin, path)).collect()
        })?;

        let mut looks = Vec::new();
        for (side, seen) in table.sides().zip(seen) {
            let failed = |path: &String, why: &String| Look {
                path: path.clone(),
                failure: Some(why.clone()),
                ..Look::default()
            };
            let own = seen.unwrap_or_else(|why| Vec::from_iter(paths.iter().map(|path| failed(path, &why))));
            looks.extend(
                own.into_iter().map(|look| Look { lane: side.map(|id| table.name(id).clone()), ..look }),
            );
        }
        Ok(looks)
    }

    fn look_at(&self, cx: &Context, browser: &Browser, origin: &str, path: &str) -> Result<Look> {
        let folder = self.checker.scratch().run.checks_folder();
        let mut look = Look { path: path.into(), ..Look::default() };
        files::create_folder(&folder)?;
        for (screen, is_dark) in SCREENS.into_iter().flat_map(|screen| [(screen, false), (screen, true)]) {
            // A page may remember its scheme, so each picture is a first visit.
            let mut tab = browser.new_tab(cx)?;
            let png = tab.picture(&format!("{origin}{path}"), screen, is_dark)?;
            let (status, is_cut) = tab.state()?;
            (look.status, look.is_cut) = (status, look.is_cut || is_cut);
            let file = format!("{}.png", digest::of(&png));
            if look.pictures.last().is_none_or(|light| light.file != file) {
                files::write(&folder.join(&file), png)?;
                look.pictures.push(Picture { width: screen[0], is_dark, file });
            }
            for error in tab.errors.iter().map(|error| self.checker.mask(&error.replace(origin, ""))) {
                if !look.errors.contains(&error) {
                    look.errors.push(error);
                }
            }
        }
        Ok(look)
    }

    /// Whether the lanes changed how a project looks that can be served.
    pub(super) fn is_worth_a_look(&self, base: &Base, table: &Table) -> bool {
        let mut sources = table.candidates.iter().flat_map(|one| one.paths(|file| file.role == Role::Source));
        sources.any(|file| is_visual(file))
            && (self.checker.spec().preview.is_some() || can_serve(&base.run.cwd))
    }
}
