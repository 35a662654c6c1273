//! The options that narrow sizes and modes.

use clap::{Args, ValueEnum};
use foldproof_ir::Licences;
use foldproof_ir::bits::Sizes;
use foldproof_ir::mode::ControlScope;
use itertools::Itertools;

#[derive(Args)]
#[command(next_help_heading = "Sizes and modes")]
pub struct Scope {
    /// The sizes to use where a rule or opcode leaves them free; default: all
    #[arg(long, value_name = "16,32", value_delimiter = ',', value_parser = size)]
    bits: Vec<u8>,
    /// Default: both, at each float width independently
    #[arg(long, value_enum, value_name = "keep,flush", value_delimiter = ',')]
    denormals: Vec<Denormals>,
    /// Default: both, at each float width independently
    #[arg(long, value_enum, value_name = "rtne,rtz", value_delimiter = ',')]
    rounding: Vec<Rounding>,
    /// What the mode preserves; default: all three for proofs, every combination for programs
    #[arg(long, value_name = "signed-zero,inf,nan|none", value_parser = unpreserved)]
    preserve: Option<Licences>,
}

impl Scope {
    pub fn sizes(&self) -> Sizes {
        if self.bits.is_empty() { Sizes::ALL } else { self.bits.iter().copied().collect() }
    }

    pub fn controls(&self) -> ControlScope {
        ControlScope {
            flush: self
                .denormals
                .iter()
                .map(|&denormals| denormals == Denormals::Flush)
                .all_equal_value()
                .ok(),
            toward_zero: self
                .rounding
                .iter()
                .map(|&rounding| rounding == Rounding::Rtz)
                .all_equal_value()
                .ok(),
        }
    }

    pub fn unpreserved(&self) -> Option<Licences> {
        self.preserve
    }

    pub fn for_programs(&self) -> foldproof_fuzz::Scope {
        foldproof_fuzz::Scope {
            sizes: self.sizes(),
            controls: self.controls(),
            unpreserved: self.preserve,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Denormals {
    Keep,
    Flush,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Rounding {
    Rtne,
    Rtz,
}

fn size(text: &str) -> Result<u8, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|&bits| Sizes::ALL.contains(bits))
        .ok_or(format!("a size is {}", Sizes::ALL))
}

fn unpreserved(text: &str) -> Result<Licences, &'static str> {
    let mut words = text.split(',').map(str::trim).filter(|_| text != "none");
    words.try_fold(Licences::UNPRESERVED, |licences, word| match word {
        "signed-zero" => Ok(licences - Licences::NSZ),
        "inf" => Ok(licences - Licences::NINF),
        "nan" => Ok(licences - Licences::NNAN),
        _ => Err("expected `none`, or a list of `signed-zero`, `inf` and `nan`"),
    })
}
