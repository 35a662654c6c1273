//! What LLVM's arithmetic means, as [templates](crate::lift::Use). Poison is an undefined value.

use foldproof_ir::Licences;

pub fn binary(name: &str) -> Option<&'static str> {
    Some(match name {
        "fadd" => "(fadd a b)",
        "fsub" => "(fsub a b)",
        "fmul" => "(fmul a b)",
        "fdiv" => "(fdiv a b)",
        "add" => "(iadd a b)",
        "sub" => "(isub a b)",
        "mul" => "(imul a b)",
        "udiv" => "(udiv a b)",
        "sdiv" => "(idiv a b)",
        "urem" => "(umod a b)",
        "srem" => "(irem a b)",
        "and" => "(iand a b)",
        "or" => "(ior a b)",
        "xor" => "(ixor a b)",
        "shl" => "(ishl a (u2u:32 b))",
        "lshr" => "(ushr a (u2u:32 b))",
        "ashr" => "(ishr a (u2u:32 b))",
        _ => return None,
    })
}

pub fn cast(name: &str) -> Option<&'static str> {
    Some(match name {
        "trunc" | "zext" => "(u2u a)",
        "sext" => "(i2i a)",
        "fpext" | "fptrunc" => "(f2f a)",
        "uitofp" => "(u2f a)",
        "sitofp" => "(i2f a)",
        // What rounds to zero fits, even if it is negative.
        "fptoui" => "(f2u (ftrunc a))",
        "fptosi" => "(f2i a)",
        _ => return None,
    })
}

pub fn comparison(instruction: &str, predicate: &str) -> Option<&'static str> {
    Some(match (instruction, predicate) {
        ("icmp", "eq") => "(ieq a b)",
        ("icmp", "ne") => "(ine a b)",
        ("icmp", "ult") => "(ult a b)",
        ("icmp", "uge") => "(uge a b)",
        ("icmp", "ugt") => "(ult b a)",
        ("icmp", "ule") => "(uge b a)",
        ("icmp", "slt") => "(ilt a b)",
        ("icmp", "sge") => "(ige a b)",
        ("icmp", "sgt") => "(ilt b a)",
        ("icmp", "sle") => "(ige b a)",
        ("icmp", _) => return None,
        (_, "oeq") => "(feq a b)",
        (_, "one") => "(fneo a b)",
        (_, "olt") => "(flt a b)",
        (_, "oge") => "(fge a b)",
        (_, "ogt") => "(flt b a)",
        (_, "ole") => "(fge b a)",
        (_, "ord") => "(ford a b)",
        (_, "ueq") => "(fequ a b)",
        (_, "une") => "(fneu a b)",
        (_, "ult") => "(fltu a b)",
        (_, "uge") => "(fgeu a b)",
        (_, "ugt") => "(fltu b a)",
        (_, "ule") => "(fgeu b a)",
        (_, "uno") => "(funord a b)",
        (_, "true") => "(ior (funord a b) 1)",
        (_, "false") => "(iand (funord a b) 0)",
        _ => return None,
    })
}

const SIGNED_SUM_WRAPS: &str = "(ine (iadd a b) (iadd_sat a b))";
const SIGNED_DIFFERENCE_WRAPS: &str = "(ine (isub a b) (isub_sat a b))";
const SIGNED_PRODUCT_WRAPS: &str = "(ine (imul_high a b) (ishr (imul a b) -1))";

/// Where an instruction, with a flag or with any, is poison. Its result is the last operand.
pub fn poison(name: &str, flag: Option<&str>) -> Option<&'static str> {
    Some(match (name, flag) {
        ("shl" | "lshr" | "ashr", None) => "(uge b bits)",
        ("add", Some("nuw")) => "(ult (iadd a b) a)",
        ("add", Some("nsw")) => SIGNED_SUM_WRAPS,
        ("sub", Some("nuw")) => "(ult a b)",
        ("sub", Some("nsw")) => SIGNED_DIFFERENCE_WRAPS,
        ("mul", Some("nuw")) => "(ine (umul_high a b) 0)",
        ("mul", Some("nsw")) => SIGNED_PRODUCT_WRAPS,
        ("shl", Some("nuw")) => "(ine (ushr c (u2u:32 b)) a)",
        ("shl", Some("nsw")) => "(ine (ishr c (u2u:32 b)) a)",
        ("lshr" | "ashr", Some("exact")) => "(ine (ishl c (u2u:32 b)) a)",
        ("udiv" | "sdiv", Some("exact")) => "(ine (imul c b) a)",
        ("or", Some("disjoint")) => "(ine (iand a b) 0)",
        ("zext" | "uitofp", Some("nneg")) => "(ilt a 0)",
        ("trunc", Some("nuw")) => "(ine (u2u:a b) a)",
        ("trunc", Some("nsw")) => "(ine (i2i:a b) a)",
        ("icmp", Some("samesign")) => "(ilt (ixor a b) 0)",
        _ => return None,
    })
}

/// Where an instruction makes the whole run undefined.
pub fn undefined_behaviour(name: &str) -> Option<&'static str> {
    match name {
        "udiv" | "urem" => Some("(ieq b 0)"),
        "sdiv" | "srem" => Some("(bcsel (ieq b -1) (ieq a sign) (ieq b 0))"),
        _ => None,
    }
}

