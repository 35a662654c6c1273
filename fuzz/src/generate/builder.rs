//! The statements of a program: instructions, branches and loops.

use super::Palette;
use super::decorate::Fit;
use super::dice::Dice;
use super::seeds::Seeds;
use foldproof_ir::bits::Sizes;
use foldproof_ir::program::{Block, BlockId, Exit, Instruction, Operand, Phi, Type, Value};
use foldproof_ir::{Base, Format, Function, Licences, Opcode};

/// A value that the current block can read.
#[derive(Clone, Copy)]
struct Available {
    value: Value,
    is_float: bool,
    is_used: bool,
}

pub struct Builder<'a, 'd, 'b> {
    pub function: Function,
    pub dice: Dice<'d, 'b>,
    pub palette: &'a Palette,
    pub seeds: &'a mut Seeds,
    block: BlockId,
    /// How many branches and loops enclose the block.
    depth: usize,
    available: Vec<Available>,
}

impl<'a, 'd, 'b> Builder<'a, 'd, 'b> {
    pub fn new(
        function: Function,
        dice: Dice<'d, 'b>,
        palette: &'a Palette,
        seeds: &'a mut Seeds,
    ) -> Self {
        Builder { function, dice, palette, seeds, block: 0, depth: 0, available: Vec::new() }
    }

    pub fn finish(mut self) -> Function {
        self.statement();
        self.statements(usize::MAX);
        let results = self.leave_scope(0).into_iter().map(|unused| Operand::Value(unused.value));
        self.function.blocks[self.block].exit = Exit::Return(results.collect());
        self.function
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..most {
            if self.dice.is_spent()
                || self.function.size() >= self.palette.limits.instructions
                || self.is_full()
            {
                break;
            }
            self.statement();
        }
    }

    fn few_statements(&mut self) {
        let length = 1 + self.dice.below(3);
        self.statements(length);
    }

    fn statement(&mut self) {
        match self.dice.below(24) {
            12..22 if !self.palette.shapes.is_empty() => self.plant(),
            22 if self.may_nest() => self.branch(&mut Self::few_statements),
            23 if self.may_loop() => self.repeat(&mut Self::few_statements),
            _ => self.instruction(),
        }
    }

    pub fn may_nest(&self) -> bool {
        self.depth < self.palette.limits.nesting
            && self.palette.dialect.as_ref().is_none_or(|dialect| dialect.has_branches)
    }

    pub fn may_loop(&self) -> bool {
        self.may_nest() && self.palette.dialect.as_ref().is_none_or(|dialect| dialect.has_loops)
    }

    /// Whether the parameters, or the results so far, take all the room that the dialect has.
    fn is_full(&self) -> bool {
        self.palette.dialect.as_ref().is_some_and(|dialect| {
            let words = |value: Value| usize::from(self.function.ty(value).bits.div_ceil(32));
            let results = self
                .available
                .iter()
                .filter(|available| !available.is_used)
                .map(|unused| words(unused.value));
            results.sum::<usize>().max(self.function.parameters.iter().copied().map(words).sum())
                >= dialect.max_words
        })
    }

