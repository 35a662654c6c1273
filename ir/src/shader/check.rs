//! Well-formedness of variables, effects and calls.

use super::{Argument, Body, Effect, Location, Place, Role, Shape, Storage, Var, Variable};
use crate::bits::mask;
use crate::complaint::wrong_arity;
use crate::program::{Exit, Instruction, Operand, Type};
use crate::{Base, Function};

/// The most scalars that the variables of a program may hold between them.
const MAX_SCALARS: usize = 1 << 16;
/// The most instructions that a program may have with every call inlined.
const MAX_INLINED: usize = 1 << 20;
const MAX_CALL_DEPTH: usize = 64;

fn require(condition: bool, complaint: &str) -> Result<(), String> {
    condition.then_some(()).ok_or_else(|| complaint.into())
}

impl Function {
    /// What concerns an entry and its callees as a whole. The rest can be checked only if this
    /// holds.
    pub(crate) fn check_shader(&self) -> Result<(), String> {
        let variables =
            self.bodies().flat_map(|body| &body.function.variables).chain(&self.globals);
        let scalars =
            variables.fold(0, |sum: usize, variable| sum.saturating_add(variable.shape.scalars()));
        require(
            scalars <= MAX_SCALARS,
            &format!("the variables hold more than {MAX_SCALARS} scalars"),
        )?;
        for (index, callee) in self.callees.iter().enumerate() {
            let is_first = self.callee(&callee.name).is_some_and(|first| first.index == index + 1);
            require(is_first, &format!("`{}` is defined twice", callee.name))?;
            let is_dependent = callee.role != Role::Entry
                && (callee.mode, callee.features) == (self.mode, self.features)
                && callee.parameters.len() + callee.globals.len() + callee.callees.len() == 0;
            require(
                is_dependent,
                "a callee has its entry's mode, globals and callees, and no inputs",
            )?;
            let returns = callee.blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)));
            require(returns, &format!("`{}` never returns", callee.name))?;
            require(
                callee.result_types().is_empty(),
                "a callee returns through its `result` variable",
            )?;
        }
        let mut known = vec![None; 1 + self.callees.len()];
        self.bodies().try_for_each(|body| body.inlined(0, &mut known).map(drop))
    }
}

impl<'f> Body<'f> {
    /// The size with every call inlined, and how deeply calls nest within.
    fn inlined(
        self,
        depth: usize,
        known: &mut [Option<(usize, usize)>],
    ) -> Result<(usize, usize), String> {
        let too_deep = format!("calls are recursive, or nest more than {MAX_CALL_DEPTH} deep");
        require(depth <= MAX_CALL_DEPTH, &too_deep)?;
        if let Some(known) = known[self.index] {
            return Ok(known);
        }
        let scalars: usize =
            self.function.variables.iter().map(|variable| variable.shape.scalars()).sum();
        // Without variables, an access touches every scalar that its indices could reach.
        let places =
            self.function.effects().flat_map(Effect::places).filter_map(|place| self.find(place));
        let reach = |at: Location| {
            at.indices.iter().fold(at.shape.scalars(), |n, index| n * (index.last as usize + 1))
        };
        let mut size = self.function.size() + scalars + places.map(reach).sum::<usize>();
        let mut height = 0;
        for callee in self.function.called().filter_map(|name| self.entry.callee(name)) {
            let (inner_size, inner_height) = callee.inlined(depth + 1, known)?;
            (size, height) = (size + inner_size, height.max(inner_height + 1));
            require(height <= MAX_CALL_DEPTH, &too_deep)?;
        }
        let too_large = format!(
            "with its calls inlined, this has more than {MAX_INLINED} instructions and accesses"
        );
        require(size <= MAX_INLINED, &too_large)?;
        Ok(*known[self.index].insert((size, height)))
    }

    pub(crate) fn check_variable(self, id: Var) -> Result<(), String> {
        let Variable { storage, shape, initial, .. } = self.variable(id);
        require(
            storage.is_global() == matches!(id, Var::Global(_)),
            "globals belong to the entry function",
        )?;
        require(
            self.index > 0 || !storage.is_in_signature(),
            "only a callee has parameters and a result",
        )?;
        let is_first_result = self.function.result_variable().map(Var::Own) == Some(id);
        require(*storage != Storage::Result || is_first_result, "a callee has at most one result")?;
        require(
            shape.leaves().iter().all(|(.., ty)| ty.components <= 4),
            "a variable's vectors have at most 4 components",
        )?;
        if !initial.is_empty() {
            require(
                !storage.is_in_signature() && *storage != Storage::Temporary,
                "this cannot have a first value",
            )?;
            require(
                initial.len() == shape.scalars(),
                &format!("this needs {} numbers", shape.scalars()),
            )?;
            let fit =
                initial.iter().zip(shape.layout()).all(|(&value, (_, bits))| value <= mask(bits));
            require(fit, "a first value does not fit its size")?;
        }
        Ok(())
    }

