//! Our functions as compute shaders. What the module means is for the reader to say.

use super::assembler::{Assembler, GLSL, Section, text};
use super::environment::fast_math;
use super::layout::{INVOCATIONS, Layout, Slot};
use super::module::{Id, Scalar};
use crate::typing::{Typing, family_name};
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::{Control, Features, Format, Function, Licences, Opcode};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op as Glsl, Op,
    StorageClass,
};

#[derive(Clone, Copy)]
enum Spelling {
    Core(Op),
    Extended(Glsl),
}

use Spelling::{Core, Extended};

const WORD: Scalar = (32, false);

#[rustfmt::skip]
const NUMBERS: [(&str, Spelling); 55] = [
    ("fadd", Core(Op::FAdd)), ("fsub", Core(Op::FSub)), ("fmul", Core(Op::FMul)), ("fdiv", Core(Op::FDiv)),
    ("fneg", Core(Op::FNegate)), ("fabs", Extended(Glsl::FAbs)), ("fmin", Extended(Glsl::FMin)), ("fmax", Extended(Glsl::FMax)),
    ("ffma", Extended(Glsl::Fma)), ("fsat", Extended(Glsl::FClamp)), ("ffloor", Extended(Glsl::Floor)),
    ("fceil", Extended(Glsl::Ceil)), ("ftrunc", Extended(Glsl::Trunc)), ("fround_even", Extended(Glsl::RoundEven)),
    ("feq", Core(Op::FOrdEqual)), ("fneu", Core(Op::FUnordNotEqual)), ("flt", Core(Op::FOrdLessThan)),
    ("fge", Core(Op::FOrdGreaterThanEqual)), ("fltu", Core(Op::FUnordLessThan)),
    ("fgeu", Core(Op::FUnordGreaterThanEqual)), ("fneo", Core(Op::FOrdNotEqual)),
    ("ieq", Core(Op::IEqual)), ("ine", Core(Op::INotEqual)), ("ilt", Core(Op::SLessThan)),
    ("ige", Core(Op::SGreaterThanEqual)), ("ult", Core(Op::ULessThan)), ("uge", Core(Op::UGreaterThanEqual)),
    ("iadd", Core(Op::IAdd)), ("isub", Core(Op::ISub)), ("imul", Core(Op::IMul)), ("ineg", Core(Op::SNegate)),
    ("udiv", Core(Op::UDiv)), ("idiv", Core(Op::SDiv)), ("umod", Core(Op::UMod)), ("iabs", Extended(Glsl::SAbs)),
    ("iand", Core(Op::BitwiseAnd)), ("ior", Core(Op::BitwiseOr)), ("ixor", Core(Op::BitwiseXor)), ("inot", Core(Op::Not)),
    ("ishl", Core(Op::ShiftLeftLogical)), ("ishr", Core(Op::ShiftRightArithmetic)), ("ushr", Core(Op::ShiftRightLogical)),
    ("imin", Extended(Glsl::SMin)), ("imax", Extended(Glsl::SMax)), ("umin", Extended(Glsl::UMin)), ("umax", Extended(Glsl::UMax)),
    ("bcsel", Core(Op::Select)), ("mov", Core(Op::CopyObject)),
    ("f2f", Core(Op::FConvert)), ("i2i", Core(Op::SConvert)), ("u2u", Core(Op::UConvert)),
    ("u2f", Core(Op::ConvertUToF)), ("i2f", Core(Op::ConvertSToF)), ("f2u", Core(Op::ConvertFToU)), ("f2i", Core(Op::ConvertFToS)),
];

#[rustfmt::skip]
const BOOLEANS: [(&str, Spelling); 10] = [
    ("iand", Core(Op::LogicalAnd)), ("ior", Core(Op::LogicalOr)), ("ixor", Core(Op::LogicalNotEqual)),
    ("inot", Core(Op::LogicalNot)), ("ieq", Core(Op::LogicalEqual)), ("ine", Core(Op::LogicalNotEqual)),
    ("bcsel", Core(Op::Select)), ("mov", Core(Op::CopyObject)), ("b2f", Core(Op::Select)), ("b2i", Core(Op::Select)),
];

fn spelling(opcode: Opcode, size: u8) -> Option<Spelling> {
    let rows = if size == 1 { &BOOLEANS[..] } else { &NUMBERS[..] };
    let row = rows.iter().find(|row| row.0 == family_name(opcode));
    row.map(|row| row.1).filter(|_| size != 8 && opcode.output.bits != Some(8))
}

