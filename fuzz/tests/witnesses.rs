//! The passes give known right values with their guards, and known wrong ones without.

use foldproof_fuzz::Subject;
use foldproof_interp::Interpreter;
use foldproof_ir::literal::Literal;
use foldproof_ir::syntax;
use foldproof_opt::Ledger;

#[test]
fn each_witness_gives_its_two_values() {
    let mut interpreter = Interpreter::default();
    for case in syntax::parse_cases(include_str!("witnesses.ssa")).unwrap() {
        let subject = Subject::of(&case).unwrap();
        let [guarded, unguarded] = [None, subject.dropped].map(|dropped| {
            let mut function = case.function.clone();
            subject.passes()[0].run(&mut function, &mut Ledger::dropping(dropped), &mut |_| true);
            function
        });
        let bits = case.function.result_types()[0].bits;
        let (right, wrong) = case.origin.as_ref().unwrap().split_once(" / ").unwrap();
        // Lowering may change what the source gives.
        let rows = [(&case.function, right), (&guarded, right), (&unguarded, wrong)];
        for (function, expected) in rows.into_iter().skip(usize::from(subject.name == "precision"))
        {
            let result = interpreter.trace(function, &case.inputs[0]).1.outcome(0).unwrap()[0];
            assert_eq!(
                result.value,
                Literal::parse(expected).unwrap().fitted(bits),
                "{case}\n{function}"
            );
        }
        // Here, regrouping happens to allow the value that `fmad` gives in place of `ffma`.
        let is_allowed = subject.dropped == Some("same-fused-kind");
        assert_eq!(subject.checker().check(&case).is_none(), is_allowed, "{case}");
    }
}
