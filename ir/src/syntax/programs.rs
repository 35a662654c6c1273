//! The `.ssa` syntax of one function.

use super::cases::starts_callee;
use super::shaders::{self, Declared};
use super::tokens::{Cursor, Token};
use super::{Error, Span, modifiers, opcode_named, parse_swizzle, suggest, types, wrong_arity};
use crate::bits::Sizes;
use crate::literal::Literal;
use crate::program::{
    Block, BlockId, Destination, Exit, Instruction, Modifiers, Operand, Phi, Site, Source, Type,
    Value,
};
use crate::shader::{Effect, Role};
use crate::{Features, Function, Licences, Mode, Words};
use rustc_hash::{FxHashMap, FxHashSet};

const STATEMENTS: [&str; 5] = ["jump", "branch", "return", "store", "call"];

pub(super) fn fit(literal: Literal, bits: u8, token: &Token) -> Result<u64, Error> {
    literal
        .fitted(bits)
        .ok_or_else(|| token.error(format!("`{}` is not a value of size {bits}", token.text)))
}

/// An operand before its size is known.
pub(super) enum Written<'t> {
    Sized(Operand),
    Number(Literal, Token<'t>),
}

impl Written<'_> {
    pub fn at_size(self, bits: Option<u8>) -> Result<Operand, Error> {
        match (self, bits) {
            (Written::Sized(operand), _) => Ok(operand),
            (Written::Number(literal, token), Some(bits)) => {
                Ok(Operand::Constant { value: fit(literal, bits, &token)?, bits })
            }
            (Written::Number(_, token), None) => {
                Err(token.error(format!("this needs a size, as in `{}:32`", token.text)))
            }
        }
    }
}

pub(super) struct FunctionReader<'c, 't> {
    pub cursor: &'c mut Cursor<'t>,
    pub function: Function,
    pub variables: Declared<'t>,
    pub spans: FxHashMap<Site, Span>,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, BlockId>,
    errors: Vec<Error>,
    /// The variables whose declarations could not be read. Their uses are no further errors.
    broken: FxHashSet<&'t str>,
}

fn starts_label(cursor: &Cursor) -> bool {
    let word = cursor.peek();
    word.is_word()
        && cursor.ahead(1).text == ":"
        && !word.text.starts_with(['%', '$'])
        && Literal::parse(word.text).is_none()
}

fn ends_function(cursor: &Cursor) -> bool {
    let starts_entry = cursor.peek().text == "function" && !starts_label(cursor);
    cursor.is_done() || starts_entry || starts_callee(cursor).is_some()
}

fn starts_statement(cursor: &Cursor) -> bool {
    ["store", "call"].contains(&cursor.peek().text) && !starts_label(cursor)
}

fn unknown_mode(word: &Token) -> Error {
    let name = word.text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_width_wrong = Mode::NAMES.contains(&name);
    let hints = [Features::hint(word.text), suggest(name, Mode::NAMES)];
    let hint = hints.into_iter().find(|hint| !hint.is_empty() && !is_width_wrong);
    let all = || format!("; the modes are {}, each with an optional width", Mode::NAMES.join(", "));
    word.error(format!("unknown mode `{}`{}", word.text, hint.unwrap_or_else(all)))
}

impl<'c, 't> FunctionReader<'c, 't> {
    /// Reads a function from its name on, without checking it.
    pub fn read(
        cursor: &'c mut Cursor<'t>,
        role: Role,
        mode: Mode,
        variables: Declared<'t>,
    ) -> Result<Self, Vec<Error>> {
        let first = cursor.peek().clone();
        let function =
            Function { role, ..Function::new(cursor.name("the function's name")?, mode) };
        let spans = [(Site::Header, first.span)].into_iter().collect();
        let mut reader = FunctionReader {
            cursor,
            function,
            variables,
            spans,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            errors: Vec::new(),
            broken: FxHashSet::default(),
        };
        let last = reader.whole().err();
        reader.errors.extend(last);
        if reader.errors.is_empty() { Ok(reader) } else { Err(reader.errors) }
    }

    /// Fails with an error that leaves the rest unreadable.
    fn whole(&mut self) -> Result<(), Error> {
        self.header()?;
        while shaders::starts_declaration(self.cursor) {
            self.recovering(Self::variable);
        }
        self.declare_body()?;
        self.body()
    }

