//! Where a pointer leads. A place has the same key in every module, whatever types lead to it.

use super::module::{Id, Instruction, MAX_NESTING, Module, Scalar};
use crate::lift::{Result, unsupported};
use spirv::{Decoration, Op, StorageClass};

/// A location has this many components.
const COMPONENTS: u64 = 4;
/// Of a pointer's root, indices and name. An index holds the key of an input, which has indices too.
const MAX_PATH_BYTES: usize = 512;
const INTERPOLATIONS: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// What else an input or an output may say to the stages around it.
const PROMISES: [Decoration; 5] = [
    Decoration::Invariant,
    Decoration::Offset,
    Decoration::Stream,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
];

/// What a pointer's offset counts.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Components,
    Scalars,
}

#[derive(Clone)]
pub struct Pointer {
    /// The variable, or the memory that it is a view of.
    pub root: String,
    /// The indices on the way here that are inputs, each with its stride.
    pub indices: String,
    pub offset: u64,
    unit: Unit,
    /// Between a matrix's columns, and between a vector's components if they are not side by side.
    strides: [Option<u32>; 2],
    interpolation: [bool; 4],
    pub name: String,
    pub ty: Id,
    pub class: StorageClass,
    pub is_relaxed: bool,
    /// The operand of each of [`PROMISES`].
    pub promises: [Option<u32>; 5],
    /// Whether every store to it comes before any branch, so that it needs no variable of ours.
    pub is_direct: bool,
}

pub fn binding_root(set: u32, binding: u32) -> String {
    format!("binding {set}:{binding}")
}

pub fn built_in_root(class: StorageClass, number: u32) -> String {
    format!("{class:?} built-in {number}")
}

pub fn index_term(key: &str, stride: u64) -> String {
    format!(" + {stride} * ({key})")
}

pub fn key(root: &str, indices: &str, offset: u64) -> String {
    format!("{root}{indices} + {offset}")
}

/// How many locations an input or an output of a type takes.
fn locations(module: &Module, ty: Id, depth: usize) -> Result<u64> {
    let scalars = module.scalars(ty)?;
    match module.global(ty)?.op {
        Op::TypeMatrix | Op::TypeArray | Op::TypeStruct if depth < MAX_NESTING => {
            module.members(ty)?.iter().map(|&member| locations(module, member, depth + 1)).sum()
        }
        _ => Ok(scalars
            .iter()
            .map(|scalar| u64::from(scalar.0.div_ceil(32)))
            .sum::<u64>()
            .div_ceil(COMPONENTS)),
    }
}

impl Pointer {
    /// `scope` tells apart the calls of one function.
    pub fn to(
        module: &Module,
        variable: Instruction,
        scope: u64,
        is_direct: bool,
    ) -> Result<Pointer> {
        let [ty, id, class] = variable.first()?;
        let class = StorageClass::from_u32(class).ok_or_else(|| variable.refusal())?;
        let number = |kind| module.decoration(id, None, kind).unwrap_or(0);
        let (root, unit) = match class {
            _ if module.decoration(id, None, Decoration::Aliased).is_some() => {
                return unsupported("a variable that is `Aliased`");
            }
            StorageClass::Function | StorageClass::Private => {
                (format!("%{id} of {scope}"), Unit::Scalars)
            }
            StorageClass::Input | StorageClass::Output => {
                (format!("{class:?} {}", number(Decoration::Index)), Unit::Components)
            }
            StorageClass::Uniform | StorageClass::StorageBuffer => (
                binding_root(number(Decoration::DescriptorSet), number(Decoration::Binding)),
                Unit::Bytes,
            ),
            StorageClass::PushConstant => ("push constants".into(), Unit::Bytes),
            _ => return unsupported(format!("a variable in `{class:?}` storage")),
        };
        let [_, _, ty] = module.global(ty)?.first()?;
        let is_direct =
            is_direct || matches!(class, StorageClass::Input | StorageClass::PushConstant);
        Pointer {
            root,
            indices: String::new(),
            offset: 0,
            unit,
            strides: [None; 2],
            interpolation: [false; 4],
            name: String::new(),
            ty,
            class,
            is_relaxed: false,
            promises: [None; 5],
            is_direct,
        }
        .decorated(module, id, None)
    }

