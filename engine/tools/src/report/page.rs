//! Builds a page from top to bottom. Every method takes plain text and escapes it, so that a name from a
//! user's file can never become markup.

use std::fmt::Display;

use plotters::style::RGBColor;

use super::Chart;
use super::chart::Swatch;

/// The pass or fail result of a report.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Whether the check passed.
    pub passed: bool,
    /// The reason, as a sentence.
    pub reason: String,
}

/// An HTML page that is being built.
pub struct Page {
    html: String,
}

impl Page {
    /// Starts a page with `title` as its title and its first heading.
    pub fn new(title: &str) -> Self {
        let title = escaped(title);
        let style = include_str!("page.css");
        let html = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
        );
        Self { html }
    }

    /// Adds a green banner for a pass, or a red one for a failure.
    pub fn verdict(&mut self, verdict: &Verdict) -> &mut Self {
        let (class, word) = if verdict.passed { ("pass", "Pass") } else { ("fail", "Fail") };
        self.line(format!("<p class=\"verdict {class}\"><b>{word}.</b> {}</p>", escaped(&verdict.reason)))
    }

    /// Adds an amber banner with `text`, which is a sentence without its capital letter and full stop.
    pub fn warning(&mut self, text: impl Display) -> &mut Self {
        self.line(format!("<p class=\"verdict warning\"><b>Warning:</b> {}.</p>", escaped(text)))
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Display) -> &mut Self {
        self.line(elements("h2", [text]))
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Display) -> &mut Self {
        self.line(elements("p", [text]))
    }

    /// Adds a list of bullet points.
    pub fn list(&mut self, items: impl IntoIterator<Item: Display>) -> &mut Self {
        self.line(format!("<ul>{}</ul>", elements("li", items)))
    }

    /// Adds a list of terms, each with the sentences that explain it.
    pub fn definitions<'a>(&mut self, terms: impl IntoIterator<Item = (&'a str, &'a str)>) -> &mut Self {
        self.line("<dl>");
        for (term, meaning) in terms {
            self.line(elements("dt", [term]) + &elements("dd", [meaning]));
        }
        self.line("</dl>")
    }

    /// Adds a table. The first column names the row, and the others are aligned as numbers.
    pub fn table(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
    ) -> &mut Self {
        self.line(format!("<div class=\"table\"><table>\n<tr>{}</tr>", elements("th", header)));
        for row in rows {
            self.line(format!("<tr>{}</tr>", elements("td", row)));
        }
        self.line("</table></div>")
    }

    /// Adds a chart. The legend goes above it, so that it covers no data.
    pub fn chart(&mut self, chart: &Chart) -> &mut Self {
        self.line("<figure><figcaption>");
        for (name, swatch) in &chart.legend {
            let swatch = match swatch {
                Swatch::Colour(RGBColor(red, green, blue)) => {
                    format!("<i style=\"background: rgb({red}, {green}, {blue})\"></i>")
                }
                Swatch::Cross => "<b class=\"cross\">×</b>".into(),
            };
            self.line(format!("<span>{swatch}{}</span>", escaped(name)));
        }
        self.line("</figcaption>")
            .line(format!("<div class=\"wide\">{}</div>", chart.wide_svg))
            .line(format!("<div class=\"narrow\">{}</div>", chart.narrow_svg))
            .line("</figure>")
    }

    /// Returns the complete HTML document.
    pub fn finish(self) -> String {
        self.html + "</body>\n</html>\n"
    }

    fn line(&mut self, markup: impl AsRef<str>) -> &mut Self {
        self.html.push_str(markup.as_ref());
        self.html.push('\n');
        self
    }
}

fn elements(tag: &str, texts: impl IntoIterator<Item: Display>) -> String {
    texts.into_iter().map(|text| format!("<{tag}>{}</{tag}>", escaped(text))).collect()
}

/// Escapes text that goes between tags. This is not sufficient for attribute values, which never hold a user's text.
pub(crate) fn escaped(text: impl Display) -> String {
    crate::text::printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
