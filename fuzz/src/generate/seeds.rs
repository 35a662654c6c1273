//! Constants that meet a rule's conditions, found by trying special values on the rule itself.

use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::mask;
use foldproof_ir::rule::{Guard, Instance, Kind, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Base, special};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

const TRIALS: usize = 4096;
const MOST_SEEDS: usize = 256;

/// For each rule at each size, values of its variables' components for which it fires.
#[derive(Default)]
pub struct Seeds(FxHashMap<(ShapeId, Vec<u8>), Vec<Vec<u64>>>);

/// A list of shapes, and a position in it.
pub type ShapeId = (usize, usize);

impl Seeds {
    pub fn of(&mut self, id: ShapeId, instance: &Instance) -> &[Vec<u64>] {
        self.0.entry((id, instance.sizes.clone())).or_insert_with(|| find_seeds(instance))
    }
}

fn find_seeds(instance: &Instance) -> Vec<Vec<u64>> {
    let mut rule = instance.rule.clone();
    rule.guards.retain(|guard| matches!(guard, Guard::Holds(_)));
    let graph = Graph::default();
    let encoding =
        Instance { rule: &rule, sizes: instance.sizes.clone() }.encode(&graph, Reading::default());
    let inputs = encoding.inputs.iter().take(rule.variables.len());
    let components = inputs
        .flat_map(|input| input.components.iter().map(|&term| (term, input.base)))
        .collect_vec();
    let kernel = Kernel::compile(
        &components.iter().map(|&(term, _)| term).collect_vec(),
        &[encoding.fires],
        TRIALS,
    );

    let mut random = SmallRng::seed_from_u64(0);
    let literals = rule.guards.iter().flat_map(|guard| match guard {
        Guard::Holds(test) => test.walk().collect_vec(),
        Guard::Mode { .. } => Vec::new(),
    });
    let literals = literals
        .filter_map(
            |expr| if let Kind::Literal(literal) = expr.kind { Some(literal) } else { None },
        )
        .collect_vec();
    let mut machine = Machine::default();
    let mut frame = machine.start(&kernel);
    let mut columns = Vec::new();
    for (input, &(term, base)) in components.iter().enumerate() {
        let bits = term.bits();
        let powers = (0..bits)
            .flat_map(|shift| [1 << shift, (1 << shift) - 1, !0 << shift])
            .filter(|_| base != Base::Float);
        let named = literals.iter().map(|literal| literal.at_size(bits));
        let pool = special::values(bits, base)
            .iter()
            .copied()
            .chain(powers)
            .chain(named)
            .map(|value| value & mask(bits));
        let pool = pool.unique().collect_vec();
        // Favour the simplest values, as programs do.
        let mut draw = || {
            let reach = random.random_range(0..pool.len() * 2).min(pool.len() - 1);
            pool[random.random_range(0..=reach)]
        };
        columns.push(std::iter::repeat_with(&mut draw).take(TRIALS).collect_vec());
        frame.set(input, &columns[input]);
    }
    frame.run();
    let mut fires = vec![0; TRIALS];
    frame.get(0, &mut fires);
    let lanes = fires.into_iter().positions(|fires| fires == 1).take(MOST_SEEDS);
    lanes.map(|lane| columns.iter().map(|column| column[lane]).collect()).collect()
}
