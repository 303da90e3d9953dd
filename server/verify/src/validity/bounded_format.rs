//! Messages of a bounded length.

use std::fmt;
use std::fmt::Write;

const MAX_MESSAGE_BYTES: usize = 1000;

/// Formatting stops at the limit, so that errors about a very large type cost no more than other errors.
pub fn format_truncated(message: fmt::Arguments) -> String {
    let mut writer = BoundedWriter(String::new());
    if writer.write_fmt(message).is_err() {
        writer.0.push('…');
    }
    writer.0
}

struct BoundedWriter(String);

impl Write for BoundedWriter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let prefix = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES - self.0.len())];
        self.0.push_str(prefix);
        if prefix.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
