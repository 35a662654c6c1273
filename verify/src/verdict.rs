//! What the prover can conclude.

use crate::Counterexample;

/// The answer for a rule or a pair of programs. `Found` is the kind of counterexample.
#[derive(Clone, Debug)]
pub enum Verdict<Found = Counterexample> {
    /// The target refines the source on every input.
    Proved,
    /// An inexact rule that holds over the reals, or a rule that holds once a medium-precision
    /// narrowing is skipped.
    ProvedReal,
    /// A program that refines another wherever no loop of either goes round more often than this.
    Bounded(u32),
    /// The interpreter has reproduced this counterexample.
    Refuted(Box<Found>),
    /// No input meets the conditions.
    Vacuous,
    /// Neither proved nor refuted.
    Unknown {
        /// Why the first of the places stayed open.
        doubt: Doubt,
        /// The sizes at which a rule stayed open, such as `a:32 b:64`, or the results of a program.
        places: Vec<String>,
        /// How many were run without showing a fault.
        inputs_tried: u64,
    },
    /// Names the opcode, condition or construct.
    Unsupported(String),
}

/// Why a question stayed open.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Doubt {
    /// The timeout ran out, or only testing was asked for.
    OutOfTime,
    /// The answer depends on values of a function such as `fsin`, which are not specified.
    Transcendental,
    /// The encoding over the reals has nothing for this.
    NoRealMeaning(String),
    /// An inexact rule fails over the reals, but on no input that floats compute exactly.
    NoExactWitness,
    /// No input was found that meets the conditions, and for this reason there may still be one.
    MayBeVacuous(Box<Doubt>),
    /// The programs differ for the choices that were tried, but on no input found for all.
    Unconfirmed,
    /// On no input do both programs return within the loop bound.
    NeverReturns,
    /// The target ran out of loop iterations on an input on which the source returns.
    MayNotReturn,
    /// Unrolling a program went past this limit.
    TooLarge(String),
    /// z3 crashed, ran out of memory or gave up, for this reason.
    Solver(String),
}

impl Verdict {
    /// Every verdict's name, from the best news to the worst.
    pub const NAMES: [&str; 7] =
        ["proved", "proved-real", "bounded", "vacuous", "unsupported", "unknown", "refuted"];
}

impl<Found> Verdict<Found> {
    /// One of [`Verdict::NAMES`].
    pub fn name(&self) -> &'static str {
        Verdict::NAMES[match self {
            Verdict::Proved => 0,
            Verdict::ProvedReal => 1,
            Verdict::Bounded(_) => 2,
            Verdict::Vacuous => 3,
            Verdict::Unsupported(_) => 4,
            Verdict::Unknown { .. } => 5,
            Verdict::Refuted(_) => 6,
        }]
    }

    /// Whether it is a proof of any kind, a bounded one included.
    pub fn holds(&self) -> bool {
        matches!(self, Verdict::Proved | Verdict::ProvedReal | Verdict::Bounded(_))
    }

    /// Why the rule is neither proved nor refuted.
    pub fn reason(&self) -> Option<String> {
        match self {
            Verdict::Bounded(bound) => {
                Some(format!("holds wherever no loop goes round more than {bound} times"))
            }
            Verdict::Vacuous => Some("no input meets the conditions".into()),
            Verdict::Unsupported(what) => Some(what.clone()),
            Verdict::Unknown { doubt, places, inputs_tried } => {
                let at = if places.is_empty() {
                    String::new()
                } else {
                    format!(" (at {})", places.join("; "))
                };
                Some(format!("{doubt}{at}; {inputs_tried} inputs tried"))
            }
            _ => None,
        }
    }
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Doubt::OutOfTime => write!(f, "out of time"),
            Doubt::Transcendental => write!(f, "rests on a transcendental"),
            Doubt::NoRealMeaning(what) => {
                write!(f, "not decided over the reals, which lack {what}")
            }
            Doubt::NoExactWitness => {
                write!(f, "fails over the reals, but on no input found where nothing rounds")
            }
            Doubt::MayBeVacuous(why) => {
                write!(f, "no input was found that meets the conditions: {why}")
            }
            Doubt::Unconfirmed => write!(
                f,
                "each difference found may be due to a licence, a precision qualifier or the bits of a NaN"
            ),
            Doubt::NeverReturns => {
                write!(
                    f,
                    "no input was found that returns within the loop bound, which may be too low"
                )
            }
            Doubt::MayNotReturn => {
                write!(f, "the target may loop forever where the source returns")
            }
            Doubt::TooLarge(limit) => write!(f, "more than {limit}, once unrolled"),
            Doubt::Solver(what) => write!(f, "z3 failed: {what}"),
        }
    }
}
