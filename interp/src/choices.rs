//! A run for each sequence of the choices that a function has.

use crate::interpreter::Interpreter;
use crate::lanes::{LANES, Lanes, Mask, lanes_of};
use crate::run::{Event, Run};
use foldproof_ir::Function;
use smallvec::{SmallVec, smallvec};

/// Each lane counts through its own choices, as an odometer does.
pub struct Choices {
    /// At each point with a real choice: the option taken, and how many there are.
    paths: [Vec<(usize, usize)>; LANES],
    /// The lanes that have sequences left. A caller may take some out.
    pub pending: Mask,
}

impl Choices {
    /// Starts these lanes at the strict run.
    pub fn new(pending: Mask) -> Choices {
        Choices { paths: std::array::from_fn(|_| Vec::new()), pending }
    }

    /// The next run, with the lanes that it is for. The strict one comes first.
    pub fn run_next(
        &mut self,
        interpreter: &mut Interpreter,
        function: &Function,
        inputs: &[Lanes],
    ) -> Option<(Run, Mask)> {
        let lanes = self.pending;
        if lanes == 0 {
            return None;
        }
        let mut depths = [0; LANES];
        let mut guide = |Event { result, alternatives, active, .. }: Event| {
            let strict = *result;
            let differs = |other: &Lanes| {
                strict.differs_from(&other.bits) | (strict.undefined ^ other.undefined)
            };
            let open = alternatives.iter().fold(0, |open, other| open | differs(other));
            for lane in lanes_of(open & active) {
                let options = distinct(&strict, alternatives, lane);
                let (path, depth) = (&mut self.paths[lane], &mut depths[lane]);
                if *depth == path.len() {
                    path.push((0, options.len()));
                }
                let (taken, _) = path[*depth];
                result.adopt(options[taken], 1 << lane);
                *depth += 1;
            }
        };
        let run = interpreter.run(function, inputs, lanes, Some(&mut guide));
        for lane in lanes_of(lanes) {
            while self.paths[lane].pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            match self.paths[lane].last_mut() {
                Some((taken, _)) => *taken += 1,
                None => self.pending &= !(1 << lane),
            }
        }
        Some((run, lanes))
    }
}

/// The strict result, then each alternative that is new in this lane.
fn distinct<'l>(
    strict: &'l Lanes,
    alternatives: &'l [Lanes],
    lane: usize,
) -> SmallVec<[&'l Lanes; 4]> {
    let seen = |value: &Lanes| (value.bits[lane], value.undefined >> lane & 1);
    let mut options: SmallVec<[&Lanes; 4]> = smallvec![strict];
    for other in alternatives {
        if options.iter().all(|known| seen(known) != seen(other)) {
            options.push(other);
        }
    }
    options
}
