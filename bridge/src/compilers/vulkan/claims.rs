//! The sizes and the modes in which a device can be tested.

use super::protocol::{Claims, Device};
use crate::compilers::Setting;
use crate::compilers::language::{denormals, toward_zero};
use foldproof_ir::bits::Sizes;
use foldproof_ir::{Features, Format};
use itertools::Itertools;

fn usable(device: &Device) -> impl Iterator<Item = (Format, Claims)> {
    Format::ALL.into_iter().zip(device.widths).filter(|(_, claims)| claims.is_usable)
}

pub fn sizes(device: &Device) -> Sizes {
    usable(device).map(|(format, _)| format.bits()).chain([1]).collect()
}

pub fn settings(device: &Device) -> Vec<Setting> {
    let is_apart = |a: Format, b: Format| {
        a != b && device.independence[usize::from(a == Format::F32 || b == Format::F32)]
    };
    let declaring = |flushes: bool| {
        let claims = |claims: Claims| {
            if flushes { claims.flushes_denormals } else { claims.keeps_denormals }
        };
        denormals(|format| {
            usable(device)
                .all(|(other, own)| is_apart(format, other) || claims(own))
                .then_some(flushes)
        })
    };
    let modes = [denormals(|_| None), declaring(false), declaring(true)].into_iter().unique();
    let has_nearest = usable(device).all(|(_, claims)| claims.rounds_to_nearest);
    let rounding = if has_nearest { Features::empty() } else { Features::ANY_ROUNDING };
    let truncating = usable(device)
        .all(|(_, claims)| claims.rounds_toward_zero)
        .then(|| toward_zero(declaring(false)));
    let kinds = [Features::empty()]
        .into_iter()
        .chain(device.has_float_controls2.then_some(Features::FLOAT_CONTROLS2));
    let settings = modes.chain(truncating).cartesian_product(kinds);
    settings
        .map(|(controls, kind)| Setting { controls, features: kind | rounding, chip: None })
        .collect()
}
