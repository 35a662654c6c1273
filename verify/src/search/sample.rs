//! Special values: tried before any solver, and the places that a counterexample is moved to.

use crate::model::Model;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::mask;
use foldproof_ir::term::{self, Prim, Term};
use foldproof_ir::{Base, special};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

const LANES: usize = 256;
const BLOCKS: usize = 16;

/// A formula ready to run, with the values worth trying for each variable, simplest first.
struct Subject<'g> {
    variables: Vec<Term<'g>>,
    pools: Vec<Rc<[u64]>>,
    kernel: Kernel,
}

impl<'g> Subject<'g> {
    fn of(formula: Term<'g>) -> Self {
        let terms = term::reachable(&[formula]);
        let (mut floats, mut integers) = (FxHashSet::default(), FxHashSet::default());
        for &term in terms.iter().rev() {
            match term.prim() {
                prim if prim.reads_floats() => floats.extend(term.args()),
                Prim::Select if floats.contains(&term) => floats.extend(term.args()),
                Prim::Eq => {}
                _ => integers.extend(term.args()),
            }
        }
        let mut pools = FxHashMap::default();
        let pool = |variable: &Term| {
            let as_float = floats.contains(variable) && variable.bits() > 1;
            let bases = [
                as_float.then_some(Base::Float),
                (!as_float || integers.contains(variable)).then_some(Base::Int),
            ];
            let made = || pool(&terms, variable.bits(), bases.into_iter().flatten());
            pools.entry((variable.bits(), bases)).or_insert_with(made).clone()
        };
        let variables = terms.iter().copied().filter(|term| term.is_variable()).collect_vec();
        let kernel = Kernel::compile(&variables, &[formula], LANES);
        Subject { pools: variables.iter().map(pool).collect(), variables, kernel }
    }
}

/// The special values of some kinds, then the formula's constants and their neighbours.
fn pool(terms: &[Term], bits: u8, bases: impl Iterator<Item = Base>) -> Rc<[u64]> {
    let specials = bases.flat_map(|base| special::values(bits, base)).copied().collect_vec();
    let constants = terms.iter().filter(|term| term.bits() == bits).filter_map(|term| term.value());
    let nearby = constants.flat_map(|value| [value, value.wrapping_add(1), value.wrapping_sub(1)]);
    let nearby = nearby.map(|value| value & mask(bits)).unique();
    specials.iter().copied().chain(nearby.filter(|value| !specials.contains(value))).collect()
}

/// Runs the formula on combinations of special values, and on a few random ones.
pub fn test<'g>(formula: Term<'g>, inputs_tried: &mut u64) -> Option<Model<'g>> {
    let Subject { variables, pools, kernel } = Subject::of(formula);
    let mut machine = Machine::default();
    let mut frame = machine.start(&kernel);
    let mut random = SmallRng::seed_from_u64(0);
    let mut columns = vec![[0; LANES]; variables.len()];
    for block in 0..if variables.is_empty() { 1 } else { BLOCKS } {
        let mut earlier = [0; LANES];
        for (input, (column, pool)) in columns.iter_mut().zip(&pools).enumerate() {
            // Early blocks keep to the simplest values, among which coincidences are likely.
            let reach = pool.len().min(6 << (block / 2)) as u64;
            let ones = mask(variables[input].bits());
            for (value, earlier) in column.iter_mut().zip(&mut earlier) {
                let roll = random.next_u64();
                *value = match roll % 8 {
                    0 => *earlier & ones,
                    1..5 if block >= BLOCKS - 2 => random.next_u64() & ones,
                    _ => pool[(((roll >> 32) * reach) >> 32) as usize],
                };
                *earlier = *value;
            }
            frame.set(input, column);
        }
        frame.run();
        *inputs_tried += LANES as u64;
        if let Some(lane) = frame.first_set(0) {
            return Some(
                variables
                    .iter()
                    .zip(&columns)
                    .map(|(&variable, column)| (variable, column[lane]))
                    .collect(),
            );
        }
    }
    None
}

/// Moves each variable to the simplest value that still satisfies the formula.
pub fn shrink<'g>(formula: Term<'g>, model: Model<'g>) -> Model<'g> {
    let Subject { variables, pools, kernel } = Subject::of(formula);
    let mut machine = Machine::default();
    let mut frame = machine.start(&kernel);
    let mut values = variables.iter().map(|&variable| model.get(variable)).collect_vec();
    values.iter().enumerate().for_each(|(input, &value)| frame.fill(input, value));

    let mut moved = true;
    while std::mem::take(&mut moved) {
        for (input, pool) in pools.iter().enumerate() {
            let current = values[input];
            let mut simpler =
                pool.iter().copied().take_while(|&value| value != current).collect_vec();
            if simpler.len() == pool.len() {
                simpler.extend(
                    (0..64).map(|bit| current & !(1 << bit)).filter(|&value| value != current),
                );
            }
            let found = simpler.chunks(LANES).find_map(|candidates| {
                frame.set(input, candidates);
                frame.run();
                candidates.get(frame.first_set(0)?).copied()
            });
            moved |= found.is_some();
            values[input] = found.unwrap_or(current);
            frame.fill(input, values[input]);
        }
    }
    variables.into_iter().zip(values).collect()
}
