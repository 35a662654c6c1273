//! A module's instructions, and what it declares.

use crate::lift::{MAX_NAME_BYTES, Result, Unsupported, unsupported};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, FPFastMathMode, Op};
use std::cell::Cell;

const HEADER_WORDS: usize = 5;
const MAX_SCALARS: usize = 1024;
pub const MAX_NESTING: usize = 32;
/// What all entry points together may take, in words looked at. Ids let a few words stand for any
/// amount of work, through calls and nested types.
const BASE_WORK: usize = 1 << 27;
const WORK_PER_WORD: usize = 128;
/// The work that an instruction of a function counts as, beside its words.
const WORK_PER_INSTRUCTION: usize = 8;
/// The work that a byte counts as, if it is kept.
pub const WORK_PER_BYTE_KEPT: usize = 4;
/// The same for one of our operations.
pub const WORK_PER_OPERATION: usize = 64;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    pub words: &'m [u32],
}

impl<'m> Instruction<'m> {
    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.words.first_chunk().copied().ok_or_else(|| self.refusal())
    }

    pub fn from(self, start: usize) -> &'m [u32] {
        self.words.get(start..).unwrap_or_default()
    }

    pub fn text(self, start: usize) -> String {
        let bytes = self.from(start).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    pub fn refusal(self) -> Unsupported {
        Unsupported(format!("this form of `Op{:?}`", self.op))
    }
}

/// A scalar's size, and whether it is a float.
pub type Scalar = (u8, bool);

#[derive(Default)]
pub struct Module<'m> {
    /// What is outside every function.
    globals: FxHashMap<Id, Instruction<'m>>,
    functions: FxHashMap<Id, Vec<Instruction<'m>>>,
    pub entry_points: Vec<Instruction<'m>>,
    pub execution_modes: FxHashMap<Id, Vec<&'m [u32]>>,
    /// By id and member.
    decorations: FxHashMap<(Id, Option<u32>, u32), &'m [u32]>,
    /// One that might change what some instruction means.
    pub unread_decoration: Option<String>,
    /// A constant that takes the place of each entry point's `LocalSize`.
    pub workgroup_size: Option<Id>,
    names: FxHashMap<(Id, Option<u32>), String>,
    work_left: Cell<usize>,
}

/// Whether a decoration is read, or has no effect on one invocation's values.
fn is_understood(kind: Decoration, operands: &[u32]) -> bool {
    match kind {
        Decoration::SaturatedConversion | Decoration::FuncParamAttr => false,
        Decoration::FPFastMathMode => {
            operands.iter().all(|&mask| FPFastMathMode::from_bits(mask).is_some())
        }
        Decoration::NoSignedWrap
        | Decoration::NoUnsignedWrap
        | Decoration::NonUniform
        | Decoration::RestrictPointer
        | Decoration::AliasedPointer
        | Decoration::CounterBuffer => true,
        // Those of extensions come after the core's.
        _ => kind <= Decoration::MaxByteOffsetId,
    }
}

