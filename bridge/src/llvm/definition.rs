//! A function, and its header.

use super::attributes::{self, Attributes, Tables, environment};
use super::known;
use super::read::Reader;
use super::tokens::{Cursor, bare};
use super::types::Type;
use crate::lift::{At, Lifted, Lifter, Line, Located, Result, Scalars, locating, unsupported};
use foldproof_ir::Mode;
use std::sync::Arc;

/// Of one function. Each may name a value, which takes far more room than an operation.
const MAX_LINES: usize = 1 << 18;
/// A `switch` is one line, with all its cases.
const MAX_LINE_BYTES: usize = 1 << 22;

/// One `define`, whose body is not read until it is lifted.
pub struct Definition<'t> {
    /// Without its `@` and its quotes.
    pub name: &'t str,
    pub(super) file: &'t str,
    pub(super) header: Line<'t>,
    pub(super) body: Vec<Line<'t>>,
    pub(super) tables: Arc<Tables<'t>>,
    pub(super) is_big_endian: bool,
}

/// Which side of a refinement a function is. Poison and `undef` are read differently on each.
#[derive(Clone, Copy)]
pub enum Role<'r> {
    /// Each `undef` is a choice that it may make.
    Source {
        /// Whether a caller may pass poison where that is allowed.
        takes_poison: bool,
    },
    /// It must be right for every value of an `undef`, so each is an input.
    Target(&'r Signature),
}

/// What a caller has to know.
#[derive(Clone, Debug)]
pub struct Signature {
    pub(crate) parameters: Vec<Passed>,
    pub(crate) result: Passed,
    /// A calling convention other than C's, or an attribute that changes it.
    pub(crate) convention: Option<String>,
    pub(crate) mode: Mode,
    may_be_poison: Vec<bool>,
}

#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Passed {
    pub ty: Type,
    /// Whether it is extended with its sign, if it is extended at all.
    pub is_sign_extended: Option<bool>,
}

impl Passed {
    fn new(ty: Type, attributes: &Attributes) -> Result<Passed> {
        let is_sign_extended = (attributes.has("signext") || attributes.has("zeroext"))
            .then(|| attributes.has("signext"));
        if ty == Type::Pointer {
            unsupported("a pointer in the signature")
        } else {
            Ok(Passed { ty, is_sign_extended })
        }
    }
}

impl<'t> Definition<'t> {
    /// This and what it has become.
    pub fn lift_with(
        &self,
        target: &Definition,
        takes_poison: bool,
    ) -> Result<[Lifted; 2], Located> {
        let (source, signature) = self.lift(Role::Source { takes_poison })?;
        let (lifted, other) = target.lift(Role::Target(&signature))?;
        match (&signature.parameters, &signature.result, &signature.convention)
            == (&other.parameters, &other.result, &other.convention)
        {
            true => Ok([source, lifted]),
            false => locating(target.file, target.header.number, |_| {
                unsupported("the two functions have other signatures or calling conventions")
            }),
        }
    }

    /// The function with a parameter or a result for each scalar, and how it is called.
    pub fn lift(&self, role: Role) -> Result<(Lifted, Signature), Located> {
        locating(self.file, self.header.number, |at| self.read(role, at))
    }

