//! The results that `contract` and `reassoc` allow a sum to have, besides its strict one.
//!
//! They are derived from the licences, not from any pass's patterns. Each is spelled out as
//! instructions just before the sum, so the interpreter computes it from the function's own values.

use super::{Definitions, Instruction, Modifiers, Operand, Source, Step, Type, Value};
use crate::{Function, Licences, Opcode};
use rustc_hash::FxHashMap;

/// A function with its alternatives spelled out.
pub struct Fusions {
    /// The original's values keep their indices.
    pub function: Function,
    /// From each alternative to its sum.
    pub sums: FxHashMap<Value, Value>,
}

impl Fusions {
    /// For the licensed sums among some of a function's instructions; `None` if there are none.
    pub fn of<'f>(
        definitions: &Definitions<'f>,
        instructions: impl Iterator<Item = &'f Instruction>,
    ) -> Option<Fusions> {
        let is_licensed_sum = |root: &&Instruction| {
            (root.opcode == "fadd" || root.opcode == "fsub")
                && root.licences.contains(Licences::CONTRACT)
        };
        let mut roots = instructions.filter(is_licensed_sum).peekable();
        roots.peek()?;
        let (source, mut sums) = (definitions.function, FxHashMap::default());
        let (mut function, mut preludes) = (source.clone(), FxHashMap::default());
        for root in roots {
            let ty = Type { bits: source.size_of(root), ..source.ty(root.result) };
            let mut speller =
                Speller { definitions, function: &mut function, root, ty, emitted: Vec::new() };
            let alternatives =
                [0, 1].into_iter().flat_map(|side| speller.alternatives(side).unwrap_or_default());
            sums.extend(alternatives.map(|alternative| (alternative, root.result)));
            preludes.insert(root.result, speller.emitted);
        }
        for block in &mut function.blocks {
            let with_prelude = |root: Instruction| {
                preludes.remove(&root.result).into_iter().flatten().chain([root])
            };
            block.instructions = std::mem::take(&mut block.instructions)
                .into_iter()
                .flat_map(with_prelude)
                .collect();
        }
        Some(Fusions { function, sums })
    }
}

/// An instruction whose result reaches the sum through nothing but copies, widenings and negations.
#[derive(Clone, Copy)]
struct Term<'f> {
    instruction: &'f Instruction,
    is_negated: bool,
    /// The one component that reaches it, if not all do.
    component: Option<u8>,
}

struct Speller<'s, 'f> {
    definitions: &'s Definitions<'f>,
    function: &'s mut Function,
    root: &'f Instruction,
    /// That of the sum, before any output conversion.
    ty: Type,
    emitted: Vec<Instruction>,
}

