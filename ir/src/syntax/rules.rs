//! The `.rules` syntax.

use super::define::{MAX_DEPTH, MAX_NODES, Macro, too_large};
use super::recovery::{Recovery, starts_define, starts_item, starts_name};
use super::tokens::{Cursor, Token};
use super::{Error, parse_swizzle, suggest, unknown_opcode, wrong_arity};
use crate::condition::Condition;
use crate::literal::Literal;
use crate::rule::{Expr, Guard, Kind, Mark, Operation, infer};
use crate::{Control, Format, Licences, Opcode, Rule, Words};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// Reads a `.rules` file, with its sizes inferred and its `define`s expanded.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, Vec<Error>> {
    Defines::default().parse_rules(text)
}

/// Reads sources that have no replacement, such as the shapes that a pass looks for. Each becomes
/// a rule whose replacement is 0.
pub fn parse_shapes(text: &str) -> Result<Vec<Rule>, Vec<Error>> {
    parse_items(&mut RuleReader::default(), text, |reader, cursor| infer(reader.shape(cursor)?))
}

/// Opcodes that were defined in one text, for rules in others.
#[derive(Default)]
pub struct Defines(RuleReader);

impl Defines {
    /// Reads text that holds only `define`s.
    pub fn parse(text: &str) -> Result<Defines, Vec<Error>> {
        let mut reader = RuleReader::default();
        parse_items(&mut reader, text, |_, cursor| Err(cursor.expected("`(define`")))?;
        Ok(Defines(reader))
    }

    /// Whether one of them has this name.
    pub fn has(&self, opcode: &str) -> bool {
        self.0.macros.contains_key(opcode)
    }

    /// Like [`parse_rules`], for text that may use these opcodes.
    pub fn parse_rules(&self, text: &str) -> Result<Vec<Rule>, Vec<Error>> {
        parse_items(&mut self.0.clone(), text, RuleReader::rule)
    }
}

fn parse_items(
    reader: &mut RuleReader,
    text: &str,
    item: impl Fn(&RuleReader, &mut Cursor) -> Result<Rule, Error>,
) -> Result<Vec<Rule>, Vec<Error>> {
    let mut cursor = Cursor::new(text).map_err(|error| vec![error])?;
    let (mut rules, mut recovery) = (Vec::new(), Recovery::default());
    while !cursor.is_done() {
        let start = cursor.position;
        let read = match starts_define(&cursor) {
            true => reader.define(&mut cursor),
            false => item(reader, &mut cursor).map(|rule| rules.push(rule)),
        };
        if let Err(error) = read {
            recovery.skip(&mut cursor, start, error, |name| reader.complaint_about(name));
        }
    }
    if recovery.errors.is_empty() { Ok(rules) } else { Err(recovery.errors) }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Source,
    Replacement,
    Guard,
}

#[derive(Clone, Default)]
pub(super) struct RuleReader {
    macros: FxHashMap<String, Macro>,
    /// How many nodes the calls of macros have made so far.
    expanded: Cell<usize>,
}

impl RuleReader {
    /// Unless the name is an opcode's or a `define`'s.
    fn complaint_about(&self, name: &str) -> Option<String> {
        let is_known = self.macros.contains_key(name) || Opcode::named(name).is_some();
        let others = self.macros.keys().map(String::as_str).chain(["define"]);
        (!is_known).then(|| unknown_opcode(name, others.filter(|&other| other != name)))
    }

    /// A rule up to its `=>`.
    fn shape(&self, cursor: &mut Cursor) -> Result<Rule, Error> {
        let line = cursor.peek().line;
        let mut name = None;
        if cursor.ahead(1).text == ":" {
            name = Some(cursor.name("a rule's name")?);
            cursor.advance();
        }
        if cursor.peek().text != "(" {
            return Err(cursor.expected_among("a rule, such as `(fneg (fneg a)) => a`", ["if"]));
        }
        let source = self.expr(cursor, 0)?;
        if source.operation().is_none() {
            return Err(Error::new(&source.span, "a rule's source must be an operation"));
        }
        check_placement(&source, Part::Source)?;
        let target = Expr::new(Kind::Literal(Literal::Int(0)), source.span.clone());
        let (guards, width, variables, sizes, unread_conditions, unlicensable) = Default::default();
        Ok(Rule {
            name,
            line,
            source,
            target,
            guards,
            width,
            variables,
            sizes,
            unread_conditions,
            unlicensable,
        })
    }

