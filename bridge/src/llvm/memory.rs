//! Memory, of which only whole `alloca`s are loaded and stored.

use super::read::{Reader, Slot};
use super::tokens::Cursor;
use super::types::Type;
use crate::lift::{Result, Scalars, Unsupported, constant, unsupported};
use itertools::Itertools;

fn stated_alignment(cursor: Cursor) -> Option<u64> {
    cursor.rest().skip_while(|&word| word != "align").nth(1)?.parse().ok()
}

impl<'t> Reader<'t> {
    /// The first `alloca` that the rest of a line names.
    pub(super) fn slot_in(&self, cursor: Cursor<'t>) -> Option<&'t str> {
        cursor.rest().find(|word| self.slots.contains_key(word))
    }

    /// An `alloca` whose lifetime starts anywhere is dead until then.
    pub(super) fn mark_lifetime(&mut self, slot: &str, starts: bool) -> Result<()> {
        if let Some(is_dead) = self.slots[slot].is_dead {
            self.lifter.store(is_dead, constant((!starts).into(), 1));
            if starts {
                self.lifter.start_with(is_dead, constant(1, 1));
            }
        }
        if starts { self.forget(slot) } else { Ok(()) }
    }

    fn forget(&mut self, slot: &str) -> Result<()> {
        for (variable, bits) in self.slots[slot].scalars.clone() {
            let any = self.undef(bits)?;
            self.lifter.store(variable, any);
        }
        Ok(())
    }

    pub(super) fn allocate(&mut self, result: &'t str, cursor: &mut Cursor<'t>) -> Result<Scalars> {
        let ty = Type::parse(cursor)?;
        let sizes = ty.scalars().into_iter().map(|(bits, _)| bits).collect_vec();
        let least = sizes.first().map_or(1, |bits| bits.div_ceil(8).into());
        let mut variable = |bits| self.lifter.variable(constant(0, bits), false);
        let slot = Slot {
            ty,
            scalars: sizes.into_iter().map(|bits| (variable(bits), bits)).collect(),
            alignment: stated_alignment(*cursor).unwrap_or(least),
            is_dead: self.has_lifetimes.then(|| variable(1)),
        };
        self.slots.insert(result, slot);
        self.forget(result).map(|()| Scalars::new())
    }

    /// A `load` or a `store`.
    pub(super) fn access(&mut self, name: &str, cursor: &mut Cursor<'t>) -> Result<Scalars> {
        let ty = Type::parse(cursor)?;
        let stored = (name == "store").then(|| self.value(cursor, &ty)).transpose()?;
        cursor.expect(",")?;
        Type::parse(cursor)?;
        let slot = self.slots.get(cursor.next()).filter(|slot| slot.ty.is_laid_out_like(&ty));
        let slot = slot.ok_or_else(|| {
            Unsupported(format!("a `{name}` of something other than a whole `alloca`"))
        })?;
        if stated_alignment(*cursor) > Some(slot.alignment) {
            return unsupported(format!("a `{name}` with more alignment than its `alloca`"));
        }
        let is_dead = slot.is_dead.map(|variable| self.lifter.load(variable, 1));
        let Some(stored) = stored else {
            let load = |&(variable, bits)| {
                let value = self.lifter.load(variable, bits);
                is_dead.map_or(Ok(value), |is_dead| self.lifter.undefined_if(is_dead, value))
            };
            return slot.scalars.iter().map(load).collect();
        };
        is_dead.map(|is_dead| self.lifter.undefined_run_if(is_dead)).transpose()?;
        for (&(variable, _), value) in slot.scalars.iter().zip(stored) {
            self.lifter.store(variable, value);
        }
        Ok(Scalars::new())
    }
}
