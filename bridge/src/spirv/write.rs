//! Our functions as compute shaders. What the module means is for the reader to say.

use super::assembler::{Assembler, GLSL, Section, text};
use super::float_controls;
use super::layout::{INVOCATIONS, Layout, Slot};
use super::merges::merges;
use super::module::{Id, Scalar};
use super::spellings::Spelling::{Core, Extended};
use super::spellings::{is_written, spelling};
use crate::typing::{Typing, family_name};
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::{Format, Function};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

const WORD: Scalar = (32, false);

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    /// No integer division may then be undefined, since that could end the process.
    Run,
}

/// A module whose entry points are `f0`, `f1` and so on, and the layout of each that can be written.
pub fn write(functions: &[&Function], purpose: Purpose) -> (Vec<u8>, Vec<Option<Layout>>) {
    let mut module = Assembler::default();
    let layouts = functions.iter().enumerate().map(|(index, function)| {
        let typing =
            Typing::of(function, is_written).filter(|typing| !typing.results().is_empty())?;
        let (order, layout) = (Flow::of(function).order, Layout::of(&typing));
        let has_bytes = function.operands().any(|operand| typing.bits(operand) == 8);
        let merges = merges(function, &order).filter(|_| !has_bytes)?;
        let writer = Writer {
            module: &mut module,
            purpose,
            typing,
            values: FxHashMap::default(),
            incoming: FxHashMap::default(),
            formats: [false; 3],
        };
        writer.shader(index, &layout, &order, &merges);
        Some(layout)
    });
    let layouts = layouts.collect();
    (module.finish(), layouts)
}

struct Writer<'w> {
    module: &'w mut Assembler,
    purpose: Purpose,
    typing: Typing<'w>,
    values: FxHashMap<Value, Id>,
    /// The operands of each phi so far.
    incoming: FxHashMap<Value, Vec<Id>>,
    /// Which are used.
    formats: [bool; 3],
}

