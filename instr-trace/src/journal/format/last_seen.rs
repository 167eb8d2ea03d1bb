//! The last moment at which a process was known to run, for one that ends without closing its
//! journal. It has a fixed place in the first page, so a signal handler can write it.

use std::io;

use super::block::{checksum, words};
use crate::journal::Store;
use crate::os::counter::Reading;

const OFFSET: u64 = 512;
const BYTES: usize = 24;

pub(crate) fn write(store: &Store, reading: Reading) -> io::Result<()> {
    store.write_at(encode(reading).as_flattened(), OFFSET)
}

/// `None` if it was never written, or is damaged.
pub(crate) fn read(store: &Store) -> Option<Reading> {
    let mut bytes = [0; BYTES];
    store.read_at(&mut bytes, OFFSET).ok()?;
    let [ticks, nanos] = words(&bytes);
    Some(Reading { ticks, nanos }).filter(|&reading| encode(reading).as_flattened() == bytes)
}

fn encode(Reading { ticks, nanos }: Reading) -> [[u8; 8]; 3] {
    let [ticks, nanos] = [ticks, nanos].map(u64::to_le_bytes);
    [ticks, nanos, u64::from(checksum([ticks, nanos].as_flattened())).to_le_bytes()]
}
