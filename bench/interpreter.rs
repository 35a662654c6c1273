//! Times the interpreter, for `bench/speed.py`.
//!
//! `pairs` prints the seconds for all 2^32 pairs of halves. Otherwise it prints, for each mode, the
//! nanoseconds per input of the interpreter and of a plain soft-float evaluator, which must agree.

use foldproof_bridge::compilers::{Dialect, Setting};
use foldproof_fuzz::{Generator, Limits, Scope};
use foldproof_interp::{Interpreter, Kernel, LANES, Lanes, Machine, Mask};
use foldproof_ir::bits::{Sizes, mask};
use foldproof_ir::program::Operand;
use foldproof_ir::term::Graph;
use foldproof_ir::{Control, Controls, Format, Function, Licences, Mode, Opcode, Rule, syntax};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use std::hint::black_box;
use std::time::Instant;

const PROGRAMS: u64 = 2000;
const OPCODES: [&str; 14] = [
    "fadd", "fsub", "fmul", "fdiv", "ffma", "fneg", "flt", "fge", "f2f16", "f2f32", "f2f64",
    "bcsel", "iadd", "imul",
];

fn half_pairs() -> f64 {
    let rule: Rule = syntax::parse_rules("(fneg (fmul a:16 b)) => (fmul (fneg a) b)")
        .expect("it is a rule")
        .remove(0);
    let graph = Graph::default();
    let encoding = rule.instances(Sizes::ALL)[0].encode(&graph, Default::default());
    let inputs: Vec<_> = encoding.inputs.iter().map(|input| input.components[0]).collect();
    let kernel = Kernel::compile(&inputs, &[!encoding.agrees[0]], 1024);
    let (mut machine, started) = (Machine::default(), Instant::now());
    let mut frame = machine.start(&kernel);
    for first in (0..1 << 16).step_by(1024) {
        frame.set(0, &Vec::from_iter(first..first + 1024));
        for b in 0..1 << 16 {
            frame.fill(1, b);
            frame.run();
            assert_eq!(frame.first_set(0), None);
        }
    }
    started.elapsed().as_secs_f64()
}

/// An instruction with its opcode as a position in [`OPCODES`].
struct Step {
    opcode: usize,
    operands: Vec<Operand>,
    result: usize,
    bits: u8,
}

fn flushed<F: Float>(value: F, flushes: bool) -> F {
    if flushes && value.is_denormal() { F::ZERO.copy_sign(value) } else { value }
}

fn soft<F: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double>>(
    opcode: usize,
    operands: [u64; 3],
    (flushes, round): (bool, Round),
) -> u64 {
    fn to<F: FloatConvert<T>, T: Float>(value: F, (flushes, round): (bool, Round)) -> u64 {
        flushed(value.convert_r(round, &mut false).value, flushes).to_bits() as u64
    }
    let [a, b, c] = operands.map(|bits| flushed(F::from_bits(bits.into()), flushes));
    let result = match opcode {
        0 => a.add_r(b, round).value,
        1 => a.sub_r(b, round).value,
        2 => a.mul_r(b, round).value,
        3 => a.div_r(b, round).value,
        4 => a.mul_add_r(b, c, round).value,
        5 => -a,
        6 => return (a < b).into(),
        7 => return (a >= b).into(),
        8 => return to::<F, Half>(a, (flushes, round)),
        9 => return to::<F, Single>(a, (flushes, round)),
        _ => return to::<F, Double>(a, (flushes, round)),
    };
    flushed(result, flushes).to_bits() as u64
}

