//! Why the algebraic pass declines a rewrite.

crate::ledger::guards! {
    SAME_OPERAND = "same-operand", changes_values: true,
        "a repeated variable is one value, with one swizzle";
    SIGNED_ONLY = "signed-only", changes_values: true,
        "a signed opcode does not match an unsigned one, nor the reverse";
    SAME_DOMAIN = "same-domain", changes_values: true,
        "a float opcode does not match an integer one, nor the reverse";
    HAS_LICENCES = "has-licences", changes_values: true,
        "each instruction has the licences that the rule writes on it";
    NO_FLUSH = "no-flush", changes_values: true,
        "the function keeps or flushes denormals as the rule asks";
    SAME_ROUNDING = "same-rounding", changes_values: true,
        "the function rounds as the rule asks";
    CONSTANT_CONDITIONS = "constant-conditions", changes_values: true,
        "the constants meet the rule's conditions and guards";
    IN_RANGE = "in-range", changes_values: true,
        "range analysis establishes the conditions on other values";
    IS_BOOLEAN = "is-boolean", changes_values: true,
        "a wide boolean is known to be zero or all ones";
    DEFINED_OPERAND = "defined-operand", changes_values: true,
        "an operand that the source might ignore is known to be defined";
    PRIVATE_ZERO = "private-zero", changes_values: true,
        "where a rule is inexact or needs `nsz` below its root, nothing else uses what it absorbs";
    PLAIN_NODES = "plain-nodes", changes_values: true,
        "no matched instruction has a modifier";
    INEXACT_LICENCES = "inexact-licences", changes_values: true,
        "each float instruction that a `~` rule matches has all five licences";
    IABS_AVAILABLE = "iabs-available", changes_values: false,
        "no rule makes an `iabs` that the target would expand again";
    KNOWN_BITS = "known-bits", changes_values: false,
        "a result that is undefined, or reads a computed NaN's bits, is not folded";
    SINGLE_USE = "single-use", changes_values: false,
        "an instruction marked `is_used_once` has one use";
    .. crate::site::PIN_ABSORBED_ZERO;
}
