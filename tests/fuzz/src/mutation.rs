//! Mutations of tokens and lines. Byte mutations rarely leave valid IR, which the transforms require.

use std::ops::Range;

use fastrand::Rng;
use irlens_syntax::{Keyword, Lexer, Token, TokenKind};

const NUMBERS: [&str; 9] =
    ["0", "1", "-1", "2", "7", "64", "4294967295", "9223372036854775807", "-9223372036854775808"];

/// Has the signature that libFuzzer requires of a custom mutator.
#[cfg(feature = "fuzzing")]
pub fn mutate_input(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (mut rng, mut text) = (Rng::with_seed(seed.into()), data[..size].to_vec());
    let Some((range, new)) = generate_mutation(&text, &mut rng).filter(|_| !seed.is_multiple_of(8)) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    text.splice(range, new);
    text.truncate(max_size.min(data.len()));
    data[..text.len()].copy_from_slice(&text);
    text.len()
}

/// Returns a random edit of a token or a line: the byte range and its replacement.
pub fn generate_mutation(text: &[u8], rng: &mut Rng) -> Option<(Range<usize>, Vec<u8>)> {
    let tokens: Vec<Token> = Lexer::new(text).collect();
    let [token, second_token] = [*rng.choice(&tokens)?, *rng.choice(&tokens)?];
    let line = |token: Token| {
        let start =
            text[..token.span.start as usize].iter().rposition(|&byte| byte == b'\n').map_or(0, |offset| offset + 1);
        start..text[start..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |length| start + length + 1)
    };
    let keyword = |rng: &mut Rng, original: Keyword| {
        let candidates: Vec<_> =
            Keyword::ALL.iter().filter(|candidate| candidate.category() == original.category()).collect();
        Some(rng.choice(candidates)?.as_str().as_bytes().to_vec())
    };
    let (token_line, start) = (line(token), line(token).start);
    Some(match (rng.u8(..12), token.kind) {
        (0, _) => (token_line, Vec::new()),
        (1, _) => (start..start, text[line(second_token)].to_vec()),
        // A copy that defines another name.
        (2 | 3, _) => {
            let copy = &text[line(second_token)];
            let rest = &copy[copy.iter().position(|&byte| byte == b'=')?..];
            (start..start, [format!("  %v{} ", rng.u8(..)).as_bytes(), rest].concat())
        }
        (4, _) => {
            let next = line(*tokens.iter().find(|next| next.span.start as usize >= token_line.end)?);
            (start..next.end, [&text[next], &text[token_line]].concat())
        }
        (5, _) => (token.span.range(), Vec::new()),
        (6, _) => (
            token.span.end as usize..token.span.end as usize,
            [b" ".to_vec(), keyword(rng, Keyword::Nounwind)?].concat(),
        ),
        (_, TokenKind::Keyword(original)) => (token.span.range(), keyword(rng, original)?),
        (_, TokenKind::Integer) => (token.span.range(), rng.choice(NUMBERS)?.into()),
        _ => {
            let is_nearby = |candidate: &&Token| {
                candidate.kind == token.kind && candidate.span.start.abs_diff(token.span.start) < 800
            };
            (
                token.span.range(),
                rng.choice(tokens.iter().filter(is_nearby).collect::<Vec<_>>())?.span.get_text(text).to_vec(),
            )
        }
    })
}
