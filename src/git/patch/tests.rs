//! Patches that the real git and diff have written.

use std::sync::Arc;

use super::*;
use crate::exec::{Cancel, Command, Context, Log, System};
use crate::host::Host;

const NAMES: [&str; 7] = ["top", "src/one", "src/two", "src/b/three", "src/a name", "src/é", "b/top"];

struct Repository {
    cx: Context,
    home: tempfile::TempDir,
}

impl Repository {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let env = [("HOME", home.path().display().to_string()), ("PATH", std::env::var("PATH").unwrap())];
        let host = Host::new(home.path().join("work"), env.map(|(name, value)| (name.into(), value)).into());
        std::fs::create_dir(&host.cwd).unwrap();
        let log = Arc::new(Log::open(&host, |_| ()).unwrap());
        let repository =
            Self { cx: Context::new(host, Arc::new(System), log, Cancel::default(), |_| ()), home };
        repository.sh("git init -q; git config user.name T; git config user.email t@localhost");
        repository
    }

    fn sh(&self, script: &str) -> Vec<u8> {
        self.cx.run(Command::new("sh").args(["-ec", script])).unwrap().or_fail(script).unwrap().stdout
    }

    /// Edits, adds, moves or deletes a few files. Lines repeat, so that a misplaced hunk would apply.
    fn commit_at_random(&self, random: &mut fastrand::Rng, steps: usize) {
        for _ in 0..steps {
            let [file, other] =
                [(); 2].map(|()| self.home.path().join("work").join(random.choice(NAMES).unwrap()));
            let line = |random: &mut fastrand::Rng| {
                format!("{}\n", random.choice(["x", "y", "", "-- z", "+w"]).unwrap())
            };
            let text = files::read(&file).unwrap();
            let mut lines =
                Vec::from_iter(text.iter().flat_map(|text| text.split_inclusive('\n')).map(String::from));
            match random.u8(..6) {
                _ if text.is_none() => lines = Vec::from_iter((0..20).map(|_| line(random))),
                0 if !other.exists() => files::rename(&file, &other).unwrap(),
                1 => files::remove(&file).unwrap(),
                2 | 3 => drop(lines.remove(random.usize(..lines.len()))),
                _ => lines.insert(random.usize(..=lines.len()), line(random)),
            }
            if text.is_none() || file.exists() {
                files::create_folder(file.parent().unwrap()).unwrap();
                std::fs::write(file, lines.concat()).unwrap();
            }
        }
        self.sh("git add -A; git commit -q --allow-empty -m Change -m 'Why.'");
    }

    fn apply(&self, patch: &[u8], here: &str) -> Result<Applied, Refusal> {
        let git = Git::new(&self.cx, &self.cx.host.cwd);
        git.apply_patch(&git.tree_of("base").unwrap(), patch, here.as_ref()).unwrap()
    }
}

#[test]
fn a_history_saved_in_any_usual_way_gives_its_tree_or_is_refused() {
    const EXPORT: &str = "for side in base HEAD; do rm -rf ../$side; mkdir ../$side; git archive $side | tar -x -C ../$side; done; cd ..";
    let random = &mut fastrand::Rng::with_seed(34);
    for history in 0..12 {
        let repository = Repository::new();
        repository.commit_at_random(random, 6);
        repository.sh("git tag base");
        (0..3).for_each(|_| repository.commit_at_random(random, 2));
        let git = Git::new(&repository.cx, &repository.cx.host.cwd);
        for (script, may_be_refused) in [
            ("git diff base HEAD", false),
            ("git diff --no-prefix base HEAD", false),
            ("git diff --no-renames --src-prefix=i/ --dst-prefix=w/ base HEAD", false),
            ("git format-patch --stdout --cover-letter base", false),
            ("git format-patch --stdout --attach --no-prefix base", false),
            ("git format-patch --stdout base | sed 's/$/\r/'", false),
            (&format!("{EXPORT}; diff -ruN base HEAD || true"), false),
            (&format!("{EXPORT}; diff -ru base HEAD || true"), true),
            (&format!("{EXPORT}; diff -rNU0 base HEAD || true"), true),
            ("git diff -U0 base HEAD", true),
            ("git log -p base..", true),
        ] {
            let patch = repository.sh(script);
            let shown = format!("history {history}, {script}:\n{}", String::from_utf8_lossy(&patch));
            match repository.apply(&patch, "") {
                Ok(applied) => assert_eq!(applied.tree, git.tree_of("HEAD").unwrap(), "{shown}"),
                Err(refusal) => assert!(may_be_refused || patch.is_empty(), "{refusal:?} of {shown}"),
            }
        }
    }
}

