//! How one version of Mesa differs from 25.2. Each difference is read off the checkout's own
//! sources, since a checkout can be at any commit between two releases.

use super::pattern::{Kind, Pattern};
use super::{Dump, Dumped};
use foldproof_ir::literal::Literal;
use std::path::Path;

/// Opcodes that foldproof knows under another name, in every version that has them.
const OTHER_NAMES: [(&str, &str); 21] = [
    ("fne", "fneu"),
    ("fne8", "fneu8"),
    ("fne16", "fneu16"),
    ("fne32", "fneu32"),
    ("fdot_replicated2", "fdot2_replicated"),
    ("fdot_replicated3", "fdot3_replicated"),
    ("fdot_replicated4", "fdot4_replicated"),
    ("usadd_4x8", "usadd_4x8_vc4"),
    ("ussub_4x8", "ussub_4x8_vc4"),
    ("umin_4x8", "umin_4x8_vc4"),
    ("umax_4x8", "umax_4x8_vc4"),
    ("umul_unorm_4x8", "umul_unorm_4x8_vc4"),
    ("fclamp_pos_mali", "fclamp_pos"),
    ("fsat_signed_mali", "fsat_signed"),
    ("u2ump", "i2imp"),
    ("umul_16x16", "umul_low"),
    ("fsin_r600", "fsin_amd"),
    ("fcos_r600", "fcos_amd"),
    ("fsin_normalized_2_pi", "fsin_amd"),
    ("fcos_normalized_2_pi", "fcos_amd"),
    // foldproof's own `fmad` is AMD's instruction, which always flushes.
    ("fmad", "fmad_unfused"),
];

