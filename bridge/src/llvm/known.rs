//! The flags and attributes that are understood, as of LLVM 22. Any other might make poison or
//! change a mode, so code that has one is not read. Nor is code that makes promises to its callers
//! which we do not check, such as `speculatable`.

use super::meanings;
use crate::lift::{Result, unsupported};

/// On a parameter, an argument or a result. Those for pointers are left out.
const OF_VALUES: &str = "allocalign immarg inreg noext noundef returned signext zeroext";

/// Before a function's result type.
const LINKAGE: &str = "available_externally default define dllexport dso_local dso_preemptable \
    external hidden internal linkonce linkonce_odr private protected weak weak_odr";

/// After its parameters. All but `noreturn` are without effect on code that has no memory or calls.
const OF_FUNCTIONS: &str = "addrspace align alignstack alwaysinline argmemonly builtin cold comdat \
    convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable \
    inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable local_unnamed_addr \
    memory minsize mustprogress nobuiltin nocallback nocf_check nodivergencesource noduplicate \
    nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn \
    nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug \
    optforfuzzing optnone optsize partition readnone readonly returns_twice safestack section shadowcallstack \
    skipprofile speculative_load_hardening ssp sspreq sspstrong unnamed_addr uwtable \
    vscale_range willreturn writeonly";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn insist(words: &[&str], kind: &str, is_known: impl Fn(&str) -> bool) -> Result<()> {
    // What is in quotes belongs to some target, and LLVM itself passes over one that it lacks.
    match words.iter().find(|word| !word.starts_with('"') && !is_known(word)) {
        Some(word) => unsupported(format!("the {kind} `{word}`")),
        None => Ok(()),
    }
}

pub fn is_convention(word: &str) -> bool {
    ["amdgpu_", "spir_", "ptx_"].iter().any(|start| word.starts_with(start)) || word.ends_with("cc")
}

pub fn parameter(words: &[&str]) -> Result<()> {
    insist(words, "attribute", |word| is_among(OF_VALUES, word))
}

pub fn result(words: &[&str]) -> Result<()> {
    insist(words, "attribute", |word| {
        is_among(OF_VALUES, word) || is_among(LINKAGE, word) || is_convention(word)
    })
}

/// Only words that start with a letter are attributes; the others are their values, or metadata.
pub fn function(words: &[&str]) -> Result<()> {
    insist(words, "attribute", |word| {
        !word.starts_with(char::is_alphabetic)
            || word.starts_with("sanitize_")
            || is_among(OF_FUNCTIONS, word)
    })
}

/// Those of an instruction, but for a comparison's predicate.
pub fn flags(instruction: &str, words: &[&str]) -> Result<()> {
    insist(words, "flag", |word| {
        meanings::fast_math(word).is_some()
            || meanings::poison(instruction, Some(word)).is_some()
            || (instruction == "call" && (is_among(OF_VALUES, word) || is_convention(word)))
    })
}
