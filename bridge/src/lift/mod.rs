//! Builds a function of ours from one in another language. Every value is a scalar.

mod flow;
mod interface;
mod limits;
pub mod listing;
mod mediump;
mod template;
mod undefs;

pub use flow::Label;
pub use interface::{Lifted, align};
pub use limits::MAX_NAME_BYTES;
pub use listing::{At, Line, Located, locating};
pub use mediump::Mediump;
pub use template::{Use, arity};

use foldproof_ir::program::{BlockId, Instruction, Operand, Type, Value};
use foldproof_ir::shader::{Argument, Effect, Precision, Shape, Storage, Var, Variable};
use foldproof_ir::{Base, Features, Function, Licences, Mode, Opcode, bits};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A construct that foldproof does not read.
#[derive(Clone, PartialEq, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

pub type Result<T, E = Unsupported> = std::result::Result<T, E>;

pub fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}

pub fn constant(value: u64, bits: u8) -> Operand {
    Operand::Constant { value: value & bits::mask(bits), bits }
}

pub type Scalars = SmallVec<[Operand; 2]>;

/// One component of each operand. A scalar stands for copies of itself.
pub fn lane(operands: &[Scalars], index: usize) -> Result<Scalars> {
    if operands.len() > template::OPERANDS.len() {
        return unsupported("an instruction with too many operands");
    }
    let component =
        |operand: &Scalars| operand.get(if operand.len() == 1 { 0 } else { index }).copied();
    operands
        .iter()
        .map(component)
        .collect::<Option<_>>()
        .ok_or_else(|| Unsupported("operands of different lengths".into()))
}

#[derive(Default)]
pub struct Lifter {
    function: Function,
    block: BlockId,
    /// What gives the variables their first values.
    prologue: Vec<Instruction>,
    /// What each parameter stands for.
    inputs: Vec<String>,
    input_by_key: FxHashMap<String, Value>,
    labels: FxHashMap<Label, BlockId>,
    /// The keys of `labels`, in the order in which code first led to them.
    reached: Vec<Label>,
    /// That of the code that is being lifted.
    label: Label,
    /// For each edge, the blocks that it leaves.
    edges: FxHashMap<[Label; 2], Vec<BlockId>>,
    /// The first scalar of a phi, and a block that has given it an operand.
    fed: FxHashSet<(Operand, BlockId)>,
    scalars_handled: usize,
    /// The inputs that stand for `undef`, in order.
    undefs: Vec<Value>,
}

impl Lifter {
    /// No other language promises the bits of a NaN, and in each `reassoc` allows any algebra.
    pub fn new(name: &str, mode: Mode) -> Lifter {
        let function = Function {
            features: Features::REGROUPS | Features::ANY_NAN,
            ..Function::new(name, mode)
        };
        Lifter { function, ..Lifter::default() }
    }

    pub fn mode(&self) -> Mode {
        self.function.mode
    }

    pub fn bits(&self, operand: Operand) -> u8 {
        self.function.operand_type(operand).bits
    }

    /// The parameter for something that the code reads, which is the same for the same key.
    pub fn input(&mut self, key: String, bits: u8, is_float: bool) -> Operand {
        Operand::Value(*self.input_by_key.entry(key).or_insert_with_key(|key| {
            let parameter =
                self.function.declare_as(Type::scalar(bits), is_float.then_some(Base::Float));
            self.function.parameters.push(parameter);
            self.inputs.push(key.clone());
            parameter
        }))
    }

    /// The key of an operand that is a parameter.
    pub fn key_of(&self, operand: Operand) -> Option<&str> {
        let (parameters, wanted) = (&self.function.parameters, operand.value()?.index());
        Some(&self.inputs[parameters.binary_search_by_key(&wanted, |known| known.index()).ok()?])
    }

    /// Those of the current block so far.
    pub fn instructions(&self) -> &[Instruction] {
        &self.function.blocks[self.block].instructions
    }

    /// Gives a value the name that it has in the file, if it has none yet.
    pub fn name(&mut self, operand: Operand, name: &str) {
        let is_plain = name.len() <= MAX_NAME_BYTES
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if let Some(value) = operand.value().filter(|_| is_plain) {
            self.function.values[value.index()].name.get_or_insert_with(|| name.into());
        }
    }

