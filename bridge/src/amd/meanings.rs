//! What AMD's arithmetic means, as [templates](crate::lift::Use). A signalling NaN counts as quiet.

use crate::llvm;
use smallvec::SmallVec;

/// A mnemonic's `f32` or `u24`.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub letter: char,
    pub bits: u8,
}

impl Kind {
    pub const MASK: Kind = Kind { letter: 'b', bits: 1 };
    pub const WORD: Kind = Kind { letter: 'b', bits: 32 };

    pub fn is_float(self) -> bool {
        self.letter == 'f'
    }

    fn parse(word: &str) -> Option<Kind> {
        let letter = word.chars().next().filter(|letter| "fiub".contains(*letter))?;
        let sizes: &[u8] = if letter == 'f' { &[16, 32, 64] } else { &[8, 16, 24, 32, 64] };
        Some(Kind { letter, bits: word[1..].parse().ok().filter(|bits| sizes.contains(bits))? })
    }
}

/// `v_cvt_f32_u32` has the stem `cvt`, and the kinds of its result and of its sources.
#[derive(Clone, Copy)]
pub struct Name<'t> {
    pub stem: &'t str,
    pub result: Kind,
    pub source: Kind,
}

impl<'t> Name<'t> {
    pub fn parse(mnemonic: &'t str) -> Option<Name<'t>> {
        let whole =
            ["v_dual_", "v_", "s_"].into_iter().find_map(|prefix| mnemonic.strip_prefix(prefix))?;
        let last = |text: &'t str| {
            text.rsplit_once('_').and_then(|(rest, word)| Some((rest, Kind::parse(word)?)))
        };
        if whole.starts_with("cvt_f32_ubyte") {
            return Some(Name {
                stem: &whole[8..],
                result: Kind { letter: 'f', bits: 32 },
                source: Kind::WORD,
            });
        }
        let (rest, source) = last(whole)?;
        let (stem, result) = last(rest).unwrap_or((rest, source));
        Some(Name { stem, result, source })
    }

    /// Whether the destination is the last source too.
    pub fn accumulates(self) -> bool {
        matches!(self.stem, "mac" | "fmac")
    }

    /// Whether GFX9 leaves the other half of the register alone, as later chips always do.
    pub fn always_keeps_half(self) -> bool {
        matches!(self.stem, "mad" | "madak" | "madmk" | "mac" | "fma")
    }

    pub fn sources(self) -> SmallVec<[Kind; 3]> {
        let source = if self.source.bits == 24 { Kind::WORD } else { self.source };
        let count = Kind { letter: 'i', bits: source.bits.min(32) };
        match self.stem {
            "lshlrev" | "lshrrev" | "ashrrev" => [count, source][..].into(),
            "lshl" | "lshr" | "ashr" | "ldexp" | "cmp_class" => [source, count][..].into(),
            "mad" => [source, source, self.result].into(),
            stem if stem == "cndmask"
                || stem.ends_with("_ci")
                || ["addc_co", "subb_co", "subbrev_co"].contains(&stem) =>
            {
                [source, source, Kind::MASK].into()
            }
            _ => [source; 3].into(),
        }
    }

