//! The primitives.

/// An operation on values of 1, 8, 16, 32 or 64 bits. Operands share the result's size unless
/// noted. Arithmetic, shifts and orderings never have 1-bit operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Prim {
    Const(u64),
    Var(u32),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// The upper half of the unsigned product.
    MulHigh,
    /// Unsigned; 0 for a zero divisor.
    Div,
    /// Unsigned; 0 for a zero divisor.
    Rem,
    /// The count is taken modulo the size, as in the other two shifts.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    LeadingZeros,
    CountOnes,
    /// One bit: the operands have the same bits.
    Eq,
    /// One bit: unsigned order.
    Below,
    /// One bit: signed order.
    Less,
    /// The second operand if the first, of one bit, is set; else the third.
    Select,
    /// Truncates or zero-extends an operand of another size.
    Resize,
    /// Sign-extends a narrower operand.
    SignExtend,
    /// An operation with a float result. Denormals are kept, and a NaN result is
    /// [`crate::Format::nan`].
    Float(FloatOp, Rounding),
    /// One bit: float order, false if either operand is NaN.
    FloatLess,
    /// One bit: float equality, false if either operand is NaN.
    FloatEq,
    IsNan,
    IsInfinite,
    /// Truncates a float of any size to an integer, saturating; 0 for NaN.
    ToInt {
        signed: bool,
    },
    /// The bits of the NaN that this operation gives for these operands: some NaN, and otherwise an
    /// unknown function. The interpreter picks [`crate::Format::nan`]; a proof must hold for any.
    NanBits(FloatOp),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    /// From a float of another size.
    Convert,
    /// From an integer of any size but 1.
    FromInt {
        signed: bool,
    },
    Neg,
    Abs,
    /// Drops a NaN operand and puts -0 below +0, as `Max` does.
    Min,
    Max,
    /// Turns a denormal into the zero of its sign.
    Flush,
    Integral(Direction),
    /// An unknown function. The interpreter approximates it; a proof must hold for any.
    Approximate(Transcendental),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    /// Also marks the operations that never round.
    NearestEven,
    TowardZero,
}

/// Where [`FloatOp::Integral`] takes a fraction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Direction {
    Down,
    Up,
    TowardZero,
    NearestEven,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Transcendental {
    Exp2,
    Log2,
    Pow,
    Sin(Angle),
    Cos(Angle),
}

/// The unit of a sine's or cosine's operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Angle {
    Radian,
    Turn,
    HalfTurn,
    QuarterTurn,
}

impl Prim {
    /// Whether the first two operands can change places.
    pub fn is_commutative(self) -> bool {
        use {FloatOp as F, Prim::*};
        matches!(
            self,
            And | Or
                | Xor
                | Add
                | Mul
                | MulHigh
                | Eq
                | FloatEq
                | Float(F::Add | F::Mul | F::Fma | F::Min | F::Max, _)
        )
    }

    /// Whether the operands are floats, so that all NaNs are alike to it.
    pub fn reads_floats(self) -> bool {
        match self {
            Prim::Float(op, _) => !matches!(op, FloatOp::FromInt { .. }),
            Prim::FloatLess | Prim::FloatEq | Prim::IsNan | Prim::IsInfinite => true,
            Prim::ToInt { .. } => true,
            _ => false,
        }
    }

    pub fn is_transcendental(self) -> bool {
        matches!(self, Prim::Float(FloatOp::Approximate(_), _))
    }

    /// Whether the interpreter's result is just one of those that the primitive may have.
    pub fn is_unknown_function(self) -> bool {
        self.is_transcendental() || matches!(self, Prim::NanBits(_))
    }
}

impl FloatOp {
    /// Whether the result depends on the rounding mode.
    pub fn rounds(self) -> bool {
        use FloatOp::*;
        matches!(self, Add | Mul | Div | Fma | Sqrt | Convert | FromInt { .. })
    }
}
