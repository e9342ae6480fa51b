//! The grammar, from the loosest binding to the tightest:
//!
//! ```text
//! or    and    not    < <= > >= == !=    + -    * /    a sign    ^ or ** (to the right)    a call or brackets
//! ```

use winnow::Parser;
use winnow::ascii::{digit0, digit1, multispace0};
use winnow::combinator::{alt, cut_err, eof, fail, not, opt, preceded, repeat, separated, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::stream::{LocatingSlice, Location, Stateful};
use winnow::token::{one_of, take_while};

use crate::syntax::{KEYWORDS, Kind, Operator, continues_name, is_superscript, starts_name};
use crate::{Formula, FormulaError};

const MAX_LENGTH: usize = 100_000;
const MAX_NESTING: usize = 100;

/// The text, and how deeply nested the parser is in it.
type Input<'a> = Stateful<LocatingSlice<&'a str>, usize>;
/// The context of a failure is its message.
type Failure = ErrMode<ContextError<&'static str>>;
type Parsed<T = Formula> = Result<T, Failure>;

impl Formula {
    /// Parses `text`.
    pub fn parse(text: &str) -> Result<Formula, FormulaError> {
        if text.len() > MAX_LENGTH {
            return Err(FormulaError::new(format!("a formula may be at most {MAX_LENGTH} bytes long"), &(0..0)));
        }
        let end = preceded(multispace0, eof.context("expected an operator, or the end of the formula"));
        terminated(either, end).parse(Input { input: LocatingSlice::new(text), state: 0 }).map_err(|error| {
            let message = error.inner().context().next().copied().unwrap_or("this is not a formula");
            let help = text[error.offset()..].chars().next().and_then(advice).map(str::to_owned);
            FormulaError { help, ..FormulaError::new(message, &error.char_span()) }
        })
    }
}

/// What was probably meant by the character at which parsing stopped.
fn advice(character: char) -> Option<&'static str> {
    Some(match character {
        '&' | '|' | '!' => "conditions are joined by `and`, `or` and `not`",
        '=' => "to compare two values, write `==`",
        '%' => "the remainder is `mod(a, b)`",
        ',' => "a comma only separates arguments; a fraction has a point, as in 1.5",
        '[' | '{' => "only round brackets group",
        '(' => "a product needs a `*`",
        _ if continues_name(character) => "a product needs a `*`",
        _ if is_superscript(character) => "a power is written as in `x^2`",
        _ if !character.is_ascii() => "operators and spaces must be plain ASCII, as in `a - b * c`",
        _ => return None,
    })
}

fn token<'a, T>(parser: impl Parser<Input<'a>, T, Failure>) -> impl Parser<Input<'a>, T, Failure> {
    preceded(multispace0, parser)
}

fn keyword<'a>(word: &'static str) -> impl Parser<Input<'a>, &'a str, Failure> {
    terminated(word, not(one_of(continues_name)))
}

fn chain<'a>(
    input: &mut Input<'a>,
    operator: impl Parser<Input<'a>, Operator, Failure>,
    operand: fn(&mut Input) -> Parsed,
) -> Parsed {
    let first = operand(input)?;
    let rest: Vec<(Operator, Formula)> = repeat(0.., (token(operator), cut_err(operand))).parse_next(input)?;
    Ok(match rest.last() {
        None => first,
        Some((_, last)) => Formula { span: first.span.start..last.span.end, kind: Kind::Chain(Box::new(first), rest) },
    })
}

fn nested(input: &mut Input, inner: fn(&mut Input) -> Parsed) -> Parsed {
    if input.state == MAX_NESTING {
        return cut_err(fail.context("a formula may be nested at most 100 deep")).parse_next(input);
    }
    input.state += 1;
    let parsed = rollwave_expr::with_stack(|| cut_err(inner).parse_next(input));
    input.state -= 1;
    parsed
}

fn either(input: &mut Input) -> Parsed {
    chain(input, keyword("or").value(Operator::Or), both)
}

fn both(input: &mut Input) -> Parsed {
    chain(input, keyword("and").value(Operator::And), negation)
}

fn negation(input: &mut Input) -> Parsed {
    let Some(word) = opt(token(keyword("not").span())).parse_next(input)? else { return comparison(input) };
    let operand = nested(input, negation)?;
    Ok(Formula { span: word.start..operand.span.end, kind: Kind::Not(Box::new(operand)) })
}

fn comparison(input: &mut Input) -> Parsed {
    let orders = alt((
        "<=".value(Operator::LessOrEqual),
        "<".value(Operator::Less),
        ">=".value(Operator::GreaterOrEqual),
        ">".value(Operator::Greater),
    ));
    chain(input, alt((orders, "==".value(Operator::Equal), "!=".value(Operator::NotEqual))), sum)
}

fn sum(input: &mut Input) -> Parsed {
    chain(input, alt(('+'.value(Operator::Add), '-'.value(Operator::Subtract))), product)
}

fn product(input: &mut Input) -> Parsed {
    chain(input, alt(('*'.value(Operator::Multiply), '/'.value(Operator::Divide))), signed)
}

fn signed(input: &mut Input) -> Parsed {
    let Some((sign, at)) = opt(token(one_of(['+', '-']).with_span())).parse_next(input)? else { return power(input) };
    let operand = nested(input, signed)?;
    Ok(if sign == '+' {
        operand
    } else {
        Formula { span: at.start..operand.span.end, kind: Kind::Negative(Box::new(operand)) }
    })
}

fn power(input: &mut Input) -> Parsed {
    let base = atom(input)?;
    if opt(token(alt(("^", "**")))).parse_next(input)?.is_none() {
        return Ok(base);
    }
    let exponent = nested(input, signed)?;
    Ok(Formula {
        span: base.span.start..exponent.span.end,
        kind: Kind::Chain(Box::new(base), vec![(Operator::Power, exponent)]),
    })
}

fn atom(input: &mut Input) -> Parsed {
    multispace0.parse_next(input)?;
    let start = input.current_token_start();
    let inner = |input: &mut Input| nested(input, either);
    let bracketed = preceded('(', terminated(inner, token(cut_err(')').context("expected an operator or `)`"))))
        .map(|inner| inner.kind);
    let missing = cut_err(fail.context("expected a number, a name or `(`"));
    let kind = alt((number.map(Kind::Number), name_or_call, bracketed, missing)).parse_next(input)?;
    Ok(Formula { kind, span: start..input.current_token_start() })
}

fn number(input: &mut Input) -> Parsed<f64> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    (digits, opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1))).take().parse_to().parse_next(input)
}

fn name_or_call(input: &mut Input) -> Parsed<Kind> {
    let start = input.current_token_start();
    let word = (one_of(starts_name), take_while(0.., continues_name)).take();
    let name: &str = word.verify(|name: &str| !KEYWORDS.contains(&name)).parse_next(input)?;
    if opt(token('(')).parse_next(input)?.is_none() {
        return Ok(Kind::Name(name.to_owned()));
    }
    let some = separated(1.., |input: &mut Input| nested(input, either), token(','));
    let closed = terminated(some, token(cut_err(')').context("expected an operator, `,` or `)`")));
    Ok(Kind::Call(name.to_owned(), start, alt((token(')').value(Vec::new()), closed)).parse_next(input)?))
}