    /// What goes into the second argument, for an instruction that has two results.
    pub fn carry(self) -> Option<&'static str> {
        Some(match self.stem {
            "add_co" => "(ult (iadd a b) a)",
            "sub_co" => "(ult a b)",
            "subrev_co" => "(ult b a)",
            "addc_co" | "add_co_ci" => "(bcsel c (uge a (inot b)) (ult (inot b) a))",
            "subb_co" | "sub_co_ci" => "(bcsel c (uge b a) (ult a b))",
            "subbrev_co" | "subrev_co_ci" => "(bcsel c (uge a b) (ult b a))",
            "mad" if self.result.bits == 64 && self.source.letter == 'u' => {
                "(ult (inot c) (umul_2x32_64 a b))"
            }
            "mad" if self.result.bits == 64 => {
                "(bcsel (ilt (ixor c (imul_2x32_64 a b)) 0) (ilt (iadd c (imul_2x32_64 a b)) 0) (ilt c 0))"
            }
            _ => return None,
        })
    }

    pub fn comparison(self) -> Option<&'static str> {
        let test = self.stem.strip_prefix("cmp_")?;
        if !self.source.is_float() {
            let sign = if self.source.letter == 'i' { "s" } else { "u" };
            return match test {
                "eq" | "ne" => llvm::comparison("icmp", test),
                "lg" => llvm::comparison("icmp", "ne"),
                _ => llvm::comparison("icmp", &format!("{sign}{test}")),
            };
        }
        let predicate = match test {
            "eq" => "oeq",
            "lg" => "one",
            "lt" => "olt",
            "le" => "ole",
            "gt" => "ogt",
            "ge" => "oge",
            "o" => "ord",
            "neq" => "une",
            "nlg" => "ueq",
            "nlt" => "uge",
            "nle" => "ugt",
            "ngt" => "ule",
            "nge" => "ult",
            "u" => "uno",
            _ => return None,
        };
        llvm::comparison("fcmp", predicate)
    }

    /// An integer instruction with `clamp`.
    pub fn saturating(self) -> Option<&'static str> {
        Some(
            match (self.stem.trim_end_matches("_nc").trim_end_matches("_co"), self.source.letter) {
                ("add", 'u') => "(uadd_sat a b)",
                ("sub", 'u') => "(usub_sat a b)",
                ("subrev", 'u') => "(usub_sat b a)",
                ("add", 'i') => "(iadd_sat a b)",
                ("sub", 'i') => "(isub_sat a b)",
                _ => return None,
            },
        )
    }

    pub fn template(self) -> Option<&'static str> {
        match (self.stem, self.source.is_float()) {
            ("cvt", _) => self.conversion(),
            ("frexp_exp", _) if self.source.bits == 32 => Some(
                "(bcsel (iand (fneo a 0.0) (fisfinite a)) (isub (u2u (ushr (f2f:64 (fmin (fabs a) 3e38)) 52)) 1022) 0)",
            ),
            ("mad_legacy", true) if self.source.bits != 16 => None,
            (_, true) => float(self.stem),
            (_, false) => self.product().or_else(|| self.integer()).or_else(|| logic(self.stem)),
        }
    }

    /// To an integer it saturates, and NaN gives 0.
    fn conversion(self) -> Option<&'static str> {
        Some(match (self.result.letter, self.source.letter, self.result.bits) {
            ('f', 'f', _) => "(f2f a)",
            ('f', 'i', _) => "(i2f a)",
            ('f', 'u', _) => "(u2f a)",
            ('i', 'i', _) => "(i2i a)",
            ('u', 'u', _) => "(u2u a)",
            ('i', 'f', 32) => {
                "(bcsel (fge a 2147483648.0) 0x7fffffff (bcsel (funord a a) 0 (f2i (fmax a -2147483648.0))))"
            }
            ('i', 'f', 16) => {
                "(bcsel (fge a 32768.0) 0x7fff (bcsel (funord a a) 0 (f2i (fmax a -32768.0))))"
            }
            ('u', 'f', 32) => "(bcsel (fge a 4294967296.0) -1 (f2u (fmax a 0.0)))",
            ('u', 'f', 16) => "(bcsel (fge a inf) -1 (f2u (fmax a 0.0)))",
            _ => return None,
        })
    }

    fn product(self) -> Option<&'static str> {
        Some(match (self.stem, self.source.letter, self.source.bits) {
            ("mul", 'u', 24) => "(umul24 a b)",
            ("mul", 'i', 24) => "(imul24 a b)",
            ("mul_hi", 'u', 24) => "(umul_high (iand a 0xffffff) (iand b 0xffffff))",
            ("mul_hi", 'i', 24) => "(imul_high (ibfe a 0 24) (ibfe b 0 24))",
            ("mad", 'u', 24) => "(umad24 a b c)",
            ("mad", 'i', 24) => "(imad24_ir3 a b c)",
            ("mul" | "mul_lo", ..) => "(imul a b)",
            ("mul_hi", 'u', _) => "(umul_high a b)",
            ("mul_hi", 'i', _) => "(imul_high a b)",
            ("mad" | "mad_legacy", 'u', _) => "(imad (u2u a) (u2u b) c)",
            ("mad" | "mad_legacy", 'i', _) => "(imad (i2i a) (i2i b) c)",
            _ => return None,
        })
    }

    fn integer(self) -> Option<&'static str> {
        Some(match (self.stem, self.source.letter) {
            ("add" | "add_nc" | "add_co", _) => "(iadd a b)",
            ("sub" | "sub_nc" | "sub_co", _) => "(isub a b)",
            ("subrev" | "subrev_nc" | "subrev_co", _) => "(isub b a)",
            ("addc_co" | "add_co_ci", _) => "(iadd3 a b (b2i c))",
            ("subb_co" | "sub_co_ci", _) => "(isub (isub a b) (b2i c))",
            ("subbrev_co" | "subrev_co_ci", _) => "(isub (isub b a) (b2i c))",
            ("add3", _) => "(iadd3 a b c)",
            ("xad", _) => "(iadd (ixor a b) c)",
            ("lshl_add", _) => "(iadd (ishl a b) c)",
            ("add_lshl", _) => "(ishl (iadd a b) c)",
            ("sad", 'u') if self.source.bits == 32 => "(iadd (uabs_usub a b) c)",
            ("min", 'i') => "(imin a b)",
            ("max", 'i') => "(imax a b)",
            ("min", 'u') => "(umin a b)",
            ("max", 'u') => "(umax a b)",
            ("min3", 'i') => "(imin (imin a b) c)",
            ("max3", 'i') => "(imax (imax a b) c)",
            ("min3", 'u') => "(umin (umin a b) c)",
            ("max3", 'u') => "(umax (umax a b) c)",
            ("minmax", 'i') => "(imax (imin a b) c)",
            ("maxmin", 'i') => "(imin (imax a b) c)",
            ("minmax", 'u') => "(umax (umin a b) c)",
            ("maxmin", 'u') => "(umin (umax a b) c)",
            ("med3", 'i') => "(imax (imin a b) (imin (imax a b) c))",
            ("med3", 'u') => "(umax (umin a b) (umin (umax a b) c))",
            ("bfe", 'u') => "(ubfe a b c)",
            ("bfe", 'i') => "(ibfe a b c)",
            ("ffbh" | "clz", 'u') | ("flbit", 'b') => "(ufind_msb_rev a)",
            ("ffbh" | "cls" | "flbit", 'i') => "(ifind_msb_rev a)",
            _ => return None,
        })
    }
}

