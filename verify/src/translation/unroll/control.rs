//! Blocks, branches and loops.

use super::paths::{State, conjunction};
use super::{Frame, Walk};
use crate::translation::Stop;
use crate::translation::dataflow::Node;
use crate::verdict::Doubt;
use foldproof_ir::Opcode;
use foldproof_ir::program::{BlockId, Exit, Flow};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_NODES: usize = 500_000;
/// In all. Only loops whose tests are constants get past the bound.
const MAX_TRIPS: u32 = 10_000;

/// The runs of one call that have yet to go on.
struct Schedule {
    /// The blocks of each loop, in order, by its first.
    loops: FxHashMap<BlockId, Vec<BlockId>>,
    waiting: Vec<Vec<State>>,
    returned: Vec<State>,
}

fn loops(flow: &Flow) -> Result<FxHashMap<BlockId, Vec<BlockId>>, Stop> {
    let (dominates, mut loops) = (flow.dominance(), FxHashMap::default());
    for &header in &flow.order {
        let is_latch = |&&from: &&BlockId| flow.position[from] >= flow.position[header];
        let mut pending = flow.predecessors[header].iter().filter(is_latch).copied().collect_vec();
        if pending.is_empty() {
            continue;
        } else if !pending.iter().all(|&latch| dominates(header, latch)) {
            return Err(Stop::Unsupported("a loop with two ways in".into()));
        }
        let mut blocks = FxHashSet::from_iter([header]);
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(&flow.predecessors[block]);
            }
        }
        loops.insert(header, blocks.into_iter().sorted_by_key(|&id| flow.position[id]).collect());
    }
    Ok(loops)
}

