//! The meaning of an instruction: its opcode's definition under a mode and licences.
//!
//! This is the one place that flushes denormals, applies the rounding mode, tracks undefined values
//! and unknown NaN bits, and turns `nsz` into choices.

use crate::opcode::{Expansion, Flushing, Meaning};
use crate::term::{self, Args, FloatOp, Graph, Prim, Rounding, Term, Transcendental};
use crate::{Base, Control, Controls, Format, Licences, Opcode};

/// One component of a value.
#[derive(Clone, Copy)]
pub struct Scalar<'g> {
    /// What an integer operation reads.
    pub bits: Term<'g>,
    /// What a float operation reads: `bits`, except that a computed NaN may be any NaN. This keeps
    /// unknown NaN bits out of every term that does not look at them.
    pub float: Term<'g>,
    /// Whether a float operation produced the value.
    pub computed: Term<'g>,
    /// Whether the value is undefined, so that its bits mean nothing.
    pub undefined: Term<'g>,
    /// Whether the value may depend on unknown NaN bits, so that one run cannot judge it.
    pub opaque: Term<'g>,
}

impl<'g> Scalar<'g> {
    /// A defined value with exactly these bits.
    pub fn plain(bits: Term<'g>) -> Self {
        let no = bits.graph().boolean(false);
        Scalar { bits, float: bits, computed: no, undefined: no, opaque: no }
    }

    /// False at a size that no float has.
    pub fn is_nan(self) -> Term<'g> {
        match Format::of(self.bits.bits()) {
            Some(_) => self.float.is_nan(),
            None => self.bits.graph().boolean(false),
        }
    }

    /// Whether the bits are equal, or both are NaN and a float operation produced either.
    pub fn matches(self, other: Self) -> Term<'g> {
        let either_computed = self.computed | other.computed;
        self.float.equals(other.float) | (either_computed & self.is_nan() & other.is_nan())
    }

    /// Picks a value together with its bookkeeping, by a 1-bit condition.
    pub fn select(condition: Term<'g>, then: Self, otherwise: Self) -> Self {
        Scalar {
            bits: condition.select(then.bits, otherwise.bits),
            float: condition.select(then.float, otherwise.float),
            computed: condition.select(then.computed, otherwise.computed),
            undefined: condition.select(then.undefined, otherwise.undefined),
            opaque: condition.select(then.opaque, otherwise.opaque),
        }
    }

    /// The value with another number in its place. A NaN stays as it is.
    fn with_number(self, float: Term<'g>) -> Self {
        if float == self.float {
            return self;
        }
        Scalar { bits: float.unless(float.is_nan(), self.bits), float, ..self }
    }

    fn computed(op: FloatOp, float: Term<'g>, operands: &[Self]) -> Self {
        let graph = float.graph();
        let operands: Args = operands.iter().map(|operand| operand.bits).collect();
        let nan = graph.apply(Prim::NanBits(op), float.bits(), &operands);
        let bits = float.unless(float.is_nan(), nan);
        Scalar { bits, computed: graph.boolean(true), ..Scalar::plain(float) }
    }
}

/// Lowers the instructions of one side of a comparison.
pub struct Lowering<'g> {
    graph: &'g Graph,
    controls: Controls,
    /// Over the reals, division by zero and domain errors are undefined.
    pub over_reals: bool,
    /// The variables for what is left open, such as the sign of one zero under `nsz`. All are zero
    /// for the strict result.
    pub choices: Vec<Term<'g>>,
    /// The controls that the instructions so far could depend on.
    pub consulted: Controls,
}

/// What the steps of one opcode add to their operands' bookkeeping.
struct Effects<'g> {
    undefined: Term<'g>,
    opaque: Term<'g>,
}

impl<'g> Effects<'g> {
    fn read_bits(&mut self, value: Scalar<'g>) -> Term<'g> {
        self.opaque = self.opaque | (value.computed & value.is_nan());
        value.bits
    }
}

impl<'g> Lowering<'g> {
    /// With no choices yet, and not over the reals.
    pub fn new(graph: &'g Graph, controls: Controls) -> Self {
        Lowering {
            graph,
            controls,
            over_reals: false,
            choices: Vec::new(),
            consulted: Controls::default(),
        }
    }

    /// Evaluates an opcode once, on the components that [`crate::opcode::Definition::reads`] lists.
    ///
    /// # Panics
    /// On an unsized conversion, or operands that do not fit the signature.
    pub fn apply(
        &mut self,
        opcode: Opcode,
        licences: Licences,
        operands: &[Scalar<'g>],
    ) -> Vec<Scalar<'g>> {
        let bases = opcode.reads(0).map(|(operand, _)| opcode.inputs[operand].base);
        // Otherwise the choice on the result covers those on the operands.
        let flips_inputs = licences.contains(Licences::NSZ) && opcode.sees_zero_signs();
        let mut inputs = operands.to_vec();
        for (input, _) in inputs.iter_mut().zip(bases).filter(|(_, base)| *base == Base::Float) {
            *input = self.float_boundary(opcode, licences, *input, flips_inputs);
        }

        let mut results = match &opcode.meaning {
            Meaning::Compute(body) => self.compute(opcode, body, &inputs),
            Meaning::Select(test) => {
                let test = self.compute(opcode, test, &inputs[..1])[0];
                let mut picked = Scalar::select(test.bits, inputs[1], inputs[2]);
                picked.undefined = picked.undefined | test.undefined;
                picked.opaque = picked.opaque | test.opaque;
                vec![picked]
            }
            Meaning::Gather => inputs.clone(),
            Meaning::Either => vec![Scalar::select(self.choose(1), inputs[1], inputs[0])],
            Meaning::Freeze => {
                let (value, any) = (inputs[0], Scalar::plain(self.choose(inputs[0].bits.bits())));
                // One run tries only a few of the values.
                vec![Scalar::select(
                    value.undefined,
                    Scalar { opaque: value.undefined, ..any },
                    value,
                )]
            }
            Meaning::Unsized => panic!("{opcode} has no meaning until it has a size"),
        };

        for result in &mut results {
            let is_float = opcode.output.base == Base::Float;
            if is_float && !result.computed.is(1) {
                let Scalar { bits, computed, .. } =
                    Scalar::computed(FloatOp::Flush, result.float, &[*result]);
                *result = Scalar { bits, computed, ..*result };
            }
            // A licence on a select or a move speaks of the float that passes through it.
            let passes_float = !opcode.is_float() && !licences.is_empty();
            if is_float || (passes_float && Format::of(result.bits.bits()).is_some()) {
                let flips = licences.contains(Licences::NSZ);
                *result = self.float_boundary(opcode, licences, *result, flips);
            }
        }
        results
    }