    pub fn rule(&self, cursor: &mut Cursor) -> Result<Rule, Error> {
        let shape = self.shape(cursor)?;
        cursor.expect("=>")?;
        let target = self.expr(cursor, 0)?;
        check_placement(&target, Part::Replacement)?;
        let guards = if !starts_name(cursor) && cursor.eat("if") {
            self.guards(cursor)?
        } else {
            Vec::new()
        };
        infer(Rule { target, guards, ..shape })
    }

    fn guards(&self, cursor: &mut Cursor) -> Result<Vec<Guard>, Error> {
        let mut guards = vec![self.guard(cursor)?];
        loop {
            let next = cursor.peek();
            let continues =
                !next.starts_line || next.text == "(" || mode_guard(next.text).is_some();
            if !(cursor.eat(",") || cursor.eat("and") || (continues && !starts_item(cursor))) {
                return Ok(guards);
            }
            guards.push(self.guard(cursor)?);
        }
    }

    fn guard(&self, cursor: &mut Cursor) -> Result<Guard, Error> {
        let first = cursor.peek().clone();
        if let Some((control, on)) = mode_guard(first.text) {
            cursor.advance();
            let format = cursor.size()?.map(|bits| Format::of(bits).ok_or(bits)).transpose();
            let format = format.map_err(|bits| first.error(format!("no float has {bits} bits")))?;
            return Ok(Guard::Mode { control, on, format });
        }
        let hint = suggest(first.text, mode_guards().map(|(control, on)| control.guard_name(on)));
        if !hint.is_empty() {
            return Err(first.error(format!("unknown mode `{}`{hint}", first.text)));
        }
        let test = self.expr(cursor, 0)?;
        check_placement(&test, Part::Guard)?;
        Ok(Guard::Holds(test))
    }

    fn define(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        ["(", "define", "("].into_iter().try_for_each(|text| cursor.expect(text))?;
        let name = cursor.word("the new opcode's name")?;
        if Opcode::named(name.text).is_some() || self.macros.contains_key(name.text) {
            return Err(name.error(format!("`{}` is already defined", name.text)));
        }
        let mut parameters: Vec<String> = Vec::new();
        while !cursor.eat(")") {
            let parameter = cursor.word("a parameter or `)`")?;
            if !is_identifier(parameter.text)
                || parameters.iter().any(|known| known == parameter.text)
            {
                return Err(parameter.error("a parameter needs a name of its own"));
            }
            parameters.push(parameter.text.into());
        }
        let body = self.expr(cursor, 0)?;
        for expr in body.walk() {
            if let Kind::Variable { name, .. } = &expr.kind
                && !parameters.contains(name)
            {
                return Err(Error::new(&expr.span, format!("`{name}` is not a parameter")));
            }
        }
        self.macros.insert(name.text.into(), Macro { parameters, body });
        cursor.expect(")")
    }

    fn expr(&self, cursor: &mut Cursor, depth: usize) -> Result<Expr, Error> {
        let first = cursor.peek().clone();
        if depth > MAX_DEPTH {
            return Err(too_large(&first));
        }
        if !cursor.eat("(") {
            return leaf(cursor);
        }
        let head = cursor.word("an opcode")?;
        let (mark, name) = Mark::split(head.text);
        let (name, swizzle) = split_swizzle(name, &head)?;
        self.complaint_about(name).map_or(Ok(()), |message| Err(head.error(message)))?;
        let (size, notes) = (cursor.size()?, cursor.braced_words()?);
        let mut operands = Vec::new();
        while !cursor.eat(")") {
            if cursor.peek().text == "=>" || cursor.is_done() {
                return Err(first.error("this `(` is not closed"));
            }
            operands.push(self.expr(cursor, depth + 1)?);
        }

        let span = cursor.span_since(&first);
        let check_arity = |expected| {
            wrong_arity(name, expected, operands.len())
                .map_or(Ok(()), |message| Err(Error::new(&span, message)))
        };
        let mut expr = match self.macros.get(name) {
            Some(definition) => {
                check_arity(definition.parameters.len())?;
                definition.call(&operands, depth, &first, &self.expanded)?
            }
            None => {
                let opcode = Opcode::known(name);
                check_arity(opcode.inputs.len())?;
                let licences = Licences::empty();
                Expr::new(
                    Kind::Operation(Operation { opcode, mark, licences, operands }),
                    span.clone(),
                )
            }
        };
        if expr.walk().nth(MAX_NODES).is_some() {
            return Err(too_large(&first));
        }
        if let Kind::Operation(operation) = &mut expr.kind {
            operation.mark = mark.or(operation.mark);
        }
        expr.span = span;
        expr.refine(size, &swizzle)?;
        annotate(expr, notes)
    }
}

