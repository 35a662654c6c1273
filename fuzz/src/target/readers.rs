//! Each reader on any bytes. It may refuse them, but what it accepts must be sound.

use foldproof_bridge::llvm::Role;
use foldproof_bridge::{Lifted, amd, llvm, spirv};
use foldproof_ir::case::Case;
use foldproof_ir::syntax;
use itertools::Itertools;

type Reader = fn(&[u8]) -> Result<(), String>;

pub const ALL: [(&str, Reader); 5] = [
    ("read_rules", rules),
    ("read_ssa", programs),
    ("read_llvm", llvm_ir),
    ("read_spirv", spirv_module),
    ("read_amd", assembly),
];

const CALLER: &str =
    "define {float, i16} @f(float %a, half %b, i64 %c) {\nret {float, i16} poison\n}";

fn rules(bytes: &[u8]) -> Result<(), String> {
    let printed = |text: &str| {
        Some(syntax::parse_rules(text).ok()?.iter().map(|rule| format!("{rule:#}\n")).join(""))
    };
    match printed(&String::from_utf8_lossy(bytes)) {
        Some(once) if printed(&once).as_ref() != Some(&once) => {
            Err(format!("; these rules do not read back\n{once}"))
        }
        _ => Ok(()),
    }
}

fn programs(bytes: &[u8]) -> Result<(), String> {
    let cases = syntax::parse_cases(&String::from_utf8_lossy(bytes));
    cases.iter().flatten().try_for_each(program_round_trip)
}

pub fn program_round_trip(case: &Case) -> Result<(), String> {
    let (text, expected) = (case.to_string(), case.function.renumbered());
    let is_same = |read: &Case| {
        let function = read.function.renumbered();
        let mut blocks = function.blocks.iter().zip(&expected.blocks);
        read.to_string() == text
            && blocks.all(|(a, b)| {
                (&a.phis, &a.instructions, &a.exit) == (&b.phis, &b.instructions, &b.exit)
            })
    };
    match syntax::parse_cases(&text).as_deref() {
        Ok([read]) if is_same(read) => Ok(()),
        Ok(_) => Err(format!("; this reads back as something else\n{text}")),
        Err(errors) => Err(format!("; this does not read back: {}\n{text}", errors[0].message)),
    }
}

fn well_formed<Refusal>(lifted: Result<Lifted, Refusal>) -> Result<(), String> {
    let Ok(Lifted { function, .. }) = lifted else { return Ok(()) };
    match function.problems().first() {
        Some(problem) => Err(format!("; {}\n{function}", problem.message)),
        None => Ok(()),
    }
}

fn llvm_ir(bytes: &[u8]) -> Result<(), String> {
    let text = String::from_utf8_lossy(bytes);
    llvm::definitions("", &text).iter().flatten().try_for_each(|definition| {
        if let Some(error) =
            definition.misspellings(&text).find(|it| text[it.span.clone()].is_empty())
        {
            return Err(format!("; this points at nothing: {}", error.message));
        }
        well_formed(definition.lift_with(definition, true).map(|[_, target]| target))
    })
}

fn spirv_module(bytes: &[u8]) -> Result<(), String> {
    spirv::read(bytes).into_iter().flatten().try_for_each(|(_, lifted)| well_formed(lifted))
}

fn assembly(bytes: &[u8]) -> Result<(), String> {
    let caller = llvm::definitions("", CALLER).expect("it is a module").remove(0);
    let (_, signature) =
        caller.lift(Role::Source { takes_poison: false }).expect("it is in the subset");
    amd::functions("", &String::from_utf8_lossy(bytes)).iter().flatten().try_for_each(|code| {
        well_formed(code.lift(amd::Interface::Like(code)))?;
        well_formed(code.lift(amd::Interface::Function(&signature)))
    })
}
