//! Rewrites the paths in a text, for folders that have moved.

use std::collections::BTreeMap;
use std::path::Path;

#[derive(Debug, Default)]
pub struct Relocation(BTreeMap<String, String>);

impl Relocation {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.0.insert(from.display().to_string().trim_end_matches('/').to_owned(), to.display().to_string());
    }

    /// Only whole paths count, and of two folders that begin one, the inner.
    pub fn apply(&self, text: &str) -> String {
        let is_in_name = |character: char| character.is_alphanumeric() || "._-~+@".contains(character);
        let mut done = 0;
        let mut moved = String::new();
        for (at, _) in text.match_indices('/') {
            let (before, rest) = text.split_at(at);
            let is_flag =
                before.rsplit(' ').next().is_some_and(|word| word.len() == 2 && word.starts_with('-'));
            let begins =
                |from: &str| rest.strip_prefix(from).is_some_and(|after| !after.starts_with(is_in_name));
            if at >= done
                && (is_flag || !before.ends_with(is_in_name))
                && let Some((from, to)) = self.0.iter().rfind(|(from, _)| begins(from))
            {
                moved.extend([&text[done..at], to]);
                done = at + from.len();
            }
        }
        moved + &text[done..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_relocated() {
        let mut relocation = Relocation::default();
        relocation.add("/a".as_ref(), "/a/new".as_ref());
        relocation.add("/a/env/".as_ref(), "/env".as_ref());
        assert_eq!(
            relocation.apply("/a /a/a '/a/env/bin' -I/a/include /ab /b/a /a.old"),
            "/a/new /a/new/a '/env/bin' -I/a/new/include /ab /b/a /a.old"
        );
    }
}
