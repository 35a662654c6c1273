//! Why the contraction pass declines a pattern.

crate::ledger::guards! {
    CONTRACT_LICENCE = "contract-licence", changes_values: true,
        "the root, the product and an inner multiply-add have `contract`";
    REASSOC_LICENCE = "reassoc-licence", changes_values: true,
        "where a sum is regrouped, the root and the inner multiply-add have `reassoc`";
    OUTER_NEG_NEEDS_NSZ = "outer-neg-needs-nsz", changes_values: true,
        "moving a negation out of a difference needs `nsz` on the root";
    DISTRIBUTE_NEEDS_NSZ = "distribute-needs-nsz", changes_values: true,
        "negating both terms of an inner sum needs `nsz` on the root";
    SAME_FUSED_KIND = "same-fused-kind", changes_values: true,
        "the inner multiply-add is of the kind being made";
    F32_FLUSH = "f32-flush", changes_values: true,
        "a mix instruction is made only where f32 denormals are flushed";
    MAD_F16_FLUSH = "mad-f16-flush", changes_values: true,
        "`fmad` takes a product only where its factors' denormals are flushed";
    PLAIN_NODES = "plain-nodes", changes_values: true,
        "nothing but a factor has a modifier";
    HAS_MIX_OP = "has-mix-op", changes_values: false,
        "the target has the mix form of its multiply-add";
    F16_TO_F32 = "f16-to-f32", changes_values: false,
        "a mix instruction widens from 16 bits to 32";
    AGGRESSIVE = "aggressive", changes_values: false,
        "the target asks for the nested patterns";
    .. crate::site::KEEP_STRICTEST_FLAGS;
}