    /// What happens to a float as it enters or leaves an instruction.
    fn float_boundary(
        &mut self,
        opcode: Opcode,
        licences: Licences,
        mut value: Scalar<'g>,
        flips_zero: bool,
    ) -> Scalar<'g> {
        if licences.contains(Licences::NNAN) {
            value.undefined = value.undefined | value.float.is_nan();
        }
        if licences.contains(Licences::NINF) {
            value.undefined = value.undefined | value.float.is_infinite();
        }
        let mut float = value.float;
        if opcode.is_float() && opcode.flushing != Flushing::Never {
            float = self.flush(float);
            if self.controls.may_flush(float.format()) {
                float = float.unless(self.choose(1), float.flush());
            }
        }
        if flips_zero {
            let flip = self.choose(1);
            float = float.unless(flip & float.feq(0.0), float.fneg());
        }
        value.with_number(float)
    }

    fn choose(&mut self, bits: u8) -> Term<'g> {
        let choice = self.graph.variable(bits);
        self.choices.push(choice);
        choice
    }

    /// Whether a control is on. Asking marks it as consulted.
    pub fn is_on(&mut self, control: Control, format: Format) -> bool {
        self.consulted.set(control, format, true);
        self.controls.is_on(control, format)
    }

    /// The float as an operation reads it in this mode.
    pub fn flush(&mut self, float: Term<'g>) -> Term<'g> {
        let is_flushed = matches!(float.prim(), Prim::Float(FloatOp::Flush, _));
        if self.is_on(Control::Flush, float.format()) && !is_flushed {
            float.flush()
        } else {
            float
        }
    }

    fn compute(
        &mut self,
        opcode: Opcode,
        body: &Expansion,
        inputs: &[Scalar<'g>],
    ) -> Vec<Scalar<'g>> {
        let template = Graph::default();
        let parameters: Vec<_> =
            inputs.iter().map(|input| template.variable(input.bits.bits())).collect();
        let mut roots = body(&parameters);
        let outputs = roots.len();
        roots.extend(opcode.undefined.iter().flat_map(|region| region(&parameters)));

        let mut effects = Effects {
            undefined: self.graph.any(inputs.iter().map(|input| input.undefined)),
            opaque: self.graph.any(inputs.iter().map(|input| input.opaque)),
        };
        let mut values = term::fold(&roots, |step, args| match step.prim() {
            Prim::Var(index) => inputs[index as usize],
            prim => self.step(opcode, (prim, step.bits()), args, &mut effects),
        });
        let region = self.graph.any(values.drain(outputs..).map(|region| region.bits));
        if opcode.output.base != Base::Float {
            values.iter_mut().for_each(|value| *value = Scalar::plain(effects.read_bits(*value)));
        }
        let (undefined, opaque) = (effects.undefined | region, effects.opaque);
        values.into_iter().map(|value| Scalar { undefined, opaque, ..value }).collect()
    }

    fn step(
        &mut self,
        opcode: Opcode,
        (prim, bits): (Prim, u8),
        args: &[Scalar<'g>],
        effects: &mut Effects<'g>,
    ) -> Scalar<'g> {
        if prim == Prim::Select {
            return Scalar::select(args[0].bits, args[1], args[2]);
        }
        let flushes = opcode.flushing == Flushing::EveryStep;
        let operands: Args = args
            .iter()
            .map(|&arg| match prim.reads_floats() {
                true if flushes => self.flush(arg.float),
                true => arg.float,
                false => effects.read_bits(arg),
            })
            .collect();
        let mut result = self.graph.apply(prim, bits, &operands);
        let Prim::Float(op, _) = prim else {
            return Scalar::plain(result);
        };
        let widens = op == FloatOp::Convert && operands[0].bits() < bits;
        let obeys_mode = op.rounds() && opcode.named_rounding.is_none() && !widens;
        if obeys_mode && self.is_on(Control::TowardZero, result.format()) {
            result = self.graph.apply(Prim::Float(op, Rounding::TowardZero), bits, &operands);
        }
        if flushes {
            result = self.flush(result);
        }
        if self.over_reals {
            effects.undefined = effects.undefined | outside_domain(op, &operands);
        }
        Scalar::computed(op, result, args)
    }
}

fn outside_domain<'g>(op: FloatOp, operands: &[Term<'g>]) -> Term<'g> {
    let first = operands[0];
    match op {
        FloatOp::Div => operands[1].feq(0.0),
        FloatOp::Sqrt => first.flt(0.0),
        FloatOp::Approximate(Transcendental::Log2) => !first.fgt(0.0),
        FloatOp::Approximate(Transcendental::Pow) => {
            first.flt(0.0) | first.feq(0.0) & !operands[1].fgt(0.0)
        }
        _ => first.graph().boolean(false),
    }
}
