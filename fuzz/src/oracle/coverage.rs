//! How much the checks so far have tested.

use foldproof_ir::Mode;
use foldproof_opt::Ledger;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Default, Debug)]
pub struct Coverage {
    /// One for each pass.
    pub ledgers: Vec<Ledger>,
    pub modes: FxHashMap<Mode, Share>,
    /// How many programs the validator gave each verdict.
    pub verdicts: BTreeMap<&'static str, u64>,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Share {
    /// Returned components, times inputs, times the sweeps that were checked.
    pub outputs: u64,
    /// Those of them that were defined and known, and so were compared.
    pub compared: u64,
}

impl Share {
    pub fn percent(self) -> f64 {
        100.0 * self.compared as f64 / self.outputs.max(1) as f64
    }

    fn add(&mut self, other: Share) {
        self.outputs += other.outputs;
        self.compared += other.compared;
    }
}

impl Coverage {
    /// Hands over the counts so far, and starts again from zero.
    pub fn take(&mut self) -> Coverage {
        let ledgers = self.ledgers.iter_mut().map(Ledger::take).collect();
        let (modes, verdicts) =
            (std::mem::take(&mut self.modes), std::mem::take(&mut self.verdicts));
        Coverage { ledgers, modes, verdicts }
    }

    pub fn merge(&mut self, other: &Coverage) {
        self.ledgers.resize_with(self.ledgers.len().max(other.ledgers.len()), Ledger::default);
        self.ledgers.iter_mut().zip(&other.ledgers).for_each(|(ledger, other)| ledger.merge(other));
        other
            .verdicts
            .iter()
            .for_each(|(name, count)| *self.verdicts.entry(name).or_default() += count);
        other
            .modes
            .iter()
            .for_each(|(&mode, &share)| self.modes.entry(mode).or_default().add(share));
    }

    pub fn overall(&self) -> Share {
        let mut total = Share::default();
        self.modes.values().for_each(|&share| total.add(share));
        total
    }

    /// The mode in which the smallest share of outputs was compared.
    pub fn weakest_mode(&self) -> Option<(Mode, Share)> {
        let modes = self
            .modes
            .iter()
            .map(|(&mode, &share)| (mode, share))
            .filter(|(_, share)| share.outputs > 0);
        modes.min_by(|a, b| {
            a.1.percent().total_cmp(&b.1.percent()).then_with(|| a.0.words().cmp(&b.0.words()))
        })
    }
}
