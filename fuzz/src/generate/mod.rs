//! Programs from bytes. Any bytes give a well-formed program in which every value reaches an
//! output.

mod builder;
mod decorate;
mod dialect;
mod dice;
mod operands;
mod plant;
mod seeds;
mod shader;

use arbitrary::Unstructured;
use builder::Builder;
use dice::Dice;
use foldproof_bridge::compilers::Dialect;
use foldproof_interp::inputs;
use foldproof_ir::bits::Sizes;
use foldproof_ir::case::Case;
use foldproof_ir::mode::ControlScope;
use foldproof_ir::shader::Witness;
use foldproof_ir::{Controls, Features, Function, Licences, Mode, Opcode, Rule};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use seeds::Seeds;
use std::sync::Arc;

/// With the next, how many random bytes a numbered program gets: enough to reach its size.
const BYTES_PER_INSTRUCTION: usize = 64;
const SPARE_INSTRUCTIONS: usize = 8;

/// The sizes and modes that programs may have.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Narrows the sizes that an opcode or rule leaves free.
    pub sizes: Sizes,
    /// The denormal and rounding settings that programs may have.
    pub controls: ControlScope,
    /// What no program preserves; `None` covers every combination.
    pub unpreserved: Option<Licences>,
}

impl Default for Scope {
    fn default() -> Scope {
        Scope { sizes: Sizes::ALL, controls: ControlScope::default(), unpreserved: None }
    }
}

/// How large generated programs get.
#[derive(Clone, Debug)]
pub struct Limits {
    /// A program gets no new statement once it has this many instructions.
    pub instructions: usize,
    /// How deeply branches and loops nest.
    pub nesting: usize,
    /// The most times that one loop goes round: a power of two.
    pub iterations: u64,
    /// How many inputs come with a program.
    pub inputs: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { instructions: 30, nesting: 2, iterations: 4, inputs: foldproof_interp::LANES }
    }
}

/// What a generator draws from.
struct Palette {
    /// For each pass, the rules whose sources are planted in programs.
    shapes: Vec<Arc<[Rule]>>,
    /// Whether some programs are shaders: as many as one list of shapes gets, or else all.
    has_shaders: bool,
    /// Whether every opcode and every number is as likely as any other.
    is_uniform: bool,
    scope: Scope,
    limits: Limits,
    /// The opcodes of the shapes and the built-in rules, as often as they occur there.
    common: Vec<Opcode>,
    /// Every opcode but those on long vectors, which would crowd out all else.
    all: Vec<Opcode>,
    /// The part of the language that a real compiler can be given.
    dialect: Option<Dialect>,
}

/// Writes well-formed programs with inputs, and plants in them the shapes that passes look for.
pub struct Generator {
    palette: Palette,
    seeds: Seeds,
}

impl Generator {
    /// Each list of shapes gets an equal share of what is planted.
    pub fn new(mut shapes: Vec<Arc<[Rule]>>, scope: Scope, limits: Limits) -> Generator {
        shapes.retain(|list| !list.is_empty());
        let is_usable =
            |opcode: &Opcode| !opcode.is_unsized() && opcode.slots().all(|slot| slot.width() <= 4);
        let all = Opcode::all().filter(is_usable).collect_vec();
        let builtin = foldproof_corpus::rules();
        let rules = shapes.iter().chain([&builtin]).flat_map(|list| list.iter());
        let operations = rules.flat_map(|rule| rule.source.operations());
        let common = operations.map(|operation| operation.opcode).filter(is_usable).collect();
        let palette = Palette {
            shapes,
            has_shaders: false,
            is_uniform: false,
            scope,
            limits,
            common,
            all,
            dialect: None,
        };
        Generator { palette, seeds: Seeds::default() }
    }

    /// Also writes programs with variables and calls.
    pub(crate) fn with_shaders(self) -> Generator {
        Generator { palette: Palette { has_shaders: true, ..self.palette }, ..self }
    }

    /// A baseline that plants nothing and knows no special values.
    pub fn uniform(scope: Scope, limits: Limits) -> Generator {
        let Generator { palette, seeds } = Generator::new(Vec::new(), scope, limits);
        Generator {
            palette: Palette { is_uniform: true, common: palette.all.clone(), ..palette },
            seeds,
        }
    }

    /// The program that a campaign with this seed has at this position.
    pub fn numbered(&mut self, seed: u64, number: u64) -> Case {
        let stream = SmallRng::seed_from_u64(seed).next_u64();
        let instructions = self.palette.limits.instructions + SPARE_INSTRUCTIONS;
        let mut bytes = vec![0; BYTES_PER_INSTRUCTION * instructions];
        SmallRng::seed_from_u64(stream ^ number).fill_bytes(&mut bytes);
        self.generate_noting(&mut Unstructured::new(&bytes)).0
    }

    /// The program for some bytes, and its operations and temporaries that were meant to be mediump.
    pub(crate) fn generate_noting(&mut self, bytes: &mut Unstructured) -> (Case, Witness) {
        let mut dice = Dice::new(bytes);
        let input_seed = dice.bits(32);
        let mut function = Function::new("main", self.mode(&mut dice));
        function.features = features(&mut dice);
        let setting = self
            .palette
            .dialect
            .as_ref()
            .map(|dialect| dialect.settings[dice.below(dialect.settings.len())].clone());
        if let Some(setting) = &setting {
            (function.mode.controls, function.features) = (setting.controls, setting.features);
        }
        let is_shader = self.palette.has_shaders && dice.one_in(self.palette.shapes.len() + 1);
        let (function, mediump) = if is_shader {
            shader::write(function, dice, &self.palette.limits)
        } else {
            (Builder::new(function, dice, &self.palette, &mut self.seeds).finish(), Witness::new())
        };
        let draw = if self.palette.is_uniform { inputs::uniform } else { inputs::for_function };
        let inputs = draw(&function, self.palette.limits.inputs, input_seed);
        let chip = setting.and_then(|setting| setting.chip);
        (Case { inputs, chip, ..function.into() }, mediump)
    }

    fn mode(&self, dice: &mut Dice) -> Mode {
        let scope = &self.palette.scope;
        let mut mode = Mode::default();
        for (control, format) in Controls::each() {
            mode.controls.set(
                control,
                format,
                scope.controls.fixed(control).unwrap_or_else(|| dice.one_in(2)),
            );
        }
        // Half of the programs preserve everything; the rest share the other seven combinations.
        let drawn = if dice.one_in(2) { 1 + dice.below(7) as u8 } else { 0 };
        mode.unpreserved = [scope.unpreserved.unwrap_or(Licences::from_bits_retain(drawn)); 3];
        mode
    }
}

/// A feature that switches rewrites off is rare.
fn features(dice: &mut Dice) -> Features {
    let eighths = [
        (Features::CVT_RTNE, 4),
        (Features::MAD, 4),
        (Features::NO_FMA_MIX, 1),
        (Features::NO_MAD_MIX, 1),
        (Features::FREE_WIDENING, 2),
        (Features::AGGRESSIVE, 7),
        (Features::NO_IABS, 1),
    ];
    let drawn = eighths.into_iter().filter(|&(_, share)| dice.below(8) + share >= 8);
    drawn.map(|(feature, _)| feature).collect()
}
