//! The measuring and reporting tools behind the `tickshot` program.
//!
//! Each tool takes plain values and returns figures, text or a page. Parsing flags and printing are left to the
//! program. The crate sets no allocator and keeps no global state.
//!
//! **This crate makes no compatibility promise.** Any item may change in any release. The program's flags and JSON
//! output are the stable way to use the tools.

mod closest_point;
pub mod inspect;
pub mod lab;
pub mod load_test;
pub mod map;
pub mod page_file;
pub mod replay;
pub mod report;
pub mod rig;
pub mod summary;
pub mod text;
pub mod trajectory;
