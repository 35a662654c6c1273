//! The steps that take away parts of the mode, features, licences and modifiers.

use super::Reducer;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Encoding, Instruction, Source, Value};
use foldproof_ir::{Control, Controls, Features, Format, Licences};

#[derive(Clone, Copy)]
enum Setting {
    Control(Control, Format),
    Unpreserved(usize),
    Feature(Features),
    /// Of the instruction that defines a value in a body.
    Flag(usize, Value, Flag),
}

#[derive(Clone, Copy)]
enum Flag {
    Licence(Licences),
    Encoding(Encoding),
    Source(usize, Source),
    Omod,
    Clamp,
}

fn flags(Instruction { licences, modifiers, .. }: &Instruction) -> Vec<Flag> {
    let mut flags: Vec<_> = licences.iter().map(Flag::Licence).collect();
    flags.extend(modifiers.encoding.iter().map(Flag::Encoding));
    for (operand, source) in modifiers.sources.into_iter().enumerate() {
        flags.extend((source & Source::SIGN).iter().map(|sign| Flag::Source(operand, sign)));
    }
    flags.extend(modifiers.omod.map(|_| Flag::Omod));
    flags.extend(modifiers.clamp.then_some(Flag::Clamp));
    flags
}

fn settings(Case { function, .. }: &Case) -> Vec<Setting> {
    let on =
        Controls::each().filter(|&(control, format)| function.mode.controls.is_on(control, format));
    let mut settings: Vec<_> = function.features.iter().map(Setting::Feature).collect();
    let unpreserved = function.mode.unpreserved.iter().enumerate();
    settings.extend(
        unpreserved
            .filter(|(_, set)| !set.is_empty())
            .map(|(width, _)| Setting::Unpreserved(width)),
    );
    settings.extend(on.map(|(control, format)| Setting::Control(control, format)));
    for body in function.bodies() {
        for instruction in body.function.instructions() {
            let flags = flags(instruction).into_iter();
            settings.extend(flags.map(|flag| Setting::Flag(body.index, instruction.result, flag)));
        }
    }
    settings
}

impl Setting {
    fn remove(self, Case { function, .. }: &mut Case) {
        match self {
            Setting::Control(control, format) => function.mode.controls.set(control, format, false),
            Setting::Unpreserved(width) => function.mode.unpreserved[width] = Licences::empty(),
            Setting::Feature(feature) => function.features -= feature,
            Setting::Flag(body, value, flag) => {
                let instructions = function.body_mut(body).instructions_mut();
                instructions.filter(|it| it.result == value).for_each(|it| flag.remove(it));
            }
        }
    }
}

impl Flag {
    fn remove(self, Instruction { licences, modifiers, .. }: &mut Instruction) {
        match self {
            Flag::Licence(licence) => *licences -= licence,
            Flag::Encoding(flag) => modifiers.encoding -= flag,
            Flag::Source(operand, sign) => modifiers.sources[operand] -= sign,
            Flag::Omod => modifiers.omod = None,
            Flag::Clamp => modifiers.clamp = false,
        }
    }
}

impl Reducer<'_> {
    pub(super) fn settings(&mut self) -> bool {
        self.in_chunks(settings, |reducer, chunk| {
            reducer.attempt(|case| chunk.iter().for_each(|setting| setting.remove(case)))
        })
    }
}
