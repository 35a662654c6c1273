//! What a guard needs to say what a compiler's own C code says. That code runs on the host, where
//! the shader's float mode has no effect.

use super::Flushing;
use super::table::{Binary, Table};
use crate::term::Rounding;

pub(super) fn define(table: &mut Table) {
    table.scalar("bit_size", "uint -> uint32", |[a]| a.graph().constant(a.bits().into(), 32));

    table
        .scalar("host_f2f64", "float -> float64", |[a]| a.convert(64, Rounding::NearestEven))
        .flushes(Flushing::Never);
    table.scalar("host_fneg", "float64 -> float64", |[a]| a.fneg()).flushes(Flushing::Never);
    table.scalar("host_fabs", "float64 -> float64", |[a]| a.fabs()).flushes(Flushing::Never);
    let binaries: [(&str, &str, Binary); 7] = [
        ("host_fadd", "float64", |a, b| a.fadd(b)),
        ("host_fsub", "float64", |a, b| a.fsub(b)),
        ("host_fmul", "float64", |a, b| a.fmul(b)),
        ("host_fdiv", "float64", |a, b| a.fdiv(b)),
        ("host_feq", "bool1", |a, b| a.feq(b)),
        ("host_flt", "bool1", |a, b| a.flt(b)),
        ("host_fge", "bool1", |a, b| a.fge(b)),
    ];
    for (name, result, body) in binaries {
        table
            .scalar(name, &format!("float64 float64 -> {result}"), move |[a, b]| body(a, b))
            .always_rounds(Rounding::NearestEven)
            .flushes(Flushing::Never);
    }
}
