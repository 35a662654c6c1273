//! Instructions that compute, one scalar at a time.

use super::meanings::{self, Class, Meaning};
use super::module::{Id, Instruction, Scalar};
use super::read::Reader;
use crate::lift::{Result, Scalars, Unsupported, Use, constant, lane, unsupported};
use crate::llvm;
use foldproof_ir::program::Operand;
use foldproof_ir::{Format, Licences};
use itertools::Itertools;
use spirv::{Decoration, FPRoundingMode, GlslStd450Op as Glsl, Op};

/// The instruction that a scalar is computed for.
#[derive(Clone, Copy)]
pub(super) struct Site {
    result: Id,
    scalar: Scalar,
    /// The size of its float operands, if it has any.
    read: Option<u8>,
}

impl Reader<'_> {
    /// For an instruction with a type and a result, whose other operands are all ids.
    pub(super) fn compute(&mut self, instruction: Instruction) -> Result<Scalars> {
        let ([ty, result], op) = (instruction.first()?, instruction.op);
        let glsl = (op == Op::ExtInst).then(|| self.extended(instruction)).transpose()?;
        let name = || glsl.map_or_else(|| format!("Op{op:?}"), |glsl| format!("{glsl:?}"));
        let unknown = || Unsupported(format!("the instruction `{}`", name()));
        let meaning = glsl.map_or_else(|| meanings::core(op), meanings::glsl);
        let ids = instruction.from(if glsl.is_some() { 4 } else { 2 });
        let values: Vec<_> = ids
            .iter()
            .map(|&id| self.value(id))
            .try_collect()
            .map_err(|error| meaning.map_or_else(unknown, |_| error))?;
        let scalars = self.module.scalars(ty)?;
        let read = values.last().map(|value| self.module.scalars(value.0)).transpose()?;
        let read = read
            .and_then(|scalars| scalars.first().filter(|scalar| scalar.1).map(|scalar| scalar.0));
        let site = Site { result, scalar: *scalars.first().ok_or_else(unknown)?, read };
        let operands = values.into_iter().map(|(ty, value)| self.relaxed_by(result, ty, value));
        let operands: Vec<_> = operands.collect::<Result<_>>()?;
        operands.iter().flatten().for_each(|&operand| self.read_in_full(operand));

        let each = |index| {
            let operands = lane(&operands, index)?;
            if let Some(test) = meanings::undefined_behaviour(op) {
                let is_undefined = self.lifter.plain(test, &operands)?;
                self.lifter.undefined_run_if(is_undefined)?;
            }
            match (meaning, glsl) {
                (Some((template, Class::Integer)), _) => {
                    self.integer(op, Site { scalar: scalars[index], ..site }, template, &operands)
                }
                (Some(meaning), _) => {
                    self.scalar(Site { scalar: scalars[index], ..site }, meaning, &operands)
                }
                (None, Some(Glsl::SmoothStep)) => self.smooth_step(site, &operands),
                (None, _) => {
                    self.clamp(site, glsl.and_then(meanings::clamp).ok_or_else(unknown)?, &operands)
                }
            }
        };
        if meaning.is_some()
            || glsl.is_some_and(|glsl| glsl == Glsl::SmoothStep || meanings::clamp(glsl).is_some())
        {
            return (0..scalars.len()).map(each).collect();
        }
        self.across(site, (op, glsl), &operands, scalars.len())?.ok_or_else(unknown)
    }

    /// It is undefined where it wraps although it promises not to.
    fn integer(
        &mut self,
        op: Op,
        site: Site,
        template: &'static str,
        operands: &[Operand],
    ) -> Result<Operand> {
        let (mut value, module) =
            (self.scalar(site, (template, Class::Integer), operands)?, self.module);
        let has = |kind| module.decoration(site.result, None, kind).is_some();
        let llvm_name = match op {
            Op::IAdd => "add",
            Op::ISub => "sub",
            Op::IMul => "mul",
            Op::ShiftLeftLogical => "shl",
            _ => "",
        };
        let promises = [(Decoration::NoSignedWrap, "nsw"), (Decoration::NoUnsignedWrap, "nuw")];
        for (_, flag) in promises.into_iter().filter(|row| has(row.0)) {
            // The only other instruction that can wrap is a negation.
            let test = llvm::poison(llvm_name, Some(flag)).unwrap_or("(ieq a sign)");
            let wraps = self.lifter.plain(test, &[operands, &[value]].concat())?;
            value = self.lifter.undefined_if(wraps, value)?;
        }
        Ok(value)
    }

    fn extended(&self, instruction: Instruction) -> Result<Glsl> {
        let [_, _, set, number] = instruction.first()?;
        let set = self.module.global(set)?.text(1);
        Glsl::from_u32(number)
            .filter(|_| set == "GLSL.std.450")
            .ok_or_else(|| Unsupported(format!("an instruction of `{set}`")))
    }

    /// A value that goes through a phi or into memory, which need preserve no more than a select.
    pub(super) fn passed(
        &mut self,
        result: Id,
        (bits, is_float): Scalar,
        value: Operand,
    ) -> Result<Operand> {
        let licences = self.environment.licences(
            self.module,
            result,
            Class::Passing,
            is_float.then_some(bits).into_iter(),
        );
        let template = if licences.is_empty() { "a" } else { "(mov a)" };
        self.lifter.expand(template, Use { operands: &[value], bits, licences })
    }

    pub(super) fn scalar(
        &mut self,
        site: Site,
        (template, class): Meaning,
        operands: &[Operand],
    ) -> Result<Operand> {
        let Site { result, scalar: (bits, is_float), read } = site;
        let sizes = read.into_iter().chain(is_float.then_some(bits));
        let licences = self.environment.licences(
            self.module,
            result,
            class,
            sizes.filter(|_| class != Class::Integer),
        );
        if matches!(class, Class::Integer | Class::Passing) {
            return self.lifter.expand(template, Use { operands, bits, licences });
        }
        let may_flush = |reader: &mut Self, value: Operand| {
            let is_free = matches!(class, Class::Loose | Class::Approximate)
                && reader.environment.width(reader.lifter.bits(value)).preserves_denormals;
            if is_free { reader.lifter.plain("(either a (fflush a))", &[value]) } else { Ok(value) }
        };
        let operands: Scalars = operands
            .iter()
            .map(|&operand| if read.is_some() { may_flush(self, operand) } else { Ok(operand) })
            .try_collect()?;
        let used = Use { operands: &operands, bits, licences };
        let value = match template {
            meanings::QUOTIENT => self.quotient(used)?,
            _ => self.lifter.expand(self.rounded(site, template)?, used)?,
        };
        match (is_float, self.environment.width(bits).must_flush) {
            (false, _) => Ok(value),
            (true, true) => self.lifter.expand(
                "(fflush a)",
                Use { operands: &[value], bits, licences: licences & Licences::FUSING },
            ),
            (true, false) => may_flush(self, value),
        }
    }

    /// Where no rounding is declared, a conversion to a half may go either way.
    fn rounded(
        &self,
        Site { result, scalar, .. }: Site,
        template: &'static str,
    ) -> Result<&'static str> {
        let named = self
            .module
            .decoration(result, None, Decoration::FPRoundingMode)
            .map(FPRoundingMode::from_u32);
        let is_open = scalar == (16, true) && !self.environment.width(16).has_rounding;
        Ok(match (template, named) {
            ("(f2f a)", Some(Some(FPRoundingMode::RTE))) if scalar.0 == 16 => "(f2f16_rtne a)",
            ("(f2f a)", Some(Some(FPRoundingMode::RTZ))) if scalar.0 == 16 => "(f2f16_rtz a)",
            (_, Some(_)) => return unsupported("this `FPRoundingMode`"),
            ("(f2f a)", None) if is_open => "(either (f2f a) (f2f16_rtz a))",
            _ => template,
        })
    }

    /// Any number within 2.5 units in the last place, or any at all if the divisor is extreme.
    fn quotient(&mut self, used @ Use { bits, licences, .. }: Use) -> Result<Operand> {
        let (Some(format @ (Format::F16 | Format::F32)), &[a, b]) =
            (Format::of(bits), used.operands)
        else {
            return self.lifter.expand(
                meanings::QUOTIENT,
                Use { licences: licences | Licences::REASSOC, ..used },
            );
        };
        let lifter = &mut self.lifter;
        let rounded = lifter.expand(meanings::QUOTIENT, used)?;
        if licences.contains(Licences::REASSOC) {
            return Ok(rounded);
        }
        let number = lifter.plain("(bcsel (funord a a) 0 a)", &[rounded])?;
        let nudge = |near, step: i64| {
            lifter.plain("(either a (iadd a b))", &[near, constant(step as u64, bits)])
        };
        let near = [-8, 4, 2, 1].into_iter().try_fold(number, nudge)?;
        let error =
            lifter.plain("(fabs (fsub (f2f:64 c) (fdiv (f2f:64 a) (f2f:64 b))))", &[a, b, near])?;
        let masks =
            [number, constant(format.infinity(), bits), constant(format.min_normal(), bits)];
        let power = lifter.plain("(f2f:64 (umax (iand a b) c))", &masks)?;
        let scale =
            constant(Format::F64.encode(2.5 * 0.5f64.powi(format.fraction_bits().into())), 64);
        let is_near =
            lifter.plain("(iand (fge (fmul b c) a) (flt b inf))", &[error, power, scale])?;
        let allowed = lifter.plain("(bcsel a b c)", &[is_near, near, rounded])?;

        let least = format.min_normal();
        let limits =
            [b, constant(least, bits), constant(format.encode(1.0 / format.decode(least)), bits)];
        let is_extreme =
            lifter.plain("(iand (fneo a 0.0) (ior (flt (fabs a) b) (flt c (fabs a))))", &limits)?;
        lifter.plain("(bcsel a (freeze (undef b)) b)", &[is_extreme, allowed])
    }

    fn clamp(
        &mut self,
        site: Site,
        (max, min, is_empty): (Glsl, Glsl, &str),
        operands: &[Operand],
    ) -> Result<Operand> {
        let (&[x, low, high], Some(max), Some(min)) =
            (operands, meanings::glsl(max), meanings::glsl(min))
        else {
            return unsupported("a clamp without three operands");
        };
        let raised = self.scalar(site, max, &[x, low])?;
        let (value, is_empty) =
            (self.scalar(site, min, &[raised, high])?, self.lifter.plain(is_empty, operands)?);
        self.lifter.undefined_if(is_empty, value)
    }

    fn smooth_step(&mut self, site: Site, operands: &[Operand]) -> Result<Operand> {
        let t = self.scalar(
            site,
            ("(bcsel (fge a b) (undef a) (fsat (fdiv (fsub c a) (fsub b a))))", Class::Approximate),
            operands,
        )?;
        self.scalar(site, ("(fmul (fmul a a) (fsub 3.0 (fmul 2.0 a)))", Class::Approximate), &[t])
    }
}
