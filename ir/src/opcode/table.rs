//! How opcodes are declared.
//!
//! A signature lists the operands, `->`, and the result. Each is `int`, `uint`, `float` or `bool`,
//! then a size if it is fixed, then a component count in brackets if that is: `float32[2]`.

use super::{Base, Definition, Expansion, Flushing, Meaning, Opcode, Slot};
use crate::term::{Rounding, Term};
use rustc_hash::FxHashMap;

/// The body of an opcode with two operands, as a row of a table holds it.
pub(super) type Binary = for<'g> fn(Term<'g>, Term<'g>) -> Term<'g>;

pub(super) const THREE_WORDS: &str = "uint32 uint32 uint32 -> uint32";

#[derive(Default)]
pub(super) struct Table {
    pub definitions: Vec<Definition>,
    /// How many definitions come before those that only imported rules need.
    pub native: usize,
    by_name: FxHashMap<String, Opcode>,
}

impl Table {
    pub fn find(&self, name: &str) -> Option<Opcode> {
        self.by_name.get(name).copied()
    }

    pub fn declare(&mut self, name: &str, signature: &str, meaning: Meaning) -> &mut Definition {
        let mut inputs: Vec<Slot> = signature.split(' ').filter_map(slot).collect();
        let output = inputs.pop().expect("a signature has a result");
        let index = self.definitions.len();
        let earlier = self.by_name.insert(name.into(), Opcode(index as u16));
        assert!(earlier.is_none(), "{name} is defined twice");
        self.definitions.push(Definition {
            name: name.into(),
            inputs,
            output,
            commutative: false,
            family: None,
            unnarrowed: None,
            alternative: None,
            is_conversion: false,
            has_full_product: false,
            is_unconverted: false,
            named_rounding: None,
            meaning,
            undefined: None,
            flushing: Flushing::EveryStep,
        });
        &mut self.definitions[index]
    }

    /// An opcode with `N` operand components and one result component.
    pub fn scalar<const N: usize>(
        &mut self,
        name: &str,
        signature: &str,
        body: impl for<'g> Fn([Term<'g>; N]) -> Term<'g> + Send + Sync + 'static,
    ) -> &mut Definition {
        self.declare(name, signature, Meaning::Compute(expansion(body)))
    }

    pub fn vector(
        &mut self,
        name: &str,
        signature: &str,
        body: impl for<'g> Fn(&[Term<'g>]) -> Vec<Term<'g>> + Send + Sync + 'static,
    ) -> &mut Definition {
        self.declare(name, signature, Meaning::Compute(Box::new(body)))
    }

    /// An opcode that picks its second operand if its first passes `test`, else its third.
    pub fn select(&mut self, name: &str, signature: &str, test: fn(Term) -> Term) {
        self.declare(name, signature, Meaning::Select(expansion(move |[a]| test(a))));
    }
}

impl Definition {
    pub(super) fn commutes(&mut self) -> &mut Self {
        self.commutative = true;
        self
    }

    pub(super) fn unconverted(&mut self) -> &mut Self {
        self.is_unconverted = true;
        self
    }

    pub(super) fn undefined_if<const N: usize>(
        &mut self,
        region: impl for<'g> Fn([Term<'g>; N]) -> Term<'g> + Send + Sync + 'static,
    ) -> &mut Self {
        self.undefined = Some(expansion(region));
        self
    }

    pub(super) fn flushes(&mut self, flushing: Flushing) -> &mut Self {
        self.flushing = flushing;
        self
    }

    /// The steps round as written, whatever the mode.
    pub(super) fn always_rounds(&mut self, rounding: Rounding) -> &mut Self {
        self.named_rounding = Some(rounding);
        self
    }
}

fn expansion<const N: usize>(
    body: impl for<'g> Fn([Term<'g>; N]) -> Term<'g> + Send + Sync + 'static,
) -> Expansion {
    Box::new(move |operands| vec![body(operands.try_into().expect("the signature fits the body"))])
}

fn slot(text: &str) -> Option<Slot> {
    let bases =
        [("int", Base::Int), ("uint", Base::Uint), ("float", Base::Float), ("bool", Base::Bool)];
    let (rest, base) =
        bases.into_iter().find_map(|(name, base)| Some((text.strip_prefix(name)?, base)))?;
    let (bits, components) = rest.trim_end_matches(']').split_once('[').unwrap_or((rest, ""));
    Some(Slot { base, bits: bits.parse().ok(), components: components.parse().ok() })
}
