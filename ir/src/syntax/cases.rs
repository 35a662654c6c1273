//! `.ssa` files: functions, and the lines that make each a case.

use super::programs::{FunctionReader, fit};
use super::rules::RuleReader;
use super::shaders::Declared;
use super::tokens::{Cursor, MAX_ERRORS};
use super::{Error, suggest};
use crate::case::{Case, FORMAT};
use crate::literal::Literal;
use crate::program::Site;
use crate::shader::{Role, Var};
use crate::{Function, Mode};

const DIRECTIVES: [&str; 12] = [
    "format",
    "function",
    "input",
    "pass",
    "target",
    "chip",
    "language",
    "compiler",
    "drop-guard",
    "rule",
    "validate",
    "origin",
];

/// Reads a file of well-formed functions, each followed by the lines that make it a [`Case`].
pub fn parse_cases(text: &str) -> Result<Vec<Case>, Vec<Error>> {
    let mut cursor = Cursor::new(text).map_err(|error| vec![error])?;
    let (mut cases, mut errors) = (Vec::new(), Vec::new());
    while !cursor.is_done() {
        let (start, keyword) = (cursor.position, cursor.peek().text);
        let is_function =
            keyword == "function" || (keyword != "rule" && cursor.ahead(2).text == "(");
        if let Err(found) = directive(&mut cursor, &mut cases) {
            errors.extend(found);
            if keyword == "format" {
                break;
            }
            // What follows a bad function cannot be checked against it.
            let resumes: &[&str] = if is_function { &["format", "function"] } else { &DIRECTIVES };
            cursor.recover(start, |cursor| resumes.contains(&cursor.peek().text));
        }
    }
    if errors.is_empty() { Ok(cases) } else { Err(errors) }
}

/// Reads one input for a function, as written after `input`.
pub fn parse_input(text: &str, function: &Function) -> Result<Vec<u64>, Error> {
    let mut cursor = Cursor::new(text)?;
    let input = input(&mut cursor, function)?;
    if cursor.is_done() { Ok(input) } else { Err(cursor.expected("no more values")) }
}

impl From<Error> for Vec<Error> {
    fn from(error: Error) -> Vec<Error> {
        vec![error]
    }
}

fn directive(cursor: &mut Cursor, cases: &mut Vec<Case>) -> Result<(), Vec<Error>> {
    let keyword = cursor.word("`function`")?;
    match (keyword.text, cases.last_mut()) {
        ("format", _) => {
            let version = cursor.word("a format version")?;
            if !version.text.parse().is_ok_and(|version: u32| (1..=FORMAT).contains(&version)) {
                let message = format!(
                    "this file has format {}; this foldproof reads up to {FORMAT}",
                    version.text
                );
                return Err(version.error(message).into());
            }
        }
        ("function", _) => cases.push(program(cursor)?.into()),
        ("input", Some(case)) => case.inputs.push(input(cursor, &case.function)?),
        ("pass", Some(case)) => case.pass = Some(placed(cursor, case, "pass", "a pass's name")?),
        ("target", Some(case)) => {
            case.target = Some(placed(cursor, case, "target", "a target's name")?)
        }
        ("chip", Some(case)) => case.chip = Some(cursor.word("a chip's name")?.text.into()),
        ("language", Some(case)) => {
            case.language = Some(placed(cursor, case, "language", "`ssa`, `ll` or `spv`")?)
        }
        ("compiler", Some(case)) => {
            case.compiler = vec![cursor.name("a program in quotes")?];
            while cursor.peek().is_string() {
                case.compiler.push(cursor.name("an argument in quotes")?);
            }
        }
        ("drop-guard", Some(case)) => {
            case.dropped_guard = Some(placed(cursor, case, "drop-guard", "a guard's name")?)
        }
        ("rule", Some(case)) => case.rules.push(RuleReader::default().rule(cursor)?),
        ("validate", Some(case)) => case.needs_proof = true,
        ("origin", Some(case)) => case.origin = Some(cursor.name("text in quotes")?),
        (word, _) if DIRECTIVES.contains(&word) => {
            return Err(keyword.error(format!("`{word}` belongs after its function")).into());
        }
        (word, _) => {
            let message =
                format!("expected `function`, found `{word}`{}", suggest(word, DIRECTIVES));
            return Err(keyword.error(message).into());
        }
    }
    Ok(())
}

/// A name that only the caller can check, so the case keeps its place.
fn placed(
    cursor: &mut Cursor,
    case: &mut Case,
    key: &'static str,
    what: &str,
) -> Result<String, Error> {
    let name = cursor.word(what)?;
    case.spans.insert(key, name.span);
    Ok(name.text.into())
}

fn input(cursor: &mut Cursor, function: &Function) -> Result<Vec<u64>, Error> {
    let count = function.input_layout().count();
    let values = function.input_layout().map(|(_, bits)| {
        let literal = Literal::parse(cursor.peek().text);
        let literal = literal.ok_or_else(|| cursor.expected(&format!("{count} numbers in all")))?;
        let value = fit(literal, bits, &cursor.advance());
        cursor.eat(",");
        value
    });
    let values = values.collect::<Result<_, _>>()?;
    match Literal::parse(cursor.peek().text) {
        Some(_) => Err(cursor.expected(&format!("only {count} numbers"))),
        None => Ok(values),
    }
}

/// The role of the callee that starts here, if one does.
pub(super) fn starts_callee(cursor: &Cursor) -> Option<Role> {
    let role = Role::CALLEES.into_iter().find(|role| role.keyword() == cursor.peek().text);
    role.filter(|_| cursor.ahead(2).text == "(")
}

/// An entry function and its callees.
fn program(cursor: &mut Cursor) -> Result<Function, Vec<Error>> {
    let FunctionReader { mut function, spans, variables: mut globals, .. } =
        FunctionReader::read(cursor, Role::Entry, Mode::default(), Declared::default())?;
    globals.retain(|_, (variable, _)| matches!(variable, Var::Global(_)));
    let mut spans = vec![spans];
    while let Some(role) = starts_callee(cursor) {
        cursor.advance();
        let callee = FunctionReader::read(cursor, role, function.mode, globals.clone())?;
        function.callees.push(callee.function);
        spans.push(callee.spans);
    }
    function.import_built_ins();
    let errors = function.problems().into_iter().take(MAX_ERRORS).map(|problem| {
        // An imported built-in has no text here, and can only be upset by what the file redefines.
        let own = spans.get(problem.body).and_then(|spans| spans.get(&problem.site));
        match own {
            Some(span) => {
                let hint = super::library::hint(&function, &problem).unwrap_or_default();
                Error::new(span, problem.message + &hint)
            }
            None => {
                let name = &function.body(problem.body).function.name;
                let message = format!(
                    "the built-in `{name}` calls a function that is redefined here: {}",
                    problem.message
                );
                Error::new(&spans[0][&Site::Header], message)
            }
        }
    });
    let errors: Vec<_> = errors.collect();
    if errors.is_empty() { Ok(function) } else { Err(errors) }
}