    /// Reads a line, or else notes why not and goes on to the next.
    fn recovering(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Error>) {
        let start = self.cursor.position;
        let Err(error) = read(self) else { return };
        let continues = |last: &Token| matches!(last.text, "," | "=" | "{");
        self.cursor.recover(start, |cursor| {
            let is_definition =
                cursor.ahead(1).text == ":" || STATEMENTS.contains(&cursor.peek().text);
            is_definition || !cursor.since(start).last().is_some_and(continues)
        });
        let line = self.cursor.since(start);
        let variable = |word: &Token<'t>| word.text.strip_prefix('$')?.split(['.', '[']).next();
        let blamed = line.iter().find(|word| word.span == error.span).and_then(variable);
        if !blamed.is_some_and(|name| self.broken.contains(name)) {
            self.errors.push(error);
        }
        let declared = line.windows(2).filter(|pair| pair[1].text == ":");
        let declared = declared.filter_map(|pair| variable(&pair[0]));
        self.broken.extend(declared.filter(|name| !self.variables.contains_key(name)));
    }

    fn header(&mut self) -> Result<(), Error> {
        let is_entry = self.function.role == Role::Entry;
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            if is_entry {
                let precision = types::precision(self.cursor);
                let parameter = self.declare_value()?;
                let declared = &mut self.function.values[parameter.index()];
                if precision.is_reduced() && declared.kind.is_none() {
                    let span = &self.spans[&Site::Definition(parameter)];
                    return Err(Error::new(
                        span,
                        "a precision needs a type with a kind, such as `f32` or `i32`",
                    ));
                }
                declared.precision = precision;
                self.function.parameters.push(parameter);
            } else {
                self.variable()?;
            }
            self.cursor.eat(",");
        }
        if !is_entry {
            return self.cursor.expect("{");
        }
        while !self.cursor.eat("{") {
            let word = self.cursor.word("a mode or `{`")?;
            if let Some(feature) = Features::from_word(word.text) {
                self.function.features |= feature;
            } else if !self.function.mode.apply_word(word.text) {
                // Unless the body is close, it is its `{` that is missing.
                if !(0..Mode::NAMES.len()).any(|count| self.cursor.ahead(count).text == "{")
                    || word.starts_line
                {
                    return Err(unknown_mode(&word));
                }
                self.errors.push(unknown_mode(&word));
            }
            self.cursor.eat(",");
        }
        Ok(())
    }

    fn declare_value(&mut self) -> Result<Value, Error> {
        let word = self.cursor.peek().clone();
        let name = word
            .text
            .strip_prefix('%')
            .filter(|name| !name.is_empty() && !name.contains(['.', ']']));
        let name =
            name.ok_or_else(|| self.cursor.expected("a value and its size, as in `%a:32`"))?;
        self.cursor.advance();
        self.cursor.expect(":")?;
        let (kind, ty) = types::parse_type(self.cursor.peek().text).ok_or_else(|| {
            self.cursor
                .expected(&format!("a size of {}, or a type such as `32x4` or `f32`", Sizes::ALL))
        })?;
        self.cursor.advance();
        let value = self.function.declare_as(ty, kind);
        self.function.values[value.index()].name = Some(name.into());
        self.spans.insert(Site::Definition(value), self.cursor.span_since(&word));
        match self.values.insert(name, value) {
            Some(_) => Err(word.error(format!("%{name} is defined twice"))),
            None => Ok(value),
        }
    }

    /// Declares the body's values and blocks ahead of time, since loops use them before they
    /// appear.
    fn declare_body(&mut self) -> Result<(), Error> {
        let start = self.cursor.position;
        if starts_label(self.cursor) {
            self.function.blocks.clear();
        }
        let is_past = |next: &Token| next.text == "rule" || (next.text == "}" && next.starts_line);
        while !ends_function(self.cursor) && !is_past(self.cursor.peek()) {
            if self.cursor.peek().text.starts_with('%') && self.cursor.ahead(1).text == ":" {
                self.declare_value()?;
                continue;
            }
            let is_label = starts_label(self.cursor);
            let word = self.cursor.advance();
            if word.text == "{" {
                // The `}` after these licences is not the function's.
                while self.cursor.peek().text.starts_with(char::is_alphabetic)
                    && !starts_label(self.cursor)
                {
                    self.cursor.advance();
                    self.cursor.eat(",");
                }
                self.cursor.eat("}");
            } else if is_label {
                if self.blocks.insert(word.text, self.function.blocks.len()).is_some() {
                    return Err(word.error(format!("there are two blocks named `{}`", word.text)));
                }
                self.function
                    .blocks
                    .push(Block { name: Some(word.text.into()), ..Block::default() });
            }
        }
        self.cursor.position = start;
        Ok(())
    }