fn float(stem: &str) -> Option<&'static str> {
    Some(match stem {
        "add" => "(fadd a b)",
        "sub" => "(fsub a b)",
        "subrev" => "(fsub b a)",
        "mul" => "(fmul a b)",
        "fma" | "fmac" | "fmaak" | "fmamk" => "(ffma a b c)",
        "mad" | "mad_legacy" | "mac" | "madak" | "madmk" => "(fmad a b c)",
        "min" => "(fmin a b)",
        "max" => "(fmax a b)",
        "min3" => "(fmin (fmin a b) c)",
        "max3" => "(fmax (fmax a b) c)",
        "minmax" => "(fmax (fmin a b) c)",
        "maxmin" => "(fmin (fmax a b) c)",
        "med3" => {
            "(bcsel (ior (funord a b) (funord c c)) (fmin (fmin a b) c) (fmax (fmin a b) (fmin (fmax a b) c)))"
        }
        "floor" => "(ffloor a)",
        "ceil" => "(fceil a)",
        "trunc" => "(ftrunc a)",
        "rndne" => "(fround_even a)",
        "ldexp" => "(ldexp a (i2i:32 b))",
        _ => return None,
    })
}

fn logic(stem: &str) -> Option<&'static str> {
    Some(match stem {
        "mov" => "a",
        "movk" => "(i2i (u2u:16 a))",
        "cndmask" => "(bcsel c b a)",
        "not" => "(inot a)",
        "and" => "(iand a b)",
        "or" => "(ior a b)",
        "xor" => "(ixor a b)",
        "nand" => "(inot (iand a b))",
        "nor" => "(inot (ior a b))",
        "xnor" => "(inot (ixor a b))",
        "andn2" | "and_not1" => "(iand a (inot b))",
        "orn2" | "or_not1" => "(ior a (inot b))",
        "or3" => "(ior (ior a b) c)",
        "xor3" => "(ixor (ixor a b) c)",
        "and_or" => "(ior (iand a b) c)",
        "lshl_or" => "(ior (ishl a b) c)",
        "lshl" => "(ishl a b)",
        "lshr" => "(ushr a b)",
        "ashr" => "(ishr a b)",
        "lshlrev" => "(ishl b (u2u:32 a))",
        "lshrrev" => "(ushr b (u2u:32 a))",
        "ashrrev" => "(ishr b (u2u:32 a))",
        "alignbit" => "(shfr a b c)",
        "alignbyte" => "(shfr a b (ishl c 3))",
        "bfi" => "(bitfield_select a b c)",
        "bfm" => "(bfm a b)",
        "bfrev" | "brev" => "(bitfield_reverse a)",
        "bcnt" => "(iadd (bit_count a) b)",
        "ffbl" | "ctz" | "ff1" => "(find_lsb a)",
        "ubyte0" => "(u2f (extract_u8 a 0))",
        "ubyte1" => "(u2f (extract_u8 a 1))",
        "ubyte2" => "(u2f (extract_u8 a 2))",
        "ubyte3" => "(u2f (extract_u8 a 3))",
        _ => return None,
    })
}
