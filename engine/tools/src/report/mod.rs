//! Reports as single HTML files, which run no script and fetch nothing.

mod chart;
mod page;

pub use chart::{Bar, Chart, Columns, Limit, Line};
pub(crate) use page::escaped;
pub use page::{Page, Verdict};
