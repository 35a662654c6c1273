//! Mesa's tuples in `.rules` syntax, following what `nir_search.c` does rather than what is
//! written.

use super::{Dumped, Imported, options};
use foldproof_ir::Words;
use foldproof_ir::condition::Condition;
use foldproof_ir::literal::Literal;
use foldproof_ir::rule::Expr;
use foldproof_ir::{Format, Licences, Opcode, syntax};
use itertools::Itertools;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Node {
    Expression(Vec<Node>),
    Name(String),
    Float { float: String },
    Other { other: String },
}

pub(super) fn translate(dumped: Dumped, _defines: &str) -> Imported {
    let Dumped { pass, index, line, search, replace, condition } = dumped;
    let mut writer = Writer { in_search: true, seen: Vec::new(), unread: Vec::new() };
    let search = writer.node(&search);
    writer.in_search = false;
    let mut text = format!("{search} => {}", writer.node(&replace));

    let condition = condition.split_whitespace().join(" ");
    match options::mode_guards(&condition) {
        Some(guards) if guards.is_empty() => {}
        Some(guards) => text += &format!(" if {}", guards.iter().format(" ")),
        None => writer.unread.push(condition.clone()),
    }
    let rule = match syntax::parse_rules(&text).map(|rules| rules.into_iter().exactly_one().ok()) {
        Ok(Some(rule)) if has_short_swizzle(&rule.target, rule.width) => {
            Err("a swizzle with fewer letters than its user has components".into())
        }
        Ok(Some(rule)) => Ok(foldproof_ir::Rule { line, unread_conditions: writer.unread, ..rule }),
        Ok(None) => Err("this is not one rule".into()),
        Err(errors) => Err(errors
            .iter()
            .map(|error| format!("{} (at `{}`)", error.message, &text[error.span.clone()]))
            .join("; ")),
    };
    Imported {
        pass,
        index,
        line,
        condition: Some(condition).filter(|text| text != "true"),
        test_status: None,
        text,
        rule,
    }
}

/// Mesa fills a short swizzle up with `x`, where `.rules` repeats a single letter.
fn has_short_swizzle(expr: &Expr, width: u8) -> bool {
    let slots = expr.operation().into_iter().flat_map(|operation| &operation.opcode.inputs);
    let mut operands = slots.zip(expr.operands());
    (width > 1 && matches!(expr.swizzle[..], [letter] if letter > 0))
        || operands.any(|(slot, operand)| {
            has_short_swizzle(operand, slot.components.unwrap_or(expr.components))
        })
}

/// The parts of `name@size(notes).swizzle`, which is how both opcodes and variables are written.
struct Parts<'t> {
    name: &'t str,
    size: &'t str,
    notes: Vec<&'t str>,
    swizzle: Option<&'t str>,
}

impl<'t> Parts<'t> {
    fn of(text: &'t str) -> Self {
        let (text, swizzle) =
            text.rsplit_once('.').map_or((text, None), |(text, swizzle)| (text, Some(swizzle)));
        let (text, notes) = text.split_once('(').unwrap_or((text, ""));
        let (name, size) = text.split_once('@').unwrap_or((text, ""));
        let notes =
            notes.trim_end_matches(')').split(',').map(str::trim).filter(|note| !note.is_empty());
        Parts { name, size, notes: notes.collect(), swizzle }
    }

    fn text(&self) -> String {
        let swizzle = self.swizzle.map(|letters| format!(".{letters}")).unwrap_or_default();
        let size = if self.size.is_empty() { String::new() } else { format!(":{}", self.size) };
        let notes = if self.notes.is_empty() {
            String::new()
        } else {
            format!("{{{}}}", self.notes.join(","))
        };
        format!("{}{swizzle}{size}{notes}", self.name)
    }
}

struct Writer {
    in_search: bool,
    seen: Vec<String>,
    unread: Vec<String>,
}

impl Writer {
    fn node(&mut self, node: &Node) -> String {
        match node {
            Node::Expression(items) => match items.split_first() {
                Some((Node::Name(opcode), operands)) => {
                    let head = self.opcode(opcode);
                    format!(
                        "({head} {})",
                        operands.iter().map(|operand| self.node(operand)).join(" ")
                    )
                }
                _ => format!("({})", items.iter().map(|item| self.node(item)).join(" ")),
            },
            Node::Name(variable) => self.variable(variable),
            Node::Float { float } => self.float(float.parse().unwrap_or(f64::NAN)).to_string(),
            Node::Other { other } => {
                Literal::parse(other).map_or(other.clone(), |literal| literal.to_string())
            }
        }
    }

    /// The matcher compares numbers, which differs from comparing encodings unless the number is
    /// nonzero and every size holds it.
    fn float(&self, number: f64) -> Literal {
        let has_one_encoding =
            number != 0.0 && Format::F16.decode(Format::F16.encode(number)) == number;
        if self.in_search && !has_one_encoding {
            Literal::EqualTo(number)
        } else {
            Literal::Float(number)
        }
    }

    fn opcode(&mut self, text: &str) -> String {
        let mut parts = Parts::of(text);
        // Each mark has an effect on one side only.
        parts.name = parts.name.trim_start_matches(if self.in_search { '!' } else { '~' });
        // The preserve flags are tested at the result's size, and there are none below 16 bits.
        let result_size =
            Opcode::named(parts.name.trim_start_matches('~')).and_then(|opcode| opcode.output.bits);
        let tests_flags = result_size.is_none_or(|bits| bits >= 16);
        parts.notes.retain(|&note| match Licences::from_word(note) {
            _ if !self.in_search || note == "many-comm-expr" => false,
            Some(_) => tests_flags,
            None => self.is_known(note),
        });
        parts.swizzle = parts.swizzle.filter(|_| self.in_search);
        parts.text()
    }

    fn variable(&mut self, text: &str) -> String {
        let mut parts = Parts::of(text);
        let bits = parts.size.trim_start_matches(char::is_alphabetic);
        match parts.size.strip_prefix("bool") {
            Some("" | "1") => parts.size = "1",
            Some(_) => {
                parts.size = bits;
                parts.notes.push("is_bool");
            }
            None => parts.size = bits,
        }
        let name = parts.name.trim_start_matches('#');
        if self.seen.iter().any(|seen| seen == name) {
            // Only a variable's first occurrence is tested.
            (parts.name, parts.notes) = (name, Vec::new());
        } else {
            self.seen.push(name.into());
        }
        parts.notes.retain(|note| self.is_known(note));
        parts.swizzle = parts.swizzle.filter(|_| !self.in_search);
        parts.text()
    }

    fn is_known(&mut self, condition: &str) -> bool {
        let is_known = Condition::named(condition).is_some();
        self.unread.extend((!is_known).then(|| condition.into()));
        is_known
    }
}
