//! Rewrites whole numbers such as `36.0` and `3.6e1` as `36`. glTF allows those forms wherever it expects an
//! integer, but the schema's integer types accept only the plain one.

use serde::de::IgnoredAny;

/// Every whole number up to this one is exact in an `f64`.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;

/// Returns the JSON `text` with its non-negative whole numbers in plain form. Strings, line breaks and the users'
/// own data in `extras` are unchanged, and invalid JSON stays invalid.
pub(super) fn normalize(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(|letter: char| matches!(letter, '"' | '-' | '0'..='9')) {
        let (before, from_token) = rest.split_at(start);
        let (token, after) = from_token.split_at(token_length(from_token));
        plain.push_str(before);
        match whole_number(token) {
            Some(number) => plain.push_str(&number.to_string()),
            None => plain.push_str(token),
        }
        rest = after;
    }
    plain + rest
}

/// Returns the length of the number or string that `text` starts with. The key `extras` includes its value.
fn token_length(text: &str) -> usize {
    if !text.starts_with('"') {
        let is_in_number = |letter: char| matches!(letter, '0'..='9' | '-' | '+' | '.' | 'e' | 'E');
        return text.find(|letter| !is_in_number(letter)).unwrap_or(text.len());
    }
    let after_extras = text.strip_prefix("\"extras\"").and_then(|after| after.trim_start().strip_prefix(':'));
    let value = after_extras.unwrap_or(text);
    let mut values = serde_json::Deserializer::from_str(value).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => text.len() - value.len() + values.byte_offset(),
        _ => text.len(),
    }
}

/// Returns the value of `token` if it is a whole number that is written with a fraction or an exponent.
fn whole_number(token: &str) -> Option<u64> {
    if token.starts_with(['"', '-']) || !token.contains(['.', 'e', 'E']) {
        return None;
    }
    // The standard library also reads forms that JSON does not allow, such as `36.`.
    let number: f64 = token.parse().ok()?;
    let is_whole = number.fract() == 0.0 && number <= MAX_EXACT;
    (is_whole && serde_json::from_str::<IgnoredAny>(token).is_ok()).then_some(number as u64)
}
