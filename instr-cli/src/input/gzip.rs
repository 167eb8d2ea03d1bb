//! Reads gzip data as `gzip -d` does.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

pub const MAGIC: &[u8] = b"\x1f\x8b";

/// All members of a stream. flate2's own reader for that refuses the zeros with which tapes and
/// block devices pad a file. Other bytes after a member are an `UnexpectedEof`, as a cut is.
pub struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Gunzip<R> {
    pub fn new(compressed: R) -> Self {
        Self(Some(GzDecoder::new(compressed)))
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            self.0 = match rest.fill_buf()?.first() {
                None => None,
                Some(&next) if next == MAGIC[0] => {
                    self.0.take().map(|ended| GzDecoder::new(ended.into_inner()))
                }
                Some(_) => {
                    let cause = "other data follows the gzip data";
                    return Err(io::Error::new(io::ErrorKind::UnexpectedEof, cause));
                }
            };
        }
        Ok(0)
    }
}
