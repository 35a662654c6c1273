//! Models of GLSL's built-in functions. A suffix on a name picks an overload, as in `min.i32`.
//!
//! Sampling, images, interpolation and derivatives are fixed functions of their operands, chosen so
//! that narrowing any operand or the result can show.

use super::cases::starts_callee;
use super::programs::FunctionReader;
use super::shaders::Declared;
use super::tokens::Cursor;
use super::{Error, suggest};
use crate::program::{Problem, Site};
use crate::shader::Effect;
use crate::{Function, Mode};
use std::sync::LazyLock;

/// Built-ins that are one instruction: name, parameter types, result type, and opcode.
const ONE_INSTRUCTION: &str = "
    min f32 f32 f32 fmin, min.i32 i32 i32 i32 imin, min.u32 u32 u32 u32 umin,
    min.f32x2 f32x2 f32x2 f32x2 fmin,
    max f32 f32 f32 fmax, max.i32 i32 i32 i32 imax, max.u32 u32 u32 u32 umax,
    max.f32x2 f32x2 f32x2 f32x2 fmax,
    abs f32 f32 fabs, abs.i32 i32 i32 iabs, floor f32 f32 ffloor, fract f32 f32 ffract,
    sqrt f32 f32 fsqrt, exp2 f32 f32 fexp2, mix f32 f32 f32 f32 flrp,
    dot.f32x2 f32x2 f32x2 f32 fdot2, dot.f32x3 f32x3 f32x3 f32 fdot3,
    floatBitsToInt f32 i32 mov, floatBitsToUint f32 u32 mov,
    intBitsToFloat i32 f32 mov, uintBitsToFloat u32 f32 mov,
    bitfieldReverse u32 u32 bitfield_reverse, ldexp f32 i32 f32 ldexp,
    unpackUnorm2x16 u32 f32x2 unpack_unorm_2x16, unpackSnorm2x16 u32 f32x2 unpack_snorm_2x16,
    packUnorm2x16 f32x2 u32 pack_unorm_2x16, packSnorm2x16 f32x2 u32 pack_snorm_2x16,
    packHalf2x16 f32x2 u32 pack_half_2x16,
    packUnorm4x8 f32x4 u32 pack_unorm_4x8, packSnorm4x8 f32x4 u32 pack_snorm_4x8,
    bitCount u32 i32 bit_count, findLSB u32 i32 find_lsb, findMSB u32 i32 ufind_msb,
    unpackHalf2x16 u32 f32x2 unpack_half_2x16,
    unpackUnorm4x8 u32 f32x4 unpack_unorm_4x8, unpackSnorm4x8 u32 f32x4 unpack_snorm_4x8,
    bitfieldExtract u32 i32 i32 u32 ubfe";

fn one_instruction(row: &str) -> String {
    let words: Vec<_> = row.split_whitespace().collect();
    let [name, parameters @ .., result, opcode] = words.as_slice() else {
        unreachable!("a row has a name, a result and an opcode");
    };
    let each = |text: fn(char, &str) -> String| {
        ('a'..).zip(parameters).map(|(name, ty)| text(name, ty)).collect::<String>()
    };
    format!(
        "builtin {name}({}result $r:{result}) {{\n{}%r:{result} = {opcode} {}\nstore $r, %r\nreturn }}\n",
        each(|name, ty| format!("in ${name}:{ty}, ")),
        each(|name, ty| format!("%{name}:{ty} = load ${name}\n")),
        each(|name, _| format!("%{name}, ")).trim_end_matches(", "),
    )
}

static LIBRARY: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let text: String = ONE_INSTRUCTION.split(',').map(one_instruction).collect();
    parse(&(text + include_str!("library.ssa"))).unwrap_or_else(|errors| panic!("{errors:?}"))
});

/// The model of this name, with any overload's suffix. It has the default mode.
pub fn built_in(name: &str) -> Option<&'static Function> {
    LIBRARY.iter().find(|function| function.name == name)
}

impl Function {
    /// Adds each built-in that is called but not defined.
    pub fn import_built_ins(&mut self) {
        let mut next = 0;
        while next <= self.callees.len() {
            let called: Vec<_> = self.body(next).function.called().cloned().collect();
            for name in called {
                self.callees
                    .extend(built_in(&name).filter(|_| self.callee(&name).is_none()).cloned());
            }
            next += 1;
        }
        self.set_environment(self.mode, self.features);
    }
}

/// The end of the complaint, if the problem is a call of something that is not defined.
pub(super) fn hint(entry: &Function, problem: &Problem) -> Option<String> {
    let mut instructions = entry.body(problem.body).function.instructions();
    let call = instructions.find(|call| problem.site == Site::Definition(call.result))?;
    let Effect::Call { callee, .. } = call.effect.as_deref()? else { return None };
    let known = entry.callees.iter().chain(&*LIBRARY).map(|function| function.name.as_str());
    entry.callee(callee).is_none().then(|| suggest(callee, known))
}

/// Reads callees that have no entry, without checking them.
fn parse(text: &str) -> Result<Vec<Function>, Vec<Error>> {
    let (mut cursor, mut functions) = (Cursor::new(text).map_err(|error| vec![error])?, Vec::new());
    while !cursor.is_done() {
        let role = starts_callee(&cursor).ok_or_else(|| cursor.expected("a built-in"))?;
        cursor.advance();
        functions.push(
            FunctionReader::read(&mut cursor, role, Mode::default(), Declared::default())?.function,
        );
    }
    Ok(functions)
}
