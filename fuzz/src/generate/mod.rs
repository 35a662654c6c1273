//! Programs from bytes. Any bytes give a well-formed program in which every value reaches an
//! output.

mod builder;
mod dice;
mod inputs;
mod plant;

use arbitrary::Unstructured;
use builder::Builder;
use dice::Dice;
use foldproof_ir::bits::Sizes;
use foldproof_ir::case::Case;
use foldproof_ir::mode::ControlScope;
use foldproof_ir::{Controls, Function, Licences, Mode, Opcode, Rule};
use itertools::Itertools;
use plant::Seeds;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::sync::Arc;

/// The sizes and modes that programs may have.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Narrows the sizes that an opcode or rule leaves free.
    pub sizes: Sizes,
    pub controls: ControlScope,
    /// What no program preserves; `None` covers every combination.
    pub unpreserved: Option<Licences>,
}

impl Default for Scope {
    fn default() -> Scope {
        Scope { sizes: Sizes::ALL, controls: ControlScope::default(), unpreserved: None }
    }
}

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
    /// Their sources are planted in programs.
    rules: Arc<[Rule]>,
    scope: Scope,
    limits: Limits,
    /// The opcodes of the rules, as often as they occur there.
    common: Vec<Opcode>,
    /// Every opcode but those on long vectors, which would crowd out all else.
    all: Vec<Opcode>,
}

pub struct Generator {
    palette: Palette,
    seeds: Seeds,
}

impl Generator {
    pub fn new(rules: Arc<[Rule]>, scope: Scope, limits: Limits) -> Generator {
        let is_usable =
            |opcode: &Opcode| !opcode.is_unsized() && opcode.slots().all(|slot| slot.width() <= 4);
        let all = Opcode::all().filter(is_usable).collect_vec();
        let builtin = foldproof_corpus::rules();
        let operations =
            rules.iter().chain(builtin.iter()).flat_map(|rule| rule.source.operations());
        let common = operations.map(|operation| operation.opcode).filter(is_usable).collect();
        Generator {
            palette: Palette { rules, scope, limits, common, all },
            seeds: Seeds::default(),
        }
    }

    /// The program that a campaign with this seed has at this position.
    pub fn numbered(&mut self, seed: u64, number: u64) -> Case {
        let stream = SmallRng::seed_from_u64(seed).next_u64();
        let mut bytes = vec![0; 64 * (self.palette.limits.instructions + 8)];
        SmallRng::seed_from_u64(stream ^ number).fill_bytes(&mut bytes);
        self.generate(&mut Unstructured::new(&bytes))
    }

    pub fn generate(&mut self, bytes: &mut Unstructured) -> Case {
        let mut dice = Dice::new(bytes);
        let input_seed = dice.bits(32);
        let function = Function::new("main", self.mode(&mut dice));
        let function = Builder::new(function, dice, &self.palette, &mut self.seeds).finish();
        let inputs = inputs::for_function(&function, self.palette.limits.inputs, input_seed);
        Case { inputs, ..function.into() }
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