    fn nested(&mut self, body: &mut dyn FnMut(&mut Self)) {
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    fn instruction(&mut self) {
        let palette = self.palette;
        let opcodes = if self.dice.one_in(5) { &palette.all } else { &palette.common };
        let opcode = self.dice.pick(opcodes);
        if palette.dialect.is_some() && opcode == "bcsel" && self.dice.one_in(2) {
            return self.float_select();
        }
        let size = self.dice.size(opcode.sizes(), palette.scope.sizes);
        let components = if self.dice.one_in(32) && palette.dialect.is_none() { 2 } else { 1 };
        let ty = opcode.output.type_at(size, components);
        let operands = opcode
            .inputs
            .iter()
            .map(|slot| self.operand(slot.type_at(size, ty.components), slot.base));
        let operands: Vec<_> = operands.collect();
        self.emit(opcode, Licences::empty(), &operands, ty, Fit::Any);
    }

    /// Appends an instruction that has the mode's licences as well as these, give or take one, and
    /// now and then a modifier.
    pub fn emit(
        &mut self,
        opcode: Opcode,
        licences: Licences,
        operands: &[Operand],
        ty: Type,
        fit: Fit,
    ) -> Operand {
        if !self.is_in_dialect(opcode, operands, ty) {
            return self.parameter(ty, opcode.output.base);
        }
        let result = self.function.declare(ty);
        let mut instruction =
            Instruction { licences, ..Instruction::new(result, opcode, operands) };
        self.decorate(&mut instruction, fit);
        instruction.licences |= self.function.default_licences(&instruction);
        // Licences that differ between neighbours are where a rewrite can mix them up.
        if fit != Fit::Plain && self.dice.one_in(if opcode.is_float() { 12 } else { 48 }) {
            let licences = Licences::all().iter().chain([Licences::NSZ; 2]);
            instruction.licences ^= self.dice.pick(&licences.collect::<Vec<_>>());
        }
        instruction.operands.iter().for_each(|&operand| self.mark_used(operand));
        self.function.blocks[self.block].instructions.push(instruction);
        self.offer(result, opcode.output.base == Base::Float)
    }

    /// In a typed language, a select of floats is not one of bits. Its arms are often constants.
    fn float_select(&mut self) {
        let ty = Type::scalar(self.dice.size(Sizes::FLOAT, self.palette.scope.sizes));
        let mut operands = vec![self.value(Type::scalar(1), Base::Bool)];
        for _ in 0..2 {
            operands.push(if self.dice.one_in(2) {
                self.constant(ty.bits, Base::Float)
            } else {
                self.value(ty, Base::Float)
            });
        }
        self.emit(Opcode::known("bcsel"), Licences::empty(), &operands, ty, Fit::Any);
        if let Some(last) = self.available.last_mut() {
            (last.is_float, self.function.values[last.value.index()].kind) =
                (true, Some(Base::Float));
        }
    }

    /// Appends an instruction that does just what its opcode says.
    pub fn emit_plain(&mut self, opcode: Opcode, operands: &[Operand], ty: Type) -> Operand {
        self.emit(opcode, Licences::empty(), operands, ty, Fit::Plain)
    }

    /// Keeps later statements from reading the values that `body` both makes and uses.
    pub fn privately<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.available.len();
        let result = body(self);
        let unused = self.leave_scope(start);
        self.available.extend(unused);
        result
    }

    fn offer(&mut self, value: Value, is_float: bool) -> Operand {
        self.available.push(Available { value, is_float, is_used: false });
        Operand::Value(value)
    }

    /// Reading one component leaves the others to be returned.
    fn mark_used(&mut self, operand: Operand) {
        if let Some(available) =
            self.available.iter_mut().rfind(|available| Operand::Value(available.value) == operand)
        {
            available.is_used = true;
        }
    }

    /// Ends the scope of the values from `start` on, and returns those that nothing uses.
    fn leave_scope(&mut self, start: usize) -> Vec<Available> {
        self.available.drain(start..).filter(|available| !available.is_used).collect()
    }

    /// A constant, a parameter or an earlier value.
    pub fn operand(&mut self, ty: Type, base: Base) -> Operand {
        match self.dice.below(8) {
            7 if ty.components == 1 => self.constant(ty.bits, base),
            6 if self.palette.dialect.is_some() => self.constant(ty.bits, base),
            _ => self.value(ty, base),
        }
    }

    pub fn constant(&mut self, bits: u8, base: Base) -> Operand {
        // Real compilers have the most special cases for these.
        if self.palette.dialect.is_some()
            && base == Base::Float
            && let Some(format) = Format::of(bits)
            && self.dice.one_in(3)
        {
            return Operand::Constant {
                value: self.dice.pick(&[0, format.one()]) | self.dice.pick(&[0, format.sign()]),
                bits,
            };
        }
        let is_uniform = self.palette.is_uniform;
        let value = if is_uniform { self.dice.bits(bits) } else { self.dice.constant(bits, base) };
        Operand::Constant { value, bits }
    }

    /// A parameter or an earlier value, most often a recent one of the right kind.
    pub fn value(&mut self, ty: Type, base: Base) -> Operand {
        if base == Base::Bool && !self.dice.one_in(if ty.bits > 1 { 8 } else { 2 }) {
            return self.comparison(ty);
        }
        // In a typed language, this takes a bitcast.
        let any_kind = self.dice.one_in(if self.palette.dialect.is_some() { 64 } else { 16 });
        let fits = |available: &&Available| {
            let has = self.function.ty(available.value);
            (any_kind || available.is_float == (base == Base::Float))
                && (has == ty || (ty.components == 1 && has.bits == ty.bits))
        };
        let age = self.dice.below(4);
        let Some(&Available { value, .. }) = self.available.iter().rev().filter(fits).nth(age)
        else {
            return self.parameter(ty, base);
        };
        match self.function.ty(value) {
            has if has == ty => Operand::Value(value),
            has => Operand::Component(value, self.dice.below(has.components.into()) as u8),
        }
    }