impl Writer<'_> {
    fn scalar(&self, operand: Operand) -> Scalar {
        (self.typing.bits(operand), self.typing.is_float(operand))
    }

    fn note(&mut self, (bits, is_float): Scalar) {
        Format::of(bits).into_iter().for_each(|format| self.formats[format as usize] |= is_float);
    }

    fn emit(&mut self, op: Op, scalar: Scalar, words: &[u32]) -> Id {
        self.note(scalar);
        let ty = self.module.ty(scalar);
        self.module.define(Section::Code, op, Some(ty), words)
    }

    fn read(&mut self, operand: Operand, is_float: bool) -> Id {
        let wanted = (self.typing.bits(operand), is_float);
        self.note(wanted);
        match operand.value().map(|value| self.values[&value]) {
            None => self.module.constant(wanted, operand.constant().unwrap_or(0)),
            Some(id) if self.scalar(operand) == wanted => id,
            Some(id) => self.emit(Op::Bitcast, wanted, &[id]),
        }
    }

    fn variable(&mut self, class: StorageClass, ty: Id, decorations: &[(Decoration, u32)]) -> Id {
        let pointer = self.module.global(Op::TypePointer, None, &[class as u32, ty]);
        let id = self.module.define(Section::Globals, Op::Variable, Some(pointer), &[class as u32]);
        decorations.iter().for_each(|&(kind, value)| {
            self.module.add(Section::Decorations, Op::Decorate, &[id, kind as u32, value])
        });
        id
    }

    fn buffer(&mut self, layout: &Layout) -> Id {
        let module = &mut *self.module;
        let members =
            layout.slots().map(|slot| module.ty((slot.bits, slot.is_float))).collect_vec();
        let record = module.define(Section::Globals, Op::TypeStruct, None, &members);
        let array = module.define(Section::Globals, Op::TypeRuntimeArray, None, &[record]);
        let block = module.define(Section::Globals, Op::TypeStruct, None, &[array]);
        for (ty, member, offset) in
            layout.slots().map(|slot| (record, slot.index(), slot.offset)).chain([(block, 0, 0)])
        {
            module.add(
                Section::Decorations,
                Op::MemberDecorate,
                &[ty, member as u32, Decoration::Offset as u32, offset as u32],
            );
        }
        module.add(
            Section::Decorations,
            Op::Decorate,
            &[array, Decoration::ArrayStride as u32, layout.stride() as u32],
        );
        module.add(Section::Decorations, Op::Decorate, &[block, Decoration::Block as u32]);
        module.capabilities.extend(
            layout
                .slots()
                .any(|slot| slot.bits == 16)
                .then_some(Capability::StorageBuffer16BitAccess),
        );
        self.variable(
            StorageClass::StorageBuffer,
            block,
            &[(Decoration::DescriptorSet, 0), (Decoration::Binding, 0)],
        )
    }

    fn address(&mut self, [buffer, invocation]: [Id; 2], slot: &Slot) -> Id {
        let ty = self.module.ty((slot.bits, slot.is_float));
        let pointer =
            self.module.global(Op::TypePointer, None, &[StorageClass::StorageBuffer as u32, ty]);
        let [array, member] =
            [0, slot.index() as u64].map(|index| self.module.constant(WORD, index));
        self.module.define(
            Section::Code,
            Op::AccessChain,
            Some(pointer),
            &[buffer, array, invocation, member],
        )
    }

    fn shader(
        mut self,
        index: usize,
        layout: &Layout,
        order: &[BlockId],
        merges: &FxHashMap<BlockId, BlockId>,
    ) {
        let (function, buffer, word) =
            (self.typing.function, self.buffer(layout), self.module.ty(WORD));
        let built_in = self.variable(
            StorageClass::Input,
            word,
            &[(Decoration::BuiltIn, BuiltIn::LocalInvocationIndex as u32)],
        );
        let void = self.module.global(Op::TypeVoid, None, &[]);
        let signature = self.module.global(Op::TypeFunction, None, &[void]);
        let entry = self.module.define(Section::Code, Op::Function, Some(void), &[0, signature]);
        let labels = function.blocks.iter().map(|_| self.module.id()).collect_vec();

        self.module.add(Section::Code, Op::Label, &[labels[0]]);
        let base = [buffer, self.emit(Op::Load, WORD, &[built_in])];
        self.load_parameters(base, layout);
        for &id in order {
            self.block(id, &labels);
            match function.blocks[id].exit {
                Exit::Branch(test, [then, otherwise]) if then != otherwise => {
                    let test = self.read(test, false);
                    self.module.add(Section::Code, Op::SelectionMerge, &[labels[merges[&id]], 0]);
                    self.module.add(
                        Section::Code,
                        Op::BranchConditional,
                        &[test, labels[then], labels[otherwise]],
                    );
                }
                Exit::Jump(target) | Exit::Branch(_, [target, _]) => {
                    self.module.add(Section::Code, Op::Branch, &[labels[target]])
                }
                Exit::Return(ref results) => self.store_results(base, results, layout),
            }
        }
        self.module.add(Section::Code, Op::FunctionEnd, &[]);
        let words = [
            vec![ExecutionModel::GLCompute as u32, entry],
            text(&format!("f{index}")),
            vec![buffer, built_in],
        ];
        self.module.add(Section::EntryPoints, Op::EntryPoint, &words.concat());
        self.module.add(
            Section::ExecutionModes,
            Op::ExecutionMode,
            &[entry, ExecutionMode::LocalSize as u32, INVOCATIONS as u32, 1, 1],
        );
        for (format, _) in Format::ALL.into_iter().zip(self.formats).filter(|used| used.1) {
            float_controls::declare(self.module, entry, function, format);
        }
    }

    fn load_parameters(&mut self, base: [Id; 2], layout: &Layout) {
        let (function, uses) = (self.typing.function, self.typing.function.use_counts());
        for (&parameter, slot) in function
            .parameters
            .iter()
            .zip(&layout.inputs)
            .filter(|(value, _)| uses[value.index()] > 0)
        {
            let address = self.address(base, slot);
            let mut value = self.emit(Op::Load, (slot.bits, slot.is_float), &[address]);
            if function.ty(parameter).bits == 1 {
                let zero = self.module.constant(WORD, 0);
                value = self.emit(Op::INotEqual, (1, false), &[value, zero]);
            }
            self.values.insert(parameter, value);
        }
    }

    fn store_results(&mut self, base: [Id; 2], results: &[Operand], layout: &Layout) {
        for (&result, slot) in results.iter().zip(&layout.outputs) {
            let mut value = self.read(result, slot.is_float);
            if self.typing.bits(result) == 1 {
                let [one, zero] = [1, 0].map(|number| self.module.constant(WORD, number));
                value = self.emit(Op::Select, WORD, &[value, one, zero]);
            }
            let address = self.address(base, slot);
            self.module.add(Section::Code, Op::Store, &[address, value]);
        }
        self.module.add(Section::Code, Op::Return, &[]);
    }

    /// All but its exit.
    fn block(&mut self, id: BlockId, labels: &[Id]) {
        let blocks = &self.typing.function.blocks;
        if id != 0 {
            self.module.add(Section::Code, Op::Label, &[labels[id]]);
        }
        for phi in &blocks[id].phis {
            let incoming = self.incoming.remove(&phi.result).unwrap_or_default();
            let result = self.emit(Op::Phi, self.scalar(Operand::Value(phi.result)), &incoming);
            self.values.insert(phi.result, result);
        }
        blocks[id].instructions.iter().for_each(|instruction| self.instruction(instruction));
        for (phi, operand) in self.typing.phi_operands_from(id) {
            let operand = self.read(operand, self.typing.is_float(Operand::Value(phi)));
            self.incoming.entry(phi).or_default().extend([operand, labels[id]]);
        }
    }

    fn instruction(
        &mut self,
        instruction @ Instruction { result, opcode, operands, .. }: &Instruction,
    ) {
        let (function, scalar @ (bits, gives_float)) =
            (self.typing.function, self.scalar(Operand::Value(*result)));
        let operands_read = self.typing.operands(instruction).into_iter();
        let mut read =
            operands_read.map(|(operand, is_float)| self.read(operand, is_float)).collect_vec();
        let (size, one) = (
            function.size_of(instruction),
            Format::of(bits).filter(|_| gives_float).map_or(1, Format::one),
        );
        let mut spelling = spelling(*opcode, size).expect("the function was checked");
        match family_name(*opcode) {
            "b2f" | "b2i" => read.extend([one, 0].map(|value| self.module.constant(scalar, value))),
            "fsat" => read.extend([0, one].map(|value| self.module.constant(scalar, value))),
            "f2f" | "i2i" | "u2u" if size == bits => spelling = Core(Op::CopyObject),
            "udiv" | "umod" | "idiv" if self.purpose == Purpose::Run => {
                let [one, two] = [1, 2].map(|value| self.module.constant(scalar, value));
                let next = self.emit(Op::IAdd, scalar, &[read[1], one]);
                let is_zero_or_minus_one = self.emit(Op::ULessThan, (1, false), &[next, two]);
                read[1] = self.emit(Op::Select, scalar, &[is_zero_or_minus_one, one, read[1]]);
            }
            "ishl" | "ishr" | "ushr" => {
                let mask = self.module.constant(WORD, u64::from(bits - 1));
                read[1] = match operands[1].constant() {
                    Some(count) => self.module.constant(WORD, count % u64::from(bits)),
                    None => self.emit(Op::BitwiseAnd, WORD, &[read[1], mask]),
                };
            }
            _ => {}
        }
        let id = match spelling {
            Core(op) => self.emit(op, scalar, &read),
            Extended(op) => self.emit(Op::ExtInst, scalar, &[vec![GLSL, op as u32], read].concat()),
        };
        self.values.insert(*result, id);

        if opcode.is_float() && !matches!(spelling, Core(Op::Select | Op::CopyObject)) {
            float_controls::decorate(self.module, id, function, instruction);
        }
    }
}