fn mode_guards() -> impl Iterator<Item = (Control, bool)> {
    Control::ALL.into_iter().flat_map(|control| [(control, false), (control, true)])
}

fn mode_guard(word: &str) -> Option<(Control, bool)> {
    mode_guards().find(|&(control, on)| control.guard_name(on) == word)
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_alphanumeric() || c == '_')
        && Literal::parse(word).is_none()
}

fn split_swizzle<'w>(word: &'w str, token: &Token) -> Result<(&'w str, Vec<u8>), Error> {
    let Some((name, letters)) = word.split_once('.') else {
        return Ok((word, Vec::new()));
    };
    let message = || token.error(format!("`.{letters}` is not a swizzle of `xyzw` or `a` to `p`"));
    Ok((name, parse_swizzle(letters).ok_or_else(message)?))
}

fn leaf(cursor: &mut Cursor) -> Result<Expr, Error> {
    let word = cursor.word("a variable, a number or `(`")?;
    let (kind, swizzle) = match Literal::parse(word.text) {
        Some(literal) => (Kind::Literal(literal), Vec::new()),
        None => {
            let text = word.text.strip_prefix('#').unwrap_or(word.text);
            if !is_identifier(text.split('.').next().unwrap_or_default()) {
                let message =
                    format!("`{}` is neither a variable nor a number of up to 64 bits", word.text);
                return Err(word.error(message));
            }
            let (name, swizzle) = split_swizzle(text, &word)?;
            if mode_guard(name).is_some() {
                return Err(word.error(format!("`{name}` names a mode, so no variable can")));
            }
            (
                Kind::Variable { name: name.into(), marked_constant: text != word.text, index: 0 },
                swizzle,
            )
        }
    };
    let (written_size, notes) = (cursor.size()?, cursor.braced_words()?);
    annotate(Expr { written_size, swizzle, ..Expr::new(kind, cursor.span_since(&word)) }, notes)
}

/// Applies the licences and conditions written in braces.
fn annotate(mut expr: Expr, notes: Option<Vec<Token>>) -> Result<Expr, Error> {
    for note in notes.unwrap_or_default() {
        let name = note.text;
        match (&mut expr.kind, Licences::from_word(name), Condition::named(name)) {
            (Kind::Operation(operation), Some(licence), _) => operation.licences |= licence,
            (_, Some(_), _) => return Err(note.error(format!("`{name}` belongs on an opcode"))),
            (_, _, Some(condition)) => expr.conditions.push(condition),
            _ => {
                let licences: Vec<String> = Licences::all().words().collect();
                let names = licences
                    .iter()
                    .map(String::as_str)
                    .chain(Condition::all().map(|c| -> &str { c.name }));
                return Err(
                    note.error(format!("unknown condition `{name}`{}", suggest(name, names)))
                );
            }
        }
    }
    Ok(expr)
}

/// Rejects what would have no effect where it stands.
fn check_placement(root: &Expr, part: Part) -> Result<(), Error> {
    for expr in root.walk() {
        let misplaced = expr.conditions.iter().find(|condition| match &expr.kind {
            _ if part != Part::Source => true,
            Kind::Variable { .. } => !condition.suits_variable(),
            Kind::Operation(operation) => !condition.suits_instruction(operation.opcode),
            Kind::Literal(_) => true,
        });
        let message = match (&expr.kind, misplaced) {
            (_, Some(condition)) if part == Part::Source => {
                format!("`{}` does not apply to this", condition.name)
            }
            (_, Some(condition)) => format!("`{}` belongs in the rule's source", condition.name),
            (Kind::Literal(Literal::EqualTo(_)), _) if part != Part::Source => {
                "`=` belongs in the rule's source".into()
            }
            (Kind::Operation(operation), _) => match (operation.mark, part) {
                (Some(Mark::Inexact), Part::Replacement | Part::Guard) => {
                    "`~` belongs in the rule's source".into()
                }
                (Some(Mark::Exact), Part::Source | Part::Guard) => {
                    "`!` belongs in the replacement".into()
                }
                (_, Part::Guard) if !operation.licences.is_empty() => {
                    "a guard takes no licences".into()
                }
                _ => continue,
            },
            _ => continue,
        };
        return Err(Error::new(&expr.span, message));
    }
    Ok(())
}
