//! The ways in which a pass or a compiler goes wrong.

use foldproof_interp::Evidence;
use foldproof_opt::Panic;
use itertools::Itertools;

/// How a fault shows.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// The pass's output is not well-formed.
    Malformed(String),
    /// An instruction has a licence that something it replaces lacked.
    GainsLicence(String),
    /// The pass has put something at 16 bits that must stay at 32.
    NotPermitted(String),
    /// The returned component of this index has other bits.
    Differs(usize),
    /// The returned component of this index has become undefined.
    Undefined(usize),
    /// Only one of the programs returns.
    Diverges,
    /// The pass panicked in a sweep.
    Panics(Panic),
    /// The pass keeps changing the function, as when two rewrites undo one another.
    NoFixpoint,
    /// A sweep, or a compiler, outlasts the patience.
    Hangs,
    /// How a compiler ended, and then what it said.
    Crashes(String),
}

impl Symptom {
    /// From the result that is wrong, if there is one, and the target's run.
    pub(crate) fn of_mismatch(result: Option<usize>, target: &Evidence) -> Symptom {
        match (result, &target.outcome) {
            (Some(index), Ok(results)) if results[index].value.is_none() => {
                Symptom::Undefined(index)
            }
            (Some(index), Ok(_)) => Symptom::Differs(index),
            _ => Symptom::Diverges,
        }
    }

    /// The returned component that is wrong, if one is.
    pub(crate) fn result(&self) -> Option<usize> {
        match *self {
            Symptom::Differs(index) | Symptom::Undefined(index) => Some(index),
            _ => None,
        }
    }

    /// What all the symptoms of one fault share.
    pub fn kind(&self) -> &'static str {
        match self {
            Symptom::Malformed(_) => "malformed",
            Symptom::GainsLicence(_) => "gains-licence",
            Symptom::NotPermitted(_) => "not-permitted",
            Symptom::Differs(_) | Symptom::Undefined(_) | Symptom::Diverges => "wrong-result",
            Symptom::Panics(_) => "panic",
            Symptom::NoFixpoint => "no-fixpoint",
            Symptom::Hangs => "hang",
            Symptom::Crashes(_) => "crash",
        }
    }

    /// Whether a reducer may take one for the other.
    pub fn is_like(&self, other: &Symptom) -> bool {
        match (self, other) {
            (Symptom::Panics(a), Symptom::Panics(b)) => a.location == b.location,
            _ => self.kind() == other.kind(),
        }
    }
}

impl std::fmt::Display for Symptom {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Symptom::Malformed(message) => write!(f, "the pass's output is malformed: {message}"),
            Symptom::GainsLicence(message) => write!(f, "{message}"),
            Symptom::NotPermitted(what) => write!(f, "{what} may not be lowered"),
            Symptom::Differs(_) => write!(f, "a result changes"),
            Symptom::Undefined(_) => write!(f, "a result becomes undefined"),
            Symptom::Diverges => write!(f, "only one of the programs returns"),
            Symptom::Panics(panic) => write!(f, "{panic}"),
            Symptom::NoFixpoint => write!(f, "the pass never stops changing the function"),
            Symptom::Hangs => write!(f, "the pass or compiler does not return"),
            Symptom::Crashes(how) => {
                write!(f, "the compiler fails: {}", how.lines().take(3).format(": "))
            }
        }
    }
}
