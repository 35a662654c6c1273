//! Well-formedness. The interpreter and the passes may assume everything that is checked here.

use super::{BlockId, Exit, Flow, Function, Instruction, Names, Operand, Phi, Type, Value};
use crate::bits::{Sizes, mask};
use crate::shader::{Body, Var};
use itertools::Itertools;
use std::cell::OnceCell;

/// The most components that a vector has.
pub(crate) const MAX_COMPONENTS: u8 = 16;

/// Where in a function a [`Problem`] is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Site {
    /// The parameter, phi or instruction that defines a value.
    Definition(Value),
    /// The end of a block, or the block as a whole.
    Exit(BlockId),
    /// A variable's declaration.
    Variable(Var),
    /// The function as a whole.
    Header,
}

/// One way in which a function is malformed.
#[derive(Clone, Debug)]
pub struct Problem {
    /// See [`Body::index`].
    pub body: usize,
    /// Within that body.
    pub site: Site,
    /// For the user, in lower case and with no full stop.
    pub message: String,
}

impl Function {
    /// Everything that keeps the function from being well-formed.
    pub fn problems(&self) -> Vec<Problem> {
        let whole = |body, message| vec![Problem { body, site: Site::Header, message }];
        if let Some(body) = self.bodies().find(|body| body.function.has_dangling_index()) {
            return whole(body.index, "a value or block is not declared".into());
        }
        match self.check_shader() {
            Ok(()) => self.bodies().flat_map(|body| body.function.own_problems(body)).collect(),
            Err(message) => whole(0, message),
        }
    }

    fn own_problems(&self, body: Body) -> Vec<Problem> {
        let flow = Flow::of(self);
        let dominates = flow.dominance();
        let mut checker = Checker {
            body,
            function: self,
            dominates: &dominates,
            homes: vec![None; self.values.len()],
            names: OnceCell::new(),
            site: Site::Exit(0),
            problems: Vec::new(),
        };
        for variable in body.declared() {
            checker.site = Site::Variable(variable);
            body.check_variable(variable).unwrap_or_else(|message| checker.report(message));
        }
        self.parameters.iter().for_each(|&parameter| checker.define(parameter, (0, 0)));
        for &id in &flow.order {
            let block = &self.blocks[id];
            block.phis.iter().for_each(|phi| checker.define(phi.result, (id, 0)));
            for (at, instruction) in (1..).zip(&block.instructions).filter(|(_, i)| !i.writes()) {
                checker.define(instruction.result, (id, at));
            }
        }

        let mut results = None;
        for (id, block) in self.blocks.iter().enumerate() {
            checker.site = Site::Exit(id);
            if flow.position[id].is_none() {
                checker.report("no path reaches this block".into());
                continue;
            }
            checker.exit(id, &block.exit, &mut results);
            block.phis.iter().for_each(|phi| checker.phi(phi, &flow.predecessors[id]));
            (1..).zip(&block.instructions).for_each(|(at, i)| checker.instruction(i, (id, at)));
        }
        checker.problems
    }

    /// Whether there is an index outside the function's tables, which no later check could follow.
    fn has_dangling_index(&self) -> bool {
        let defined = self.blocks.iter().flat_map(|block| block.definitions());
        let mut values = self
            .operands()
            .filter_map(Operand::value)
            .chain(defined)
            .chain(self.parameters.clone());
        let mut targets = self.blocks.iter().flat_map(|block| block.exit.targets());
        self.blocks.is_empty()
            || values.any(|value| value.index() >= self.values.len())
            || targets.any(|&target| target >= self.blocks.len())
    }
}

/// A block and a position in it: 0 for parameters and phis, then the instructions from 1.
type Place = (BlockId, usize);

