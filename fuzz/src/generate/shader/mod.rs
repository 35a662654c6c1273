//! Shaders: programs with variables, declared precisions and calls.
//!
//! Variables and subroutines are made when a statement first wants one. As it builds each
//! operation, the writer notes whether it is mediump, which gives the oracle's permit a second
//! opinion.

mod calls;
mod expressions;
mod places;

use super::Limits;
use super::dice::Dice;
use crate::oracle::Level;
use foldproof_ir::program::{Block, BlockId, Exit, Instruction, Operand, Phi, Type, Value};
use foldproof_ir::shader::{
    Argument, Body, Context, Effect, Narrowed, Place, Precision, Shape, Storage, Witness,
};
use foldproof_ir::{Base, Features, Function, Opcode};

/// How deeply the operations of an expression nest.
const HEIGHT: usize = 3;
/// Each shader draws from these how many of its declarations in eight are mediump.
const MEDIUMP_EIGHTHS: [usize; 16] = [6, 6, 6, 6, 6, 6, 6, 6, 4, 4, 4, 4, 8, 8, 8, 0];

struct Writer<'w, 'd, 'b> {
    dice: Dice<'d, 'b>,
    limits: &'w Limits,
    shader: Function,
    /// How many declarations in eight are mediump.
    reduced: usize,
    /// The operations and temporaries that are mediump.
    mediump: Witness,
    /// The subroutines that are complete, by body.
    callable: Vec<usize>,
    at: Position,
}

/// Where the next instruction goes, and what it can use.
#[derive(Default)]
struct Position {
    body: usize,
    block: BlockId,
    /// How many branches and loops enclose it.
    depth: usize,
    counters: Vec<Value>,
    /// What this block has computed or mentioned.
    values: Vec<(Value, Level)>,
    places: Vec<Place>,
}

/// Fills an empty function. Also returns its operations and temporaries that are mediump.
pub fn write(mut shader: Function, mut dice: Dice, limits: &Limits) -> (Function, Witness) {
    let options = [
        (Features::DESKTOP, 32),
        (Features::NO_FLOAT16, 16),
        (Features::NO_INT16, 8),
        (Features::NO_DERIVATIVES16, 4),
        (Features::NO_CONSTANTS16, 4),
    ];
    shader.features.extend(
        options.into_iter().filter(|&(_, odds)| dice.one_in(odds)).map(|(feature, _)| feature),
    );
    let reduced = dice.pick(&MEDIUMP_EIGHTHS);
    let (mediump, callable, at) = Default::default();
    let mut writer = Writer { dice, limits, shader, reduced, mediump, callable, at };
    writer.statement();
    writer.statements(usize::MAX);
    writer.return_everything();
    writer.shader.import_built_ins();
    (writer.shader, writer.mediump)
}

