//! Saves a campaign's findings as they come, and shows its progress.

use crate::render::Progress;
use crate::{files, interrupt};
use anyhow::{Result, ensure};
use foldproof_fuzz::{Campaign, Finding, Observer};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Saver<'s> {
    campaign: &'s Campaign,
    directory: &'s Path,
    progress: Progress,
    /// By the failing program's number.
    saved: BTreeMap<u64, Result<PathBuf>>,
}

impl<'s> Saver<'s> {
    pub fn new(campaign: &'s Campaign, directory: &'s Path) -> Self {
        let Campaign { programs, shard, .. } = *campaign;
        let total = (programs < u64::MAX).then(|| shard.share_of(programs));
        let progress = Progress::new("programs", total);
        Saver { campaign, directory, progress, saved: BTreeMap::new() }
    }

    /// In the order of the summary's findings. An error has the text of every case that is not saved.
    pub fn into_paths(self) -> Result<Vec<PathBuf>> {
        let (paths, errors): (_, Vec<_>) = self.saved.into_values().partition_result();
        ensure!(errors.is_empty(), "{}", errors.iter().format("\n"));
        Ok(paths)
    }
}

impl Observer for Saver<'_> {
    fn advance(&mut self) {
        self.progress.advance();
    }

    fn file(&mut self, Finding { case, found_after, .. }: &Finding) {
        // The pass's name is one of ours, so no text of the user's steers the path.
        let stem = format!("{}-{}-{found_after}", self.campaign.subject.name, self.campaign.seed);
        self.saved.insert(*found_after, files::save_new(self.directory, &stem, &case.to_string()));
    }

    /// There is no point in going on when findings cannot be saved.
    fn interrupts(&mut self) -> bool {
        interrupt::is_requested() || self.saved.values().any(Result::is_err)
    }
}
