//! The hash-consed term graph that every opcode expands into.
//!
//! Terms are total functions on bits: undefined results, NaN payloads and licences are spelled out
//! as further terms by [`crate::lower`]. The interpreter and the SMT encoder implement [`Prim`] and
//! nothing else.

mod build;
mod prim;

pub use build::Operand;
pub use prim::{Angle, Direction, FloatOp, Prim, Rounding, Transcendental};

use crate::bits;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    prim: Prim,
    bits: u8,
    arity: u8,
    args: [u32; 3],
}

/// An append-only store of terms, in which equal terms are one node.
#[derive(Default)]
pub struct Graph {
    nodes: RefCell<Vec<Node>>,
    index: RefCell<FxHashMap<Node, u32>>,
    variables: Cell<u32>,
}

/// A node of a [`Graph`]. Terms are ordered by age, so operands sort before their users.
#[derive(Clone, Copy)]
pub struct Term<'g> {
    graph: &'g Graph,
    id: u32,
}

/// A primitive's operands, of which there are at most three.
pub type Args<'g> = SmallVec<[Term<'g>; 3]>;

impl Graph {
    /// A constant, cut to its size.
    pub fn constant(&self, value: u64, bits: u8) -> Term<'_> {
        self.intern(Prim::Const(value & bits::mask(bits)), bits, &[])
    }

    /// A 1-bit constant.
    pub fn boolean(&self, value: bool) -> Term<'_> {
        self.constant(value.into(), 1)
    }

    /// A variable that differs from every other.
    pub fn variable(&self, bits: u8) -> Term<'_> {
        self.intern(Prim::Var(self.variables.replace(self.variables.get() + 1)), bits, &[])
    }

    /// The conjunction of 1-bit terms; true if there are none.
    pub fn all<'g>(&'g self, terms: impl IntoIterator<Item = Term<'g>>) -> Term<'g> {
        terms.into_iter().fold(self.boolean(true), |all, term| all & term)
    }

    /// The disjunction of 1-bit terms; false if there are none.
    pub fn any<'g>(&'g self, terms: impl IntoIterator<Item = Term<'g>>) -> Term<'g> {
        terms.into_iter().fold(self.boolean(false), |any, term| any | term)
    }

    /// Applies a primitive. Only the identities that make unused bookkeeping vanish are folded
    /// here, so that what reaches a solver unsimplified is still the direct encoding.
    pub fn apply<'g>(&'g self, prim: Prim, bits: u8, args: &[Term<'g>]) -> Term<'g> {
        let mut args = Args::from_slice(args);
        if prim.is_commutative() && args[0] > args[1] {
            args.swap(0, 1);
        }
        self.identity(prim, bits, &args).unwrap_or_else(|| self.intern(prim, bits, &args))
    }

    fn identity<'g>(&'g self, prim: Prim, bits: u8, args: &[Term<'g>]) -> Option<Term<'g>> {
        let ones = bits::mask(bits);
        match (prim, args) {
            (Prim::Not, &[a]) => match a.prim() {
                Prim::Const(value) => Some(self.constant(!value, bits)),
                Prim::Not => Some(a.arg(0)),
                _ => None,
            },
            (Prim::And | Prim::Or, &[a, b]) => {
                let (neutral, absorbing) = if prim == Prim::And { (ones, 0) } else { (0, ones) };
                [(a, b), (b, a)].into_iter().find_map(|(a, b)| {
                    let complements = a.prim() == Prim::Not && a.arg(0) == b;
                    if complements || a.is(absorbing) {
                        return Some(self.constant(absorbing, bits));
                    }
                    (a == b || a.is(neutral)).then_some(b)
                })
            }
            (Prim::Eq, &[a, b]) if a == b => Some(self.boolean(true)),
            (Prim::Select, &[condition, a, b]) => match condition.value() {
                Some(picked) => Some(if picked == 1 { a } else { b }),
                None => (a == b).then_some(a),
            },
            (Prim::Resize | Prim::SignExtend, &[a]) if a.bits() == bits => Some(a),
            (Prim::SignExtend, &[a]) if a.bits() > bits => Some(a.resize(bits)),
            (Prim::Float(FloatOp::Convert, _), &[a]) if a.bits() == bits => Some(a),
            _ => None,
        }
    }

    fn intern<'g>(&'g self, prim: Prim, bits: u8, args: &[Term<'g>]) -> Term<'g> {
        let ids = std::array::from_fn(|i| args.get(i).map_or(0, |arg| arg.id));
        let node = Node { prim, bits, arity: args.len() as u8, args: ids };
        let id = *self.index.borrow_mut().entry(node).or_insert_with(|| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(node);
            nodes.len() as u32 - 1
        });
        Term { graph: self, id }
    }
}

impl<'g> Term<'g> {
    fn node(self) -> Node {
        self.graph.nodes.borrow()[self.id as usize]
    }

    /// The graph that holds the term. Terms of different graphs must not be mixed.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// What the term does with its operands.
    pub fn prim(self) -> Prim {
        self.node().prim
    }

    /// The size of the term's value.
    pub fn bits(self) -> u8 {
        self.node().bits
    }

    /// One operand. The index is not checked against the primitive's arity.
    pub fn arg(self, index: usize) -> Term<'g> {
        Term { graph: self.graph, id: self.node().args[index] }
    }

    /// The first two of a commutative primitive's are oldest first, however they were given.
    pub fn args(self) -> Args<'g> {
        let node = self.node();
        node.args[..node.arity.into()].iter().map(|&id| Term { graph: self.graph, id }).collect()
    }

    /// The term's value, if it is a constant.
    pub fn value(self) -> Option<u64> {
        match self.prim() {
            Prim::Const(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the term is this constant.
    pub fn is(self, value: u64) -> bool {
        self.value() == Some(value)
    }

    /// Whether [`Graph::variable`] made it.
    pub fn is_variable(self) -> bool {
        matches!(self.prim(), Prim::Var(_))
    }

    /// The same primitive on other operands.
    pub fn with_args(self, args: &[Term<'g>]) -> Term<'g> {
        self.graph.apply(self.prim(), self.bits(), args)
    }

    /// The variables that the term depends on, oldest first.
    pub fn variables(self) -> Vec<Term<'g>> {
        reachable(&[self]).into_iter().filter(|term| term.is_variable()).collect()
    }

    /// The term with some of its subterms replaced.
    pub fn substitute(self, replacement: impl Fn(Term<'g>) -> Option<Term<'g>>) -> Term<'g> {
        fold(&[self], |term, args| replacement(term).unwrap_or_else(|| term.with_args(args)))[0]
    }
}

/// Every term that the roots depend on, operands before their users.
pub fn reachable<'g>(roots: &[Term<'g>]) -> Vec<Term<'g>> {
    let mut seen = FxHashSet::default();
    let mut pending = roots.to_vec();
    let mut terms = Vec::new();
    while let Some(term) = pending.pop() {
        if seen.insert(term.id) {
            terms.push(term);
            pending.extend(term.args());
        }
    }
    terms.sort_unstable();
    terms
}

/// Computes something for each root from the same for its operands, visiting each term once.
pub fn fold<'g, T: Clone>(
    roots: &[Term<'g>],
    mut visit: impl FnMut(Term<'g>, &[T]) -> T,
) -> Vec<T> {
    let terms = reachable(roots);
    let position = |term: &Term| terms.partition_point(|earlier| earlier.id < term.id);
    let mut results: Vec<T> = Vec::with_capacity(terms.len());
    for &term in &terms {
        let args: SmallVec<[T; 3]> =
            term.args().iter().map(|arg| results[position(arg)].clone()).collect();
        results.push(visit(term, &args));
    }
    roots.iter().map(|root| results[position(root)].clone()).collect()
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl PartialOrd for Term<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Term<'_> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.id.cmp(&other.id)
    }
}

impl std::fmt::Debug for Term<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut tuple = f.debug_tuple(&format!("{:x?}:{}", self.prim(), self.bits()));
        self.args().iter().fold(&mut tuple, |tuple, arg| tuple.field(arg)).finish()
    }
}
