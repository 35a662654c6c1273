//! The C expressions in which Mesa writes a rule's conditions.

/// Binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Far more than any real condition has. It bounds the depth of recursion.
const MAX_TOKENS: usize = 400;

pub(super) enum C<'t> {
    /// An identifier with any member accesses and plain indices, such as `a->bit_size`.
    Name(&'t str),
    Number(&'t str),
    Unary(&'t str, Box<C<'t>>),
    Cast(&'t str, Box<C<'t>>),
    Binary(&'t str, Box<[C<'t>; 2]>),
    /// `a ? b : c`.
    Choice(Box<[C<'t>; 3]>),
    Call(&'t str, Vec<C<'t>>),
}

impl<'t> C<'t> {
    pub fn parse(text: &'t str) -> Option<C<'t>> {
        let mut parser = Parser { tokens: tokens(text) };
        parser.tokens.reverse();
        if parser.tokens.len() > MAX_TOKENS {
            return None;
        }
        parser.expression().filter(|_| parser.tokens.is_empty())
    }

    /// Whether any name within passes the test. Those of functions and types do not count.
    pub fn mentions(&self, test: &impl Fn(&str) -> bool) -> bool {
        let operands: &[C] = match self {
            C::Name(name) => return test(name),
            C::Number(_) => &[],
            C::Unary(_, operand) | C::Cast(_, operand) => std::slice::from_ref(operand),
            C::Binary(_, operands) => &operands[..],
            C::Choice(operands) => &operands[..],
            C::Call(_, operands) => operands,
        };
        operands.iter().any(|operand| operand.mentions(test))
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.[]".contains(c)
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}

fn word_length(text: &str) -> usize {
    let length = text.find(|c| !is_word_character(c)).unwrap_or(text.len());
    let (word, rest) = text.split_at(length);
    let has_exponent = is_number(word) && !word.contains(['x', 'X']) && word.ends_with(['e', 'E']);
    let joint = match rest {
        _ if length == 0 => return 0,
        _ if rest.starts_with("->") => 2,
        _ if has_exponent && rest.starts_with(['+', '-']) => 1,
        _ => return length,
    };
    length + joint + word_length(&rest[joint..])
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let mut pairs = LEVELS.into_iter().flatten().filter(|operator| operator.len() == 2);
        let length = match word_length(rest) {
            0 if pairs.any(|operator| rest.starts_with(operator)) => 2,
            0 => first.len_utf8(),
            length => length,
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

struct Parser<'t> {
    /// Those still to be read, last first.
    tokens: Vec<&'t str>,
}

impl<'t> Parser<'t> {
    fn eat(&mut self, options: &[&str]) -> Option<&'t str> {
        self.tokens.pop_if(|token| options.contains(token))
    }

    fn expression(&mut self) -> Option<C<'t>> {
        let test = self.binary(0)?;
        if self.eat(&["?"]).is_none() {
            return Some(test);
        }
        let then = self.expression()?;
        self.eat(&[":"])?;
        Some(C::Choice(Box::new([test, then, self.expression()?])))
    }

    /// An expression whose operators are of this level or tighter.
    fn binary(&mut self, loosest: usize) -> Option<C<'t>> {
        let mut left = self.unary()?;
        while let Some((level, operator)) =
            (loosest..LEVELS.len()).find_map(|level| Some((level, self.eat(LEVELS[level])?)))
        {
            left = C::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<C<'t>> {
        let is_type = |name: &str| {
            name.ends_with("_t") || ["int", "unsigned", "bool", "double"].contains(&name)
        };
        match self.tokens.pop()? {
            operator @ ("!" | "~" | "-") => Some(C::Unary(operator, Box::new(self.unary()?))),
            // A cast to a pointer type changes no value.
            "(" if matches!(self.tokens[..], [.., ")", "*", _]) => {
                self.tokens.truncate(self.tokens.len() - 3);
                self.unary()
            }
            "(" => {
                let inner = self.expression()?;
                self.eat(&[")"])?;
                Some(match inner {
                    C::Name(name) if is_type(name) => C::Cast(name, Box::new(self.unary()?)),
                    inner => inner,
                })
            }
            number if is_number(number) => Some(C::Number(number)),
            name if !name.starts_with(is_word_character) => None,
            name if self.eat(&["("]).is_none() => Some(C::Name(name)),
            function => {
                let mut arguments = vec![self.expression()?];
                while self.eat(&[",", ")"])? == "," {
                    arguments.push(self.expression()?);
                }
                Some(C::Call(function, arguments))
            }
        }
    }
}