impl<'m> Module<'m> {
    pub fn parse(words: &'m [u32]) -> Result<Module<'m>> {
        let (mut module, mut function) = (Module::default(), None);
        module.work_left.set(BASE_WORK + WORK_PER_WORD * words.len());
        let mut rest = words
            .get(HEADER_WORDS..)
            .ok_or_else(|| Unsupported("it ends inside its header".into()))?;
        while let Some(&head) = rest.first() {
            let Some(([_, words @ ..], later)) = rest.split_at_checked(head as usize >> 16) else {
                return unsupported("it ends inside an instruction");
            };
            let op = Op::from_u32(head & 0xffff).ok_or_else(|| {
                Unsupported(format!("it has the unknown opcode {}", head & 0xffff))
            })?;
            let instruction = Instruction { op, words };
            match (op, words, function) {
                (Op::Function, &[_, id, ..], _) => function = Some(id),
                (Op::FunctionEnd, ..) => function = None,
                (_, _, Some(id)) => module.functions.entry(id).or_default().push(instruction),
                _ => module.declare(instruction)?,
            }
            rest = later;
        }
        if function.is_some() { unsupported("it ends inside a function") } else { Ok(module) }
    }

    fn declare(&mut self, instruction: Instruction<'m>) -> Result<()> {
        match (instruction.op, instruction.words) {
            (Op::EntryPoint, _) => self.entry_points.push(instruction),
            (Op::ExecutionMode | Op::ExecutionModeId, [id, mode @ ..]) => {
                self.execution_modes.entry(*id).or_default().push(mode)
            }
            (Op::Decorate, &[id, kind, which])
                if [kind, which] == [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32] =>
            {
                self.workgroup_size = Some(id);
                self.decorate((id, None, kind), instruction.from(2))
            }
            (Op::Decorate | Op::DecorateId, &[id, kind, ..]) => {
                self.decorate((id, None, kind), instruction.from(2))
            }
            (Op::MemberDecorate, &[id, member, kind, ..]) => {
                self.decorate((id, Some(member), kind), instruction.from(3))
            }
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => {
                return unsupported("it has decoration groups");
            }
            (Op::Name, &[id, ..]) => _ = self.names.insert((id, None), instruction.text(1)),
            (Op::MemberName, &[id, member, ..]) => {
                _ = self.names.insert((id, Some(member)), instruction.text(2))
            }
            (op, &[id, ..]) if op.is_type() || op == Op::ExtInstImport => {
                _ = self.globals.insert(id, instruction)
            }
            (op, &[_, id, ..]) if op.is_constant() || matches!(op, Op::Variable | Op::Undef) => {
                _ = self.globals.insert(id, instruction)
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, key @ (.., number): (Id, Option<u32>, u32), operands: &'m [u32]) {
        match Decoration::from_u32(number) {
            Some(kind) if is_understood(kind, operands) => {
                _ = self.decorations.insert(key, operands)
            }
            Some(kind) => self.unread_decoration = Some(format!("`{kind:?}`")),
            None => self.unread_decoration = Some(number.to_string()),
        }
    }

    /// Once this has failed, it always does.
    pub fn spend(&self, work: usize) -> Result<()> {
        self.work_left.set(self.work_left.get().saturating_sub(work));
        match self.work_left.get() {
            0 => unsupported("a module that is too large with its calls and types written out"),
            _ => Ok(()),
        }
    }

    pub fn global(&self, id: Id) -> Result<Instruction<'m>> {
        let declared =
            self.globals.get(&id).ok_or_else(|| Unsupported(format!("the unknown id {id}")))?;
        self.spend(1 + declared.words.len())?;
        Ok(*declared)
    }

    /// `None` for a function that has no instructions.
    pub fn body(&self, function: Id) -> Result<Option<&[Instruction<'m>]>> {
        let Some(body) = self.functions.get(&function) else { return Ok(None) };
        self.spend(body.iter().map(|step| WORK_PER_INSTRUCTION + step.words.len()).sum())?;
        Ok(Some(body))
    }

    /// Its first operand, or 0 if it has none.
    pub fn decoration(&self, id: Id, member: Option<u32>, kind: Decoration) -> Option<u32> {
        Some(self.decorations.get(&(id, member, kind as u32))?.first().copied().unwrap_or(0))
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> Option<&str> {
        self.names
            .get(&(id, member))
            .map(String::as_str)
            .filter(|name| (1..=MAX_NAME_BYTES).contains(&name.len()))
    }

    pub fn number(&self, id: Id) -> Result<u32> {
        match self.global(id)? {
            Instruction { op: Op::Constant, words: &[_, _, number, ..] } => Ok(number),
            Instruction { op: Op::ConstantNull, .. } => Ok(0),
            other => unsupported(format!("`Op{:?}` as a length or a flag", other.op)),
        }
    }

    /// `None` for a composite.
    pub fn scalar(&self, ty: Id) -> Result<Option<Scalar>> {
        let declared = self.global(ty)?;
        Ok(match (declared.op, declared.from(1)) {
            (Op::TypeBool, _) => Some((1, false)),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Some((bits as u8, false)),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Some((bits as u8, true)),
            (
                Op::TypeVoid | Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct,
                _,
            ) => None,
            (op, _) => return unsupported(format!("a value of `Op{op:?}`")),
        })
    }

    /// The types of a composite's parts.
    pub fn members(&self, ty: Id) -> Result<SmallVec<[Id; 4]>> {
        let declared = self.global(ty)?;
        let (element, count) = match (declared.op, declared.from(1)) {
            (Op::TypeVector | Op::TypeMatrix, &[element, count]) => (element, count),
            (Op::TypeArray, &[element, length]) => (element, self.number(length)?),
            (Op::TypeStruct | Op::TypeVoid, members) => return Ok(members.into()),
            _ => return Err(declared.refusal()),
        };
        Ok(std::iter::repeat_n(element, (count as usize).min(MAX_SCALARS + 1)).collect())
    }

    pub fn scalars(&self, ty: Id) -> Result<SmallVec<[Scalar; 4]>> {
        let (mut scalars, mut pending) =
            (SmallVec::new(), SmallVec::<[(Id, usize); 4]>::from_slice(&[(ty, 0)]));
        for _ in 0..4 * MAX_SCALARS {
            let Some((ty, depth)) = pending.pop().filter(|_| scalars.len() < MAX_SCALARS) else {
                break;
            };
            match self.scalar(ty)? {
                _ if depth > MAX_NESTING => return unsupported("a deeply nested type"),
                Some(scalar) => scalars.push(scalar),
                None => pending
                    .extend(self.members(ty)?.into_iter().rev().map(|member| (member, depth + 1))),
            }
            if pending.is_empty() {
                return Ok(scalars);
            }
        }
        unsupported(format!("a value of more than {MAX_SCALARS} scalars"))
    }

    /// Which of a composite's scalars some literal indices lead to.
    pub fn part(&self, mut ty: Id, indices: &[u32]) -> Result<std::ops::Range<usize>> {
        let mut start = 0;
        for &index in indices {
            let members = self.members(ty)?;
            ty = *members
                .get(index as usize)
                .ok_or_else(|| Unsupported("an index outside its composite".into()))?;
            for &earlier in &members[..index as usize] {
                start += self.scalars(earlier)?.len();
            }
        }
        Ok(start..start + self.scalars(ty)?.len())
    }
}
