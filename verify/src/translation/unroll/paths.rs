//! What a run holds at some point, and under which conditions it gets there.

use crate::translation::dataflow::{Dataflow, Node};

/// A 1-bit node, and the value that it has.
pub type Test = (Node, bool);

#[derive(Clone, Default)]
pub struct State {
    /// The tests that lead here, in the order in which they were made.
    pub path: Vec<Test>,
    /// The globals, then the values and variables of each function that is running.
    pub cells: Vec<Option<Node>>,
}

/// `then` if all the tests pass. Each is looked at only if those before it pass.
fn choose(flow: &mut Dataflow, tests: &[Test], then: Node, otherwise: Node) -> Node {
    match *tests {
        [(test, true)] => flow.select(test, then, otherwise),
        [(test, false)] => flow.select(test, otherwise, then),
        _ => {
            let all = conjunction(flow, tests);
            flow.select(all, then, otherwise)
        }
    }
}

pub fn conjunction(flow: &mut Dataflow, tests: &[Test]) -> Node {
    let [no, yes] = [0, 1].map(|value| flow.constant(value, 1));
    tests.iter().fold(yes, |all, &test| {
        let passes = choose(flow, &[test], yes, no);
        flow.select(all, passes, no)
    })
}

impl State {
    /// Adds cells, and returns the first.
    pub fn allot(&mut self, count: usize) -> usize {
        self.cells.resize(self.cells.len() + count, None);
        self.cells.len() - count
    }

    pub fn get(&self, cell: usize) -> Node {
        self.cells[cell].expect("a well-formed function defines a value before it uses it")
    }

    pub fn condition(&self, flow: &mut Dataflow) -> Node {
        conjunction(flow, &self.path)
    }

    /// The state of a run that is in any one of these. Those that parted last are joined first, so
    /// that the two sides of a branch cancel out.
    pub fn join(mut states: Vec<State>, flow: &mut Dataflow) -> Option<State> {
        states.sort_by(|a, b| a.path.cmp(&b.path));
        while states.len() > 1 {
            let shared = |index: &usize| states[*index].shares_with(&states[index + 1]);
            let index = (0..states.len() - 1).max_by_key(shared)?;
            let other = states.remove(index + 1);
            states[index].absorb(other, flow);
        }
        states.pop()
    }

    /// How many tests both paths start with.
    fn shares_with(&self, other: &State) -> usize {
        self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count()
    }

    /// No run is in both states.
    fn absorb(&mut self, other: State, flow: &mut Dataflow) {
        let shared = self.shares_with(&other);
        let (own, others) = (self.path.split_off(shared), &other.path[shared..]);
        let part_at_once =
            matches!((own.first(), others.first()), (Some(a), Some(b)) if a.0 == b.0);
        let fork = if part_at_once { &others[..1] } else { others };
        for (cell, other) in self.cells.iter_mut().zip(other.cells) {
            *cell = match (*cell, other) {
                (Some(own), Some(other)) if own != other => Some(choose(flow, fork, other, own)),
                (own, other) => own.or(other),
            };
        }
        if !part_at_once || own.len() + others.len() > 2 {
            let (yes, own) = (flow.constant(1, 1), conjunction(flow, &own));
            self.path.push((choose(flow, others, yes, own), true));
        }
    }
}