fn evaluate(steps: &[Step], values: &mut [u64], mode: (bool, Round)) {
    for Step { opcode, operands, result, bits } in steps {
        let read = |index: usize| {
            operands.get(index).map_or(0, |it| {
                it.value().map_or(it.constant().unwrap_or(0), |value| values[value.index()])
            })
        };
        let operands @ [a, b, c] = [read(0), read(1), read(2)];
        values[*result] = match (opcode, bits) {
            (11, _) => {
                if a == 1 {
                    b
                } else {
                    c
                }
            }
            (12, _) => a.wrapping_add(b) & mask(*bits),
            (13, _) => a.wrapping_mul(b) & mask(*bits),
            (_, 16) => soft::<Half>(*opcode, operands, mode),
            (_, 32) => soft::<Single>(*opcode, operands, mode),
            _ => soft::<Double>(*opcode, operands, mode),
        };
    }
}

fn position(opcode: Opcode) -> Option<usize> {
    OPCODES.iter().position(|&name| opcode == name)
}

fn programs(controls: Controls) -> Vec<(Function, Vec<Vec<u64>>)> {
    let settings = vec![Setting { controls, ..Setting::default() }];
    let dialect = Dialect {
        is_written: |opcode, _| position(opcode).is_some(),
        sizes: Sizes::ALL,
        has_branches: false,
        has_loops: false,
        max_words: usize::MAX,
        settings,
    };
    let (scope, limits) = (
        Scope { unpreserved: Some(Licences::empty()), ..Scope::default() },
        Limits { instructions: 50, ..Limits::default() },
    );
    let mut generator = Generator::new(Vec::new(), scope, limits).within(Some(dialect));
    (0..PROGRAMS)
        .map(|number| generator.numbered(1, number))
        .map(|case| (case.function, case.inputs))
        .collect()
}

/// Nanoseconds per input: ours, and the soft-float evaluator's.
fn compare(controls: Controls) -> [f64; 2] {
    let round = if controls.is_on(Control::TowardZero, Format::F32) {
        Round::TowardZero
    } else {
        Round::NearestTiesToEven
    };
    let (mut interpreter, mode, mut seconds) =
        (Interpreter::default(), (controls.is_on(Control::Flush, Format::F32), round), [0.0; 2]);
    let programs = programs(controls);
    programs.iter().for_each(|(function, inputs)| {
        _ = interpreter.run(function, &Lanes::block(inputs), Mask::MAX, None)
    });
    for (function, inputs) in &programs {
        let (block, started) = (Lanes::block(inputs), Instant::now());
        let run = black_box(interpreter.run(function, &block, Mask::MAX, None));
        seconds[0] += started.elapsed().as_secs_f64();

        let step = |it: &foldproof_ir::program::Instruction| Step {
            opcode: position(it.opcode).expect("it is in the dialect"),
            operands: it.operands.to_vec(),
            result: it.result.index(),
            bits: function.size_of(it),
        };
        let (steps, mut all): (Vec<_>, _) = (
            function.instructions().map(step).collect(),
            vec![vec![0; function.values.len()]; LANES],
        );
        let started = Instant::now();
        for (values, input) in all.iter_mut().zip(inputs) {
            function
                .parameters
                .iter()
                .zip(input)
                .for_each(|(parameter, &value)| values[parameter.index()] = value);
            evaluate(&steps, values, mode);
        }
        seconds[1] += started.elapsed().as_secs_f64();

        for ((ours, bits), result) in run.outputs.iter().zip(function.blocks[0].exit.operands()) {
            let theirs =
                Lanes::from_fn(|lane| result.value().map_or(0, |value| all[lane][value.index()]));
            let agree =
                interpreter.evaluator.matching(ours, &theirs, *bits) | ours.undefined | ours.opaque;
            assert_eq!(agree, Mask::MAX, "{function}");
        }
    }
    seconds.map(|total| total * 1e9 / (PROGRAMS as f64 * LANES as f64))
}

fn main() {
    if std::env::args().any(|argument| argument == "pairs") {
        return println!("{}", half_pairs());
    }
    for words in ["", "flush", "rtz", "flush rtz"] {
        let mut mode = Mode::default();
        words.split(' ').for_each(|word| _ = mode.apply_word(word));
        let [ours, theirs] = compare(mode.controls);
        println!("{mode} {ours} {theirs}");
    }
}
