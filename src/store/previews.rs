//! The dev servers that `preview` has started. One is written down before it starts, to hold its ports.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::error::Result;
use crate::files;
use crate::names::{LaneName, TreeId};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Preview {
    /// None for the base.
    pub lane: Option<LaneName>,
    /// Of its worktree.
    pub name: String,
    pub port: u16,
    /// What it serves, and with which setting.
    pub tree: TreeId,
    pub command: Option<String>,
    /// Known once it has answered.
    pub url: Option<String>,
}

impl Run {
    /// Is there for as long as any preview has a worktree.
    pub fn previews_folder(&self) -> PathBuf {
        self.own_folder.join("previews")
    }

    pub fn previews(&self) -> Vec<Preview> {
        files::read_json(&self.previews_folder().join("list.json")).unwrap_or_default()
    }

    pub fn write_previews(&self, previews: &[Preview]) -> Result<()> {
        files::create_folder(&self.previews_folder())?;
        files::write_json(&self.previews_folder().join("list.json"), &previews)
    }
}
