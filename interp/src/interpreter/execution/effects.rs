//! Loads, stores and calls.

use super::{Execution, Frame};
use crate::lanes::{LANES, Lanes, Mask, lanes_of};
use crate::run::{Event, Harm};
use foldproof_ir::program::Value;
use foldproof_ir::shader::{Argument, Body, Effect, Narrowed, Place, Shape, Var};
use smallvec::{SmallVec, smallvec};

/// A place whose indices have been evaluated.
struct Address<'e> {
    shape: &'e Shape,
    /// Each first cell that the place has, with the lanes in which it has it.
    starts: SmallVec<[(usize, Mask); 4]>,
    is_narrowed: bool,
}

impl<'e> Execution<'e, '_> {
    /// Returns the lanes that go on.
    pub(super) fn perform(
        &mut self,
        frame: &Frame<'e>,
        value: Value,
        effect: &Effect,
        active: Mask,
    ) -> Mask {
        match effect {
            Effect::Load(place) => {
                let address = self.address(frame, place, active);
                for (component, mut result) in self.fetch(&address).into_iter().enumerate() {
                    self.write(
                        frame,
                        frame.event((value, component), self.alive(active), &mut result),
                    );
                }
            }
            Effect::Store(place, argument) => {
                let address = self.address(frame, place, active);
                let (mut scalars, _) = self.argument(frame, argument, address.shape, active);
                let harm = self.put(&address, &mut scalars);
                self.announce(frame, (value, harm), active, [(address.shape, scalars)]);
            }
            Effect::Call { callee, arguments, result } => self.call(
                frame,
                value,
                frame.body.callee(callee),
                arguments,
                result.as_ref(),
                active,
            ),
        }
        self.alive(active)
    }

    fn call(
        &mut self,
        frame: &Frame<'e>,
        value: Value,
        body: Body<'e>,
        arguments: &[Argument],
        result: Option<&Place>,
        active: Mask,
    ) {
        let context = frame.context.of_call(value, body);
        let mut inner = self.frame(body, context, frame.end);
        let (mut outgoing, mut harm) = (Vec::new(), Harm::default());
        for ((index, formal), argument) in body.function.formals().zip(arguments) {
            let (mut scalars, address) = self.argument(frame, argument, &formal.shape, active);
            if formal.storage.copies_in() {
                let formal = self.address(&inner, &Var::Own(index).into(), active);
                harm = harm | self.put(&formal, &mut scalars);
            }
            if formal.storage.copies_out() {
                outgoing.extend(address.map(|address| (index, address)));
            }
        }
        let result = result.map(|place| self.address(frame, place, active));
        outgoing.extend(body.function.result_variable().zip(result));

        self.run_blocks(&mut inner, self.alive(active));
        let copy_out = |(index, address): (usize, Address<'e>)| {
            let formal = self.address(&inner, &Var::Own(index).into(), active);
            let mut scalars = self.fetch(&formal);
            harm = harm | self.put(&address, &mut scalars);
            (address.shape, scalars)
        };
        let written: Vec<_> = outgoing.into_iter().map(copy_out).collect();
        self.announce(frame, (value, harm), active, written);
    }

    pub(super) fn initialise(&mut self, frame: &Frame<'e>, id: Var) {
        let variable = frame.body.variable(id);
        let first = |index| Lanes::splat(variable.initial.get(index).copied().unwrap_or(0));
        let address = self.address(frame, &id.into(), Mask::MAX);
        self.put(&address, &mut (0..variable.shape.scalars()).map(first).collect::<Vec<_>>());
    }

    fn alive(&self, lanes: Mask) -> Mask {
        lanes & !(self.run.undefined | self.run.opaque | self.run.exhausted)
    }

    fn address(&mut self, frame: &Frame<'e>, place: &Place, active: Mask) -> Address<'e> {
        let location = frame.body.locate(place);
        let first = match place.variable {
            Var::Own(index) => frame.variables[index],
            Var::Global(index) => self.globals[index],
        };
        let is_narrowed = self.is_narrowed(frame, Narrowed::Variable(place.variable));
        let mut starts = smallvec![(first + location.offset, active)];
        if !location.indices.is_empty() {
            let (mut cells, mut lanes) = ([(first + location.offset) as u64; LANES], active);
            for index in &location.indices {
                let value = self.read(frame, index.operand, 0);
                lanes = self.steer(&value, lanes);
                cells
                    .iter_mut()
                    .zip(value.bits)
                    .for_each(|(cell, at)| *cell += at.min(index.last) * index.stride as u64);
            }
            starts.clear();
            while let Some(lane) = lanes_of(lanes).next() {
                let group = lanes & !Lanes::splat(cells[lane]).differs_from(&cells);
                starts.push((cells[lane] as usize, group));
                lanes &= !group;
            }
        }
        Address { shape: location.shape, starts, is_narrowed }
    }

    /// The scalars of an argument for something of this shape, and where they are from.
    fn argument(
        &mut self,
        frame: &Frame<'e>,
        argument: &Argument,
        shape: &Shape,
        active: Mask,
    ) -> (Vec<Lanes>, Option<Address<'e>>) {
        match *argument {
            Argument::Value(operand) => {
                ((0..shape.scalars()).map(|i| self.read(frame, operand, i)).collect(), None)
            }
            Argument::Place(ref place) => {
                let address = self.address(frame, place, active);
                (self.fetch(&address), Some(address))
            }
        }
    }

    fn fetch(&self, address: &Address) -> Vec<Lanes> {
        let cells = &self.interpreter.cells;
        let scalar = |index| {
            let mut starts = address.starts.iter();
            let mut value =
                starts.next().map_or_else(Lanes::default, |(start, _)| cells[start + index]);
            starts.for_each(|&(start, lanes)| value.adopt(&cells[start + index], lanes));
            value
        };
        (0..address.shape.scalars()).map(scalar).collect()
    }

    /// Leaves in `scalars` what the place then holds.
    fn put(&mut self, address: &Address, scalars: &mut [Lanes]) -> Harm {
        let mut harm = Harm::default();
        if address.is_narrowed {
            let numbers =
                scalars.iter_mut().zip(address.shape.layout()).filter(|(_, (_, bits))| *bits == 32);
            for (scalar, (base, _)) in numbers {
                harm = harm
                    | self.interpreter.evaluator.squeeze(scalar, base, self.entry.mode.controls);
            }
        }
        for &(start, lanes) in &address.starts {
            self.interpreter.cells[start..]
                .iter_mut()
                .zip(&*scalars)
                .for_each(|(cell, scalar)| cell.adopt(scalar, lanes));
        }
        harm
    }

    /// Shows the guide what a store or a call has written.
    fn announce(
        &mut self,
        frame: &Frame,
        (value, harm): (Value, Harm),
        active: Mask,
        written: impl IntoIterator<Item = (&'e Shape, Vec<Lanes>)>,
    ) {
        let active = self.alive(active);
        let Some(guide) = &mut self.guide else {
            return;
        };
        let scalars = written.into_iter().flat_map(|(shape, scalars)| shape.layout().zip(scalars));
        for (component, (stored, mut scalar)) in scalars.enumerate() {
            guide(Event {
                stored: Some(stored),
                harm,
                ..frame.event((value, component), active, &mut scalar)
            });
        }
    }
}
