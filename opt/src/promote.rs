//! Inlines every call and turns every variable into SSA values, so that the later passes see
//! through them. Declared precisions are lost on the way. The interface stays, and is written just
//! before each return.

use crate::cursor::Cursor;
use crate::inline::inline_calls;
use crate::{Ledger, Liberties, Pass, cleanup};
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Phi, Type, Value};
use foldproof_ir::shader::{Argument, Body, Effect, Place, Var, Witness};
use foldproof_ir::{Function, Opcode};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// Inlines every call, and turns every variable but the interface into SSA values.
#[derive(Default)]
pub struct Promotion {
    nothing_narrowed: Witness,
}

crate::ledger::rewrites! {
    InlineCall "inline a call",
    PromoteLoad "promote a load",
}

impl Pass for Promotion {
    fn rewrites(&self) -> Vec<String> {
        REWRITES.iter().copied().map(String::from).collect()
    }

    fn liberties(&self) -> Liberties {
        Liberties::NONE
    }

    fn witness(&self) -> Option<&Witness> {
        Some(&self.nothing_narrowed)
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        if function.variables.len() + function.globals.len() + function.callees.len() == 0 {
            return false;
        }
        let callees = std::mem::take(&mut function.callees);
        while function.called().next().is_some() {
            let inlined =
                inline_calls(function, |_, name| callees.iter().find(|callee| callee.name == name));
            inlined.iter().for_each(|_| ledger.fire(Rewrite::InlineCall as usize));
        }
        function
            .effects()
            .filter(|effect| matches!(effect, Effect::Load(_)))
            .for_each(|_| ledger.fire(Rewrite::PromoteLoad as usize));
        promote(function);
        while cleanup::clean(function) | remove_idle_phis(function) {}
        true
    }
}

/// One scalar or vector of a variable, by its first scalar.
type Leaf = (Var, usize);

struct Promoter<'p> {
    body: Body<'p>,
    cursor: Cursor<'p>,
    /// What each leaf holds at the end of a block, or at the cursor.
    held: FxHashMap<(BlockId, Leaf), Operand>,
    stored: Vec<(BlockId, Leaf)>,
    /// Values that stand for what a leaf holds when a block starts, and have yet to be defined.
    open: Vec<(BlockId, Leaf, Value)>,
}

fn promote(function: &mut Function) {
    let before = function.clone();
    let stores = before.effects().filter(|effect| matches!(effect, Effect::Store(..)));
    let stored: FxHashSet<_> = stores.filter_map(|store| Some(store.parts().0?.variable)).collect();
    let interface = before.globals.iter().positions(|global| global.storage.is_interface());
    let written = interface.zip(0..).map(|(old, new)| (Var::Global(old), Var::Global(new)));
    let written = written.filter(|(old, _)| stored.contains(old)).collect_vec();
    let cursor = Cursor { function, instructions: Vec::new() };
    let mut promoter = Promoter {
        body: before.body(0),
        cursor,
        held: FxHashMap::default(),
        stored: Vec::new(),
        open: Vec::new(),
    };
    for (id, block) in before.blocks.iter().enumerate() {
        block.instructions.iter().for_each(|instruction| promoter.rewrite(id, instruction));
        if let Exit::Return(_) = block.exit {
            written.iter().for_each(|&(old, new)| promoter.write_back(id, old, new));
        }
        promoter.cursor.fill(id);
    }
    let copies = promoter.define_open_values();
    for (block, copies) in function.blocks.iter_mut().zip(copies) {
        block.instructions.splice(..0, copies);
    }
    function.variables.clear();
    function.globals.retain(|global| global.storage.is_interface());
}