/// Of two zeros either may be returned, and a signalling NaN may give a NaN.
macro_rules! number_or_nan {
    ($own:literal, $other:literal) => {
        concat!(
            "(either (",
            $own,
            " a b) (bcsel (feq a b) (",
            $other,
            " a b) (bcsel (ior ",
            "(iand (funord a a) (ieq (iand a quiet) 0)) (iand (funord b b) (ieq (iand b quiet) 0))",
            ") (fadd a b) (",
            $own,
            " a b))))"
        )
    };
}

/// What `llvm.vector.reduce.*` does to each next element.
pub fn reduction(name: &str) -> Option<&'static str> {
    match name.strip_prefix("vector.reduce.")? {
        "fmin" => Some(intrinsic("minnum")?[0]),
        "fmax" => Some(intrinsic("maxnum")?[0]),
        step => binary(step).or_else(|| Some(intrinsic(step)?[0])),
    }
}

/// One template for each member of the result. The name has no `llvm.` and no types.
pub fn intrinsic(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "fabs" => &["(fabs_raw a)"],
        // The float operations on `b` are there to carry the flags.
        "copysign" => &[
            "(bcsel (bcsel (feq b 0.0) (ige (fneg_raw b) 0) (ilt b 0)) (fneg_raw (fabs_raw a)) (fabs_raw a))",
        ],
        "canonicalize" => &["(fmul a 1.0)"],
        "sqrt" => &["(fsqrt a)"],
        "floor" => &["(ffloor a)"],
        "ceil" => &["(fceil a)"],
        "trunc" => &["(ftrunc a)"],
        "roundeven" | "rint" | "nearbyint" => &["(fround_even a)"],
        "fma" => &["(ffma a b c)"],
        "fmuladd" => &["(either (ffma a b c) (fadd (fmul a b) c))"],
        "ldexp" => &["(ldexp a (i2i:32 (imin (imax (i2i:64 b) -0x4000) 0x4000)))"],
        "exp2" => &["(fexp2 a)"],
        "log2" => &["(flog2 a)"],
        "sin" => &["(fsin a)"],
        "cos" => &["(fcos a)"],
        "pow" => &["(fpow a b)"],
        "minnum" => &[number_or_nan!("fmin", "fmax")],
        "maxnum" => &[number_or_nan!("fmax", "fmin")],
        "minimumnum" => &["(fmin a b)"],
        "maximumnum" => &["(fmax a b)"],
        "minimum" => &["(bcsel (funord a b) (fadd a b) (fmin a b))"],
        "maximum" => &["(bcsel (funord a b) (fadd a b) (fmax a b))"],
        "smin" => &["(imin a b)"],
        "smax" => &["(imax a b)"],
        "umin" => &["(umin a b)"],
        "umax" => &["(umax a b)"],
        "scmp" => &["(isub (b2i (ilt b a)) (b2i (ilt a b)))"],
        "ucmp" => &["(isub (b2i (ult b a)) (b2i (ult a b)))"],
        "abs" => &["(bcsel (iand b (ieq a sign)) (undef a) (iabs a))"],
        "ctpop" => &["(u2u (bit_count a))"],
        "ctlz" => {
            &["(bcsel (iand b (ieq a 0)) (undef a) (isub (isub bits:a 1) (i2i (ufind_msb a))))"]
        }
        "cttz" => &["(bcsel (ieq a 0) (bcsel b (undef a) bits) (u2u (find_lsb a)))"],
        "fshl" => &["(ior (ishl a (u2u:32 c)) (ushr (ushr b 1) (inot (u2u:32 c))))"],
        "fshr" => &["(ior (ushr b (u2u:32 c)) (ishl (ishl a 1) (inot (u2u:32 c))))"],
        "uadd.sat" => &["(uadd_sat a b)"],
        "usub.sat" => &["(usub_sat a b)"],
        "sadd.sat" => &["(iadd_sat a b)"],
        "ssub.sat" => &["(isub_sat a b)"],
        "uadd.with.overflow" => &["(iadd a b)", "(ult (iadd a b) a)"],
        "usub.with.overflow" => &["(isub a b)", "(ult a b)"],
        "umul.with.overflow" => &["(imul a b)", "(ine (umul_high a b) 0)"],
        "sadd.with.overflow" => &["(iadd a b)", SIGNED_SUM_WRAPS],
        "ssub.with.overflow" => &["(isub a b)", SIGNED_DIFFERENCE_WRAPS],
        "smul.with.overflow" => &["(imul a b)", SIGNED_PRODUCT_WRAPS],
        _ => return None,
    })
}

/// `arcp` and `afn` allow less than `reassoc` does here, and are read as it.
pub fn fast_math(word: &str) -> Option<Licences> {
    Some(match word {
        "nsz" => Licences::NSZ,
        "nnan" => Licences::NNAN,
        "ninf" => Licences::NINF,
        "contract" => Licences::CONTRACT,
        "reassoc" | "arcp" | "afn" => Licences::REASSOC,
        "fast" => Licences::all(),
        _ => return None,
    })
}
