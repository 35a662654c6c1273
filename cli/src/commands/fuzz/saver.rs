//! Saves a campaign's findings as they come, and shows its progress.

use super::kinds::Reported;
use crate::results::Reproducer;
use crate::terminal::Progress;
use crate::{files, interrupt};
use anyhow::{Result, ensure};
use foldproof_fuzz::{Campaign, Finding, Observer};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Saved {
    pub case: PathBuf,
    pub reproducer: Option<Reproducer>,
}

pub struct Saver<'s, T> {
    campaign: &'s Campaign<T>,
    directory: &'s Path,
    progress: Progress,
    /// By the failing program's number.
    saved: BTreeMap<u64, Result<Saved>>,
}

impl<'s, T> Saver<'s, T> {
    pub fn new(campaign: &'s Campaign<T>, directory: &'s Path) -> Self {
        let Campaign { programs, shard, .. } = *campaign;
        let total = (programs < u64::MAX).then(|| shard.share_of(programs));
        let progress = Progress::new("programs", total);
        Saver { campaign, directory, progress, saved: BTreeMap::new() }
    }

    /// In the order of the summary's findings. An error has the text of every case that is not saved.
    pub fn finish(self) -> Result<Vec<Saved>> {
        let (saved, errors): (_, Vec<_>) = self.saved.into_values().partition_result();
        ensure!(errors.is_empty(), "{}", errors.iter().format("\n"));
        Ok(saved)
    }
}

impl<T: Reported> Observer for Saver<'_, T> {
    fn advance(&mut self) {
        self.progress.advance();
    }

    fn file(&mut self, finding @ Finding { case, found_after, .. }: &Finding) {
        // The name is one of ours, so no text of the user's steers the path.
        let stem = format!("{}-{}-{found_after}", self.campaign.subject.name(), self.campaign.seed);
        let saved = files::save_new(self.directory, &stem, &case.to_string());
        let saved = saved.and_then(|case| {
            Ok(Saved { reproducer: self.campaign.subject.export(finding, &case)?, case })
        });
        self.saved.insert(*found_after, saved);
    }

    /// There is no point in going on when findings cannot be saved.
    fn interrupts(&mut self) -> bool {
        interrupt::is_requested() || self.saved.values().any(Result::is_err)
    }
}