/// Whether an opcode can be written at a size.
pub fn is_written(opcode: Opcode, size: u8) -> bool {
    spelling(opcode, size).is_some()
}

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
        let (values, incoming, formats) = Default::default();
        Writer { module: &mut module, purpose, typing, values, incoming, formats }
            .shader(index, &layout, &order, &merges);
        Some(layout)
    });
    let layouts = layouts.collect();
    (module.finish(), layouts)
}

/// Where the arms of each branch meet. `None` for a loop, a second return, or a meeting of two branches.
fn merges(function: &Function, order: &[BlockId]) -> Option<FxHashMap<BlockId, BlockId>> {
    let (mut after, mut merges) = (vec![None; order.len()], FxHashMap::default());
    for (rank, &block) in order.iter().enumerate().rev().skip(1) {
        let targets = function.blocks[block].exit.targets().iter().dedup();
        let ranks: Vec<_> = targets
            .map(|target| order.iter().position(|other| other == target).filter(|&at| at > rank))
            .collect::<Option<_>>()?;
        let (mut a, mut b) = (*ranks.first()?, *ranks.last()?);
        while a != b {
            (a, b) = (after[a.min(b)]?, a.max(b));
        }
        after[rank] = Some(a);
        merges.extend((ranks.len() > 1).then_some((block, order[a])));
    }
    (merges.values().all_unique() && function.blocks[*order.last()?].exit.targets().is_empty())
        .then_some(merges)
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
        Format::ALL
            .into_iter()
            .zip(self.formats)
            .filter(|used| used.1)
            .for_each(|(format, _)| self.float_controls(entry, format));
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

    fn float_controls(&mut self, entry: Id, format: Format) {
        let (&Function { mode, features, .. }, module) = (self.typing.function, &mut *self.module);
        let (flushes, unpreserved) =
            (mode.controls.is_on(Control::Flush, format), mode.unpreserved[format as usize]);
        let (toward_zero, is_second) = (
            mode.controls.is_on(Control::TowardZero, format),
            features.contains(Features::FLOAT_CONTROLS2),
        );
        let modes = [
            (flushes, ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero),
            (
                !flushes && !mode.controls.may_flush(format),
                ExecutionMode::DenormPreserve,
                Capability::DenormPreserve,
            ),
            (toward_zero, ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ),
            (
                !toward_zero && !features.contains(Features::ANY_ROUNDING),
                ExecutionMode::RoundingModeRTE,
                Capability::RoundingModeRTE,
            ),
            (
                !is_second && unpreserved.is_empty(),
                ExecutionMode::SignedZeroInfNanPreserve,
                Capability::SignedZeroInfNanPreserve,
            ),
        ];
        for (_, kind, capability) in modes.into_iter().filter(|row| row.0) {
            module.capabilities.insert(capability);
            module.add(
                Section::ExecutionModes,
                Op::ExecutionMode,
                &[entry, kind as u32, format.bits().into()],
            );
        }
        if is_second {
            let (ty, mask) = (
                module.ty((format.bits(), true)),
                module.constant(WORD, fast_math(unpreserved).into()),
            );
            module.capabilities.insert(Capability::FloatControls2);
            module.add(
                Section::ExecutionModes,
                Op::ExecutionModeId,
                &[entry, ExecutionMode::FPFastMathDefault as u32, ty, mask],
            );
        }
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
        for phi in blocks[id].exit.targets().iter().dedup().flat_map(|&target| &blocks[target].phis)
        {
            for &(_, operand) in phi.incoming.iter().filter(|(from, _)| *from == id) {
                let operand = self.read(operand, self.typing.is_float(Operand::Value(phi.result)));
                self.incoming.entry(phi.result).or_default().extend([operand, labels[id]]);
            }
        }
    }

    fn instruction(
        &mut self,
        instruction @ Instruction { result, opcode, licences, operands, .. }: &Instruction,
    ) {
        let (function, scalar @ (bits, gives_float)) =
            (self.typing.function, self.scalar(Operand::Value(*result)));

        let mut read = operands
            .iter()
            .enumerate()
            .map(|(index, &operand)| {
                self.read(operand, self.typing.takes_float(instruction, index))
            })
            .collect_vec();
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

        let is_float = opcode.is_float() && !matches!(spelling, Core(Op::Select | Op::CopyObject));
        let decoration = match function.features.contains(Features::FLOAT_CONTROLS2) {
            true => (is_float && *licences != function.default_licences(instruction))
                .then(|| vec![Decoration::FPFastMathMode as u32, fast_math(*licences)]),
            false => (is_float && !licences.intersects(Licences::FUSING))
                .then(|| vec![Decoration::NoContraction as u32]),
        };
        decoration.into_iter().for_each(|words| {
            self.module.add(Section::Decorations, Op::Decorate, &[vec![id], words].concat())
        });
    }
}
