//! One of Mesa's tuples as a rule.

use super::dialect::{Dialect, PreserveFlags};
use super::matcher::{self, Remarks};
use super::pattern::{self, Pattern};
use super::predicate::Scope;
use super::requirements::{self, Requirement};
use super::{Dumped, Imported, derivatives};
use foldproof_ir::bits::Sizes;
use foldproof_ir::rule::{Expr, Kind};
use foldproof_ir::syntax::{self, Defines};
use foldproof_ir::{Base, Format, Licences, Opcode, Rule};
use itertools::Itertools;

pub(super) fn translate(dumped: Dumped, dialect: &Dialect, defines: &Defines) -> Imported {
    let Dumped { pass, index, line, mut search, mut replace, condition, test_status, when } =
        dumped;
    let condition = condition.split_whitespace().join(" ");
    let mut remarks = matcher::follow_search(&mut search, dialect);
    matcher::follow_replacement(&mut replace, dialect);
    if derivatives::expand(&mut search, &condition) | derivatives::expand(&mut replace, &condition)
    {
        remarks.unread.push("the lanes that a derivative reads".into());
    }

    let written = format!("{search} => {replace}");
    let conditions = Conditions { options: &condition, when: when.as_deref() };
    let translated = check_opcodes([&search, &replace], defines).and_then(|()| {
        match matcher::remove_impossible_sizes(&mut search) {
            Some(lacking) => never_matching(&search, &replace, &lacking, defines),
            None => constrain(parse(&written, defines)?, &conditions, remarks, dialect),
        }
    });
    let (text, rule) = match translated {
        Ok((text, rule)) => (text, Ok(Rule { line, ..rule })),
        Err(lacking) => (written, Err(lacking)),
    };
    Imported {
        pass,
        index,
        line,
        condition: Some(condition).filter(|text| text != "true"),
        test_status: test_status.filter(|status| status != "PASS"),
        text,
        rule,
    }
}

/// A rule's C text.
struct Conditions<'t> {
    options: &'t str,
    when: Option<&'t str>,
}

fn check_opcodes(sides: [&Pattern; 2], defines: &Defines) -> Result<(), String> {
    let operations = sides.into_iter().flat_map(Pattern::walk);
    let names = operations.filter(|node| node.kind == pattern::Kind::Operation).map(|n| &n.name);
    let unknown = names.filter(|name| !name.is_empty() && !defines.has(name)).unique();
    match unknown.filter_map(|name| syntax::opcode_named(name).err()).join(", ") {
        errors if errors.is_empty() => Ok(()),
        errors => Err(format!("{errors} (`--defines FILE` can give an opcode a meaning)")),
    }
}

fn parse(text: &str, defines: &Defines) -> Result<Rule, String> {
    let rules = defines.parse_rules(text).map_err(|errors| {
        let mut placed =
            errors.iter().map(|e| format!("{} (at `{}`)", e.message, &text[e.span.clone()]));
        placed.join("; ")
    })?;
    let rule = rules.into_iter().exactly_one().map_err(|_| "this is not one rule")?;
    match has_short_swizzle(&rule.target, rule.width) {
        true => Err("a swizzle with fewer letters than its user has components".into()),
        false => Ok(rule),
    }
}

/// Mesa fills a variable's short swizzle up with `x`, where `.rules` repeats a single letter.
fn has_short_swizzle(expr: &Expr, width: u8) -> bool {
    let slots = expr.operation().into_iter().flat_map(|operation| &operation.opcode.inputs);
    let mut operands = slots.zip(expr.operands());
    (width > 1 && expr.operation().is_none() && matches!(expr.swizzle[..], [letter] if letter > 0))
        || operands.any(|(slot, operand)| {
            has_short_swizzle(operand, slot.components.unwrap_or(expr.components))
        })
}

/// The rule under a guard that never holds. The replacement gives way to 0 if it only fitted the
/// impossible size.
fn never_matching(
    search: &Pattern,
    replace: &Pattern,
    lacking: &str,
    defines: &Defines,
) -> Result<(String, Rule), String> {
    let rule = parse(&format!("{search} => {replace} if false"), defines)
        .or_else(|_| parse(&format!("{search} => 0 if false"), defines))?;
    Ok((format!("{rule} ; NIR has no {lacking}"), rule))
}

/// Adds what the markers and the C text say about when the rule fires.
fn constrain(
    mut rule: Rule,
    conditions: &Conditions,
    remarks: Remarks,
    dialect: &Dialect,
) -> Result<(String, Rule), String> {
    let scope = Scope { rule: &rule, c_types: &remarks.c_types };
    let mut required =
        vec![(conditions.options.to_owned(), requirements::of_options(conditions.options, &scope))];
    required.extend(conditions.when.map(|text| {
        let label = format!("when({})", text.split_whitespace().join(" "));
        (label, requirements::of_predicate(text, &scope))
    }));

    let opcodes = rule.source.operations().map(|operation| operation.opcode);
    let unlicensable = opcodes.filter(|&opcode| !can_preserve(opcode, dialect)).collect_vec();
    drop_idle_markers(&mut rule.source, &unlicensable);
    let (mut guards, mut unread) = (Vec::new(), remarks.unread);
    for (label, requirements) in required {
        for requirement in requirements {
            match requirement {
                Requirement::Guard(guard) => guards.push(guard),
                Requirement::Licensed(licences, format)
                    if grant(&mut rule.source, licences, format, &rule.sizes) => {}
                Requirement::Licensed(..) | Requirement::Unread => unread.push(label.clone()),
            }
        }
    }
    if !guards.is_empty() {
        rule = parse(&format!("{rule} if {}", guards.join(" ")), &Defines::default())?;
    }
    let unread_conditions = unread.into_iter().unique().collect();
    Ok((rule.to_string(), Rule { unread_conditions, unlicensable, ..rule }))
}

fn can_preserve(opcode: Opcode, dialect: &Dialect) -> bool {
    match dialect.preserve_flags {
        PreserveFlags::Everywhere => true,
        PreserveFlags::OnFloatOpcodes => opcode.is_float(),
        PreserveFlags::ByResultSize => opcode.output.bits.is_none_or(|bits| bits >= 16),
    }
}

/// A marker on an instruction that cannot have the preserve flag blocks nothing, so it licenses
/// nothing either.
fn drop_idle_markers(expr: &mut Expr, unlicensable: &[Opcode]) {
    if let Kind::Operation(operation) = &mut expr.kind {
        if unlicensable.contains(&operation.opcode) {
            operation.licences -= Licences::UNPRESERVED;
        }
        operation.operands.iter_mut().for_each(|operand| drop_idle_markers(operand, unlicensable));
    }
}

/// Licenses the float instructions of one width. False if some can also have another width, and so
/// had to be left out.
fn grant(expr: &mut Expr, licences: Licences, format: Format, sizes: &[Sizes]) -> bool {
    let Kind::Operation(operation) = &mut expr.kind else { return true };
    let float_operand = operation.opcode.inputs.iter().position(|slot| slot.base == Base::Float);
    let width = match operation.opcode.output.base {
        Base::Float => Some(sizes[expr.size]),
        _ => float_operand.map(|index| sizes[operation.operands[index].size]),
    };
    let mut is_complete = true;
    match width {
        Some(width) if width == Sizes::only(format.bits()) => operation.licences |= licences,
        Some(width) => is_complete = !width.contains(format.bits()),
        None => {}
    }
    for operand in &mut operation.operands {
        is_complete &= grant(operand, licences, format, sizes);
    }
    is_complete
}
