//! Float modes, and the licences that let one instruction deviate from IEEE 754.

use crate::{Format, Words};
use itertools::Itertools;
use std::fmt;

bitflags::bitflags! {
    /// What an instruction need not preserve.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Licences: u8 {
        /// A zero input or result may take either sign.
        const NSZ = 1;
        /// The result is undefined if an input or the result is NaN.
        const NNAN = 2;
        /// The result is undefined if an input or the result is infinite.
        const NINF = 4;
        /// A product's rounding may be skipped.
        const CONTRACT = 8;
        /// Sums may be regrouped.
        const REASSOC = 16;
    }
}

impl Licences {
    /// The licences that a mode grants by not preserving something.
    pub const UNPRESERVED: Licences = Licences::NSZ.union(Licences::NNAN).union(Licences::NINF);
    /// Those that let a sum take in a product.
    pub const FUSING: Licences = Licences::CONTRACT.union(Licences::REASSOC);
}

/// One way in which a float width departs from IEEE 754's default.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Control {
    /// Denormal inputs and results become zeros of the same sign.
    Flush,
    /// Results are rounded toward zero.
    TowardZero,
}

impl Control {
    /// In order, so that a control as a number is its index.
    pub const ALL: [Control; 2] = [Control::Flush, Control::TowardZero];

    /// The control's word in a program's mode.
    pub fn name(self) -> &'static str {
        ["flush", "rtz"][self as usize]
    }

    /// The word with which a rule asks for the control to be on, or off.
    pub(crate) fn guard_name(self, on: bool) -> &'static str {
        [["keep-denormals", "flush-denormals"], ["rtne", "rtz"]][self as usize][usize::from(on)]
    }
}

/// Which controls are on at which widths. The default keeps denormals and rounds to nearest-even.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Controls(u16);

impl Controls {
    /// The first bit of optional flushing.
    const OPTIONAL: usize = Control::ALL.len() * Format::ALL.len();

    /// Every control at every width.
    pub fn each() -> impl Iterator<Item = (Control, Format)> + Clone {
        Control::ALL.into_iter().cartesian_product(Format::ALL)
    }

    fn index(control: Control, format: Format) -> usize {
        control as usize * Format::ALL.len() + format as usize
    }

    /// Optional flushing does not count; see [`Controls::may_flush`].
    pub fn is_on(self, control: Control, format: Format) -> bool {
        self.0 >> Self::index(control, format) & 1 == 1
    }

    /// How many controls are on.
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Optional flushing stays at the widths at which the other flushes.
    pub fn intersection(self, other: Controls) -> Controls {
        Controls(self.0 & (other.0 | other.0 << Self::OPTIONAL))
    }

    /// Whether each denormal that a float operation reads or makes may be flushed, or not.
    pub fn may_flush(self, format: Format) -> bool {
        self.0 >> (Self::OPTIONAL + format as usize) & 1 == 1
    }

    /// Switches [optional flushing](Controls::may_flush) at one width.
    pub fn set_may_flush(&mut self, format: Format, on: bool) {
        self.set_bit(Self::OPTIONAL + format as usize, on);
    }

    /// With no optional flushing.
    pub fn strict(self) -> Controls {
        Controls(self.0 & ((1 << Self::OPTIONAL) - 1))
    }

    /// With all optional flushing done.
    pub fn flushing(self) -> Controls {
        Controls(self.strict().0 | self.0 >> Self::OPTIONAL)
    }

    /// Switches one control at one width.
    pub fn set(&mut self, control: Control, format: Format, on: bool) {
        self.set_bit(Self::index(control, format), on);
    }

    fn set_bit(&mut self, index: usize, on: bool) {
        self.0 = self.0 & !(1 << index) | u16::from(on) << index;
    }
}

const MAY_FLUSH: &str = "may-flush";

/// The float environment of a program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Mode {
    /// How each width flushes and rounds.
    pub controls: Controls,
    /// What each width, in the order of [`Format::ALL`], does not preserve.
    pub unpreserved: [Licences; 3],
}

impl Mode {
    /// The words of a mode, to which a width may be added.
    pub(crate) const NAMES: [&str; 6] = ["flush", MAY_FLUSH, "rtz", "nsz", "nnan", "ninf"];

    /// Applies a word such as `flush`, `rtz16` or `nsz32`, and says whether it is one.
    pub fn apply_word(&mut self, word: &str) -> bool {
        let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let formats = Format::ALL.into_iter();
        let formats =
            formats.filter(|f| word == name || word[name.len()..] == f.bits().to_string());
        let control = Control::ALL.into_iter().find(|control| control.name() == name);
        let licence =
            Licences::from_word(name).filter(|&named| Licences::UNPRESERVED.contains(named));
        let mut applied = false;
        for format in formats {
            match (control, licence) {
                (Some(control), _) => self.controls.set(control, format, true),
                (_, Some(licence)) => self.unpreserved[format as usize] |= licence,
                _ if name == MAY_FLUSH => self.controls.set_may_flush(format, true),
                _ => return false,
            }
            applied = true;
        }
        applied
    }

    /// The words that [`Mode::apply_word`] turns into this mode.
    pub fn words(self) -> Vec<String> {
        let controls = Control::ALL.map(|control| {
            (control.name().to_owned(), Format::ALL.map(|f| self.controls.is_on(control, f)))
        });
        let licences = Licences::UNPRESERVED.iter().map(|licence| {
            (licence.words().collect(), self.unpreserved.map(|set| set.contains(licence)))
        });
        let optional = (MAY_FLUSH.to_owned(), Format::ALL.map(|f| self.controls.may_flush(f)));
        let mut words = Vec::new();
        for (name, widths) in controls.into_iter().chain([optional]).chain(licences) {
            if widths == [true; 3] {
                words.push(name);
            } else {
                let formats = Format::ALL.into_iter().filter(|&f| widths[f as usize]);
                words.extend(formats.map(|f| format!("{name}{}", f.bits())));
            }
        }
        words
    }
}

impl From<Controls> for Mode {
    fn from(controls: Controls) -> Mode {
        Mode { controls, ..Mode::default() }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.words().as_slice() {
            [] => write!(f, "default"),
            words => write!(f, "{}", words.join(",")),
        }
    }
}

/// The settings that a proof or a campaign covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct ControlScope {
    /// Whether denormals are flushed; `None` covers both, at each width independently.
    pub flush: Option<bool>,
    /// Whether results are rounded toward zero; likewise.
    pub toward_zero: Option<bool>,
}

impl ControlScope {
    /// Whether the control is on; `None` if the scope covers both.
    pub fn fixed(self, control: Control) -> Option<bool> {
        match control {
            Control::Flush => self.flush,
            Control::TowardZero => self.toward_zero,
        }
    }

    /// Every setting in the scope of the `relevant` controls, with the others off. Those with fewer
    /// controls on come first.
    pub fn settings(self, relevant: Controls) -> Vec<Controls> {
        let in_scope = |controls: &Controls| {
            Controls::each().filter(|&(control, format)| relevant.is_on(control, format)).all(
                |(control, format)| {
                    self.fixed(control).is_none_or(|on| controls.is_on(control, format) == on)
                },
            )
        };
        let subsets = (0..=relevant.0).filter(|bits| bits & !relevant.0 == 0).map(Controls);
        subsets.filter(in_scope).sorted_by_key(|controls| controls.count()).collect()
    }
}
