//! All tests that are written in Rust. They share one binary, so that they are linked once.

mod api;
mod cli;
mod differential;
mod ide;
mod lsp;
