//! Why the conversions pass declines a fold.

crate::ledger::guards! {
    SIZE_ONLY_CVT = "size-only-cvt", changes_values: true,
        "each user changes the value's size, not its kind";
    CVT_ROUNDING = "cvt-rounding", changes_values: true,
        "each user that narrows a float rounds as an output conversion does";
    ALL_USES_CONVERT = "all-uses-convert", changes_values: true,
        "every use is a conversion, to one size";
    PLAIN_USER = "plain-user", changes_values: true,
        "no user negates, scales or clamps";
    SOURCE_SIZE_MATCH = "source-size-match", changes_values: true,
        "each user reads the whole result";
    NOT_ALREADY_FOLDED = "not-already-folded", changes_values: true,
        "the producer has no output conversion yet";
    PRODUCER_KIND = "producer-kind", changes_values: true,
        "a float conversion goes only on a float result, and an integer one on an integer";
    EXTENSION_AGREES = "extension-agrees", changes_values: true,
        "every user wants the extension that the final opcode gives";
    SWAP_WRAPPING_ONLY = "swap-wrapping-only", changes_values: true,
        "only a wrapping sum or difference changes its signedness";
    NO_MUL24_WIDEN = "no-mul24-widen", changes_values: true,
        "a 24-bit multiply, which always gives 32 bits, is not widened";
    NO_FLOAT_CVT_CHAIN = "no-float-cvt-chain", changes_values: true,
        "the producer does not itself convert between floats";
    CHAIN_TYPES_MATCH = "chain-types-match", changes_values: true,
        "of two conversions, the first makes the kind of number that the second reads";
    CHAIN_NARROWS = "chain-narrows", changes_values: true,
        "a conversion from an integer is narrowed, never widened";
    CHAIN_OUTER_ROUNDING = "chain-outer-rounding", changes_values: true,
        "two merged conversions round as the second did";
    PLAIN_CHAIN = "plain-chain", changes_values: true,
        "the first of two conversions has no omod or clamp";
    REWRITE_ALL_USES = "rewrite-all-uses", changes_values: false,
        "every user, in any block, becomes a copy";
    SSA_SOURCE = "ssa-source", changes_values: false,
        "the producer's result is not in an array register";
    NO_INDEXED_REG = "no-indexed-reg", changes_values: false,
        "no register is addressed relatively, and no user writes to an array";
    FOLDABLE_OP = "foldable-op", changes_values: false,
        "the producer's opcode and encoding have an output conversion";
    SAME_REG_FILE = "same-reg-file", changes_values: false,
        "no user moves between the shared and the per-thread registers";
}
