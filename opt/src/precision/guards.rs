//! Why the precision pass leaves something at 32 bits, or takes care over it.

crate::ledger::guards! {
    ES_ONLY = "es-only", changes_values: true,
        "the dialect honours precision qualifiers";
    NO_HIGHP_OPERAND = "no-highp-operand", changes_values: true,
        "no operand is highp";
    NEEDS_QUALIFIED_OPERAND = "needs-qualified-operand", changes_values: true,
        "a tree or a call with nothing mediump in it stays";
    BOOL_IS_NEUTRAL = "bool-is-neutral", changes_values: true,
        "a comparison passes no precision on";
    COPY_RESETS_PRECISION = "copy-resets-precision", changes_values: true,
        "a read has its variable's precision, whatever was stored";
    TEMP_HIGHEST = "temp-highest", changes_values: true,
        "a temporary is mediump only if all that it is given is mediump or a literal";
    INDEX_INDEPENDENT = "index-independent", changes_values: true,
        "an index does not take its array's precision";
    COORD_INDEPENDENT = "coord-independent", changes_values: true,
        "a texture operand does not take the sampler's precision";
    HIGHP_BUILTIN = "highp-builtin", changes_values: true,
        "bit casts, carries, `frexp`, `ldexp` and packing are highp";
    SIZE_IS_HIGHP = "size-is-highp", changes_values: true,
        "the size of a texture or an image is highp";
    ATOMIC_IS_HIGHP = "atomic-is-highp", changes_values: true,
        "an atomic's result is highp";
    KEEP_PARAMS = "keep-params", changes_values: true,
        "a built-in that is mediump only because its result is small keeps its parameters";
    IMAGE_FORMAT = "image-format", changes_values: true,
        "an image load is mediump only if the format is narrow enough";
    DECLARED_RETURN = "declared-return", changes_values: true,
        "a user's function returns at its declared precision, whatever its arguments'";
    CLONE_BODY = "clone-body", changes_values: true,
        "the body that a built-in's callers share is never edited";
    NO_INTRINSIC_INLINE = "no-intrinsic-inline", changes_values: true,
        "an intrinsic, which has no body, is not inlined";
    EXTEND_BY_TYPE = "extend-by-type", changes_values: true,
        "a signed integer is sign-extended";
    CONST_ROUNDING = "const-rounding", changes_values: true,
        "a literal is rounded as a conversion would round it";
    COPY_IN = "copy-in", changes_values: true,
        "a lowered `in` or `inout` argument is widened into its temporary";
    COPY_OUT = "copy-out", changes_values: true,
        "a lowered `out` or `inout` argument is written back";
    INDEX_ONCE = "index-once", changes_values: true,
        "an argument's indices are evaluated once, before the call";
    COPY_OUT_ORDER = "copy-out-order", changes_values: true,
        "arguments are written back from left to right";
    BARE_READ = "bare-read", changes_values: true,
        "a tree that is only a read is left alone";
    LOCAL_ONLY = "local-only", changes_values: false,
        "no variable of the interface or of a signature is retyped";
    NO_STRUCT = "no-struct", changes_values: false,
        "no struct is retyped";
    NO_LVALUE = "no-lvalue", changes_values: false,
        "an `out` argument is not taken for a read";
    SPLIT_ARRAYS = "split-arrays", changes_values: false,
        "an array is converted element by element";
    HAS_VARIABLE = "has-variable", changes_values: false,
        "a constant array has no variable behind it to retype";
    CONSTANT_ARGUMENT = "constant-argument", changes_values: false,
        "a built-in whose argument must stay a constant is not inlined";
    TYPE_ENABLED = "type-enabled", changes_values: false,
        "the target has 16-bit numbers of that kind";
    CONSTANTS_OPTION = "constants-option", changes_values: false,
        "the target lets a variable with a first value be lowered";
    DERIVATIVES_OPTION = "derivatives-option", changes_values: false,
        "the target has 16-bit derivatives";
}