impl Writer<'_, '_, '_> {
    fn body(&self) -> Body<'_> {
        self.shader.body(self.at.body)
    }

    fn function(&mut self) -> &mut Function {
        self.shader.body_mut(self.at.body)
    }

    fn is_full(&self) -> bool {
        self.dice.is_spent() || self.shader.total_size() >= self.limits.instructions
    }

    fn precision(&mut self) -> Precision {
        match self.dice.below(8) < self.reduced {
            true if self.dice.one_in(8) => Precision::Lowp,
            true => Precision::Mediump,
            false => Precision::Highp,
        }
    }

    fn note_mediump(&mut self, narrowed: Narrowed) {
        self.mediump.insert(Context::of_body(self.at.body).choice(narrowed));
    }

    fn push(&mut self, mut instruction: Instruction) -> Value {
        let (block, function, result) =
            (self.at.block, self.shader.body_mut(self.at.body), instruction.result);
        instruction.licences = function.default_licences(&instruction);
        function.blocks[block].instructions.push(instruction);
        result
    }

    fn emit(&mut self, name: &str, (base, ty): (Base, Type), operands: &[Operand]) -> Value {
        let result = self.function().declare_as(ty, Some(base));
        self.push(Instruction::new(result, Opcode::known(name), operands))
    }

    fn perform(&mut self, effect: Effect) {
        let result = self.function().declare(Type::NOTHING);
        self.push(Instruction::with_effect(result, effect));
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..most {
            if self.is_full() {
                break;
            }
            self.statement();
        }
    }

    fn few_statements(&mut self) {
        let more = self.dice.below(2);
        self.statement();
        self.statements(more);
    }

    fn statement(&mut self) {
        let may_nest = self.at.depth < self.limits.nesting;
        match self.dice.below(16) {
            10..14 => self.call_statement(),
            14 if may_nest => self.branch(|writer, _| writer.few_statements()),
            15 if may_nest => self.repeat(),
            _ => {
                let shape = self.shape();
                let place = self.place(&shape, true, HEIGHT);
                self.assign(place);
            }
        }
    }

    fn assign(&mut self, place: Place) {
        let (shape, level) = (self.body().locate(&place).shape.clone(), self.level_of(&place));
        let (argument, expression) = self.argument(&shape, HEIGHT);
        self.settle(expression, level);
        self.perform(Effect::Store(place, argument));
    }

    fn new_block(&mut self) -> BlockId {
        self.function().blocks.push(Block::default());
        self.function().blocks.len() - 1
    }

    fn go_on(&mut self, exit: Exit, next: BlockId) {
        let block = std::mem::replace(&mut self.at.block, next);
        self.function().blocks[block].exit = exit;
        self.at.values.clear();
        self.at.places.clear();
    }

    /// An `if`, whose arms are numbered 0 and 1.
    fn branch(&mut self, mut arm: impl FnMut(&mut Self, usize)) {
        let condition = self.expression((Base::Bool, Type::scalar(1)), 2).operand;
        let [then, otherwise, join] = [(); 3].map(|()| self.new_block());
        self.go_on(Exit::Branch(condition, [then, otherwise]), then);
        self.at.depth += 1;
        for (side, next) in [otherwise, join].into_iter().enumerate() {
            arm(self, side);
            self.go_on(Exit::Jump(join), next);
        }
        self.at.depth -= 1;
    }

    /// A loop with a highp counter, which the body can use.
    fn repeat(&mut self) {
        let (word, constant) =
            ((Base::Int, Type::scalar(32)), |value| Operand::Constant { value, bits: 32 });
        let last = constant(self.dice.bits(8) % self.limits.iterations);
        let (before, header) = (self.at.block, self.new_block());
        self.go_on(Exit::Jump(header), header);
        let counter = self.function().declare_as(word.1, Some(word.0));
        self.at.counters.push(counter);
        self.at.depth += 1;
        self.few_statements();
        self.at.depth -= 1;
        self.at.counters.pop();

        let next = self.emit("iadd", word, &[Operand::Value(counter), constant(1)]);
        let again =
            self.emit("ilt", (Base::Bool, Type::scalar(1)), &[Operand::Value(counter), last]);
        let incoming = vec![(before, constant(0)), (self.at.block, Operand::Value(next))];
        self.function().blocks[header].phis.push(Phi { result: counter, incoming });
        let after = self.new_block();
        self.go_on(Exit::Branch(Operand::Value(again), [header, after]), after);
    }

    /// Returns the last contents of each written variable that is not a result already.
    fn return_everything(&mut self) {
        let effects = self
            .shader
            .bodies()
            .flat_map(|body| body.function.effects().map(move |effect| (body, effect)));
        let writes = effects.filter(|(_, effect)| !matches!(effect, Effect::Load(_)));
        let mentioned = writes
            .flat_map(|(body, effect)| effect.places().map(move |place| (body, place.variable)));
        let visible = mentioned.filter(|&(body, id)| {
            let storage = body.variable(id).storage;
            storage == Storage::Private || (storage == Storage::Local && body.index == 0)
        });
        let written: std::collections::BTreeSet<_> = visible.map(|(_, id)| id).collect();
        let mut results = Vec::new();
        for id in written {
            for (path, ..) in self.body().variable(id).shape.leaves() {
                results.push(self.load(Place::from(id).join(&path)).operand);
            }
        }
        self.go_on(Exit::Return(results), 0);
    }

    /// A value or a place to read, for something of this shape.
    fn argument(&mut self, shape: &Shape, height: usize) -> (Argument, expressions::Expression) {
        match *shape {
            Shape::Vector(base, ty) if !self.dice.one_in(8) => {
                let expression = self.expression((base, ty), height);
                (Argument::Value(expression.operand), expression)
            }
            _ => {
                let place = self.place(shape, false, height);
                let whole = self.whole(&place);
                (Argument::Place(place), whole)
            }
        }
    }
}
