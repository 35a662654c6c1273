//! The instructions that end a block.

use super::read::Reader;
use super::tokens::Cursor;
use super::types::Type;
use crate::lift::{Result, Scalars, constant, unsupported};
use itertools::Itertools;

pub(super) const EXITS: [&str; 4] = ["ret", "br", "switch", "unreachable"];

impl<'t> Reader<'t> {
    pub(super) fn exit(&mut self, name: &str, mut cursor: Cursor<'t>) -> Result<()> {
        if name == "unreachable" {
            cursor.finish()?;
            self.lifter.undefined_run_if(constant(1, 1))?;
            self.lifter.give_back(
                self.result.0.scalars().into_iter().map(|(bits, _)| constant(0, bits)).collect(),
            );
            return Ok(());
        }
        let has_value = cursor.peek() != "label" && !cursor.eat("void");
        let (ty, value) = if has_value {
            self.typed_value(&mut cursor)?
        } else {
            (Type::Aggregate(Vec::new()), Scalars::new())
        };
        if name == "ret" {
            cursor.finish()?;
            return self.ret(&ty, value);
        }
        let (mut labels, mut cases) = (Vec::new(), Vec::new());
        loop {
            match cursor.peek() {
                "label" => labels.push(self.label((cursor.next(), cursor.next()).1)?),
                word if word.starts_with('i') => cases.extend(self.typed_value(&mut cursor)?.1),
                "," | "[" | "]" => _ = cursor.next(),
                _ => break cursor.finish()?,
            }
        }
        match (name, &value[..], &labels[..]) {
            ("br", [], &[target]) => self.lifter.jump(target),
            ("br", &[condition], &[then, otherwise]) => {
                self.lifter.branch(condition, [then, otherwise])
            }
            ("switch", &[value], [default, others @ ..]) => {
                self.lifter.switch(
                    value,
                    &cases.into_iter().zip(others.iter().copied()).collect_vec(),
                    *default,
                )?;
            }
            _ => return unsupported(format!("this form of `{name}`")),
        }
        Ok(())
    }

    fn ret(&mut self, ty: &Type, value: Scalars) -> Result<()> {
        if *ty != self.result.0 {
            return unsupported("a `ret` of another type than the function's");
        } else if !self.may_return {
            self.lifter.undefined_run_if(constant(1, 1))?;
        }
        let promised = self.returned.iter().flatten().copied().zip(value.clone());
        for (parameter, result) in promised.filter(|(a, b)| a != b).collect_vec() {
            let differs = self.lifter.plain("(ine a b)", &[parameter, result])?;
            self.lifter.undefined_run_if(differs)?;
        }
        let results = value.into_iter().map(|scalar| self.result.1.apply(&mut self.lifter, scalar));
        let results = results.try_collect()?;
        self.lifter.give_back(results);
        Ok(())
    }
}
