//! How much the checks so far have tested.

use foldproof_ir::Mode;
use foldproof_opt::Ledger;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::Duration;

/// Counts that show how much a run without findings is worth.
#[derive(Clone, Default, Debug)]
pub struct Coverage {
    /// One for each pass.
    pub ledgers: Vec<Ledger>,
    /// How many outputs could be judged, in each mode.
    pub modes: FxHashMap<Mode, Share>,
    /// How many programs the validator gave each verdict.
    pub verdicts: BTreeMap<&'static str, u64>,
    /// How many of a real compiler's programs `agreed`, or had `permitted` or `unspecified` results.
    pub agreements: BTreeMap<&'static str, u64>,
    /// How many could not be judged, for each reason.
    pub unread: BTreeMap<String, u64>,
    /// For each setting, how many it changed, and of how many.
    pub changes: BTreeMap<String, [u64; 2]>,
    /// What it took over the programs themselves, leaving out their slices and reductions.
    pub compiler_time: Duration,
}

/// How many outputs were judged, and of how many.
#[derive(Clone, Copy, Default, Debug)]
pub struct Share {
    /// Returned components, times inputs, times the sweeps that were checked.
    pub outputs: u64,
    /// Those of them that were defined and known, and so were compared.
    pub compared: u64,
}

impl Share {
    /// From 0 to 100; 0 if there were no outputs.
    pub fn percent(self) -> f64 {
        100.0 * self.compared as f64 / self.outputs.max(1) as f64
    }

    fn add(&mut self, other: Share) {
        self.outputs += other.outputs;
        self.compared += other.compared;
    }
}

/// Adds one tally to another, key by key.
pub fn add_counts<K: Ord + Clone>(counts: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
    more.iter().for_each(|(key, count)| *counts.entry(key.clone()).or_default() += count);
}

impl Coverage {
    /// Hands over the counts so far, and starts again from zero.
    pub(crate) fn take(&mut self) -> Coverage {
        let ledgers = self.ledgers.iter_mut().map(Ledger::take).collect();
        let kept = std::mem::take(&mut self.ledgers);
        Coverage {
            ledgers,
            ..std::mem::replace(self, Coverage { ledgers: kept, ..Coverage::default() })
        }
    }

    pub(crate) fn merge(&mut self, other: &Coverage) {
        self.ledgers.resize_with(self.ledgers.len().max(other.ledgers.len()), Ledger::default);
        self.ledgers.iter_mut().zip(&other.ledgers).for_each(|(ledger, other)| ledger.merge(other));
        add_counts(&mut self.verdicts, &other.verdicts);
        add_counts(&mut self.agreements, &other.agreements);
        self.compiler_time += other.compiler_time;
        add_counts(&mut self.unread, &other.unread);
        for (setting, more) in &other.changes {
            self.changes
                .entry(setting.clone())
                .or_default()
                .iter_mut()
                .zip(more)
                .for_each(|(count, more)| *count += more);
        }
        other
            .modes
            .iter()
            .for_each(|(&mode, &share)| self.modes.entry(mode).or_default().add(share));
    }

    /// The sum over all modes.
    pub fn overall(&self) -> Share {
        let mut total = Share::default();
        self.modes.values().for_each(|&share| total.add(share));
        total
    }
}