    /// Gives the type that each operand must have.
    pub(crate) fn check_effect(
        self,
        instruction: &Instruction,
        effect: &Effect,
    ) -> Result<Vec<(Operand, Type)>, String> {
        let mut reads: Vec<_> =
            effect.places().flat_map(Place::indices).map(|i| (i, Type::scalar(32))).collect();
        let result = &self.function.values[instruction.result.index()];
        let is_load = matches!(effect, Effect::Load(_));
        require(is_load || result.ty == Type::NOTHING, "only a load has a value")?;
        require(
            instruction.operands.is_empty() && instruction.is_bare(),
            "an effect has no licences or modifiers",
        )?;
        match effect {
            Effect::Load(place) => {
                let shape = self.shape(place)?;
                let (base, ty) = shape.leaf().ok_or("only a scalar or a vector can be loaded")?;
                let fits = ty == result.ty
                    && result.kind.is_none_or(|kind| kind == base && base != Base::Bool);
                require(fits, &format!("this loads a value of type {shape}"))?;
            }
            Effect::Store(place, argument) => {
                reads.extend(self.assign(self.written(place)?, argument)?)
            }
            Effect::Call { callee, arguments, result } => {
                let unknown = || format!("no function is named `{callee}`");
                let callee = self.entry.callee(callee).ok_or_else(unknown)?.function;
                wrong_arity(&callee.name, callee.formals().count(), arguments.len())
                    .map_or(Ok(()), Err)?;
                for ((_, formal), argument) in callee.formals().zip(arguments) {
                    reads.extend(self.assign(&formal.shape, argument)?);
                    self.check_passing(callee.role, formal, argument.place())?;
                }
                if let Some(place) = result {
                    let returned = callee.result_variable().ok_or("this callee has no result")?;
                    same(&callee.variables[returned].shape, self.written(place)?)?;
                }
            }
        }
        Ok(reads)
    }

    /// What a parameter asks of an argument that has its shape. `place` is `None` for a value.
    fn check_passing(
        self,
        callee: Role,
        formal: &Variable,
        place: Option<&Place>,
    ) -> Result<(), String> {
        if let resource @ (Shape::Sampler | Shape::Image(_)) = formal.shape.innermost() {
            let place = place.ok_or("a sampler or an image must be passed as a place")?;
            let passed = self.locate(place).shape.innermost();
            require(
                callee != Role::Subroutine || passed == resource,
                &format!("{passed} is not {resource}"),
            )?;
        }
        if formal.storage.copies_out() {
            self.written(place.ok_or("an `out` or `inout` argument must be a place")?)?;
        }
        let storage = place.map(|place| self.variable(place.variable).storage);
        let is_constant = matches!(storage, Some(Storage::Constant | Storage::ConstIn));
        require(
            formal.storage != Storage::ConstIn || is_constant,
            "a `const-in` argument must be a constant",
        )
    }

    fn shape(self, place: &Place) -> Result<&'f Shape, String> {
        Ok(self.find(place).ok_or("a place does not fit its variable")?.shape)
    }

    fn written(self, place: &Place) -> Result<&'f Shape, String> {
        let (shape, storage) = (self.shape(place)?, self.variable(place.variable).storage);
        require(
            storage.is_writable(),
            &format!("a `{}` variable cannot be written", storage.keyword()),
        )?;
        Ok(shape)
    }

    fn assign(self, to: &Shape, argument: &Argument) -> Result<Option<(Operand, Type)>, String> {
        match argument {
            Argument::Place(place) => same(self.shape(place)?, to).map(|()| None),
            Argument::Value(operand) => {
                let (_, ty) =
                    to.leaf().ok_or_else(|| format!("a value cannot fill a place of type {to}"))?;
                Ok(Some((*operand, ty)))
            }
        }
    }
}

fn same(from: &Shape, to: &Shape) -> Result<(), String> {
    if from.fits(to) { Ok(()) } else { Err(format!("{from} cannot be assigned to {to}")) }
}