    fn body(&mut self) -> Result<(), Error> {
        for block in 0..self.function.blocks.len() {
            if self.function.blocks[block].name.is_some() {
                if !starts_label(self.cursor) {
                    return Err(self.cursor.expected("a block's label"));
                }
                self.cursor.position += 2;
            }
            self.block_lines(block);
        }
        if self.errors.is_empty() { self.cursor.expect("}") } else { Ok(()) }
    }

    fn block_lines(&mut self, block: BlockId) {
        let is_over = |cursor: &Cursor| {
            starts_label(cursor) || cursor.peek().text == "}" || ends_function(cursor)
        };
        loop {
            while self.cursor.peek().text.starts_with('%') || starts_statement(self.cursor) {
                self.recovering(|reader| reader.line(block));
            }
            let (start, first) = (self.cursor.position, self.cursor.peek().clone());
            let is_bare = is_over(self.cursor);
            match self.exit() {
                Ok(exit) => {
                    self.function.blocks[block].exit = exit;
                    self.spans.insert(Site::Exit(block), self.cursor.span_since(&first));
                    return;
                }
                Err(error) => self.errors.push(error),
            }
            if !is_bare {
                // The line may have been meant as a statement, or as the block's last.
                self.cursor.recover(start, |_| true);
            }
            if is_over(self.cursor) {
                return;
            }
        }
    }

    fn line(&mut self, block: BlockId) -> Result<(), Error> {
        let first = self.cursor.peek().clone();
        let result = if starts_statement(self.cursor) {
            let (effect, result) = (self.statement()?, self.function.declare(Type::NOTHING));
            self.function.blocks[block].instructions.push(Instruction::with_effect(result, effect));
            result
        } else {
            self.definition(block)?
        };
        self.spans.insert(Site::Definition(result), self.cursor.span_since(&first));
        Ok(())
    }

    fn definition(&mut self, block: BlockId) -> Result<Value, Error> {
        let first = self.cursor.advance();
        if !self.cursor.eat(":") {
            return Err(
                first.error(format!("a definition needs a size, as in `{}:32`", first.text))
            );
        }
        let result = self.value(&first.text[1..], &first)?;
        self.cursor.advance();
        self.cursor.expect("=")?;
        if self.cursor.eat("phi") {
            let bits = self.function.ty(result).bits;
            let incoming =
                self.list(|reader| Ok((reader.block()?, reader.operand()?.at_size(Some(bits))?)))?;
            if !self.function.blocks[block].instructions.is_empty() {
                return Err(first.error("phis come first in their block"));
            }
            self.function.blocks[block].phis.push(Phi { result, incoming });
        } else {
            let instruction = match self.cursor.eat("load") {
                true => Instruction::with_effect(result, Effect::Load(self.place()?)),
                false => self.instruction(result)?,
            };
            self.function.blocks[block].instructions.push(instruction);
        }
        Ok(result)
    }

    fn instruction(&mut self, result: Value) -> Result<Instruction, Error> {
        let head = self.cursor.word("an opcode")?;
        let opcode = opcode_named(head.text).map_err(|message| head.error(message))?;
        let stated = self.cursor.braced_words()?;
        let written = self.list(Self::modified_operand)?;
        if let Some(message) = wrong_arity(head.text, opcode.inputs.len(), written.len()) {
            return Err(Error::new(&self.cursor.span_since(&head), message));
        }

        let (bits, mut modifiers) = (self.function.ty(result).bits, Modifiers::default());
        while self.continues_instruction() {
            modifiers::apply_word(&mut modifiers, &self.cursor.advance(), bits)?;
        }
        for (index, (source, _)) in written.iter().enumerate().filter(|(_, (s, _))| !s.is_empty()) {
            let too_late = || head.error(format!("`{opcode}` takes no modifiers"));
            *modifiers.sources.get_mut(index).ok_or_else(too_late)? = *source;
        }

        let size = opcode.inputs.iter().zip(&written).find_map(|pair| match pair {
            (slot, (source, Written::Sized(operand))) if slot.bits.is_none() => {
                Some(source.read_bits(self.function.operand_type(*operand).bits))
            }
            _ => None,
        });
        let shows_size =
            opcode.output.bits.is_none() && modifiers.destination == Destination::Whole;
        let size = size.or(shows_size.then_some(bits));
        let operands = opcode.inputs.iter().zip(written).map(|(slot, (source, operand))| {
            let bits = slot.bits.or(size).map(|bits| source.stored_bits(bits));
            operand.at_size(bits.filter(|&bits| Sizes::ALL.contains(bits)))
        });
        let operands: Vec<_> = operands.collect::<Result<_, _>>()?;
        let mut instruction =
            Instruction { modifiers, ..Instruction::new(result, opcode, &operands) };
        if stated.is_none() {
            instruction.licences = self.function.default_licences(&instruction);
        }
        for word in stated.unwrap_or_default() {
            let unknown = || {
                word.error(format!("unknown licence `{}`{}", word.text, Licences::hint(word.text)))
            };
            instruction.licences |= Licences::from_word(word.text).ok_or_else(unknown)?;
        }
        Ok(instruction)
    }

