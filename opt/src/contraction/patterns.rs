//! The fourteen patterns, each as the chain of instructions from one operand of a sum to a product.

use Link::{Fused, Negation, Widening};
use foldproof_ir::program::{Definitions, Instruction};

/// An instruction between the root and the product.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Widening,
    Negation,
    /// A multiply-add, whose addend leads on.
    Fused,
}

pub struct Pattern {
    pub name: &'static str,
    pub subtracts: bool,
    /// Which of the root's operands holds the product.
    pub side: usize,
    /// Outermost first.
    pub links: &'static [Link],
}

const fn add(name: &'static str, side: usize, links: &'static [Link]) -> Pattern {
    Pattern { name, subtracts: false, side, links }
}

const fn subtract(name: &'static str, side: usize, links: &'static [Link]) -> Pattern {
    Pattern { name, subtracts: true, side, links }
}

/// In the order in which they are tried.
pub const PATTERNS: [Pattern; 14] = [
    add("A1 e(u*v) + z", 0, &[Widening]),
    add("A2 z + e(u*v)", 1, &[Widening]),
    add("A3 F(x,y,e(u*v)) + z", 0, &[Fused, Widening]),
    add("A4 e(F(x,y,u*v)) + z", 0, &[Widening, Fused]),
    add("A5 z + F(x,y,e(u*v))", 1, &[Fused, Widening]),
    add("A6 z + e(F(x,y,u*v))", 1, &[Widening, Fused]),
    subtract("S1 e(u*v) - z", 0, &[Widening]),
    subtract("S2 z - e(u*v)", 1, &[Widening]),
    subtract("S3 e(-(u*v)) - z", 0, &[Widening, Negation]),
    subtract("S4 -e(u*v) - z", 0, &[Negation, Widening]),
    subtract("S5 F(x,y,e(u*v)) - z", 0, &[Fused, Widening]),
    subtract("S6 e(F(x,y,u*v)) - z", 0, &[Widening, Fused]),
    subtract("S7 z - F(x,y,e(u*v))", 1, &[Fused, Widening]),
    subtract("S8 z - e(F(x,y,u*v))", 1, &[Widening, Fused]),
];

pub struct Match<'f> {
    /// One for each of the pattern's links.
    pub links: Vec<&'f Instruction>,
    pub fused: Option<&'f Instruction>,
    pub product: &'f Instruction,
    /// The size of the product's factors.
    pub narrow: u8,
}

impl Link {
    /// The operand that leads on to the product.
    pub fn operand(self) -> usize {
        if self == Fused { 2 } else { 0 }
    }
}

impl Pattern {
    pub fn find<'f>(&self, root: &Instruction, definitions: &Definitions<'f>) -> Option<Match<'f>> {
        let function = definitions.function;
        let mut next = definitions.producer(root.operands[self.side])?;
        let (mut links, mut fused) = (Vec::new(), None);
        for &link in self.links {
            let fits = match (link, next.opcode.name.as_str()) {
                (Widening, "f2f32" | "f2f64") => {
                    Some(function.size_of(next)) < next.opcode.output.bits
                }
                (Negation, "fneg") | (Fused, "ffma" | "fmad") => true,
                _ => false,
            };
            fits.then(|| links.push(next))?;
            fused = if link == Fused { Some(next) } else { fused };
            next = definitions.producer(next.operands[link.operand()])?;
        }
        let narrow = function.size_of(next);
        (next.opcode == "fmul").then_some(Match { links, fused, product: next, narrow })
    }

    /// The pattern in rule syntax, with every licence that it could need.
    pub fn shape(&self, fused: &str, (narrow, wide): (u8, u8)) -> String {
        let product = format!("(fmul:{narrow}{{contract}} u v)");
        let term = self.links.iter().rev().fold(product, |inner, link| match link {
            Widening => format!("(f2f{wide} {inner})"),
            Negation => format!("(fneg {inner})"),
            Fused => format!("({fused}{{contract,reassoc}} x y {inner})"),
        });
        let root =
            if self.subtracts { "fsub{contract,reassoc,nsz}" } else { "fadd{contract,reassoc}" };
        if self.side == 0 { format!("({root} {term} z)") } else { format!("({root} z {term})") }
    }
}
