//! Instructions that take vectors, structs and arrays apart, or put them together.

use super::read::Reader;
use super::tokens::Cursor;
use super::types::Type;
use crate::lift::{Result, Scalars, unsupported};
use foldproof_ir::program::Operand;

impl<'t> Reader<'t> {
    pub(super) fn member(&mut self, cursor: &mut Cursor<'t>) -> Result<Scalars> {
        let (ty, mut whole) = self.typed_value(cursor)?;
        let inserted = Type::starts(cursor.peek()).then(|| self.typed_value(cursor)).transpose()?;
        let (mut part, mut start) = (&ty, 0);
        while cursor.peek().starts_with(|c: char| c.is_ascii_digit()) {
            let (member, offset) = part.member(cursor.number()?)?;
            (part, start) = (member, start + offset);
            cursor.eat(",");
        }
        let place = &mut whole[start..start + part.scalars().len()];
        match inserted {
            None => return Ok((*place).into()),
            Some((ty, value)) if ty == *part => place.copy_from_slice(&value),
            Some(_) => return unsupported("a member of another type"),
        }
        Ok(whole)
    }

    pub(super) fn element(&mut self, name: &str, cursor: &mut Cursor<'t>) -> Result<Scalars> {
        let ((ty, mut vector), (_, second)) =
            (self.typed_value(cursor)?, self.typed_value(cursor)?);
        let indices =
            if name == "extractelement" { second.clone() } else { self.typed_value(cursor)?.1 };
        let position = |index: &Operand| index.constant().map(|index| index as usize);
        match (name, indices.first().and_then(position), second.first()) {
            ("shufflevector", ..) => {
                let (both, bits) = ([vector, second].concat(), ty.bits()?);
                let picked = |index| position(index).and_then(|index| both.get(index).copied());
                Ok(indices
                    .iter()
                    .map(|index| picked(index).unwrap_or_else(|| self.lifter.undefined(bits)))
                    .collect())
            }
            ("extractelement", Some(index), _) if index < vector.len() => {
                Ok(vector[index..=index].into())
            }
            (_, Some(index), Some(&element)) if index < vector.len() => {
                vector[index] = element;
                Ok(vector)
            }
            _ => unsupported(format!("`{name}` with an index that is no constant in range")),
        }
    }
}