    /// Whether the next word is on an instruction's line, and starts nothing else.
    fn continues_instruction(&self) -> bool {
        let next = self.cursor.peek();
        let starts_more = next.text.starts_with('%')
            || STATEMENTS.contains(&next.text)
            || starts_label(self.cursor);
        next.is_word() && !next.starts_line && !starts_more
    }

    fn modified_operand(&mut self) -> Result<(Source, Written<'t>), Error> {
        let source = modifiers::open_source(self.cursor)?;
        let operand = self.operand()?;
        source.words().try_for_each(|_| self.cursor.expect(")"))?;
        Ok((source, operand))
    }

    fn exit(&mut self) -> Result<Exit, Error> {
        if self.cursor.eat("jump") {
            Ok(Exit::Jump(self.block()?))
        } else if self.cursor.eat("branch") {
            let condition = self.operand()?.at_size(Some(1))?;
            let mut target = || self.cursor.expect(",").and_then(|()| self.block());
            Ok(Exit::Branch(condition, [target()?, target()?]))
        } else if !self.cursor.eat("return") {
            Err(self
                .cursor
                .expected_among("an instruction, `jump`, `branch` or `return`", STATEMENTS))
        } else if self.cursor.peek().text == "}" || starts_label(self.cursor) {
            Ok(Exit::Return(Vec::new()))
        } else {
            self.list(|reader| reader.operand()?.at_size(None)).map(Exit::Return)
        }
    }

    pub fn list<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn block(&mut self) -> Result<BlockId, Error> {
        let word = self.cursor.word("a block's name")?;
        self.blocks.get(word.text).copied().ok_or_else(|| {
            word.error(format!(
                "no block is named `{}`{}",
                word.text,
                suggest(word.text, self.blocks.keys().copied())
            ))
        })
    }

    fn value(&self, name: &str, at: &Token) -> Result<Value, Error> {
        self.values.get(name).copied().ok_or_else(|| {
            at.error(format!(
                "%{name} is not defined{}",
                suggest(name, self.values.keys().copied())
            ))
        })
    }

    pub fn operand(&mut self) -> Result<Written<'t>, Error> {
        let word = self.cursor.peek().clone();
        if let Some(literal) = Literal::parse(word.text) {
            self.cursor.advance();
            let size = self.cursor.size()?.or(matches!(literal, Literal::Bool(_)).then_some(1));
            let number = Written::Number(literal, word);
            return if size.is_some() {
                number.at_size(size).map(Written::Sized)
            } else {
                Ok(number)
            };
        }
        let name = word
            .text
            .strip_prefix('%')
            .ok_or_else(|| self.cursor.expected("a `%value` or a number"))?;
        self.cursor.advance();
        self.named_operand(name, &word).map(Written::Sized)
    }

    /// What follows a `%`.
    pub fn named_operand(&self, name: &str, at: &Token) -> Result<Operand, Error> {
        let Some((name, letters)) = name.split_once('.') else {
            return self.value(name, at).map(Operand::Value);
        };
        match parse_swizzle(letters).as_deref() {
            Some(&[component]) => Ok(Operand::Component(self.value(name, at)?, component)),
            _ => Err(at.error("a component is one letter, of `xyzw` or `a` to `p`")),
        }
    }
}
