//! The primitives.

/// An operation on values of 1, 8, 16, 32 or 64 bits. Operands share the result's size unless
/// noted. Arithmetic, shifts and orderings never have 1-bit operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Prim {
    /// These bits, zero-extended.
    Const(u64),
    /// A free variable, numbered within its graph.
    Var(u32),
    /// Bitwise complement.
    Not,
    /// Bitwise conjunction.
    And,
    /// Bitwise disjunction.
    Or,
    /// Bitwise difference.
    Xor,
    /// Wraps.
    Add,
    /// Wraps.
    Sub,
    /// The lower half of the product.
    Mul,
    /// The upper half of the unsigned product.
    MulHigh,
    /// Unsigned; 0 for a zero divisor.
    Div,
    /// Unsigned; 0 for a zero divisor.
    Rem,
    /// The count is taken modulo the size, as in the other two shifts.
    ShiftLeft,
    /// Shifts zeros in.
    ShiftRight,
    /// Shifts copies of the top bit in.
    ShiftRightSigned,
    /// The size itself for zero.
    LeadingZeros,
    /// The number of bits that are set.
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
    /// One bit: the float is any NaN.
    IsNan,
    /// One bit: the float is either infinity.
    IsInfinite,
    /// Truncates a float of any size to an integer, saturating; 0 for NaN.
    ToInt {
        /// Whether the result is two's complement.
        signed: bool,
    },
    /// The bits of the NaN that this operation gives for these operands: some NaN, and otherwise an
    /// unknown function. The interpreter picks [`crate::Format::nan`]; a proof must hold for any.
    NanBits(FloatOp),
}

/// The operations with a float result. Those that [round](FloatOp::rounds) do so correctly.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    /// `a + b`.
    Add,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
    /// `a * b + c`, rounded once.
    Fma,
    /// NaN below zero, and -0 for -0.
    Sqrt,
    /// From a float of another size.
    Convert,
    /// From an integer of any size but 1.
    FromInt {
        /// Whether the operand is two's complement.
        signed: bool,
    },
    /// Flips a number's sign.
    Neg,
    /// Clears a number's sign.
    Abs,
    /// Drops a NaN operand and puts -0 below +0, as `Max` does.
    Min,
    /// Drops a NaN operand and puts +0 above -0.
    Max,
    /// Turns a denormal into the zero of its sign.
    Flush,
    /// Rounds to a whole number, and keeps the sign.
    Integral(Direction),
    /// An unknown function. The interpreter approximates it; a proof must hold for any.
    Approximate(Transcendental),
}

/// Which float stands for a result that no float equals.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    /// Also marks the operations that never round.
    NearestEven,
    /// Overflows to the largest finite number.
    TowardZero,
}

/// Where [`FloatOp::Integral`] takes a fraction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Direction {
    /// As `floor` does.
    Down,
    /// As `ceil` does.
    Up,
    /// As `trunc` does.
    TowardZero,
    /// To the nearer whole number, or the even one in a tie.
    NearestEven,
}

/// The functions whose rounding no specification fixes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Transcendental {
    /// 2 to the power of the operand.
    Exp2,
    /// The logarithm to base 2.
    Log2,
    /// The first operand to the power of the second.
    Pow,
    /// The sine of an angle in this unit.
    Sin(Angle),
    /// The cosine of an angle in this unit.
    Cos(Angle),
}

/// The unit of a sine's or cosine's operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Angle {
    /// 2π to the circle.
    Radian,
    /// 1 to the circle.
    Turn,
    /// 2 to the circle.
    HalfTurn,
    /// 4 to the circle.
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

    /// Whether it is a [`FloatOp::Approximate`].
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
