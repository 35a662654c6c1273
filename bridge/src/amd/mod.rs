//! Straight-line AMD assembly for GFX9 to GFX11, as LLVM prints it. It is read for one lane.

mod abi;
mod cells;
mod instructions;
mod meanings;
mod memory;
mod operands;
mod syntax;

use crate::lift::listing::{self, MAX_ERRORS};
use crate::lift::{Line, Result, Unsupported};
pub use abi::Interface;
use foldproof_ir::Opcode;
use foldproof_ir::syntax::Error;

/// A listing may repeat a line until it has this many.
const MAX_REPEATED_LINES: usize = 1 << 20;

/// The instructions of one function or shader.
#[derive(Clone, Debug)]
pub struct Code<'t> {
    /// Its label, without quotes.
    pub name: &'t str,
    file: &'t str,
    /// The number of the label's line.
    start: u32,
    /// 9 for GFX9, if the text says.
    generation: Option<u32>,
    lines: Vec<Line<'t>>,
}

/// 10 for `gfx1030`.
pub(crate) fn generation(chip: &str) -> Option<u32> {
    let name = chip.strip_prefix("gfx")?.split([':', '"', '+']).next()?;
    name.split_once('-')
        .map_or(name.get(..name.len().checked_sub(2)?), |generic| Some(generic.0))?
        .parse()
        .ok()
}

/// Whether the hardware computes an opcode without approximations, which are not read.
pub(crate) fn is_exact(opcode: Opcode) -> bool {
    !["fdiv", "fsqrt", "udiv", "idiv", "umod"].contains(&opcode.name.as_str())
}

/// Without their comments, or the metadata, which is YAML.
fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut is_metadata = false;
    listing::lines(text).filter_map(move |line| {
        let text = line.text.split(';').next()?.split("//").next()?.trim_end();
        match text {
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" => is_metadata = true,
            ".end_amdgpu_metadata" | ".end_amdgpu_pal_metadata" => is_metadata = false,
            _ => {}
        }
        (!text.is_empty() && !is_metadata).then_some(Line { text, ..line })
    })
}

/// Whether a line has an instruction other than padding, perhaps after a label.
fn is_code(line: &Line) -> bool {
    let mut words = line.text.split_whitespace().skip_while(|word| word.ends_with(':'));
    let mnemonic = words.next().unwrap_or_default();
    matches!(mnemonic.as_bytes(), [b's' | b'v' | b'S' | b'V', b'_', ..])
        && !matches!(mnemonic, "s_nop" | "s_code_end")
}

/// Each label that instructions follow, but for local ones. `file` is the text's name in messages.
pub fn functions<'t>(file: &'t str, text: &'t str) -> Result<Vec<Code<'t>>, Vec<Error>> {
    listing::check_length(text)?;
    let target = lines(text)
        .map(|line| line.text)
        .find(|line| line.starts_with(".amd_amdgpu_isa") || line.starts_with(".amdgcn_target"));
    let generation = target.and_then(|line| generation(&line[line.find("gfx")?..]));
    let (mut functions, mut errors, mut is_reached) = (Vec::<Code>::new(), Vec::new(), false);
    for line in lines(text) {
        let label = line.text.strip_suffix(':');
        if label.is_none() && !is_reached && is_code(&line) && errors.len() < MAX_ERRORS {
            errors.push(line.error(text, "this code needs a label on a line of its own before it"));
        }
        match (label, functions.last_mut()) {
            (Some(label), _) if label.starts_with('.') || label.ends_with("$local") => {}
            (Some(label), _) => {
                listing::check_functions(functions.len(), line, text)?;
                let (name, start) = (label.trim_matches('"'), line.number);
                functions.push(Code { name, file, start, generation, lines: Vec::new() })
            }
            (None, Some(code)) => code.lines.push(line),
            (None, None) => {}
        }
        let ends = line.text.starts_with("s_setpc_b64") || line.text.starts_with("s_endpgm");
        is_reached =
            !ends && (is_reached || is_code(&line) || label.is_some() && !functions.is_empty());
    }
    functions.retain(|code| code.lines.iter().any(is_code));
    if errors.is_empty() { Ok(functions) } else { Err(errors) }
}

impl<'t> Code<'t> {
    /// RADV's listing of one shader, which has each instruction's encoding in a comment.
    pub(crate) fn shader(text: &'t str, generation: u32) -> Code<'t> {
        let mut lines = Vec::new();
        for line in listing::lines(text).filter(|line| !line.text.ends_with(':')) {
            let repeats = line
                .text
                .strip_prefix("(then repeated ")
                .and_then(|rest| rest.split(' ').next()?.parse().ok());
            match (repeats, lines.last()) {
                (Some(count), Some(&last))
                    if count <= MAX_REPEATED_LINES.saturating_sub(lines.len()) =>
                {
                    lines.extend(std::iter::repeat_n(last, count))
                }
                (Some(_), None) => {}
                _ => lines.push(line),
            }
        }
        Code { name: "main", file: "", start: 1, generation: Some(generation), lines }
    }

    fn generation(&self) -> Result<u32> {
        match self.generation {
            Some(known @ 9..=11) => Ok(known),
            Some(_) => Err(Unsupported(
                "code for a chip that the compiler does not know, or not of GFX9 to GFX11".into(),
            )),
            None => Err(Unsupported("assembly with no `.amdgcn_target` to name its chip".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a listing leaves in `v0`.
    fn lifted(listing: &str) -> String {
        let (text, model) = (
            format!("{listing}\ns_setpc_b64 s[30:31]"),
            Code::shader("v_not_b32 v0, v0\ns_setpc_b64 s[30:31]", 10),
        );
        Code::shader(&text, 10).lift(Interface::Like(&model)).unwrap().function.to_string()
    }

    fn shader(listing: &str) -> Result<()> {
        let interface = Interface::Shader { inputs: &[], outputs: &[], mode: Default::default() };
        Code::shader(&format!("{listing}\ns_endpgm"), 10)
            .lift(interface)
            .map(drop)
            .map_err(Into::into)
    }

    #[test]
    fn a_huge_count_or_offset_is_refused() {
        assert!(shader("v_not_b32 v0, v0\n(then repeated 99999999999999 times)").is_err());
        assert!(shader("buffer_load_dword v1, v0, s[0:3], 2 offset:18446744073709551615").is_err());
    }

    #[test]
    fn a_long_chain_of_sums_is_an_address() {
        let sums = "v_add_nc_u32 v0, v0, v0\n(then repeated 50000 times)";
        assert_eq!(shader(&format!("{sums}\nbuffer_load_dword v1, v0, s[0:3], 0 offen")), Ok(()));
    }

    #[test]
    fn the_encoding_says_what_the_disassembler_leaves_out() {
        let pairs = [
            ("v_min_i16 v0, v1, v2 ; d70c1000 00020501", "v_min_i16 v0, v1, v2 op_sel:[0,1,0]"),
            (
                "v_fma_mix_f32 v0, v1, 0, v2 ; cc200000 0409ff01 3e800000",
                "v_fma_mix_f32 v0, v1, 0x3e800000, v2",
            ),
            ("v_not_b32 v0, v0\n(then repeated 1 times)", "v_not_b32 v0, v0\nv_not_b32 v0, v0"),
        ];
        for (listed, meant) in pairs {
            assert_eq!(lifted(listed), lifted(meant));
            assert_ne!(lifted(listed), lifted(listed.split([';', '(']).next().unwrap()));
        }
    }
}
