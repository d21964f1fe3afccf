//! The glob patterns that configs and mods match against the names in a map.

use tickshot_sim::invalid::Invalid;
use unicode_normalization::UnicodeNormalization;

/// The maximum number of patterns in one list.
const MAX_PATTERNS: usize = 256;
/// The maximum length of a pattern. Surface names are truncated to the same length for matching.
pub(super) const MAX_PATTERN_CHARS: usize = 128;

/// Checks the number and the lengths of the patterns under `key`.
pub fn check_patterns<'a>(
    key: &str,
    mut patterns: impl ExactSizeIterator<Item = &'a String>,
) -> Result<(), Invalid> {
    if patterns.len() > MAX_PATTERNS || patterns.any(|pattern| pattern.chars().count() > MAX_PATTERN_CHARS) {
        let cause = format!("is over the limit of {MAX_PATTERNS} patterns of {MAX_PATTERN_CHARS} characters");
        return Err(Invalid::new(key, cause));
    }
    Ok(())
}

/// Returns `text` in the form that patterns match against: normalised, truncated and in lower case.
pub fn lowercase_chars(text: &str) -> Vec<char> {
    text.nfc().take(MAX_PATTERN_CHARS).flat_map(char::to_lowercase).collect()
}

/// A glob pattern, in which `*` matches any run of characters and `?` matches any one. Case is ignored.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<char>);

impl Pattern {
    /// Parses a pattern.
    pub fn new(pattern: &str) -> Self {
        Self(lowercase_chars(pattern))
    }

    /// Whether it matches all of `text`, which comes from [`lowercase_chars`].
    pub fn matches(&self, text: &[char]) -> bool {
        // Only the last star ever needs to match more text, so the time taken is never exponential.
        let mut pattern_index = 0;
        let mut text_index = 0;
        // This holds the pattern index after the last star, and the text index at which that star's match ends.
        let mut last_star = None;
        while text_index < text.len() {
            match (self.0.get(pattern_index), last_star) {
                (Some('*'), _) => {
                    pattern_index += 1;
                    last_star = Some((pattern_index, text_index));
                }
                (Some(&letter), _) if letter == '?' || letter == text[text_index] => {
                    pattern_index += 1;
                    text_index += 1;
                }
                (_, Some((after_star, star_end))) => {
                    pattern_index = after_star;
                    text_index = star_end + 1;
                    last_star = Some((after_star, text_index));
                }
                (_, None) => return false,
            }
        }
        self.0[pattern_index..].iter().all(|letter| *letter == '*')
    }

    pub(super) fn fixed_len(&self) -> usize {
        self.0.iter().filter(|letter| **letter != '*').count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A slow reference implementation that follows the definition directly.
    fn matches_by_recursion(pattern: &[u8], text: &[u8]) -> bool {
        match (pattern, text) {
            ([], _) => text.is_empty(),
            ([b'*', rest @ ..], _) => (0..=text.len()).any(|cut| matches_by_recursion(rest, &text[cut..])),
            ([first, rest @ ..], [letter, text @ ..]) => {
                (*first == b'?' || first == letter) && matches_by_recursion(rest, text)
            }
            _ => false,
        }
    }

    fn all_strings(alphabet: &str, longest: usize) -> Vec<String> {
        let longer = |shorter: &Vec<String>| {
            Some(
                shorter
                    .iter()
                    .flat_map(|text| alphabet.chars().map(move |end| format!("{text}{end}")))
                    .collect(),
            )
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(longest + 1).flatten().collect()
    }

    #[test]
    fn patterns_match_as_their_definition_says() {
        let texts = all_strings("ab", 5);
        for pattern in all_strings("ab*?", 5) {
            for text in &texts {
                let expected = matches_by_recursion(pattern.as_bytes(), text.as_bytes());
                assert_eq!(
                    Pattern::new(&pattern).matches(&lowercase_chars(&text.to_uppercase())),
                    expected,
                    "{pattern} against {text}"
                );
            }
        }
    }
}