#[test]
fn a_patch_is_placed_by_the_files_that_it_was_made_on_and_refused_where_it_is_cut() {
    let repository = Repository::new();
    repository.sh("mkdir src; seq 9 >src/n; seq 8 >n; git add -A; git commit -qm Base; git tag base");
    repository.sh("seq 9 | sed s/3/x/ >src/n; echo new >src/new; git add -A; git commit -qm Mend -m Why.");
    let wanted = Git::new(&repository.cx, &repository.cx.host.cwd).tree_of("HEAD").unwrap();
    let outcome = |script, here| {
        repository
            .apply(&repository.sh(script), here)
            .map(|applied| (applied.tree == wanted, applied.message))
    };
    assert_eq!(outcome("git diff --relative=src base", ""), Ok((true, None)));
    assert_eq!(outcome("git diff -U0 base", "src"), Ok((true, None)));
    assert_eq!(outcome("git format-patch --stdout base", ""), Ok((true, Some("Mend\n\nWhy.".into()))));
    assert_eq!(outcome("git diff --relative=src base -- src/new", "src"), Err(Refusal::Unplaced));
    assert_eq!(outcome("git diff -U0 base | grep -v ^index", ""), Err(Refusal::NoContext));
    assert_eq!(outcome("git diff base; echo +more", ""), Err(Refusal::Miscounted("+more".into())));
}

#[test]
fn a_patch_that_could_land_in_two_places_lands_in_the_right_one_or_is_refused() {
    let repository = Repository::new();
    let twice = "seq 9; seq 9";
    repository.sh(&format!("mkdir web; seq 20 >web/n; seq 21 >n; seq 5 >web/own; ({twice}) >twice"));
    repository.sh("git add -A; git commit -qm Base; git tag base");
    let git = Git::new(&repository.cx, &repository.cx.host.cwd);
    // `before` makes the author's files differ from the base's.
    let outcome = |before: &str, script: &str, here| {
        repository.sh("git reset -q --hard base");
        repository.sh(&format!("{before}; git commit -q --allow-empty -am Before"));
        let applied = repository.apply(&repository.sh(script), here)?;
        let edits = git.edits("base", &applied.tree, &[]).unwrap();
        Ok(Vec::from_iter(edits.iter().map(|edit| edit.path.display().to_string())).join(" "))
    };
    let series = "cd web; echo >new; git add .; git commit -qm One; echo 6 >>own; git commit -qam Two; \
        git format-patch -2 --relative --stdout";
    assert_eq!(outcome(":", series, ""), Ok("web/new web/own".into()));
    let edit = |file| format!("cd web; perl -pi -e s/^3$/x/ {file}; git diff --relative");
    assert_eq!(outcome("echo more >>web/n", &edit("n"), "web"), Err(Refusal::Unplaced));
    assert_eq!(outcome(":", &format!("{} | grep -v ^index", edit("own")), "web"), Ok("web/own".into()));
    let first_five = "perl -pi -e 's/5/x/ if $. == 5' twice; git diff";
    assert_eq!(outcome("seq 9 >twice", first_five, ""), Err(Refusal::FitsTwice("twice".into())));
    let loose = "perl -pi -e 's/^(2|19)$/x/' n; git diff | perl -pe 's/^@@ -16.*/@@ ... @@/'";
    assert_eq!(outcome(":", loose, ""), Err(Refusal::Miscounted("@@ ... @@".into())));
}
