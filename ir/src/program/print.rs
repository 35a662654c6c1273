//! Functions in `.ssa` syntax.

use super::{
    BlockId, Destination, Exit, Function, Instruction, Modifiers, Omod, Operand, Phi, Source, Type,
    Value,
};
use crate::literal::Literal;
use crate::shader::{Body, Role, VariableNames, qualifier, typed};
use crate::spelling::{component_letter, quoted_unless_plain};
use crate::{Base, Words};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

/// Prints the parts of one function, numbering the values and blocks that have no name.
pub struct Names<'f> {
    function: &'f Function,
    pub(crate) body: Body<'f>,
    pub(crate) variables: VariableNames,
    values: Vec<String>,
    blocks: Vec<String>,
}

/// Makes up the names that are not given, avoiding those that are taken.
pub(crate) fn complete<'n>(
    given: impl Iterator<Item = &'n Option<Arc<str>>>,
    taken: &FxHashSet<&str>,
    prefix: &str,
) -> Vec<String> {
    let numbered = |index: usize| {
        let mut name = format!("{prefix}{index}");
        while taken.contains(name.as_str()) {
            name.push('_');
        }
        name
    };
    given
        .enumerate()
        .map(|(index, name)| name.as_deref().map_or_else(|| numbered(index), String::from))
        .collect()
}

impl<'f> Names<'f> {
    /// For the entry itself.
    pub fn of(entry: &'f Function) -> Self {
        Names::within(entry.body(0))
    }

    /// For the entry or one of its callees.
    pub fn within(body @ Body { function, .. }: Body<'f>) -> Self {
        let names = |given: Vec<&Option<Arc<str>>>, prefix| {
            complete(
                given.iter().copied(),
                &given.iter().filter_map(|name| name.as_deref()).collect(),
                prefix,
            )
        };
        let values = names(function.values.iter().map(|value| &value.name).collect(), "");
        let blocks = names(function.blocks.iter().map(|block| &block.name).collect(), "b");
        Names { function, body, variables: VariableNames::of(body), values, blocks }
    }

    /// The label, without its colon.
    pub fn block(&self, block: BlockId) -> &str {
        &self.blocks[block]
    }

    /// A value with its type, as where it is defined.
    pub fn definition(&self, value: Value) -> String {
        let declared = &self.function.values[value.index()];
        let name = &self.values[value.index()];
        format!("{}%{name}:{}", qualifier(declared.precision), typed(declared.kind, declared.ty))
    }

    /// A constant is spelt as `base` reads it, without its size.
    pub fn operand(&self, operand: Operand, base: Base) -> String {
        match operand {
            Operand::Value(value) => format!("%{}", self.values[value.index()]),
            Operand::Component(value, index) => {
                format!("%{}.{}", self.values[value.index()], component_letter(index))
            }
            Operand::Constant { value, bits } => Literal::describing(value, bits, base),
        }
    }

    pub(crate) fn sized_operand(&self, operand: Operand, base: Base) -> String {
        match operand {
            Operand::Constant { bits, .. } if bits > 1 => {
                format!("{}:{bits}", self.operand(operand, base))
            }
            _ => self.operand(operand, base),
        }
    }

    /// One line, which shows licences only if they are not the mode's.
    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { result, opcode, licences, operands, modifiers, effect } = instruction;
        match effect {
            Some(effect) if instruction.writes() => return self.effect(effect),
            Some(load) => return format!("{} = {}", self.definition(*result), self.effect(load)),
            None => {}
        }
        let mut text = format!("{} = {opcode}", self.definition(*result));
        if *licences != self.function.default_licences(instruction) {
            text += &format!("{{{}}}", licences.words().join(","));
        }
        let slots = || opcode.inputs.iter().zip(operands);
        let size_is_shown = (opcode.output.bits.is_none()
            && modifiers.destination == Destination::Whole)
            || slots().any(|(slot, operand)| slot.bits.is_none() && operand.value().is_some());
        let operands = slots().enumerate().map(|(index, (slot, &operand))| {
            let kind =
                self.function.values[result.index()].kind.filter(|_| opcode.passes_on(index));
            let text = match slot.bits {
                None if !size_is_shown => self.sized_operand(operand, slot.base),
                _ => self.operand(operand, kind.unwrap_or(slot.base)),
            };
            wrapped(text, modifiers.source(index))
        });
        [text, operands.format(", ").to_string()]
            .into_iter()
            .chain(trailing_words(modifiers))
            .join(" ")
    }

    /// One line, from the definition on.
    pub fn phi(&self, phi: &Phi) -> String {
        let incoming = phi.incoming.iter();
        let incoming = incoming
            .map(|&(from, a)| format!("{} {}", self.block(from), self.operand(a, Base::Int)));
        format!("{} = phi {}", self.definition(phi.result), incoming.format(", "))
    }

    /// One line, from the keyword on.
    pub fn exit(&self, exit: &Exit) -> String {
        let operands =
            exit.operands().iter().map(|&operand| self.sized_operand(operand, Base::Int));
        let parts = operands
            .chain(exit.targets().iter().map(|&target| self.block(target).into()))
            .join(", ");
        let keyword = match exit {
            Exit::Jump(_) => "jump",
            Exit::Branch(..) => "branch",
            Exit::Return(_) => "return",
        };
        format!("{keyword} {parts}").trim_end().into()
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.bits),
            components => write!(f, "{}x{components}", self.bits),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.bodies().try_for_each(|body| body.fmt(f))
    }
}

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (function, names) = (self.function, Names::within(*self));
        let (signature, others): (Vec<_>, Vec<_>) = self
            .declared()
            .partition(|&variable| self.variable(variable).storage.is_in_signature());
        let parameters = function.parameters.iter().map(|&parameter| names.definition(parameter));
        let parameters =
            parameters.chain(signature.into_iter().map(|formal| names.declaration(formal)));
        let keyword = function.role.keyword();
        let name = quoted_unless_plain(&function.name);
        write!(f, "{keyword} {name}({})", parameters.format(", "))?;
        let words = function.mode.words().into_iter().chain(function.features.words());
        words.filter(|_| function.role == Role::Entry).try_for_each(|word| write!(f, " {word}"))?;
        writeln!(f, " {{")?;
        others
            .into_iter()
            .try_for_each(|variable| writeln!(f, "  {}", names.declaration(variable)))?;
        for (id, block) in function.blocks.iter().enumerate() {
            if function.blocks.len() > 1 {
                writeln!(f, "{}:", names.block(id))?;
            }
            let phis = block.phis.iter().map(|phi| names.phi(phi));
            let instructions =
                block.instructions.iter().map(|instruction| names.instruction(instruction));
            let mut lines = phis.chain(instructions).chain([names.exit(&block.exit)]);
            lines.try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        writeln!(f, "}}")
    }
}

/// An operand's text, inside its modifiers.
fn wrapped(operand: String, source: Source) -> String {
    let words = Source::NESTING.iter().rev().flat_map(|&level| (source & level).words());
    words.fold(operand, |inner, word| format!("{word}({inner})"))
}

/// The words that follow an instruction's operands.
fn trailing_words(modifiers: &Modifiers) -> impl Iterator<Item = String> + use<> {
    let destination = match modifiers.destination {
        Destination::Whole => None,
        Destination::HighHalf => Some("dst-hi"),
        Destination::Converted(_) => Some("cvt"),
    };
    let words = [modifiers.omod.map(Omod::name), modifiers.clamp.then_some("clamp"), destination];
    words.into_iter().flatten().map(String::from).chain(modifiers.encoding.words())
}
