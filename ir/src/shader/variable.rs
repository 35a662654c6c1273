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

/// The declaration of something that is loaded and stored.
#[derive(Clone, PartialEq, Debug)]
pub struct Variable {
    /// Without its `$`. A variable that has none is printed by its index.
    pub name: Option<Arc<str>>,
    /// Decides whether it is a global.
    pub storage: Storage,
    /// Means nothing on a boolean, a temporary or a constant.
    pub precision: Precision,
    /// Its type.
    pub shape: Shape,
    /// Each scalar's first value; all are zero if there are none.
    pub initial: Vec<u64>,
}

/// A GLSL precision qualifier.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Precision {
    /// Must keep its 32 bits.
    #[default]
    Highp,
    /// May have 16.
    Mediump,
    /// Treated as `Mediump`.
    Lowp,
}

/// Where a variable lives, and who can see it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    /// Declared by the user, within one function.
    Local,
    /// Made by the compiler. Its precision follows from what is assigned to it.
    Temporary,
    /// A parameter that is copied in.
    In,
    /// A parameter that is copied out.
    Out,
    /// A parameter that is copied in and out.
    Inout,
    /// An `in` parameter whose argument must be a constant.
    ConstIn,
    /// What a callee returns.
    Result,
    /// A global that only the shader sees.
    Private,
    /// An array or struct literal.
    Constant,
    /// Part of the interface, and only read.
    Uniform,
    /// A shader's output. Its last contents are a result of the run.
    Output,
    /// Memory outside the shader; likewise a result.
    Buffer,
    /// A workgroup's memory; likewise a result.
    Shared,
}

impl Variable {
    /// With no name, and starting at zero.
    pub fn new(storage: Storage, precision: Precision, shape: Shape) -> Variable {
        Variable { name: None, storage, precision, shape, initial: Vec::new() }
    }
}

impl Precision {
    /// Highest first.
    pub const ALL: [Precision; 3] = [Precision::Highp, Precision::Mediump, Precision::Lowp];

    pub(crate) fn keyword(self) -> &'static str {
        ["highp", "mediump", "lowp"][self as usize]
    }

    /// Whether 16 bits will do.
    pub fn is_reduced(self) -> bool {
        self != Precision::Highp
    }
}

impl Storage {
    pub(crate) const KEYWORDS: [(Storage, &str); 13] = [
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

    pub(crate) fn keyword(self) -> &'static str {
        Storage::KEYWORDS[self as usize].1
    }

    /// Whether it is a parameter of a callee.
    pub fn is_formal(self) -> bool {
        self.copies_in() || self.copies_out()
    }

    /// Whether a call starts it with its argument.
    pub fn copies_in(self) -> bool {
        matches!(self, Storage::In | Storage::Inout | Storage::ConstIn)
    }

    /// Whether a call ends by writing it to its argument.
    pub fn copies_out(self) -> bool {
        matches!(self, Storage::Out | Storage::Inout)
    }

    /// Whether it is a parameter or the result.
    pub fn is_in_signature(self) -> bool {
        self.is_formal() || self == Storage::Result
    }

    /// Whether something outside the shader sees it.
    pub fn is_interface(self) -> bool {
        matches!(self, Storage::Uniform | Storage::Output | Storage::Buffer | Storage::Shared)
    }

    /// Whether it belongs among the entry's globals.
    pub fn is_global(self) -> bool {
        self.is_interface() || matches!(self, Storage::Private | Storage::Constant)
    }

    /// Whether a store or a call may write it.
    pub fn is_writable(self) -> bool {
        !matches!(self, Storage::Uniform | Storage::Constant | Storage::ConstIn)
    }
}
