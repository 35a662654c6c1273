//! One instruction.

use super::attributes::Attributes;
use super::exits::EXITS;
use super::read::{Phi, Reader};
use super::tokens::{Cursor, bare};
use super::types::Type;
use super::{known, meanings};
use crate::lift::{Result, Scalars, Unsupported, Use, lane, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::{Format, Licences};
use itertools::Itertools;

impl<'t> Reader<'t> {
    pub(super) fn instruction(&mut self, mut cursor: Cursor<'t>) -> Result<()> {
        let result = cursor.peek().starts_with('%').then(|| cursor.next());
        result.map(|_| cursor.expect("=")).transpose()?;
        let mut name = cursor.next();
        if matches!(name, "tail" | "musttail" | "notail") {
            name = cursor.next();
        }
        let promises = Attributes::of_metadata(cursor, &self.tables)?;
        let value = match name {
            _ if EXITS.contains(&name) => return self.exit(name, cursor),
            "bitcast" | "addrspacecast" if let Some(slot) = self.slot_in(cursor) => {
                self.lifter.count_scalars(self.slots[slot].scalars.len())?;
                self.slots.insert(result.unwrap_or_default(), self.slots[slot].clone());
                return Ok(());
            }
            "alloca" => self.allocate(result.unwrap_or_default(), &mut cursor)?,
            "load" | "store" => self.access(name, &mut cursor)?,
            "extractvalue" | "insertvalue" => self.member(&mut cursor)?,
            "extractelement" | "insertelement" | "shufflevector" => {
                self.element(name, &mut cursor)?
            }
            _ => {
                let mut flags = Attributes::before_type(&mut cursor)?;
                flags.words.splice(..0, promises.has("afn").then_some("afn"));
                let is_arithmetic = meanings::binary(name).or(meanings::cast(name)).is_some()
                    || name.ends_with("cmp");
                if is_arithmetic && cursor.mentions("undef") {
                    return unsupported("arithmetic on `undef`");
                }
                self.computation(name, &flags, &mut cursor)?
            }
        };
        cursor.finish()?;
        self.lifter.count_scalars(value.len())?;
        if let Some(result) = result {
            let value: Scalars = value
                .into_iter()
                .map(|scalar| promises.apply(&mut self.lifter, scalar))
                .try_collect()?;
            value.iter().take(1).for_each(|&first| self.lifter.name(first, bare(result)));
            self.define(result, value)?;
        }
        Ok(())
    }

    fn computation(
        &mut self,
        name: &str,
        flags: &Attributes,
        cursor: &mut Cursor<'t>,
    ) -> Result<Scalars> {
        let is_known =
            ["call", "phi", "select", "bitcast", "fneg", "freeze", "icmp", "fcmp"].contains(&name);
        if !is_known && meanings::binary(name).or(meanings::cast(name)).is_none() {
            return unsupported(format!("the instruction `{name}`"));
        }
        let (ty, licences) = (Type::parse(cursor)?, flags.licences() | self.licences);
        let predicates = usize::from(name.ends_with("cmp"));
        known::flags(name, &flags.words[..flags.words.len().saturating_sub(predicates)])?;
        if name == "call" {
            return self.call(&ty, flags, licences, cursor);
        } else if name == "phi" {
            self.lifter.count_scalars(ty.parts())?;
            let phi: Scalars =
                ty.scalars().into_iter().map(|(bits, _)| self.lifter.phi(bits)).collect();
            let (block, operands) = (self.block, cursor.take());
            self.phi = Some(Phi { scalars: phi.clone(), block, ty: ty.clone(), operands });
            return self.passed_on("(mov a)", &[phi], &ty, licences);
        }
        let mut operands = vec![self.value(cursor, &ty)?];
        let (template, bits) = match name {
            "select" => {
                cursor.expect(",")?;
                let [(ty, then), (_, otherwise)] =
                    [self.typed_value(cursor)?, self.typed_value(cursor)?];
                return self.passed_on(
                    "(bcsel a b c)",
                    &[operands.remove(0), then, otherwise],
                    &ty,
                    licences,
                );
            }
            "freeze" => return self.passed_on("(freeze a)", &operands, &ty, Licences::empty()),
            "fneg" => (Some("(fneg_raw a)"), ty.bits()?),
            _ if cursor.eat("to") => match (name, Type::parse(cursor)?) {
                ("bitcast", to) => return self.bitcast(&operands[0], &to),
                (_, to) => (meanings::cast(name), to.bits()?),
            },
            _ => {
                cursor.expect(",")?;
                operands.push(self.value(cursor, &ty)?);
                match (meanings::binary(name), flags.words.last()) {
                    (None, Some(predicate)) => (meanings::comparison(name, predicate), 1),
                    (template, _) => (template, ty.bits()?),
                }
            }
        };
        let template = template.ok_or_else(|| Unsupported(format!("this form of `{name}`")))?;
        let scalar = |index| {
            self.scalar(
                name,
                template,
                flags,
                Use { operands: &lane(&operands, index)?, bits, licences },
            )
        };
        (0..operands[0].len()).map(scalar).collect()
    }

    fn scalar(
        &mut self,
        name: &str,
        template: &str,
        flags: &Attributes,
        used: Use,
    ) -> Result<Operand> {
        let divisor = used.operands.get(1).and_then(|operand| operand.constant());
        let is_plain_divisor =
            divisor.is_some_and(|value| value != 0 && value != foldproof_ir::bits::mask(used.bits));
        if let Some(test) = meanings::undefined_behaviour(name).filter(|_| !is_plain_divisor) {
            let is_undefined = self.lifter.plain(test, used.operands)?;
            self.lifter.undefined_run_if(is_undefined)?;
        }
        // Where denormals are flushed at all, a comparison may be relied on to flush them.
        let flushes = name == "fcmp"
            && Format::of(self.lifter.bits(used.operands[0]))
                .is_some_and(|format| self.lifter.mode().controls.may_flush(format));
        let read = |&operand: &Operand| {
            if flushes { self.lifter.plain("(fflush a)", &[operand]) } else { Ok(operand) }
        };
        let read: Scalars = used.operands.iter().map(read).try_collect()?;
        let mut value = self.lifter.expand(template, Use { operands: &read, ..used })?;
        let operands: Scalars = used.operands.iter().copied().chain([value]).collect();
        let always = divisor.is_none_or(|count| count >= used.bits.into()).then_some(None);
        for test in always
            .into_iter()
            .chain(flags.words.iter().copied().map(Some))
            .filter_map(|flag| meanings::poison(name, flag))
        {
            let is_poison = self.lifter.plain(test, &operands)?;
            value = self.lifter.undefined_if(is_poison, value)?;
        }
        Ok(value)
    }

    /// Fast-math flags count only on floats.
    fn passed_on(
        &mut self,
        template: &str,
        operands: &[Scalars],
        ty: &Type,
        licences: Licences,
    ) -> Result<Scalars> {
        let scalar = |(index, (bits, is_float)): (usize, (u8, bool))| {
            let (operands, licences) = (lane(operands, index)?, licences & Licences::UNPRESERVED);
            match is_float && !licences.is_empty() {
                false if template == "(mov a)" => Ok(operands[0]),
                false => self.lifter.plain(template, &operands),
                true => self.lifter.expand(template, Use { operands: &operands, bits, licences }),
            }
        };
        ty.scalars().into_iter().enumerate().map(scalar).collect()
    }

    fn bitcast(&mut self, value: &[Operand], to: &Type) -> Result<Scalars> {
        let found = self.lifter.regrouped(value, to.bits()?)?;
        if found.len() == to.scalars().len() {
            Ok(found.into())
        } else {
            unsupported("a bitcast to another size")
        }
    }
}
