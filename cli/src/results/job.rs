//! What a run was asked to do, so that a merge can tell whether shards belong together.

use foldproof_ir::Licences;
use foldproof_ir::bits::Sizes;
use foldproof_ir::mode::ControlScope;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Of foldproof.
    pub version: String,
    /// The options that bear on the results, by their flags. A switch has an empty value.
    pub options: BTreeMap<String, String>,
    /// A hash of each input, such as the rules. Paths would differ from machine to machine.
    pub digests: BTreeMap<String, String>,
}

const PRESERVED: [(Licences, &str); 3] =
    [(Licences::NSZ, "signed-zero"), (Licences::NINF, "inf"), (Licences::NNAN, "nan")];

impl Job {
    /// A job over these sizes and modes, however its command line spelt them.
    pub fn new(sizes: Sizes, controls: ControlScope, unpreserved: Option<Licences>) -> Job {
        let (options, digests) = Default::default();
        let preserved = unpreserved.map(|licences| {
            let kept = PRESERVED.iter().filter(|(licence, _)| !licences.contains(*licence));
            let words = kept.map(|(_, word)| word).join(",");
            if words.is_empty() { "none".into() } else { words }
        });
        Job { version: env!("CARGO_PKG_VERSION").into(), options, digests }
            .option("--bits", (sizes != Sizes::ALL).then(|| sizes.iter().join(",")))
            .option("--denormals", controls.flush.map(|on| if on { "flush" } else { "keep" }))
            .option("--rounding", controls.toward_zero.map(|on| if on { "rtz" } else { "rtne" }))
            .option("--preserve", preserved)
    }

    pub fn option(mut self, flag: &str, value: Option<impl ToString>) -> Job {
        self.options.extend(value.map(|value| (flag.into(), value.to_string())));
        self
    }

    pub fn digest(mut self, input: &str, content: Option<impl Serialize>) -> Job {
        let hash = |content| {
            let json = serde_json::to_vec(&content).expect("the content is plain data");
            blake3::hash(&json).to_hex()[..16].to_owned()
        };
        self.digests.extend(content.map(|content| (input.into(), hash(content))));
        self
    }

    /// The licences that the job's modes grant.
    pub fn unpreserved(&self) -> Licences {
        let kept = self.options.get("--preserve");
        let lost =
            PRESERVED.iter().filter(|(_, word)| kept.is_some_and(|kept| !kept.contains(word)));
        lost.map(|&(licence, _)| licence).collect()
    }

    /// The options, as the words of a command line.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let words = self.options.iter().flat_map(|(flag, value)| [flag.as_str(), value]);
        words.filter(|word| !word.is_empty())
    }
}