    pub fn parameter(&mut self, ty: Type, base: Base) -> Operand {
        let parameter = self.function.declare(ty);
        self.function.parameters.push(parameter);
        self.available.push(Available {
            value: parameter,
            is_float: base == Base::Float,
            is_used: true,
        });
        Operand::Value(parameter)
    }

    pub fn comparison(&mut self, ty: Type) -> Operand {
        let name = self.dice.pick(&["ilt", "flt", "ult", "fge", "ine"]);
        let test = Opcode::known(&if ty.bits == 1 {
            name.into()
        } else {
            format!("{name}{}", ty.bits.min(32))
        });
        let compared = Type { bits: self.dice.size(Sizes::FLOAT, self.palette.scope.sizes), ..ty };
        let operands = [
            self.value(compared, test.inputs[0].base),
            self.operand(compared, test.inputs[0].base),
        ];
        let result = self.emit(
            test,
            Licences::empty(),
            &operands,
            Type { bits: ty.bits.min(32), ..ty },
            Fit::SameType,
        );
        if ty.bits == 64 { self.emit_plain(Opcode::known("i2i64"), &[result], ty) } else { result }
    }

    fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    fn end_block(&mut self, exit: Exit) {
        exit.operands().iter().for_each(|&operand| self.mark_used(operand));
        self.function.blocks[self.block].exit = exit;
    }

    fn phi(&mut self, ty: Type, is_float: bool, incoming: Vec<(BlockId, Operand)>) -> Operand {
        incoming.iter().for_each(|&(_, operand)| self.mark_used(operand));
        let result = self.function.declare(ty);
        self.function.blocks[self.block].phis.push(Phi { result, incoming });
        self.offer(result, is_float)
    }

    /// An `if` with two arms, whose unused values leave through phis.
    pub fn branch(&mut self, body: &mut dyn FnMut(&mut Self)) {
        let condition = self.value(Type::scalar(1), Base::Bool);
        let arms = [self.new_block(), self.new_block()];
        self.end_block(Exit::Branch(condition, arms));
        let ends = arms.map(|arm| {
            self.block = arm;
            let start = self.available.len();
            self.nested(body);
            (self.block, self.leave_scope(start))
        });

        let join = self.new_block();
        for (side, (end, unused)) in ends.iter().enumerate() {
            self.function.blocks[*end].exit = Exit::Jump(join);
            self.block = join;
            for &Available { value, is_float, .. } in unused {
                let ty = self.function.ty(value);
                let other = self.constant(ty.bits, if is_float { Base::Float } else { Base::Int });
                self.phi(
                    ty,
                    is_float,
                    vec![(*end, Operand::Value(value)), (ends[1 - side].0, other)],
                );
            }
        }
    }

    /// A counted loop that carries one value round. The body runs at least once, so its values stay
    /// in scope.
    pub fn repeat(&mut self, body: &mut dyn FnMut(&mut Self)) {
        let word = Type::scalar(32);
        let constant = |value| Operand::Constant { value, bits: 32 };
        let count = self.operand(word, Base::Uint);
        let last = self.emit_plain(
            Opcode::known("iand"),
            &[count, constant(self.palette.limits.iterations - 1)],
            word,
        );
        let base = self.dice.pick(&[Base::Float, Base::Int]);
        let ty = Type::scalar(self.dice.size(Sizes::FLOAT, self.palette.scope.sizes));
        let initial = self.operand(ty, base);

        let (before, header) = (self.block, self.new_block());
        self.end_block(Exit::Jump(header));
        self.block = header;
        let counter = self.phi(word, false, vec![(before, constant(0))]);
        self.phi(ty, base == Base::Float, vec![(before, initial)]);
        self.nested(body);

        let carried = self.value(ty, base);
        let next = self.emit_plain(Opcode::known("iadd"), &[counter, constant(1)], word);
        let again = self.emit_plain(Opcode::known("ult"), &[counter, last], Type::scalar(1));
        for (phi, operand) in self.function.blocks[header].phis.iter_mut().zip([next, carried]) {
            phi.incoming.push((self.block, operand));
        }
        self.mark_used(next);
        let after = self.new_block();
        self.end_block(Exit::Branch(again, [header, after]));
        self.block = after;
    }
}
