//! Fuzzes a pass of your own: `cargo run --release --example own_pass`.

use foldproof_fuzz::{Campaign, Subject};
use foldproof_ir::{Function, Rule};
use foldproof_opt::{Ledger, Pass, rewrite_each, shapes};
use std::sync::Arc;

/// Replaces `x * 1.0` by `x`, and forgets that the multiply flushes denormals.
#[derive(Default)]
struct TimesOne;

impl Pass for TimesOne {
    fn shapes(&self) -> Arc<[Rule]> {
        shapes("(fmul a 1.0)")
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        rewrite_each(function, ledger, |site| {
            let root = site.root;
            let is_product = root.opcode == "fmul" && root.modifiers.is_empty();
            let fits = is_product && site.function.float_constant(root, 1) == Some(1.0);
            fits.then(|| site.replace_with(root.operands[0]))
        })
    }
}

fn main() {
    let campaign =
        Campaign { programs: 200, ..Campaign::new(Subject::own::<TimesOne>("times-one")) };
    for finding in campaign.run(&|| {}).findings {
        let rule = finding.rule_form.map(|form| form.to_string()).unwrap_or_default();
        println!("; {}\n{rule}{}", finding.fault.symptom, finding.case);
    }
}