impl<'w> Walk<'w, '_> {
    /// Runs a function to its end; `None` if no path gets there.
    pub(super) fn call(&mut self, frame: &Frame<'w>, state: State) -> Result<Option<State>, Stop> {
        let flow = Flow::of(frame.body.function);
        let waiting = vec![Vec::new(); flow.position.len()];
        let mut schedule = Schedule { loops: loops(&flow)?, waiting, returned: Vec::new() };
        schedule.waiting[0].push(state);
        self.run_in_order(frame, &mut schedule, &flow.order, None)?;
        Ok(State::join(schedule.returned, self.tools.flow))
    }

    /// Runs each block once, and each inner loop to its end. `within` is the loop that they make.
    fn run_in_order(
        &mut self,
        frame: &Frame<'w>,
        schedule: &mut Schedule,
        blocks: &[BlockId],
        within: Option<&[BlockId]>,
    ) -> Result<(), Stop> {
        for &block in &blocks[usize::from(within.is_some())..] {
            let Some(state) = self.gather(schedule, block) else { continue };
            match schedule.loops.get(&block).cloned() {
                Some(inner) => self.run_loop(frame, schedule, &inner, state)?,
                None => self.run_block(frame, schedule, block, within, state)?,
            }
        }
        Ok(())
    }

    fn gather(&mut self, schedule: &mut Schedule, block: BlockId) -> Option<State> {
        State::join(std::mem::take(&mut schedule.waiting[block]), self.tools.flow)
    }

    fn run_loop(
        &mut self,
        frame: &Frame<'w>,
        schedule: &mut Schedule,
        blocks: &[BlockId],
        mut state: State,
    ) -> Result<(), Stop> {
        let mut uncertain_trips = 0;
        while uncertain_trips <= self.tools.bound && self.trips <= MAX_TRIPS {
            let path = state.path.clone();
            self.run_block(frame, schedule, blocks[0], Some(blocks), state)?;
            self.run_in_order(frame, schedule, blocks, Some(blocks))?;
            let Some(again) = self.gather(schedule, blocks[0]) else { return Ok(()) };
            uncertain_trips += u32::from(again.path != path);
            (state, self.trips) = (again, self.trips + 1);
        }
        if uncertain_trips <= self.tools.bound {
            return Err(Stop::Unknown(Doubt::TooLarge(format!("{MAX_TRIPS} loop iterations"))));
        }
        let flow = &mut self.tools.flow;
        let (yes, path) = (flow.constant(1, 1), state.condition(flow));
        self.run.exhausted = flow.select(self.run.exhausted, yes, path);
        Ok(())
    }

    fn run_block(
        &mut self,
        frame: &Frame<'w>,
        schedule: &mut Schedule,
        id: BlockId,
        within: Option<&[BlockId]>,
        mut state: State,
    ) -> Result<(), Stop> {
        if self.tools.flow.len() + self.run.visits.len() > MAX_NODES {
            return Err(Stop::Unknown(Doubt::TooLarge(format!("{MAX_NODES} operations"))));
        } else if self.tools.lemmas.time_left().is_zero() {
            return Err(Stop::Unknown(Doubt::OutOfTime));
        }
        let (function, block) = (frame.body.function, &frame.body.function.blocks[id]);
        for phi in &block.phis {
            let first = frame.values[phi.result.index()];
            let cells = first..first + usize::from(function.ty(phi.result).components);
            let nodes = cells.map(|cell| state.get(cell)).collect_vec();
            self.define(frame, &mut state, phi.result, &nodes);
        }
        for instruction in &block.instructions {
            match &instruction.effect {
                None => self.execute(frame, &mut state, instruction),
                Some(effect) => match self.perform(frame, state, instruction.result, effect)? {
                    Some(after) => state = after,
                    None => return Ok(()),
                },
            }
        }
        match block.exit {
            Exit::Jump(target) => self.enter(frame, schedule, [id, target], state),
            Exit::Branch(condition, targets) => {
                let condition = self.read(frame, &state, condition, 0);
                self.steer(&state, condition);
                match self.foregone(condition, targets, within) {
                    Some(target) => self.enter(frame, schedule, [id, target], state),
                    None => {
                        for (target, value) in targets.into_iter().zip([true, false]) {
                            let mut state = state.clone();
                            state.path.push((condition, value));
                            self.enter(frame, schedule, [id, target], state);
                        }
                    }
                }
            }
            Exit::Return(_) => {
                if frame.body.index == 0 {
                    self.append_outputs(frame, &mut state, id);
                }
                schedule.returned.push(state);
            }
        }
        Ok(())
    }

    /// The target that a branch takes on every input, if that is easy to tell.
    fn foregone(
        &mut self,
        condition: Node,
        targets: [BlockId; 2],
        within: Option<&[BlockId]>,
    ) -> Option<BlockId> {
        if let Some(value) = self.tools.flow.value(condition) {
            return Some(targets[usize::from(value == 0)]);
        }
        let stays = targets.map(|target| within.is_some_and(|blocks| blocks.contains(&target)));
        let exit = (stays[0] != stays[1]).then(|| targets[usize::from(stays[0])])?;
        let goes_on = conjunction(self.tools.flow, &[(condition, stays[0])]);
        let ends = self.tools.lemmas.is_never_true(self.tools.flow, goes_on);
        self.run.dropped_tests.extend(ends.then_some(condition));
        ends.then_some(exit)
    }

    /// Notes that the run is undefined if it gets here and a 1-bit node is.
    pub(super) fn steer(&mut self, state: &State, node: Node) {
        let flow = &mut self.tools.flow;
        if flow.value(node).is_none() {
            let (yes, path) = (flow.constant(1, 1), state.condition(flow));
            let reached = flow.select(path, node, yes);
            let defined = flow.integer((Opcode::known("ior"), 1), &[reached, yes]);
            self.run.steered =
                flow.integer((Opcode::known("iand"), 1), &[self.run.steered, defined]);
        }
    }

    fn enter(
        &mut self,
        frame: &Frame,
        schedule: &mut Schedule,
        edge: [BlockId; 2],
        mut state: State,
    ) {
        // Phis read their operands all at once, before any of them is written.
        let (function, mut copies) = (frame.body.function, Vec::new());
        for phi in &function.blocks[edge[1]].phis {
            for &(_, operand) in phi.incoming.iter().filter(|(from, _)| *from == edge[0]) {
                for index in 0..function.ty(phi.result).components.into() {
                    let node = self.read(frame, &state, operand, index);
                    copies.push((frame.values[phi.result.index()] + index, node));
                }
            }
        }
        copies.into_iter().for_each(|(cell, node)| state.cells[cell] = Some(node));
        schedule.waiting[edge[1]].push(state);
    }

    fn append_outputs(&mut self, frame: &Frame, state: &mut State, block: BlockId) {
        for &result in self.entry.blocks[block].exit.operands() {
            for index in 0..self.entry.operand_type(result).components.into() {
                let node = self.read(frame, state, result, index);
                state.cells.push(Some(node));
            }
        }
        for (index, global) in self.entry.observed() {
            let first = self.globals[index];
            state.cells.extend_from_within(first..first + global.shape.scalars());
        }
    }
}