    /// By a variable's decorations, or a member's.
    fn decorated(mut self, module: &Module, id: Id, member: Option<u32>) -> Result<Pointer> {
        let decoration = |kind| module.decoration(id, member, kind);
        self.name = module.name(id, member).map_or(self.name, String::from);
        self.is_relaxed |= decoration(Decoration::RelaxedPrecision).is_some();
        for (own, kind) in self.promises.iter_mut().zip(PROMISES) {
            *own = decoration(kind).or(*own);
        }
        match (self.unit, decoration(Decoration::BuiltIn)) {
            _ if decoration(Decoration::Volatile).is_some() => {
                return unsupported("`Volatile` memory");
            }
            (Unit::Components, Some(number)) => {
                (self.root, self.offset, self.unit) =
                    (built_in_root(self.class, number), 0, Unit::Scalars)
            }
            (Unit::Components, None) => {
                self.offset = decoration(Decoration::Location)
                    .map_or(self.offset, |location| COMPONENTS * u64::from(location));
                self.offset += u64::from(decoration(Decoration::Component).unwrap_or(0));
                self.interpolation
                    .iter_mut()
                    .zip(INTERPOLATIONS)
                    .for_each(|(has, kind)| *has |= decoration(kind).is_some());
            }
            (Unit::Bytes, _) => {
                self.offset += u64::from(decoration(Decoration::Offset).unwrap_or(0));
                let stride = decoration(Decoration::MatrixStride);
                self.strides = if decoration(Decoration::RowMajor).is_some() {
                    [None, stride]
                } else {
                    [stride, None]
                };
            }
            (Unit::Scalars, _) => {}
        }
        Ok(self)
    }

    pub fn is_private(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    pub fn key(&self) -> String {
        let kinds = INTERPOLATIONS
            .iter()
            .zip(self.interpolation)
            .filter(|(_, has)| *has && self.class == StorageClass::Input);
        kinds.fold(key(&self.root, &self.indices, self.offset), |key, (kind, _)| {
            format!("{key} {kind:?}")
        })
    }

    /// How far a scalar reaches.
    pub fn extent(&self, bits: u8) -> u64 {
        match self.unit {
            Unit::Bytes => bits.div_ceil(8).into(),
            Unit::Components => bits.div_ceil(32).into(),
            Unit::Scalars => 1,
        }
    }

    fn size(&self, module: &Module, ty: Id) -> Result<u64> {
        match self.unit {
            Unit::Scalars => Ok(module.scalars(ty)?.len() as u64),
            _ => Ok(COMPONENTS * locations(module, ty, 0)?),
        }
    }

    /// `None` for an array of bindings.
    fn stride(&self, module: &Module, op: Op, element: Id) -> Result<Option<u64>> {
        let side_by_side =
            || Ok(module.scalars(element)?.first().map(|scalar| self.extent(scalar.0)));
        match (self.unit, op) {
            (Unit::Bytes, Op::TypeMatrix | Op::TypeVector) => self.strides
                [usize::from(op == Op::TypeVector)]
            .map_or_else(side_by_side, |stride| Ok(Some(stride.into()))),
            (Unit::Bytes, _) => {
                Ok(module.decoration(self.ty, None, Decoration::ArrayStride).map(u64::from))
            }
            (_, Op::TypeVector) => side_by_side(),
            _ => self.size(module, element).map(Some),
        }
    }

    /// The index is a number, or else the key of an input.
    pub fn step(&self, module: &Module, index: std::result::Result<u32, &str>) -> Result<Pointer> {
        let path_bytes = self.root.len() + self.indices.len() + self.name.len();
        if path_bytes + index.err().map_or(0, str::len) > MAX_PATH_BYTES {
            return unsupported("a long chain of indices");
        }
        module.spend(path_bytes)?;
        let (declared, mut next) = (module.global(self.ty)?, self.clone());
        match (declared.op, index) {
            (Op::TypeStruct, Ok(member)) => {
                let members = declared.from(1);
                next.ty = *members.get(member as usize).ok_or_else(|| declared.refusal())?;
                for &earlier in
                    members[..member as usize].iter().filter(|_| self.unit != Unit::Bytes)
                {
                    next.offset += self.size(module, earlier)?;
                }
                next.decorated(module, self.ty, Some(member))
            }
            (Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix, _) => {
                next.ty = declared.first::<2>()?[1];
                next.name.extend(index.ok().map(|number| format!("_{number}")));
                match (self.stride(module, declared.op, next.ty)?, index) {
                    (Some(stride), Ok(number)) => {
                        next.offset = next
                            .offset
                            .saturating_add(stride * u64::from(number))
                            .min(u64::MAX >> 1)
                    }
                    (Some(stride), Err(key)) if self.unit == Unit::Bytes => {
                        next.indices += &index_term(key, stride)
                    }
                    (None, Ok(number)) => next.root += &format!("[{number}]"),
                    _ => return unsupported("a variable index outside a buffer"),
                }
                Ok(next)
            }
            _ => unsupported("an index into something that has no parts"),
        }
    }

    pub fn leaves(&self, module: &Module) -> Result<Vec<(Pointer, Scalar)>> {
        if let Some(scalar) = module.scalar(self.ty)? {
            return Ok(vec![(self.clone(), scalar)]);
        }
        module.scalars(self.ty)?;
        let parts = (0..module.members(self.ty)?.len() as u32)
            .map(|index| self.step(module, Ok(index))?.leaves(module));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}
