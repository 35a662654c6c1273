//! Which rules the pass can apply, and which of them need licences that they do not state.

use foldproof_ir::condition::Meaning;
use foldproof_ir::{Opcode, Rule};

/// Whether the rule has a `~`, or may count on a medium-precision narrowing being skipped.
pub fn is_relaxed(rule: &Rule) -> bool {
    rule.is_inexact() || rule.without_medium_precision().is_some()
}

/// Why the pass can never apply a rule, if that is so.
pub fn obstacle(rule: &Rule) -> Option<String> {
    let conditions = rule.source.walk().flat_map(|expr| &expr.conditions);
    let unknowable = conditions.filter(|condition| {
        use Meaning::*;
        condition.narrows_use()
            || matches!(
                condition.meaning,
                NoSignedWrap | NoUnsignedWrap | Float(_) | Flushed | ZeroComponent(_)
            )
    });
    let mut names = unknowable
        .map(|condition| condition.name)
        .chain(rule.unread_conditions.iter().map(String::as_str));
    let mut parts = rule.source.walk().chain(rule.target.walk());
    let is_odd = |width: usize| width > 1 && Opcode::vector(width as u8).is_none();
    let root = rule.source.operation()?.opcode;
    if is_relaxed(rule) && !rule.source.operations().any(|part| part.opcode.is_float()) {
        Some("it may be inexact, and has no float instruction to license that".into())
    } else if is_relaxed(rule) && root.is_gather() {
        Some("it is inexact, and copy propagation reads past its root".into())
    } else if parts.any(|part| is_odd(part.swizzle.len()) || is_odd(part.components.into())) {
        Some("no instruction builds a vector of that width".into())
    } else if !rule.source.swizzle.is_empty()
        || rule.source.walk().any(|expr| expr.swizzle.len() > 1)
    {
        Some("no instruction has the swizzle that it looks for".into())
    } else {
        names.next().map(|name| format!("the pass cannot establish `{name}`"))
    }
}
