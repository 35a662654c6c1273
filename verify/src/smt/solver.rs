//! One question to z3, and its reply. Both are plain data, so that another process can answer.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::time::Duration;
use z3::ast::{BV, Bool};
use z3::{Model, Params, SatResult, Solver, Tactic};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Strategy {
    /// Whatever z3 picks.
    Default,
    /// Straight to the SAT solver, which skips much of z3's set-up.
    BitBlast,
}

#[derive(Serialize, Deserialize)]
pub struct Question<'t> {
    pub text: Cow<'t, str>,
    /// Of the variables `v0`, `v1` and so on.
    pub sizes: Vec<u8>,
    pub strategy: Strategy,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Unsatisfiable,
    /// Each variable's value.
    Model(Vec<u64>),
    OutOfTime,
    Failed(String),
}

impl Question<'_> {
    pub fn answer(&self) -> Reply {
        let solver = match self.strategy {
            Strategy::Default => Solver::new(),
            Strategy::BitBlast => {
                let steps = "simplify fpa2bv simplify propagate-values ackermannize_bv \
                    max-bv-sharing bit-blast aig sat";
                let steps = steps.split(' ').map(Tactic::new);
                steps.reduce(|chain, step| chain.and_then(&step)).expect("there are steps").solver()
            }
        };
        let mut parameters = Params::new();
        parameters.set_u32("timeout", self.timeout.as_millis().try_into().unwrap_or(u32::MAX));
        solver.set_params(&parameters);
        solver.from_string(&*self.text);
        if solver.get_assertions().is_empty() {
            return Reply::Failed("it could not read the query".into());
        }
        match solver.check() {
            SatResult::Unsat => Reply::Unsatisfiable,
            SatResult::Sat => match solver.get_model().and_then(|model| self.read(&model)) {
                Some(values) => Reply::Model(values),
                None => Reply::Failed("it gave no model".into()),
            },
            SatResult::Unknown => match solver.get_reason_unknown() {
                Some(reason) if !reason.contains("timeout") && !reason.contains("cancel") => {
                    Reply::Failed(reason)
                }
                _ => Reply::OutOfTime,
            },
        }
    }

    fn read(&self, model: &Model) -> Option<Vec<u64>> {
        let value = |(index, &bits): (usize, &u8)| {
            let name = format!("v{index}");
            match bits {
                1 => model.eval(&Bool::new_const(name), true)?.as_bool().map(u64::from),
                _ => model.eval(&BV::new_const(name, bits.into()), true)?.as_u64(),
            }
        };
        self.sizes.iter().enumerate().map(value).collect()
    }
}