impl<'f> Speller<'_, 'f> {
    /// Those that take one of the sum's operands apart.
    fn alternatives(&mut self, side: usize) -> Option<Vec<Value>> {
        let root = self.root;
        let operand = |side| Term {
            instruction: root,
            is_negated: side == 1 && root.opcode == "fsub",
            component: None,
        };
        let outer = self.behind(operand(side), side)?;
        let is_contractible = |term: &Term| term.instruction.licences.contains(Licences::CONTRACT);
        let is_product = |term: &Term| term.instruction.opcode == "fmul" && is_contractible(term);
        if is_product(&outer) {
            let ([u, v], z) = (self.factors(outer), self.signed(operand(1 - side), 1 - side));
            return Some(vec![self.finish("ffma", &[u, v, z])]);
        }

        let is_mad = outer.instruction.opcode == "fmad";
        let regroups = (root.licences & outer.instruction.licences).contains(Licences::REASSOC)
            && (!outer.is_negated || root.licences.contains(Licences::NSZ));
        let is_fused = (is_mad || outer.instruction.opcode == "ffma") && is_contractible(&outer);
        let inner = (is_fused && regroups).then(|| self.behind(outer, 2))?.filter(is_product)?;
        let ([x, y], [u, v]) = (self.factors(outer), self.factors(inner));
        let z = self.signed(operand(1 - side), 1 - side);
        // Adding x * y to something. A `mad` rounds that product first.
        let (add, xy) = match is_mad {
            true => ("fadd", vec![self.emit("fmul", &[x, y])]),
            false => ("ffma", vec![x, y]),
        };
        let and = |addend| [xy.as_slice(), &[addend]].concat();
        // Widened factors have an exact product. Others are rounded, as in the strict result.
        let uv = self.emit("fmul", &[u, v]);
        let uv_z = self.emit("ffma", &[u, v, z]);
        let xy_z = self.emit(add, &and(z));
        let xy_uv = self.emit(add, &and(uv));
        Some(vec![
            self.finish(add, &and(uv_z)),
            self.finish("ffma", &[u, v, xy_z]),
            self.finish("fadd", &[xy_uv, z]),
        ])
    }

    /// What is behind the widenings and negations of one of a term's operands.
    fn behind(&self, user: Term<'f>, index: usize) -> Option<Term<'f>> {
        let source = user.instruction.modifiers.sources[index];
        let operand = user.instruction.operands[index];
        let operand =
            std::iter::successors(Some(operand), |&copy| self.definitions.original(copy)).last()?;
        let (_, instruction) = self.definitions.get(operand.value()?)?;
        let only_signs = (Source::NEG | Source::EXT).contains(source) && source.negates_alike();
        let component =
            if let Operand::Component(_, index) = operand { Some(index) } else { user.component };
        let term = Term { instruction, is_negated: user.is_negated ^ source.negates(0), component };
        let widens = instruction.opcode.family.is_some_and(|family| family == "f2f")
            && Some(self.function.size_of(instruction)) < instruction.opcode.output.bits;
        match instruction.opcode == "fneg" {
            _ if !only_signs || !instruction.modifiers.has_plain_result() => None,
            true => self.behind(Term { is_negated: !term.is_negated, ..term }, 0),
            false if widens => self.behind(term, 0),
            false => Some(term),
        }
    }

    /// The first of them carries the term's sign.
    fn factors(&mut self, term: Term) -> [Operand; 2] {
        [self.signed(term, 0), self.signed(Term { is_negated: false, ..term }, 1)]
    }

    /// An operand as a term's opcode sees it, with the term's sign and at the sum's size.
    fn signed(
        &mut self,
        Term { instruction, is_negated, component }: Term,
        index: usize,
    ) -> Operand {
        let size = self.function.size_of(instruction);
        let mut after: Vec<Step> = Vec::new();
        after.extend((instruction.opcode == "fmad").then(|| (Opcode::known("fflush"), size)));
        after.extend(
            (size < self.ty.bits).then(|| (Opcode::known(&format!("f2f{}", self.ty.bits)), size)),
        );
        after.extend(is_negated.then(|| (Opcode::known("fneg"), self.ty.bits)));

        let read = |speller: &mut Self, operand, lane, components| {
            let stages = speller.function.stages(instruction, lane);
            stages.reads[index].iter().chain(&after).fold(operand, |value, &(opcode, size)| {
                speller.push(
                    Type { bits: opcode.output.bits_at(size), components },
                    opcode,
                    &[value],
                )
            })
        };
        let operand = instruction.operands[index];
        let lane = |speller: &mut Self, lane| {
            read(speller, speller.function.component(operand, lane), lane, 1)
        };
        match (component, self.ty.components) {
            (Some(only), _) => lane(self, only.into()),
            // Packed halves can have a modifier each.
            (None, 2) => {
                let lanes = [lane(self, 0), lane(self, 1)];
                self.push(self.ty, Opcode::known("vec2"), &lanes)
            }
            (None, components) => read(self, operand, 0, components),
        }
    }

    fn push(&mut self, ty: Type, opcode: Opcode, operands: &[Operand]) -> Operand {
        let result = self.function.declare(ty);
        let licences = self.root.licences & Licences::FUSING;
        self.emitted.push(Instruction { licences, ..Instruction::new(result, opcode, operands) });
        Operand::Value(result)
    }

    fn emit(&mut self, name: &str, operands: &[Operand]) -> Operand {
        self.push(self.ty, Opcode::known(name), operands)
    }

    /// The last step of an alternative, which has the sum's licences and output modifiers.
    fn finish(&mut self, name: &str, operands: &[Operand]) -> Value {
        let Instruction { result, licences, modifiers, .. } = *self.root;
        let result = self.function.declare(self.function.ty(result));
        let modifiers = Modifiers { sources: Default::default(), ..modifiers };
        self.emitted.push(Instruction {
            licences,
            modifiers,
            ..Instruction::new(result, Opcode::known(name), operands)
        });
        result
    }
}
