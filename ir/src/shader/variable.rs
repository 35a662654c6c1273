//! Variables, with their storage classes and precisions.

use super::Shape;
use std::sync::Arc;

/// A variable, as the function that uses it knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Var {
    /// An index into [`crate::Function::variables`].
    Own(usize),
    /// An index into the entry's [`crate::Function::globals`].
    Global(usize),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Variable {
    pub name: Option<Arc<str>>,
    pub storage: Storage,
    /// Means nothing on a boolean, a temporary or a constant.
    pub precision: Precision,
    pub shape: Shape,
    /// Each scalar's first value; all are zero if there are none.
    pub initial: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Precision {
    #[default]
    Highp,
    Mediump,
    Lowp,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    Local,
    /// Made by the compiler. Its precision follows from what is assigned to it.
    Temporary,
    In,
    Out,
    Inout,
    /// An `in` parameter whose argument must be a constant.
    ConstIn,
    /// What a callee returns.
    Result,
    /// A global that only the shader sees.
    Private,
    /// An array or struct literal.
    Constant,
    Uniform,
    Output,
    Buffer,
    Shared,
}

impl Variable {
    pub fn new(storage: Storage, precision: Precision, shape: Shape) -> Variable {
        Variable { name: None, storage, precision, shape, initial: Vec::new() }
    }
}

impl Precision {
    pub const ALL: [Precision; 3] = [Precision::Highp, Precision::Mediump, Precision::Lowp];

    pub fn keyword(self) -> &'static str {
        ["highp", "mediump", "lowp"][self as usize]
    }

    /// Whether 16 bits will do.
    pub fn is_reduced(self) -> bool {
        self != Precision::Highp
    }
}

impl Storage {
    pub const KEYWORDS: [(Storage, &str); 13] = [
        (Storage::Local, "local"),
        (Storage::Temporary, "temporary"),
        (Storage::In, "in"),
        (Storage::Out, "out"),
        (Storage::Inout, "inout"),
        (Storage::ConstIn, "const-in"),
        (Storage::Result, "result"),
        (Storage::Private, "private"),
        (Storage::Constant, "constant"),
        (Storage::Uniform, "uniform"),
        (Storage::Output, "output"),
        (Storage::Buffer, "buffer"),
        (Storage::Shared, "shared"),
    ];

    pub fn keyword(self) -> &'static str {
        Storage::KEYWORDS[self as usize].1
    }

    pub fn is_formal(self) -> bool {
        self.copies_in() || self.copies_out()
    }

    pub fn copies_in(self) -> bool {
        matches!(self, Storage::In | Storage::Inout | Storage::ConstIn)
    }

    pub fn copies_out(self) -> bool {
        matches!(self, Storage::Out | Storage::Inout)
    }

    pub fn is_in_signature(self) -> bool {
        self.is_formal() || self == Storage::Result
    }

    /// Whether something outside the shader sees it.
    pub fn is_interface(self) -> bool {
        matches!(self, Storage::Uniform | Storage::Output | Storage::Buffer | Storage::Shared)
    }

    pub fn is_global(self) -> bool {
        self.is_interface() || matches!(self, Storage::Private | Storage::Constant)
    }

    pub fn is_writable(self) -> bool {
        !matches!(self, Storage::Uniform | Storage::Constant | Storage::ConstIn)
    }
}
