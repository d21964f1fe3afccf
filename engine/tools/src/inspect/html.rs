//! Assembles the inspector's script, style and data into one HTML file.
//!
//! Data is embedded only as base64, so nothing from a recording is ever parsed as markup. The page's
//! Content-Security-Policy allows its own script and style, by their hashes, and no requests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

macro_rules! sources {
    ($($name:literal),*) => { [$(include_str!(concat!("../../inspector/src/", $name))),*] };
}

/// The scripts are concatenated into one module. They therefore share one scope, and each import must be on one line.
/// The last script starts the page.
const MODULES: &[&str] = &sources![
    "vector.js",
    "dom.js",
    "blocks.js",
    "help.js",
    "filters.js",
    "list.js",
    "details.js",
    "timeline.js",
    "camera.js",
    "renderer.js",
    "map.js",
    "hitboxes.js",
    "entities.js",
    "broadphase.js",
    "framing.js",
    "scene.js",
    "main.js"
];
const DEFLATE_LEVEL: u8 = 3;

/// Returns an element with this `id` that holds `value` as compressed JSON.
pub fn block(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("the page's data has no maps, and so always serialises");
    let packed = STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, DEFLATE_LEVEL));
    format!("<script type=\"text/plain\" id=\"{id}\">{packed}</script>\n")
}

/// Returns the complete HTML document, with these data blocks.
pub fn page(blocks: impl IntoIterator<Item = String>) -> String {
    let [style, body] = sources!["style.css", "body.html"];
    // Splitting lines also drops carriage returns, as a browser does before it hashes.
    let joined = |sources: &[&str]| -> String {
        let lines = sources.iter().flat_map(|source| source.lines());
        lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect()
    };
    let script = joined(MODULES);
    let style = joined(&[style]);
    let [script_hash, style_hash] = [&script, &style]
        .map(|text| STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, text.as_bytes())));
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'\">\n\
         <title>tickshot inspector</title>\n<style>{style}</style>\n\
         <script type=\"module\">{script}</script>\n</head>\n<body>\n{body}"
    );
    page.extend(blocks);
    page + "</body>\n</html>\n"
}
