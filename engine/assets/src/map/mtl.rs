//! Reads which materials of an OBJ file's `.mtl` library are transparent.
//!
//! A client may have the OBJ file without its library. What is read here therefore changes only whether a surface
//! blocks sight, which the server decides, and is not a part of the map's hash.

use std::collections::HashSet;

/// The maximum total size of the libraries that are read for one map.
pub(super) const MAX_LIBRARY_BYTES: u64 = 16 << 20;

/// What a library says of one material's opacity.
#[derive(Default)]
struct Opacity {
    dissolve: Option<f32>,
    transparency: Option<f32>,
    has_alpha_map: bool,
}

impl Opacity {
    /// `d` is the standard statement, and wins over `Tr`, which should be `1 - d`. Some exporters write `Tr 1` for
    /// an opaque material, so that value is ignored.
    fn is_transparent(&self) -> bool {
        let by_transparency = self.transparency.is_some_and(|value| value > 0.0 && value < 1.0);
        self.has_alpha_map || self.dissolve.map_or(by_transparency, |value| value < 1.0)
    }
}

/// Returns the names of the transparent materials in `text`. Lines that cannot be read are skipped.
pub(super) fn transparent_materials(text: &str) -> HashSet<String> {
    let mut transparent = HashSet::new();
    let mut name = "";
    let mut opacity = Opacity::default();
    for line in text.lines().map(str::trim).chain(["newmtl"]) {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let number = || rest.split_whitespace().find_map(|word| word.replace(',', ".").parse().ok());
        if keyword.eq_ignore_ascii_case("newmtl") {
            if std::mem::take(&mut opacity).is_transparent() {
                transparent.insert(name.replace(char::is_whitespace, " "));
            }
            name = rest.trim();
        } else if keyword.eq_ignore_ascii_case("d") {
            opacity.dissolve = number();
        } else if keyword.eq_ignore_ascii_case("tr") {
            opacity.transparency = number();
        } else if keyword.eq_ignore_ascii_case("map_d") {
            opacity.has_alpha_map = !rest.trim().is_empty();
        }
    }
    transparent
}
