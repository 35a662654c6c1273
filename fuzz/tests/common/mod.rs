use foldproof_fuzz::Subject;
use foldproof_ir::case::Case;
use foldproof_ir::syntax;

pub fn case(text: &str) -> Case {
    syntax::parse_cases(text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}")).remove(0)
}

/// The algebraic pass, with its built-in rules if `rules` is empty.
pub fn with_rules(rules: &str) -> Subject {
    let rules = (!rules.is_empty()).then(|| syntax::parse_rules(rules).unwrap().into());
    Subject::named("algebraic").unwrap().with_rules(rules).unwrap()
}