impl Promoter<'_> {
    /// Adds the phis that open values need, and gives the copies that must start each block.
    fn define_open_values(mut self) -> Vec<Vec<Instruction>> {
        let flow = Flow::of(self.body.function);
        let (parents, merges) = (flow.dominators(), self.merges(&flow));
        let mut copies = vec![Vec::new(); self.body.function.blocks.len()];
        while let Some((block, leaf, result)) = self.open.pop() {
            let ty = self.cursor.function.ty(result);
            if block == 0 {
                let first = self.cursor.initial(self.body.variable(leaf.0), leaf.1, ty);
                self.cursor.instructions.push(Instruction::copy(result, first));
            } else if !merges.contains(&(block, leaf)) {
                let mut from = parents[block];
                while from != 0
                    && !merges.contains(&(from, leaf))
                    && !self.held.contains_key(&(from, leaf))
                {
                    from = parents[from];
                }
                copies[block].push(Instruction::copy(result, self.read(from, leaf, ty)));
            } else {
                let incoming =
                    flow.predecessors[block].iter().map(|&from| (from, self.read(from, leaf, ty)));
                let incoming = incoming.collect();
                self.cursor.function.blocks[block].phis.push(Phi { result, incoming });
            }
        }
        copies[0] = self.cursor.instructions;
        copies
    }

    /// The blocks in which different stores to a leaf meet.
    fn merges(&self, flow: &Flow) -> FxHashSet<(BlockId, Leaf)> {
        let (frontiers, mut merges) = (flow.frontiers(), FxHashSet::default());
        let mut pending = self.stored.clone();
        while let Some((block, leaf)) = pending.pop() {
            let joins = frontiers[block].iter().map(|&join| (join, leaf));
            pending.extend(joins.filter(|&merge| merges.insert(merge)));
        }
        merges
    }

    fn read(&mut self, block: BlockId, leaf: Leaf, ty: Type) -> Operand {
        *self.held.entry((block, leaf)).or_insert_with(|| {
            let value = self.cursor.function.declare(ty);
            self.open.push((block, leaf, value));
            Operand::Value(value)
        })
    }

    /// Each leaf at which a place may start, and when it does. Just one of these holds.
    fn candidates(&mut self, place: &Place) -> Vec<(Option<Operand>, Leaf)> {
        let location = self.body.locate(place);
        let mut starts = vec![(None, (place.variable, location.offset))];
        for index in location.indices.iter().filter(|index| index.last > 0) {
            let mut test = |name, operands: [Operand; 2]| {
                self.cursor.emit(Type::scalar(1), Opcode::known(name), &operands)
            };
            let elements = (0..=index.last).map(|value| {
                let name = if value == index.last { "uge" } else { "ieq" };
                let is_picked = test(name, [index.operand, Operand::Constant { value, bits: 32 }]);
                (is_picked, value as usize * index.stride)
            });
            let pairs = starts.into_iter().cartesian_product(elements.collect_vec());
            let within = pairs.map(|((outer, (variable, start)), (inner, offset))| {
                let is_picked = outer.map_or(inner, |outer| test("iand", [outer, inner]));
                (Some(is_picked), (variable, start + offset))
            });
            starts = within.collect();
        }
        starts
    }

    /// Each leaf of a place, with the number of scalars before it.
    fn leaves(&self, place: &Place) -> Vec<(usize, Type)> {
        let leaves = self.body.locate(place).shape.leaves().into_iter();
        leaves
            .scan(0, |next, (.., ty)| {
                Some((std::mem::replace(next, *next + usize::from(ty.components)), ty))
            })
            .collect()
    }

    fn select(&mut self, ty: Type, operands: [Operand; 3]) -> Operand {
        self.cursor.emit(ty, Opcode::known("bcsel"), &operands)
    }

    fn load(&mut self, block: BlockId, place: &Place) -> Vec<Operand> {
        let (candidates, leaves) = (self.candidates(place), self.leaves(place));
        let load = |(offset, ty)| {
            let picked =
                candidates.iter().fold(None, |others, &(condition, (variable, start))| {
                    let held = self.read(block, (variable, start + offset), ty);
                    Some(condition.zip(others).map_or(held, |(condition, others)| {
                        self.select(ty, [condition, held, others])
                    }))
                });
            picked.expect("a place starts somewhere")
        };
        leaves.into_iter().map(load).collect()
    }

    /// Stores what a variable holds into its place in the new function.
    fn write_back(&mut self, block: BlockId, old: Var, new: Var) {
        let leaves = self.body.variable(old).shape.leaves();
        for ((path, ..), value) in leaves.into_iter().zip(self.load(block, &old.into())) {
            self.cursor
                .perform(Effect::Store(Place { variable: new, path }, Argument::Value(value)));
        }
    }

    fn rewrite(&mut self, block: BlockId, instruction: &Instruction) {
        match instruction.effect.as_deref() {
            Some(Effect::Load(place)) => {
                let loaded = self.load(block, place)[0];
                self.cursor.instructions.push(Instruction::copy(instruction.result, loaded));
            }
            Some(Effect::Store(place, argument)) => {
                let values = match argument {
                    Argument::Value(value) => vec![*value],
                    Argument::Place(source) => self.load(block, source),
                };
                let leaves = self.leaves(place).into_iter().zip(values).collect_vec();
                for ((condition, (variable, start)), ((offset, ty), mut value)) in
                    self.candidates(place).into_iter().cartesian_product(leaves)
                {
                    let leaf = (variable, start + offset);
                    if let Some(condition) = condition {
                        let old = self.read(block, leaf, ty);
                        value = self.select(ty, [condition, value, old]);
                    }
                    self.held.insert((block, leaf), value);
                    self.stored.push((block, leaf));
                }
            }
            _ => self.cursor.instructions.push(instruction.clone()),
        }
    }
}

/// Turns each phi that only ever has one value, besides its own, into a copy.
fn remove_idle_phis(function: &mut Function) -> bool {
    let mut changed = false;
    for block in &mut function.blocks {
        let own: Vec<_> = block.definitions().collect();
        let only = |phi: &Phi| {
            let mut others = phi
                .incoming
                .iter()
                .map(|&(_, operand)| operand)
                .filter(|&a| a != Operand::Value(phi.result));
            others
                .all_equal_value()
                .ok()
                .filter(|only| only.value().is_none_or(|value| !own.contains(&value)))
        };
        let copies = block
            .phis
            .iter()
            .filter_map(|phi| Some(Instruction::copy(phi.result, only(phi)?)))
            .collect_vec();
        block.phis.retain(|phi| only(phi).is_none());
        changed |= !copies.is_empty();
        block.instructions.splice(..0, copies);
    }
    changed
}
