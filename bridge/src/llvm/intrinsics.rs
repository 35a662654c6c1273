//! Calls, of which only those of intrinsics are read.

use super::attributes::{self, Attributes, is_of_class};
use super::meanings;
use super::read::Reader;
use super::tokens::{Cursor, bare};
use super::types::Type;
use crate::lift::{Result, Scalars, Use, lane, unsupported};
use foldproof_ir::Licences;
use foldproof_ir::program::Operand;
use itertools::Itertools;

impl<'t> Reader<'t> {
    pub(super) fn call(
        &mut self,
        ty: &Type,
        flags: &Attributes,
        licences: Licences,
        cursor: &mut Cursor<'t>,
    ) -> Result<Scalars> {
        let callee = bare(cursor.next());
        let Some(name) = callee.strip_prefix("llvm.") else {
            return unsupported(format!("a call of `{callee}`"));
        };
        if name.starts_with("dbg.") {
            cursor.take();
            return Ok(Scalars::new());
        } else if name.starts_with("lifetime.")
            && let Some(slot) = self.slot_in(cursor.take())
        {
            return self
                .mark_lifetime(slot, name.starts_with("lifetime.start"))
                .map(|()| Scalars::new());
        }
        let is_type = |part: &&str| {
            part.ends_with(|c: char| c.is_ascii_digit()) && part.starts_with(['f', 'i', 'v'])
        };
        let name = name.split('.').take_while(|part| !is_type(part)).join(".");
        let (templates, reduction) = (meanings::intrinsic(&name), meanings::reduction(&name));
        if templates.is_none() && reduction.is_none() && name != "assume" && name != "is.fpclass" {
            return unsupported(format!("the intrinsic `llvm.{name}`"));
        }
        if name.starts_with("fsh") && ty.bits()? == 1 {
            return unsupported(format!("`llvm.{name}` of one bit"));
        }
        let operands = self.arguments(cursor)?;
        let promises = attributes::of_function(cursor.take(), &self.tables)?;
        self.lifter.count_scalars(promises.len())?;
        if promises.contains(&"noreturn") || promises.contains(&"[") {
            return unsupported("a call with `noreturn` or an operand bundle");
        }
        if let (Some(template), [first, rest @ ..]) = (reduction, &operands.concat()[..]) {
            let bits = ty.bits()?;
            let step = |sum, &next| {
                self.lifter.expand(template, Use { operands: &[sum, next], bits, licences })
            };
            let value = rest.iter().try_fold(*first, step)?;
            return Ok([flags.apply(&mut self.lifter, value)?][..].into());
        }
        let (scalars, lanes) = (ty.scalars(), operands.first().map_or(0, Scalars::len));
        if name == "assume" {
            let is_false = self.lifter.plain("(inot a)", &lane(&operands, 0)?)?;
            self.lifter.undefined_run_if(is_false)?;
        }
        let scalar = |(index, (bits, _)): (usize, (u8, bool))| {
            let operands = lane(&operands, index % lanes.max(1))?;
            let value =
                match (templates.and_then(|all| all.get(index / lanes.max(1))), &operands[..]) {
                    (Some(template), _) => {
                        self.lifter.expand(template, Use { operands: &operands, bits, licences })?
                    }
                    (None, &[value, Operand::Constant { value: mask, .. }]) => {
                        is_of_class(&mut self.lifter, value, mask)?
                    }
                    _ => return unsupported(format!("this form of `llvm.{name}`")),
                };
            flags.apply(&mut self.lifter, value)
        };
        scalars.into_iter().enumerate().map(scalar).collect()
    }

    fn arguments(&mut self, cursor: &mut Cursor<'t>) -> Result<Vec<Scalars>> {
        let mut arguments = Vec::new();
        cursor.expect("(")?;
        while !cursor.eat(")") {
            let ty = Type::parse(cursor)?;
            let attributes = Attributes::parse(cursor, |word| {
                !["noundef", "range", "nofpclass", "immarg"].contains(&word)
            })?;
            let scalars = self.value(cursor, &ty)?.into_iter();
            arguments.push(
                scalars.map(|scalar| attributes.apply(&mut self.lifter, scalar)).try_collect()?,
            );
            cursor.eat(",");
        }
        Ok(arguments)
    }
}
