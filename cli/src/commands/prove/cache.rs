//! Verdicts from earlier runs.
//!
//! A verdict rests on the rule, the options, this binary and the Z3 that it loads, so the key is a
//! hash of all four. Each entry is a file that appears whole, and carries a checksum, so runs can
//! share a cache and a damaged entry is just proved again.

use crate::results::Judgement;
use blake3::{Hash, Hasher};
use foldproof_ir::Rule;
use itertools::Itertools;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The entries of a build that has not been run for this long are deleted.
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);
const STAMP: &str = "last-used";

pub struct Cache {
    directory: PathBuf,
    /// Has taken in all of a key but the rule.
    prefix: Hasher,
}

impl Cache {
    /// `settings` is everything about a run that could change a judgement.
    pub fn open(root: &Path, settings: &str) -> io::Result<Cache> {
        let mut prefix = Hasher::new();
        prefix.update_reader(std::fs::File::open(std::env::current_exe()?)?)?;
        prefix.update(foldproof_verify::solver_version().as_bytes());
        let builds = root.join("proofs");
        let directory = builds.join(&prefix.finalize().to_hex()[..16]);
        std::fs::create_dir_all(&directory)?;
        std::fs::write(directory.join(STAMP), "\n")?;
        for build in std::fs::read_dir(builds)?.flatten().map(|entry| entry.path()) {
            let used = build.join(STAMP).metadata().and_then(|stamp| stamp.modified());
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > MAX_IDLE)) {
                // Another run may be doing the same.
                let _ = std::fs::remove_dir_all(build);
            }
        }
        prefix.update(settings.as_bytes());
        Ok(Cache { directory, prefix })
    }

    /// `text` is the rule as it was read, without its name.
    pub fn key(&self, text: &str, rule: &Rule) -> Hash {
        let unlicensable = rule.unlicensable.iter().map(|opcode| &opcode.name).collect_vec();
        let identity = format!("{:?}", (text, &rule.unread_conditions, unlicensable));
        self.prefix.clone().update(identity.as_bytes()).finalize()
    }

    fn path(&self, key: Hash) -> PathBuf {
        self.directory.join(key.to_hex().as_str())
    }

    pub fn get(&self, key: Hash) -> Option<Judgement> {
        let entry = std::fs::read_to_string(self.path(key)).ok()?;
        let (checksum, json) = entry.split_once('\n')?;
        (*blake3::keyed_hash(key.as_bytes(), json.as_bytes()).to_hex() == *checksum)
            .then(|| serde_json::from_str(json).ok())?
    }

    pub fn put(&self, key: Hash, judgement: &Judgement) -> io::Result<()> {
        let (json, mut file) =
            (serde_json::to_string(judgement)?, tempfile::NamedTempFile::new_in(&self.directory)?);
        file.write_all(
            format!("{}\n{json}", blake3::keyed_hash(key.as_bytes(), json.as_bytes())).as_bytes(),
        )?;
        file.persist(self.path(key)).map(drop).map_err(|failure| failure.error)
    }
}
