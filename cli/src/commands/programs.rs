//! `gen` and `run`.

use crate::results::Status;
use crate::terminal::{BOLD, Diagnostics, styled};
use crate::{args, files, render};
use anyhow::{Result, anyhow, ensure};
use foldproof_fuzz::{Limits, Subject};
use foldproof_interp::Interpreter;
use foldproof_ir::shader::Witness;
use foldproof_ir::syntax;
use foldproof_opt::{Ledger, Pass, PrecisionLowering};
use itertools::Itertools;
use std::io::Write;

pub fn generate(args: &args::Gen, out: &mut dyn Write) -> Result<Status> {
    let limits = Limits { inputs: args.inputs.into(), ..args.size.limits() };
    let subject = Subject::named(&args.pass).map_err(|message| anyhow!(message))?;
    let mut generator = subject.generator(args.scope.for_programs(), limits);
    for number in 0..args.programs {
        let mut case = generator.numbered(args.seed, number);
        case.function = case.function.renumbered();
        case.function.name = format!("program{}", number + 1);
        writeln!(out, "{case}")?;
    }
    Ok(Status::Holds)
}

pub fn run(args: &args::Run, out: &mut dyn Write) -> Result<Status> {
    let mut interpreter = Interpreter::default();
    for case in files::read_cases(&args.file)? {
        let function = &case.function;
        let parse = |text: &String| {
            syntax::parse_input(text, function)
                .map_err(|error| Diagnostics::new("--input", text, &[error]))
        };
        let mut inputs = if args.inputs.is_empty() {
            case.inputs
        } else {
            args.inputs.iter().map(parse).try_collect()?
        };
        inputs.extend((inputs.is_empty() && function.parameters.is_empty()).then(Vec::new));
        ensure!(
            !inputs.is_empty(),
            "`{}` has no `input` line; give its values with --input",
            function.name
        );

        let mut lowering = PrecisionLowering::default();
        lowering.run(&mut function.clone(), &mut Ledger::default(), &mut |_| true);
        let witness = lowering.witness().filter(|witness| !witness.is_empty());
        let nothing = Witness::new();
        for input in inputs {
            let mut evidence = |witness| {
                let (trace, run) = interpreter.trace_replay(function, witness, &input);
                trace.evidence(&run)
            };
            let (full, lowered) = (evidence(&nothing), witness.map(evidence));
            let table = match lowered {
                Some(lowered) => render::domains::side_by_side(&full, &lowered),
                None => render::trace::table(&full),
            };
            writeln!(out, "{}\n{table}", styled(BOLD, &function.name))?;
        }
    }
    Ok(Status::Holds)
}
