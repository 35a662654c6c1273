//! Rewrites a pattern to say what Mesa's matcher does with it, rather than what is written.

use super::dialect::Dialect;
use super::pattern::{Kind, Pattern};
use foldproof_ir::bits::Sizes;
use foldproof_ir::condition::{Condition, Meaning};
use foldproof_ir::literal::Literal;
use foldproof_ir::{Base, Format, Opcode};

const MARKERS: [&str; 4] = ["nsz", "nnan", "ninf", "contract"];
const C_TYPES: [&str; 4] = ["uint", "int", "float", "bool"];

/// What a search says that `.rules` syntax has no place for.
#[derive(Default)]
pub(super) struct Remarks {
    /// Conditions whose meaning is not known.
    pub unread: Vec<String>,
    /// Constants, and the C type that each was given for the sake of `when()`.
    pub c_types: Vec<(String, String)>,
}

pub(super) fn follow_search(search: &mut Pattern, dialect: &Dialect) -> Remarks {
    let mut matcher = Matcher { dialect, seen: Vec::new(), remarks: Remarks::default() };
    matcher.visit(search, None);
    search.edit(&mut |node| dialect.rename(node));
    matcher.remarks
}

pub(super) fn follow_replacement(replacement: &mut Pattern, dialect: &Dialect) {
    replacement.edit(&mut |node| {
        // A replacement's markers only limit what later rules may do to it.
        node.notes.clear();
        node.marks.retain(|mark| mark == '!');
        node.size = bits_of_type(&node.size).into();
        if node.kind == Kind::Operation && !dialect.swizzles_new_instructions {
            node.swizzle = None;
        }
        dialect.rename(node);
    });
}

/// Removes the sizes that no instruction has where they stand, such as 8 bits on `fadd`. Mesa
/// accepts such a search, and never matches it. Returns one of them, in words.
pub(super) fn remove_impossible_sizes(search: &mut Pattern) -> Option<String> {
    let mut found = None;
    search.edit(&mut |node| {
        let Some(opcode) = node.opcode() else { return };
        let operands = node.operands.iter_mut().map(|operand| &mut operand.size);
        let sizes = operands.zip(&opcode.inputs).chain([(&mut node.size, &opcode.output)]);
        for (size, slot) in sizes.filter(|(_, slot)| slot.bits.is_none()) {
            let is_impossible = |bits| Sizes::ALL.contains(bits) && !slot.sizes().contains(bits);
            if size.parse().is_ok_and(is_impossible) {
                let kind = if slot.base == Base::Float { "float" } else { "boolean" };
                found = Some(format!("{size}-bit {kind}"));
                size.clear();
            }
        }
    });
    found
}

fn bits_of_type(size: &str) -> &str {
    if size == "bool" { "1" } else { size.trim_start_matches(char::is_alphabetic) }
}

struct Matcher<'d> {
    dialect: &'d Dialect,
    seen: Vec<String>,
    remarks: Remarks,
}

impl Matcher<'_> {
    /// `read_as` is how the node's user reads it, if that is known.
    fn visit(&mut self, node: &mut Pattern, read_as: Option<Base>) {
        match node.kind {
            Kind::Operation => {
                let mut renamed =
                    Pattern { name: node.name.clone(), kind: node.kind, ..Pattern::default() };
                self.dialect.rename(&mut renamed);
                self.operation(node, renamed.opcode());
            }
            Kind::Variable => self.variable(node, read_as),
            Kind::Literal(Literal::Float(number)) => node.kind = Kind::Literal(self.float(number)),
            Kind::Literal(_) | Kind::Other => {}
        }
    }

    /// The matcher compares numbers, which differs from comparing encodings unless every size holds
    /// the number in just one way.
    fn float(&self, number: f64) -> Literal {
        let has_one_encoding = match number {
            0.0 => self.dialect.separates_zeros,
            _ => Format::F16.decode(Format::F16.encode(number)) == number,
        };
        if has_one_encoding { Literal::Float(number) } else { Literal::EqualTo(number) }
    }

    fn operation(&mut self, node: &mut Pattern, opcode: Option<Opcode>) {
        // `contract` lets a result move toward the real value, so the reals are its standard too.
        let is_inexact = node.marks.contains('~') || node.notes.iter().any(|n| n == "contract");
        node.marks = if is_inexact { "~" } else { "" }.into();
        node.notes.retain(|note| match note.as_str() {
            "many-comm-expr" => false,
            marker if MARKERS.contains(&marker) => true,
            name => self.reads(name, |c| c.suits_instruction(opcode.unwrap_or(Opcode::mov()))),
        });
        for (index, operand) in node.operands.iter_mut().enumerate() {
            self.visit(operand, opcode.and_then(|op| op.inputs.get(index).map(|slot| slot.base)));
        }
    }

    fn variable(&mut self, node: &mut Pattern, read_as: Option<Base>) {
        let bits = bits_of_type(&node.size).to_owned();
        match node.size.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "bool" if bits != "1" => node.notes.push("is_bool".into()),
            "bool" | "" => {}
            // Any other type asks what kind of instruction made the value.
            other => node.notes.push(format!("@{other}")),
        }
        (node.size, node.swizzle) = (bits, None);
        if !self.seen.contains(&node.name) {
            self.seen.push(node.name.clone());
        } else if !self.dialect.tests_every_occurrence {
            (node.marks, node.notes) = Default::default();
        }
        // foldproof's ranges follow the operand's type, so they fit float classes only on a float.
        let misreads_ranges = self.dialect.has_float_classes && read_as != Some(Base::Float);
        node.notes.retain(|note| {
            if C_TYPES.contains(&note.as_str()) {
                self.remarks.c_types.push((node.name.clone(), note.clone()));
                return false;
            }
            self.reads(note, |condition| {
                condition.suits_variable()
                    && !(misreads_ranges && matches!(condition.meaning, Meaning::Range(_)))
            })
        });
    }

    fn reads(&mut self, name: &str, fits: impl Fn(Condition) -> bool) -> bool {
        let is_read = Condition::named(name).is_some_and(fits);
        self.remarks.unread.extend((!is_read).then(|| name.into()));
        is_read
    }
}
