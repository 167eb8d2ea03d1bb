//! Messages on standard error, from code that may neither allocate nor lock.
#![allow(unsafe_code)]

use std::fmt::{self, Write};

/// Prints `line` to standard error, in one piece unless it is very long. It is async-signal-safe
/// if formatting `line` is.
pub fn print_line(line: impl fmt::Display) {
    let mut buffer = Buffer { bytes: [0; 1024], length: 0 };
    _ = writeln!(buffer, "{line}");
    buffer.flush();
}

struct Buffer {
    bytes: [u8; 1024],
    length: usize,
}

impl Buffer {
    fn flush(&mut self) {
        let bytes = &self.bytes[..std::mem::take(&mut self.length)];
        #[cfg(unix)]
        // SAFETY: the pointer and the length are those of a slice.
        super::signals::without_sigpipe(|| unsafe {
            libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) >= 0
        });
        #[cfg(not(unix))]
        let _ = std::io::Write::write_all(&mut std::io::stderr(), bytes);
    }
}

impl Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if self.length == self.bytes.len() {
                self.flush();
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}
