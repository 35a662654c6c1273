//! Why the modifiers pass declines a rewrite, or takes care over one.

crate::ledger::guards! {
    NO_CLAMP = "no-clamp", changes_values: true,
        "the product is not clamped";
    LEGACY_NEEDS_NSZ = "legacy-needs-nsz", changes_values: true,
        "negating a legacy multiply needs `nsz` on the root";
    OMOD_NEEDS_NSZ = "omod-needs-nsz", changes_values: true,
        "negating a product with an active omod needs `nsz` on the root";
    MIX_IS_MUL = "mix-is-mul", changes_values: true,
        "a multiply-add counts as a product only if its addend is -0";
    SAME_SIZE = "same-size", changes_values: true,
        "the root and the product have one width";
    PLAIN_ROOT = "plain-root", changes_values: true,
        "the root has no clamp, omod or opsel";
    KEEP_OPSEL = "keep-opsel", changes_values: true,
        "the copy of the product reads the same halves";
    KEEP_OMOD = "keep-omod", changes_values: true,
        "the copy of the product has its omod";
    TOGGLE_NEG = "toggle-neg", changes_values: true,
        "a negation cancels one that is there";
    ABS_CLEARS_NEG = "abs-clears-neg", changes_values: true,
        "abs removes the factors' negations";
    KEEP_ADDEND = "keep-addend", changes_values: true,
        "abs leaves the addend's negation";
    FACTOR_NEG = "factor-neg", changes_values: true,
        "in a multiply by 1 or -1, the constant's own modifiers count";
    PLAIN_PRODUCER = "plain-producer", changes_values: true,
        "what a new modifier absorbs, or goes on, has no output modifier in its way";
    PLAIN_READ = "plain-read", changes_values: true,
        "what becomes an output modifier reads its operand with no modifier";
    CONSUMER_SIZE = "consumer-size", changes_values: true,
        "only a consumer that reads the whole value takes it as a modifier";
    OMOD_NEEDS_FLUSH = "omod-needs-flush", changes_values: true,
        "an omod is formed only where denormals are flushed";
    NEW_OMOD_NEEDS_NSZ = "new-omod-needs-nsz", changes_values: true,
        "an omod is formed only where -0 need not survive";
    POSITIVE_FACTOR = "positive-factor", changes_values: true,
        "an omod's factor is positive";
    NEGATIVE_ZERO_ADDEND = "negative-zero-addend", changes_values: true,
        "a multiply in mix form has the addend -0";
    MAD_F16_FLUSH = "mad-f16-flush", changes_values: true,
        "`fmad` takes in a widening only where f16 denormals are flushed";
    NO_SDWA_DPP = "no-sdwa-dpp", changes_values: false,
        "neither the root nor the product has a sub-dword select or a lane shuffle";
    NO_LITERAL = "no-literal", changes_values: false,
        "no factor that would take a modifier is a literal";
    ENCODABLE = "encodable", changes_values: false,
        "some encoding has all of an instruction's new modifiers";
    SINGLE_USE = "single-use", changes_values: false,
        "an instruction that is copied has one use";
    .. crate::site::KEEP_STRICTEST_FLAGS;
    .. crate::site::PIN_ABSORBED_ZERO;
}
