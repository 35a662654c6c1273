//! Integer terms as polynomials modulo their size, which makes reordered and distributed sums and
//! products equal at a glance. A SAT solver can take hours over the same.

use foldproof_ir::bits::mask;
use foldproof_ir::term::{Prim, Term};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A product that would have more monomials than this is left unexpanded.
const MAX_MONOMIALS: usize = 64;
const MAX_DEGREE: usize = 8;

/// The coefficient of each product of terms, with the factors sorted. No coefficient is zero.
type Polynomial<'g> = BTreeMap<Vec<Term<'g>>, u64>;

#[derive(Default)]
pub struct Polynomials<'g> {
    of: FxHashMap<Term<'g>, Polynomial<'g>>,
    /// The first term seen with each polynomial and size.
    first: FxHashMap<(Polynomial<'g>, u8), Term<'g>>,
}

impl<'g> Polynomials<'g> {
    /// A term of equal value: the same one for all terms with the same polynomial.
    pub fn representative(&mut self, term: Term<'g>) -> Term<'g> {
        let Some(polynomial) = self.expand(term) else {
            return term;
        };
        let monomials: Vec<_> = polynomial
            .iter()
            .take(2)
            .map(|(factors, &coefficient)| (factors.as_slice(), coefficient))
            .collect();
        match monomials[..] {
            [] => term.like(0),
            [([], constant)] => term.like(constant),
            [(&[factor], 1)] => factor,
            _ => {
                self.of.insert(term, polynomial.clone());
                *self.first.entry((polynomial, term.bits())).or_insert(term)
            }
        }
    }

    fn get(&self, term: Term<'g>) -> Polynomial<'g> {
        match (self.of.get(&term), term.value()) {
            (Some(known), _) => known.clone(),
            (None, Some(0)) => Polynomial::new(),
            (None, Some(constant)) => [(Vec::new(), constant)].into(),
            (None, None) => [(vec![term], 1)].into(),
        }
    }

    fn expand(&self, term: Term<'g>) -> Option<Polynomial<'g>> {
        let (args, one) = (term.args(), term.like(1));
        let sum_of =
            |products: &[(Term<'g>, Term<'g>)]| self.sum_of_products(products, term.bits());
        match (term.prim(), args.as_slice()) {
            _ if term.bits() == 1 => None,
            (Prim::Add, &[a, b]) => sum_of(&[(a, one), (b, one)]),
            (Prim::Sub, &[a, b]) => sum_of(&[(a, one), (b, term.like(!0))]),
            (Prim::Not, &[a]) => sum_of(&[(a, term.like(!0)), (one, term.like(!0))]),
            (Prim::Mul, &[a, b]) => sum_of(&[(a, b)]),
            (Prim::ShiftLeft, &[a, count]) => sum_of(&[(
                a,
                count
                    .value()
                    .map_or(one << count, |count| term.like(1 << (count % u64::from(term.bits())))),
            )]),
            // The low bits are the value less its high bits.
            (Prim::And, &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(a, low)| {
                let power = low.value()?.checked_add(1).filter(|power| power.is_power_of_two())?;
                sum_of(&[
                    (a, one),
                    (a >> u64::from(power.ilog2()), term.like(power.wrapping_neg())),
                ])
            }),
            _ => None,
        }
    }

    fn sum_of_products(
        &self,
        products: &[(Term<'g>, Term<'g>)],
        bits: u8,
    ) -> Option<Polynomial<'g>> {
        let mut sum = Polynomial::new();
        for &(a, b) in products {
            let (a, b) = (self.get(a), self.get(b));
            for ((a_factors, a_coefficient), (b_factors, b_coefficient)) in
                itertools::iproduct!(&a, &b)
            {
                let factors: Vec<_> = itertools::merge(a_factors, b_factors).copied().collect();
                if factors.len() > MAX_DEGREE || sum.len() > MAX_MONOMIALS {
                    return None;
                }
                let coefficient = sum.entry(factors).or_default();
                *coefficient = coefficient.wrapping_add(a_coefficient.wrapping_mul(*b_coefficient))
                    & mask(bits);
            }
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Some(sum)
    }
}
