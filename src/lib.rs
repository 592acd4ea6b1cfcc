//! Lets several models try one task in opencode, each in its own git worktree and tmux window.
//!
//! Modules are listed from the top layer down, and import only from groups below their own.

pub mod node;

mod cli;

mod browser;
mod call;

mod render;

mod ops;

mod check;
mod judge;

mod lane;

mod git;
mod opencode;
mod relay;
mod tmux;

mod agent;

mod compare;
mod config;
mod store;

mod evidence;
mod exec;

mod plan;
mod project;
mod verdict;

mod models;
mod runners;

mod digest;
mod files;
mod host;
mod names;
mod secrets;
mod text;

mod error;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Fails where a committed file is not what the source generates. `npm run types` rewrites it instead.
#[cfg(test)]
fn assert_generated(file: &str, expected: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "{file} is stale; run `npm run types`");
}
