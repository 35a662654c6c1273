//! Instructions that mix the components of vectors and matrices.

use super::arithmetic::Site;
use super::meanings::{self, Class, Meaning};
use super::read::Reader;
use crate::lift::{Result, Scalars, Unsupported};
use foldproof_ir::program::Operand;
use itertools::Itertools;
use spirv::{GlslStd450Op as Glsl, Op};

const PRODUCT: Meaning = ("(fmul a b)", Class::Approximate);
const DIFFERENCE: Meaning = ("(fsub a b)", Class::Approximate);

impl Reader<'_> {
    fn dot<'o>(
        &mut self,
        site: Site,
        a: impl IntoIterator<Item = &'o Operand>,
        b: &[Operand],
    ) -> Result<Operand> {
        let products: Scalars = a
            .into_iter()
            .zip(b)
            .map(|(&a, &b)| self.scalar(site, PRODUCT, &[a, b]))
            .try_collect()?;
        let (&first, rest) =
            products.split_first().ok_or_else(|| Unsupported("an empty vector".into()))?;
        rest.iter().try_fold(first, |sum, &next| {
            self.scalar(site, ("(fadd a b)", Class::Approximate), &[sum, next])
        })
    }

    fn length(&mut self, site: Site, vector: &[Operand]) -> Result<Operand> {
        let square = self.dot(site, vector, vector)?;
        self.scalar(site, ("(fsqrt a)", Class::Approximate), &[square])
    }

    /// A matrix is its columns in a row.
    fn transform(&mut self, site: Site, matrix: &[Operand], vector: &[Operand]) -> Result<Scalars> {
        let rows = matrix.len() / vector.len().max(1);
        (0..rows).map(|row| self.dot(site, matrix[row..].iter().step_by(rows), vector)).collect()
    }

    /// `None` for an instruction that is none of these.
    pub(super) fn across(
        &mut self,
        site: Site,
        op: (Op, Option<Glsl>),
        operands: &[Scalars],
        count: usize,
    ) -> Result<Option<Scalars>> {
        let one = |value: Result<Operand>| value.map(|value| Scalars::from_slice(&[value]));
        let found = match (op, operands) {
            (_, operands) if operands.iter().any(Scalars::is_empty) => return Ok(None),
            ((Op::Any, _), [v]) => {
                one(v[1..].iter().try_fold(v[0], |a, &b| self.lifter.plain("(ior a b)", &[a, b])))
            }
            ((Op::All, _), [v]) => {
                one(v[1..].iter().try_fold(v[0], |a, &b| self.lifter.plain("(iand a b)", &[a, b])))
            }
            ((Op::Dot, _), [a, b]) => one(self.dot(site, a, b)),
            ((Op::MatrixTimesVector, _), [matrix, vector]) => self.transform(site, matrix, vector),
            ((Op::VectorTimesMatrix, _), [vector, matrix]) => {
                matrix.chunks(vector.len()).map(|column| self.dot(site, vector, column)).collect()
            }
            ((Op::MatrixTimesMatrix, _), [a, b]) => {
                let inner = (a.len() * b.len() / count).isqrt().max(1);
                b.chunks(inner).map(|column| self.transform(site, a, column)).flatten_ok().collect()
            }
            ((_, Some(Glsl::Length)), [v]) => one(self.length(site, v)),
            ((_, Some(Glsl::Distance)), [a, b]) => {
                let between: Scalars = a
                    .iter()
                    .zip(b)
                    .map(|(&a, &b)| self.scalar(site, DIFFERENCE, &[a, b]))
                    .try_collect()?;
                one(self.length(site, &between))
            }
            ((_, Some(Glsl::Normalize)), [v]) => {
                let length = self.length(site, v)?;
                v.iter()
                    .map(|&a| {
                        self.scalar(site, (meanings::QUOTIENT, Class::Approximate), &[a, length])
                    })
                    .collect()
            }
            ((_, Some(Glsl::Reflect)), [incident, normal]) => {
                let (dot, meaning) = (
                    self.dot(site, normal, incident)?,
                    ("(fsub a (fmul (fmul 2.0 c) b))", Class::Approximate),
                );
                incident
                    .iter()
                    .zip(normal)
                    .map(|(&i, &n)| self.scalar(site, meaning, &[i, n, dot]))
                    .collect()
            }
            ((_, Some(Glsl::Cross)), [a, b]) if a.len() == 3 && b.len() == 3 => {
                let meaning = ("(fsub (fmul a b) (fmul c d))", Class::Approximate);
                [(1, 2), (2, 0), (0, 1)]
                    .into_iter()
                    .map(|(i, j)| self.scalar(site, meaning, &[a[i], b[j], b[i], a[j]]))
                    .collect()
            }
            _ => return Ok(None),
        };
        found.map(Some)
    }
}
