//! JSON's escapes for characters above U+FFFF, such as `\ud83d\ude00`, which the YAML parser refuses.

use std::borrow::Cow;

const PAIR_LENGTH: usize = r"\ud83d\ude00".len();

/// Each pair in a text: where it starts, and its character.
fn pairs(text: &str) -> impl Iterator<Item = (usize, char)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + PAIR_LENGTH / 2)?.strip_prefix(r"\u")?, 16).ok();
    text.match_indices('\\').filter_map(move |(at, _)| {
        let character = char::decode_utf16([unit(at)?, unit(at + PAIR_LENGTH / 2)?]).next()?.ok()?;
        (character.len_utf16() == 2).then_some((at, character))
    })
}

/// YAML's escape for a character, padded with that of NUL so that every place in the file stays where it is.
fn stand_in(character: char) -> String {
    format!(r"\U{:08x}\0", u32::from(character))
}

/// The text as the parser must see it.
pub(super) fn joined(text: &str) -> Cow<'_, str> {
    let mut joined = Cow::Borrowed(text);
    pairs(text).for_each(|(at, character)| joined.to_mut().replace_range(at..at + PAIR_LENGTH, &stand_in(character)));
    joined
}

/// Undoes [`joined`] in a scalar that was parsed from what is `written`. Only double quotes have escapes.
pub(super) fn restored<'a>(parsed: &'a str, written: &str, has_escapes: bool) -> Cow<'a, str> {
    let (mut restored, mut rest) = (String::new(), parsed);
    for (at, character) in pairs(written) {
        let (found, meant) = match has_escapes {
            true => (format!("{character}\0"), character.to_string()),
            false => (stand_in(character), written[at..at + PAIR_LENGTH].to_owned()),
        };
        if let Some((before, after)) = rest.split_once(&found) {
            restored.extend([before, &meant]);
            rest = after;
        }
    }
    if restored.is_empty() { parsed.into() } else { (restored + rest).into() }
}
