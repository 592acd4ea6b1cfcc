//! Cleaned runs. A run moves in and out by one rename of its own folder, so it is always in one place.

use std::path::PathBuf;

use super::run::{OWN_FOLDER, RECORD_FILE};
use super::{Locked, Record, Run, Store, now};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;
use crate::names::RunName;

const SIZE_FILE: &str = "size";

/// Known from its folder's name, `<run>.<time>`, so that finding one reads no records.
#[derive(Debug, Clone)]
pub struct Archived {
    pub name: RunName,
    /// Milliseconds since 1970.
    pub cleaned_at: u64,
    pub folder: PathBuf,
}

impl Archived {
    /// In bytes. It is measured once, since a cleaned run hardly changes.
    pub fn size(&self) -> u64 {
        let note = self.folder.join(SIZE_FILE);
        files::read_json(&note).unwrap_or_else(|| {
            let size = files::disk_use(&self.folder);
            let _ = files::write_json(&note, &size);
            size
        })
    }
}

impl Store {
    /// Oldest first.
    pub fn archived(&self) -> Result<Vec<Archived>> {
        let parse = |folder: PathBuf| {
            let (name, time) = folder.file_name()?.to_str()?.split_once('.')?;
            Some(Archived { name: name.to_owned().try_into().ok()?, cleaned_at: time.parse().ok()?, folder })
        };
        let mut all: Vec<_> =
            files::list(&self.root.join(".archive"))?.into_iter().filter_map(parse).collect();
        all.sort_by_key(|entry| entry.cleaned_at);
        Ok(all)
    }

    pub fn load_archived(&self, entry: &Archived) -> Result<Run> {
        let file = entry.folder.join(RECORD_FILE);
        let record =
            Record::read(&file)?.ok_or(Error::DamagedRecord { file, problem: "it is missing".into() })?;
        let mut run = self.draft(record);
        run.own_folder = entry.folder.clone();
        Ok(run)
    }

    /// Frees the name, and returns where the run's own files went.
    pub fn archive(&self, run: Locked) -> Result<PathBuf> {
        let current = run.get();
        // The clock may have been set back, and the run cleaned last must still sort last.
        let latest = self.archived()?.into_iter().rfind(|entry| entry.name == current.name);
        let time = latest.map_or(0, |entry| entry.cleaned_at + 1).max(now());
        let archived = self.root.join(".archive").join(format!("{}.{time}", current.name));
        files::remove(&current.opencode_folder())?;
        files::remove(&current.own_folder().join(SIZE_FILE))?;
        files::rename(current.own_folder(), &archived)?;
        current.remove_folder();
        Ok(archived)
    }

    /// Makes the run live again. Lanes whose ports have gone to others meanwhile get new ones.
    pub fn unarchive(&self, cx: &Context, archived: Locked) -> Result<Locked> {
        let (archived, lock) = archived.into_parts();
        let mut ports = self.free_ports(cx)?;
        let mut record = archived.record.clone();
        for lane in &mut record.lanes {
            lane.port = ports.take_preferring(lane.port)?;
        }
        files::rename(archived.own_folder(), &archived.folder().join(OWN_FOLDER))?;
        let run = Locked::new(self.draft(record), lock);
        run.update(|_| ()).map(|()| run)
    }
}