    fn read(&self, role: Role, at: &At) -> Result<(Lifted, Signature)> {
        if self.body.iter().chain([&self.header]).any(|line| line.text.len() > MAX_LINE_BYTES) {
            return unsupported(format!(
                "a function with a line of more than {MAX_LINE_BYTES} bytes"
            ));
        }
        let mut cursor = Cursor::new(self.header.text);
        let leading = Attributes::before_type(&mut cursor)?;
        let result = Passed::new(Type::parse(&mut cursor)?, &leading)?;
        known::result(&leading.words)?;
        cursor.next();
        let mut trailing = cursor;
        trailing.parenthesised();
        if self.is_big_endian {
            return unsupported("a big-endian target");
        } else if self.body.len() > MAX_LINES {
            return unsupported(format!("a function of more than {MAX_LINES} lines"));
        } else if trailing.rest().last() != Some("{") {
            return unsupported("a function whose header is not one line that ends in `{`");
        }
        let words = attributes::of_function(trailing, &self.tables)?;
        let (mode, licences) = environment(&words)?;
        let convention = convention(&leading.words, &words);

        let mut reader =
            Reader::new(Lifter::new(self.name, mode), &self.tables, (result.ty.clone(), leading));
        (reader.licences, reader.may_return) = (licences, !words.contains(&"noreturn"));
        reader.is_target = matches!(role, Role::Target(_));
        reader.has_lifetimes = self.body.iter().any(|line| line.text.contains("llvm.lifetime."));
        let mut signature = Signature {
            parameters: Vec::new(),
            result,
            convention,
            mode,
            may_be_poison: Vec::new(),
        };
        let numbered = reader.parameters(&mut cursor, &mut signature, role)?;
        reader.blocks(&self.body, &numbered.to_string(), at)?;
        at.set(self.header.number);
        let outputs = (0..signature.result.ty.scalars().len()).map(super::result_key);
        Ok((reader.lifter.finish(outputs.collect())?, signature))
    }
}

/// The first word, before the result's type or after the parameters, that changes how a call is made.
fn convention(leading: &[&str], trailing: &[&str]) -> Option<String> {
    let named = leading.iter().find(|&&word| known::is_convention(word) || word == "inreg");
    let hardware_mode =
        trailing.iter().find(|&&word| matches!(word, "\"amdgpu-dx10-clamp\"" | "\"amdgpu-ieee\""));
    named.or(hardware_mode).map(|word| bare(word).into())
}

impl<'t> Reader<'t> {
    /// Returns how many have numbers for names.
    fn parameters(
        &mut self,
        cursor: &mut Cursor<'t>,
        signature: &mut Signature,
        role: Role,
    ) -> Result<usize> {
        let (mut scalars, mut numbered) = (0.., 0);
        cursor.expect("(")?;
        while !cursor.eat(")") {
            let ty = Type::parse(cursor)?;
            let attributes = Attributes::parse(cursor, |word| word.starts_with(['%', ',', ')']))?;
            self.lifter.count_scalars(ty.parts())?;
            let (passed, name) = (Passed::new(ty, &attributes)?, cursor.next());
            known::parameter(&attributes.words)?;
            if !name.starts_with('%') {
                return unsupported("a parameter with no name");
            }
            let may_be_poison = match role {
                Role::Source { takes_poison } => takes_poison && !attributes.has("noundef"),
                Role::Target(source) => {
                    source.may_be_poison.get(signature.parameters.len()) == Some(&true)
                }
            };
            let (mut value, poison_name) = (Scalars::new(), format!("poison_in_{}", bare(name)));
            for ((bits, is_float), index) in passed.ty.scalars().into_iter().zip(&mut scalars) {
                let mut input = self.lifter.input(super::argument_key(index), bits, is_float);
                self.lifter.name(input, bare(name));
                if may_be_poison {
                    let is_poison = self.lifter.input(format!("poison {index}"), 1, false);
                    self.lifter.name(is_poison, &poison_name);
                    input = self.lifter.undefined_if(is_poison, input)?;
                }
                value.push(attributes.apply(&mut self.lifter, input)?);
            }
            if attributes.has("returned") && self.returned.replace(value.clone()).is_some() {
                return unsupported("two parameters that are `returned`");
            }
            self.define(name, value)?;
            numbered += usize::from(bare(name).parse::<u32>().is_ok());
            signature.convention =
                signature.convention.take().or(attributes.has("inreg").then(|| "inreg".into()));
            signature.parameters.push(passed);
            signature.may_be_poison.push(may_be_poison);
            cursor.eat(",");
        }
        Ok(numbered)
    }
}
