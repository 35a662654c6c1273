//! Readers for `.rules` and `.ssa` text. They report every error that they can, each with its span.

mod cases;
mod define;
mod library;
mod modifiers;
mod programs;
mod recovery;
mod rules;
mod shaders;
mod tokens;
mod types;

pub use crate::complaint::{Error, Span, suggest, unknown, wrong_arity};
pub use crate::spelling::component_letter;
pub use cases::{parse_cases, parse_input};
pub use library::built_in;
pub use rules::{Defines, parse_rules, parse_shapes};

use crate::spelling::parse_swizzle;

/// The opcode of this name, or a message that says what the writer may have meant.
pub fn opcode_named(name: &str) -> Result<crate::Opcode, String> {
    crate::Opcode::named(name).ok_or_else(|| unknown_opcode(name, []))
}

fn unknown_opcode<'o>(name: &str, others: impl IntoIterator<Item = &'o str>) -> String {
    let names = crate::Opcode::all().map(|opcode| opcode.definition().name.as_str());
    format!("unknown opcode `{name}`{}", suggest(name, names.chain(others)))
}
