//! Loads, stores and calls.

use super::paths::State;
use super::{Frame, Walk};
use crate::translation::Stop;
use crate::translation::dataflow::Node;
use foldproof_ir::bits::mask;
use foldproof_ir::program::Value;
use foldproof_ir::shader::{Argument, Effect, Narrowed, Place, Shape, Var, narrowing, widening};
use foldproof_ir::{Licences, Opcode};
use itertools::Itertools;

/// A place whose indices have been evaluated.
struct Address<'w> {
    shape: &'w Shape,
    /// Each first cell that the place can have, with the condition under which it has it.
    starts: Vec<(usize, Node)>,
    /// Whether what is written is narrowed, and whether it may be.
    narrowing: [bool; 2],
}

impl<'w> Walk<'w, '_> {
    /// `None` if no path returns from a call.
    pub(super) fn perform(
        &mut self,
        frame: &Frame<'w>,
        mut state: State,
        value: Value,
        effect: &Effect,
    ) -> Result<Option<State>, Stop> {
        match effect {
            Effect::Load(place) => {
                let address = self.address(frame, &state, place);
                let scalars = self.fetch(&state, &address);
                self.define(frame, &mut state, value, &scalars);
            }
            Effect::Store(place, argument) => {
                let address = self.address(frame, &state, place);
                let (scalars, _) = self.argument(frame, &state, argument, address.shape);
                self.put(&mut state, &address, &scalars);
            }
            Effect::Call { callee, arguments, result } => {
                let (body, outer_cells) = (frame.body.callee(callee), state.cells.len());
                let context = frame.context.of_call(value, body);
                let (inner, mut outgoing) = (self.frame(&mut state, body, context), Vec::new());
                for ((index, formal), argument) in body.function.formals().zip(arguments) {
                    let (scalars, address) = self.argument(frame, &state, argument, &formal.shape);
                    let own = self.address(&inner, &state, &Var::Own(index).into());
                    if formal.storage.copies_in() {
                        self.put(&mut state, &own, &scalars);
                    }
                    outgoing.extend(
                        address.filter(|_| formal.storage.copies_out()).map(|to| (own, to)),
                    );
                }
                if let Some((index, place)) = body.function.result_variable().zip(result.as_ref()) {
                    let own = self.address(&inner, &state, &Var::Own(index).into());
                    outgoing.push((own, self.address(frame, &state, place)));
                }
                let Some(after) = self.call(&inner, state)? else { return Ok(None) };
                state = after;
                for (from, to) in outgoing {
                    let scalars = self.fetch(&state, &from);
                    self.put(&mut state, &to, &scalars);
                }
                state.cells.truncate(outer_cells);
            }
        }
        Ok(Some(state))
    }

    pub(super) fn initialise(&mut self, frame: &Frame<'w>, state: &mut State, id: Var) {
        let variable = frame.body.variable(id);
        let values = variable.initial.iter().copied().chain(std::iter::repeat(0));
        let scalars = variable.shape.layout().zip(values);
        let scalars = scalars.map(|((_, bits), value)| self.tools.flow.constant(value, bits));
        let (scalars, address) = (scalars.collect_vec(), self.address(frame, state, &id.into()));
        self.put(state, &address, &scalars);
    }

    fn address(&mut self, frame: &Frame<'w>, state: &State, place: &Place) -> Address<'w> {
        let location = frame.body.locate(place);
        let first = match place.variable {
            Var::Own(index) => frame.variables[index],
            Var::Global(index) => self.globals[index],
        };
        let [no, yes] = [0, 1].map(|value| self.tools.flow.constant(value, 1));
        let mut starts = vec![(first + location.offset, yes)];
        for index in &location.indices {
            let node = self.read(frame, state, index.operand, 0);
            let elements = self.elements(state, node, index.last);
            let both = |(&(start, outer), &(element, inner)): (&(usize, Node), &(u64, Node))| {
                (start + element as usize * index.stride, self.tools.flow.select(outer, inner, no))
            };
            starts = starts.iter().cartesian_product(&elements).map(both).collect();
        }
        let choice = frame.context.choice(Narrowed::Variable(place.variable));
        let narrowing =
            [&self.narrowing.chosen, &self.narrowing.allowed].map(|set| set.contains(&choice));
        Address { shape: location.shape, starts, narrowing }
    }

    /// Each element that an index can pick, with the condition under which it does.
    fn elements(&mut self, state: &State, index: Node, last: u64) -> Vec<(u64, Node)> {
        let flow = &mut self.tools.flow;
        let (bits, last) = (flow[index].bits, last.min(mask(flow[index].bits)));
        if let Some(value) = flow.value(index) {
            return vec![(value.min(last), flow.constant(1, 1))];
        }
        let element = |element| {
            let test = Opcode::known(if element == last { "uge" } else { "ieq" });
            let number = flow.constant(element, bits);
            (element, flow.integer((test, bits), &[index, number]))
        };
        let mut elements = (0..=last).map(element).collect_vec();
        let yes = flow.constant(1, 1);
        self.steer(state, elements[0].1);
        if let [(_, only)] = &mut elements[..] {
            *only = yes;
        }
        elements
    }

    /// The scalars of an argument for something of this shape, and where they are from.
    fn argument(
        &mut self,
        frame: &Frame<'w>,
        state: &State,
        argument: &Argument,
        shape: &Shape,
    ) -> (Vec<Node>, Option<Address<'w>>) {
        match *argument {
            Argument::Value(operand) => {
                ((0..shape.scalars()).map(|i| self.read(frame, state, operand, i)).collect(), None)
            }
            Argument::Place(ref place) => {
                let address = self.address(frame, state, place);
                (self.fetch(state, &address), Some(address))
            }
        }
    }

    fn fetch(&mut self, state: &State, address: &Address) -> Vec<Node> {
        let (&(last, _), others) = address.starts.split_last().expect("a place is somewhere");
        let scalar = |index| {
            others.iter().rev().fold(state.get(last + index), |later, &(start, condition)| {
                self.tools.flow.select(condition, state.get(start + index), later)
            })
        };
        (0..address.shape.scalars()).map(scalar).collect()
    }

    fn put(&mut self, state: &mut State, address: &Address, scalars: &[Node]) {
        for (index, (&scalar, (base, bits))) in
            scalars.iter().zip(address.shape.layout()).enumerate()
        {
            let scalar = match address.narrowing {
                [is_narrowed, may_be] if bits == 32 && (is_narrowed || may_be) => {
                    let steps = [narrowing(base), widening(base)];
                    let squeezed = self.steps(scalar, &steps, Licences::empty());
                    if may_be { self.pick(&[scalar, squeezed]) } else { squeezed }
                }
                _ => scalar,
            };
            for &(start, condition) in &address.starts {
                let cell = &mut state.cells[start + index];
                *cell =
                    Some(cell.map_or(scalar, |old| self.tools.flow.select(condition, scalar, old)));
            }
        }
    }
}
