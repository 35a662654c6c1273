//! Memory, of which only whole `alloca`s are loaded and stored.

use super::read::Reader;
use super::tokens::Cursor;
use super::types::Type;
use crate::lift::{Result, Scalars, Unsupported, constant};

impl<'t> Reader<'t> {
    /// The first `alloca` that the rest of a line names.
    pub(super) fn slot_in(&self, cursor: Cursor<'t>) -> Option<&'t str> {
        cursor.rest().find(|word| self.slots.contains_key(word))
    }

    /// Leaves an `alloca` as it is when its lifetime starts or has ended.
    pub(super) fn forget(&mut self, slot: &str) -> Result<Scalars> {
        for (variable, bits) in self.slots[slot].clone() {
            let any = self.undef(bits)?;
            self.lifter.store(variable, any);
        }
        Ok(Scalars::new())
    }

    pub(super) fn memory(
        &mut self,
        name: &str,
        result: &'t str,
        cursor: &mut Cursor<'t>,
    ) -> Result<Scalars> {
        let ty = Type::parse(cursor)?;
        let sizes = ty.scalars().into_iter().map(|(bits, _)| bits);
        if name == "alloca" {
            let slot =
                sizes.map(|bits| (self.lifter.variable(constant(0, bits), false), bits)).collect();
            self.slots.insert(result, slot);
            return self.forget(result);
        }
        let stored = (name == "store").then(|| self.value(cursor, &ty)).transpose()?;
        cursor.expect(",")?;
        Type::parse(cursor)?;
        let slot = self
            .slots
            .get(cursor.next())
            .filter(|slot| slot.iter().map(|scalar| scalar.1).eq(sizes));
        let slot = slot.ok_or_else(|| {
            Unsupported(format!("a `{name}` of something other than a whole `alloca`"))
        })?;
        let Some(stored) = stored else {
            return Ok(slot
                .iter()
                .map(|&(variable, bits)| self.lifter.load(variable, bits))
                .collect());
        };
        slot.iter()
            .zip(stored)
            .for_each(|(&(variable, _), value)| self.lifter.store(variable, value));
        Ok(Scalars::new())
    }
}
