//! The material that is built into the binary: rules, example programs and regression cases.
//!
//! [`rules`] gives the parsed rules. A new rule is one line of a file under `rules/`; a new file
//! must also be named in one of the lists here.

#![warn(missing_docs)]

use foldproof_ir::{Rule, syntax};
use std::sync::{Arc, LazyLock};

/// A file of this crate, embedded.
pub struct File {
    /// From the root of the repository.
    pub path: &'static str,
    /// As it was when the binary was built.
    pub text: &'static str,
}

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(File { path: concat!("corpus/", $path), text: include_str!(concat!("../", $path)) }),*]
    };
}

/// The algebraic pass tries the rules in this order.
pub const RULE_FILES: &[File] = files![
    "rules/integer.rules",
    "rules/bitwise.rules",
    "rules/shifts.rules",
    "rules/comparisons.rules",
    "rules/selects.rules",
    "rules/minmax.rules",
    "rules/float.rules",
    "rules/conversions.rules",
    "rules/packing.rules",
    "rules/inexact.rules",
];

/// The local identities behind the other passes. They are proved, but no pass applies them.
pub const IDENTITY_FILES: &[File] = files![
    "identities/conversions.rules",
    "identities/contraction.rules",
    "identities/modifiers.rules",
];

/// Programs with inputs, on which their pass must be right. Each case is a trap for one of its
/// guards.
pub const PROGRAM_FILES: &[File] = files![
    "programs/lighting.ssa",
    "programs/loop.ssa",
    "cases/min-abs-under-flush.ssa",
    "cases/select-ignores-undefined.ssa",
    "cases/max-with-nan-bounds-nothing.ssa",
    "cases/shared-zero-sign.ssa",
    "cases/clamp-hides-overflow.ssa",
    "cases/product-behind-a-copy.ssa",
    "cases/integer-with-nsz.ssa",
    "cases/inexact-shares-a-zero.ssa",
    "cases/fuse-into-six-lanes.ssa",
    "cases/constant-passed-on.ssa",
    "programs/half-blend.ssa",
    "programs/falloff.ssa",
];

/// Every built-in rule, in order.
pub fn rules() -> Arc<[Rule]> {
    static RULES: LazyLock<Arc<[Rule]>> = LazyLock::new(|| {
        let parse = |file: &File| {
            syntax::parse_rules(file.text)
                .unwrap_or_else(|errors| panic!("{}: {errors:?}", file.path))
        };
        RULE_FILES.iter().flat_map(parse).collect()
    });
    RULES.clone()
}