struct Checker<'f> {
    body: Body<'f>,
    function: &'f Function,
    dominates: &'f dyn Fn(BlockId, BlockId) -> bool,
    homes: Vec<Option<Place>>,
    /// Made at the first complaint.
    names: OnceCell<Names<'f>>,
    site: Site,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, message: String) {
        self.problems.push(Problem { body: self.body.index, site: self.site, message });
    }

    fn show(&self, operand: Operand) -> String {
        self.names.get_or_init(|| Names::within(self.body)).operand(operand, crate::Base::Int)
    }

    fn define(&mut self, value: Value, place: Place) {
        self.site = Site::Definition(value);
        let ty = self.function.ty(value);
        if !Sizes::ALL.contains(ty.bits) || !(1..=MAX_COMPONENTS).contains(&ty.components) {
            self.report(format!("{ty} is not a type"));
        }
        if self.homes[value.index()].replace(place).is_some() {
            self.report(format!("{} is defined twice", self.show(Operand::Value(value))));
        }
    }

    /// Checks that an operand is available at a place, and has this type or is a scalar of its
    /// size.
    fn read(&mut self, operand: Operand, (block, at): Place, expected: Type) {
        let ty = self.function.operand_type(operand);
        let is_available = |value: Value| match self.homes[value.index()] {
            Some((home, defined_at)) if home == block => defined_at < at,
            Some((home, _)) => (self.dominates)(home, block),
            None => false,
        };
        let complaint = match operand {
            _ if !operand.value().is_none_or(is_available) => {
                "is not defined on every path to here".into()
            }
            Operand::Component(value, index) if index >= self.function.ty(value).components => {
                format!("is not a component of a value of type {}", self.function.ty(value))
            }
            Operand::Constant { value, bits }
                if !Sizes::ALL.contains(bits) || value > mask(bits) =>
            {
                return self.report(format!("{value:#x} is not a constant of {bits} bits"));
            }
            _ if ty != expected && ty != Type::scalar(expected.bits) => {
                format!("has type {ty}, but {expected} is needed")
            }
            _ => return,
        };
        self.report(format!("{} {complaint}", self.show(operand)));
    }

    fn phi(&mut self, phi: &Phi, predecessors: &[BlockId]) {
        self.site = Site::Definition(phi.result);
        let listed = phi.incoming.iter().map(|(from, _)| from).sorted();
        if predecessors.is_empty() || !listed.eq(predecessors.iter().sorted()) {
            return self.report("a phi needs one operand for each predecessor of its block".into());
        }
        for &(from, operand) in &phi.incoming {
            self.read(operand, (from, usize::MAX), self.function.ty(phi.result));
        }
    }

    fn instruction(&mut self, instruction: &Instruction, place: Place) {
        self.site = Site::Definition(instruction.result);
        if let Some(effect) = &instruction.effect {
            return match self.body.check_effect(instruction, effect) {
                Ok(reads) => {
                    reads.into_iter().for_each(|(operand, ty)| self.read(operand, place, ty))
                }
                Err(message) => self.report(message),
            };
        }
        let opcode = instruction.opcode;
        if opcode.is_unsized() {
            return self
                .report(format!("`{opcode}` needs its size in a program, as in `{opcode}32`"));
        }
        if let Some(message) = crate::complaint::wrong_arity(
            &opcode.name,
            opcode.inputs.len(),
            instruction.operands.len(),
        ) {
            return self.report(message);
        }
        if let Err(complaint) = self.function.encodable(instruction) {
            return self.report(complaint.into());
        }
        let size = self.function.size_of(instruction);
        if !opcode.sizes().contains(size) {
            return self.report(format!("`{opcode}` works on {} bits, not {size}", opcode.sizes()));
        }
        let result = self.function.ty(instruction.result);
        let mut expected = opcode.output.type_at(size, result.components);
        expected.bits = instruction.modifiers.destination.stored_bits(expected.bits);
        if result != expected {
            self.report(format!("the result of this `{opcode}` has type {expected}, not {result}"));
        }
        for (index, (slot, &operand)) in opcode.inputs.iter().zip(&instruction.operands).enumerate()
        {
            let mut ty = slot.type_at(size, result.components);
            ty.bits = instruction.modifiers.source(index).stored_bits(ty.bits);
            self.read(operand, place, ty);
        }
    }

    fn exit(&mut self, block: BlockId, exit: &Exit, results: &mut Option<Vec<Type>>) {
        if exit.targets().contains(&0) {
            self.report("nothing may jump to the first block".into());
        }
        let types = exit
            .operands()
            .iter()
            .map(|&operand| self.function.operand_type(operand))
            .collect_vec();
        for (&operand, &ty) in exit.operands().iter().zip(&types) {
            let expected = if matches!(exit, Exit::Branch(..)) { Type::scalar(1) } else { ty };
            self.read(operand, (block, usize::MAX), expected);
        }
        if matches!(exit, Exit::Return(_)) && *results.get_or_insert_with(|| types.clone()) != types
        {
            self.report("this returns other types than an earlier `return`".into());
        }
    }
}
