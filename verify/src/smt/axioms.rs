//! What is known of the transcendentals over the reals.
//!
//! Each application becomes a variable, and the axioms are stated for just the arguments that
//! occur. They are all true of the real functions, so they can only leave models in, never take one
//! away.

use super::writer::Writer;
use foldproof_ir::term::{Angle, Transcendental};
use itertools::{Itertools, iproduct};

/// The largest whole factor of an exponent for which the power is spelled out.
const MAX_POWER: f64 = 16.0;

/// If `exists`, then `power` is 2 to the `exponent`.
struct Point {
    exponent: String,
    power: String,
    exists: String,
}

#[derive(Default)]
pub struct Axioms {
    /// One for each `exp2`, and one, read backwards, for each `log2`.
    points: Vec<Point>,
    /// Each argument of a sine or cosine, with both.
    angles: Vec<(Angle, String, [String; 2])>,
    /// The whole numbers by which one exponent may be a multiple of another.
    factors: Vec<u32>,
}

impl Axioms {
    pub fn are_needed(&self) -> bool {
        !self.points.is_empty() || !self.angles.is_empty()
    }

    /// Notes a number that the formula has, which may relate two exponents.
    pub fn note(&mut self, number: f64) {
        let whole = [number.abs(), number.abs().recip()].into_iter();
        let whole =
            whole.filter(|factor| factor.fract() == 0.0 && (2.0..=MAX_POWER).contains(factor));
        self.factors.extend(whole.map(|factor| factor as u32));
    }

    /// The function's value, which means nothing outside its domain.
    pub fn apply(
        &mut self,
        function: Transcendental,
        args: &[String],
        writer: &mut Writer,
    ) -> String {
        let a = &args[0];
        match function {
            Transcendental::Exp2 => {
                let power = writer.helper("Real");
                self.points.push(Point {
                    exponent: a.clone(),
                    power: power.clone(),
                    exists: "true".into(),
                });
                power
            }
            Transcendental::Log2 => {
                if let Some(known) = self.points.iter().find(|point| point.power == *a) {
                    return known.exponent.clone();
                }
                let exponent = writer.helper("Real");
                self.points.push(Point {
                    exponent: exponent.clone(),
                    power: a.clone(),
                    exists: format!("(> {a} 0.0)"),
                });
                exponent
            }
            Transcendental::Pow => {
                let logarithm = self.apply(Transcendental::Log2, args, writer);
                let power = self.apply(
                    Transcendental::Exp2,
                    &[format!("(* {logarithm} {})", args[1])],
                    writer,
                );
                // A guard, or a target that is taken as it comes, may leave the domain.
                let outside = writer.helper("Real");
                format!(
                    "(ite (> {a} 0.0) {power} (ite (and (= {a} 0.0) (> {} 0.0)) 0.0 {outside}))",
                    args[1]
                )
            }
            Transcendental::Sin(unit) | Transcendental::Cos(unit) => {
                let values = [(); 2].map(|()| writer.helper("Real"));
                self.angles.push((unit, a.clone(), values.clone()));
                values[usize::from(function == Transcendental::Cos(unit))].clone()
            }
        }
    }

    pub fn state(mut self, writer: &mut Writer) {
        if !self.points.is_empty() {
            let [exponent, power, exists] = ["1.0", "2.0", "true"].map(String::from);
            self.points.push(Point { exponent, power, exists });
        }
        self.exponentials().chain(self.circle()).for_each(|axiom| writer.constrain(&axiom));
    }

    fn exponentials(&self) -> impl Iterator<Item = String> {
        let given = |points: &[&Point], fact| {
            format!("(=> (and true {}) {fact})", points.iter().map(|point| &point.exists).join(" "))
        };
        let single = self.points.iter().map(move |p @ Point { exponent: x, power: e, .. }| {
            let order = format!("(= (< {x} 0.0) (< {e} 1.0)) (= (= {x} 0.0) (= {e} 1.0))");
            given(&[p], format!("(and (> {e} 0.0) {order})"))
        });
        let pairs = || self.points.iter().permutations(2).map(|pair| (pair[0], pair[1]));
        let order = pairs().map(move |(p, q)| {
            given(
                &[p, q],
                format!("(= (< {} {}) (< {} {}))", p.exponent, q.exponent, p.power, q.power),
            )
        });
        let factors = [1].into_iter().chain(self.factors.iter().copied()).unique().collect_vec();
        let multiples = iproduct!(pairs(), factors).map(move |((p, q), factor)| {
            let multiple = format!("(* {factor}.0 {})", q.exponent);
            let power = format!(" {}", q.power).repeat(factor as usize);
            let (x, e) = (&p.exponent, &p.power);
            let positive = format!("(= (= {x} {multiple}) (= {e} (* 1.0{power})))");
            let negative = format!("(= (= {x} (- {multiple})) (= (* {e}{power}) 1.0))");
            given(&[p, q], format!("(and {positive} {negative})"))
        });
        let sums = self
            .points
            .iter()
            .tuple_combinations()
            .flat_map(|(p, q, r)| [[p, q, r], [q, r, p], [r, p, q]]);
        let sums = sums.map(move |[p, q, r]| {
            given(
                &[p, q, r],
                format!(
                    "(= (= {} (+ {} {})) (= {} (* {} {})))",
                    p.exponent, q.exponent, r.exponent, p.power, q.power, r.power
                ),
            )
        });
        single.chain(order).chain(multiples).chain(sums)
    }

    fn circle(&self) -> impl Iterator<Item = String> {
        let on_it = self
            .angles
            .iter()
            .map(|(.., [sin, cos])| format!("(= (+ (* {sin} {sin}) (* {cos} {cos})) 1.0)"));
        let pairs = self
            .angles
            .iter()
            .tuple_combinations()
            .filter(|(a, b): &(&(Angle, _, _), &(Angle, _, _))| a.0 == b.0);
        let symmetries = pairs.map(|((_, x, [sin_x, cos_x]), (_, y, [sin_y, cos_y]))| {
            let same = format!("(=> (= {x} {y}) (and (= {sin_x} {sin_y}) (= {cos_x} {cos_y})))");
            format!("{same} (=> (= {x} (- {y})) (and (= {sin_x} (- {sin_y})) (= {cos_x} {cos_y})))")
        });
        on_it.chain(symmetries)
    }
}