/// An opcode, its other meaning, and text by which `nir_opcodes.py` shows that it has that one.
type Change = (&'static str, &'static str, &'static str);

const EARLIER_MEANINGS: [Change; 3] = [
    ("fsat", "fsat_keeping_nan", "((src0 <= 0.0) ? 0.0 : src0)"),
    ("fsign", "fsign_negative_nan", "((src0 == 0.0) ? 0.0 :"),
    ("shfr", "shfr_merging", "(src0 << (-src2 & rotate_mask))"),
];

const LATER_MEANINGS: [Change; 5] = [
    ("bitfield_reverse", "bitfield_reverse_any", "\"bitfield_reverse\", tuint,"),
    ("ubitfield_extract", "ubitfield_extract_any", "\"ubitfield_extract\", 0, tuint,"),
    ("ibitfield_extract", "ibitfield_extract_any", "\"ibitfield_extract\", 0, tint,"),
    ("bitfield_insert", "bitfield_insert_any", "\"bitfield_insert\", 0, tuint,"),
    ("pack_uvec4_to_uint", "pack_uvec4_to_uint_masked", "((src0.y & 0xff) <<"),
];

/// Opcodes and markers that only rules of the 2026 dialect have.
const WORDS_OF_2026: [&str; 14] = [
    "fcanonicalize",
    "ffma_weak",
    "fmad",
    "fmadz",
    "fmul_rtz",
    "contract",
    "preserve_sz",
    "preserve_nan_inf",
    "preserve_nan_inf_sz",
    "is_only_used_as_float_nsz",
    "uint",
    "int",
    "float",
    "bool",
];

/// Which instructions can have the flags that `nsz`, `nnan` and `ninf` test.
#[derive(Clone, Copy)]
pub(super) enum PreserveFlags {
    /// Those whose result has the size of a float.
    ByResultSize,
    Everywhere,
    /// Those with a float operand or result.
    OnFloatOpcodes,
}

pub(super) struct Dialect {
    /// A searched `0.0` does not match `-0.0`.
    pub separates_zeros: bool,
    /// A variable's `#` and condition count wherever they stand, not only where it first occurs.
    pub tests_every_occurrence: bool,
    pub preserve_flags: PreserveFlags,
    /// A swizzle on a replacement's opcode has an effect.
    pub swizzles_new_instructions: bool,
    /// Range analysis reads every value as a float.
    pub has_float_classes: bool,
    with_32_bit_index: Vec<String>,
    opcodes: Vec<(&'static str, &'static str)>,
    conditions: Vec<(&'static str, &'static str)>,
}

impl Dialect {
    /// Where `nir` lacks the file that would tell, the generator decides, or else the rules do.
    pub fn detect(nir: Option<&Path>, dump: &Dump) -> Dialect {
        // A stray file beside a lone rule file says nothing about it.
        let nir = nir.filter(|directory| directory.join("nir_algebraic.py").is_file());
        // A file counts only if it has a landmark that all of Mesa's versions of it have.
        let read = |name: &str, landmark: &str| {
            let text = std::fs::read(nir?.join(name)).ok()?;
            Some(String::from_utf8_lossy(&text).into_owned()).filter(|text| text.contains(landmark))
        };
        let generator = read("nir_algebraic.py", "class Expression");
        let opcodes = read("nir_opcodes.py", "class Opcode");
        let helpers = read("nir_search_helpers.h", "is_neg_power_of_two");
        let search = read("nir_search.c", "construct_value(");

        let is_2026 = match generator {
            Some(text) => text.contains("fp_math_ctrl"),
            None => dump.rules.iter().any(is_of_2026),
        };
        let shows = |file: &Option<String>, sign: &str| file.as_ref().map(|t| t.contains(sign));
        let follows = |first: &str, sign: &str| {
            search
                .as_ref()
                .map(|t| t.split_once(first).is_some_and(|(_, rest)| rest.contains(sign)))
        };

        let earlier = EARLIER_MEANINGS.iter().filter(|c| shows(&opcodes, c.2).unwrap_or(false));
        let later = LATER_MEANINGS.iter().filter(|c| shows(&opcodes, c.2).unwrap_or(is_2026));
        let changed = earlier.chain(later).map(|&(name, meaning, _)| (name, meaning));

        let mut conditions = Vec::new();
        // `iadd3` arrived a few weeks before the least integer was excluded.
        if !shows(&helpers, "int_min").or(shows(&opcodes, "\"iadd3\"")).unwrap_or(true) {
            conditions.push(("is_neg_power_of_two", "is_neg_power_of_two_or_int_min"));
        }
        for (name, sign, meaning) in [
            ("is_zero_to_one", "(zero_to_one,", "is_zero_to_one_or_nan"),
            ("is_gt_0_and_lt_1", "(gt_0_and_lt_1,", "is_gt_0_and_lt_1_or_nan"),
        ] {
            conditions.extend(shows(&helpers, sign).unwrap_or(is_2026).then_some((name, meaning)));
        }

        Dialect {
            separates_zeros: shows(&search, "dui(").unwrap_or(is_2026),
            tests_every_occurrence: follows("var->is_constant", "if (state->variables_seen &")
                .unwrap_or(is_2026),
            preserve_flags: match shows(&opcodes, "valid_fp_math_ctrl") {
                _ if !shows(&search, "fp_math_ctrl").unwrap_or(is_2026) => {
                    PreserveFlags::ByResultSize
                }
                Some(false) => PreserveFlags::Everywhere,
                _ => PreserveFlags::OnFloatOpcodes,
            },
            swizzles_new_instructions: follows("construct_value(", "expr->swizzle")
                .unwrap_or(is_2026),
            has_float_classes: shows(&helpers, "nir_analyze_fp_class").unwrap_or(is_2026),
            with_32_bit_index: dump.with_32_bit_index.clone(),
            opcodes: OTHER_NAMES.into_iter().chain(changed).collect(),
            conditions,
        }
    }

    /// Gives a node's opcode and conditions the names that their meanings have in foldproof.
    pub fn rename(&self, node: &mut Pattern) {
        let rename = |name: &mut String, table: &[(&str, &str)]| {
            if let Some((_, ours)) = table.iter().find(|(theirs, _)| theirs == name) {
                *name = (*ours).into();
            }
        };
        node.notes.iter_mut().for_each(|note| rename(note, &self.conditions));
        if node.kind == Kind::Operation {
            rename(&mut node.name, &self.opcodes);
            if self.with_32_bit_index.contains(&node.name) {
                node.name += "_index32";
            }
        }
    }
}

fn is_of_2026(rule: &Dumped) -> bool {
    let is_new = |word: &String| WORDS_OF_2026.contains(&word.as_str());
    let has_new_word = |node: &Pattern| {
        node.notes.iter().any(is_new) || (node.kind == Kind::Operation && is_new(&node.name))
    };
    let is_negative_zero = |node: &Pattern| matches!(node.kind, Kind::Literal(Literal::Float(x)) if x == 0.0 && x.is_sign_negative());
    let is_swizzled = |node: &Pattern| node.kind == Kind::Operation && node.swizzle.is_some();
    rule.test_status.is_some()
        || rule.when.is_some()
        || rule.search.walk().any(|node| has_new_word(node) || is_negative_zero(node))
        || rule.replace.walk().any(|node| has_new_word(node) || is_swizzled(node))
}