    fn declare(&mut self, bits: u8) -> Value {
        self.function.declare(Type::scalar(bits))
    }

    fn push(&mut self, instruction: Instruction) -> Operand {
        let result = instruction.result;
        self.function.blocks[self.block].instructions.push(instruction);
        Operand::Value(result)
    }

    /// Whether the operands fit is left to [`Lifter::finish`].
    fn emit(&mut self, opcode: Opcode, licences: Licences, operands: &[Operand]) -> Operand {
        let sized = opcode.inputs.iter().zip(operands).find(|(slot, _)| slot.bits.is_none());
        let bits = opcode.output.bits_at(sized.map_or(32, |(_, &operand)| self.bits(operand)));
        let result = self.declare(bits);
        self.push(Instruction { licences, ..Instruction::new(result, opcode, operands) })
    }

    pub fn undefined(&mut self, bits: u8) -> Operand {
        self.emit(Opcode::known("undef"), Licences::empty(), &[constant(0, bits)])
    }

    /// The same bits, from the lowest on, in scalars of another size.
    pub fn regrouped(&mut self, scalars: &[Operand], bits: u8) -> Result<Vec<Operand>> {
        let from = scalars.first().map_or(bits, |&first| self.bits(first));
        let (mut pieces, licences) = (Vec::new(), Licences::empty());
        for group in scalars.chunks((bits / from).max(1).into()) {
            let mut whole = group[0];
            for (index, &next) in group.iter().enumerate().skip(1) {
                let operands = [whole, next, constant(index as u64 * u64::from(from), 32)];
                whole = self.expand(
                    "(ior (u2u a) (ishl (u2u b) c))",
                    Use { operands: &operands, bits, licences },
                )?;
            }
            for index in 0..u64::from((from / bits).max(1)) {
                let (template, count) = (
                    if index == 0 { "(u2u a)" } else { "(u2u (ushr a b))" },
                    constant(index * u64::from(bits), 32),
                );
                pieces.push(
                    self.expand(template, Use { operands: &[whole, count], bits, licences })?,
                );
            }
        }
        Ok(pieces)
    }

    /// A variable that holds a parameter or a constant at first, or else is undefined at its size.
    pub fn variable(&mut self, first: Operand, is_undefined: bool) -> Var {
        let ty = Type::scalar(self.bits(first));
        let shape = Shape::Vector(if ty.bits == 1 { Base::Bool } else { Base::Uint }, ty);
        let variable =
            self.function.add_variable(Variable::new(Storage::Local, Precision::Highp, shape));
        let undefined = is_undefined
            .then(|| Instruction::new(self.declare(ty.bits), Opcode::known("undef"), &[first]));
        let first = undefined.as_ref().map_or(first, |made| Operand::Value(made.result));
        self.prologue.extend(undefined);
        self.start_with(variable, first);
        variable
    }

    /// Changes what a variable holds at first.
    pub fn start_with(&mut self, variable: Var, first: Operand) {
        let store = self.storing(variable, first);
        self.prologue.push(store);
    }

    fn storing(&mut self, variable: Var, value: Operand) -> Instruction {
        let effect = Effect::Store(variable.into(), Argument::Value(value));
        Instruction::with_effect(self.function.declare(Type::NOTHING), effect)
    }

    pub fn store(&mut self, variable: Var, value: Operand) {
        let store = self.storing(variable, value);
        self.push(store);
    }

    pub fn load(&mut self, variable: Var, bits: u8) -> Operand {
        let result = self.declare(bits);
        self.push(Instruction::with_effect(result, Effect::Load(variable.into())))
    }

    /// `outputs` says what each returned value stands for.
    pub fn finish(mut self, outputs: Vec<String>) -> Result<Lifted> {
        self.complete()?;
        if !self.undefs.is_empty() {
            self.spread_undefs()?;
            self.complete()?;
        }
        Ok(Lifted {
            function: self.function,
            inputs: self.inputs,
            outputs,
            facts: Default::default(),
            mediump: Mediump::default(),
        })
    }

    fn complete(&mut self) -> Result<()> {
        self.check_size()?;
        self.function.blocks[0].instructions.splice(0..0, self.prologue.drain(..));
        match self.function.problems().into_iter().next() {
            Some(problem) => unsupported(format!("malformed code: {}", problem.message)),
            None => Ok(()),
        }
    }
}
