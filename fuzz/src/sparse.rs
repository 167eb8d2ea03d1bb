//! A journal is mostly zeros between its blocks, which would waste the fuzzer's mutations. Here a
//! mark and a count of pages stand for them.

const PAGE: usize = 4096;
const MARK: &[u8] = b"\xffgap\xff";
const MAX_BYTES: usize = 4 << 20;

/// Each gap fills its page, and then as many more as the byte after the mark says.
pub fn expand(mut packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(gap) = memchr::memmem::find(packed, MARK)
        && let [pages, rest @ ..] = &packed[gap + MARK.len()..]
        && bytes.len() < MAX_BYTES
    {
        bytes.extend(&packed[..gap]);
        bytes.resize(bytes.len().next_multiple_of(PAGE) + usize::from(*pages) * PAGE, 0);
        packed = rest;
    }
    bytes.extend(packed);
    bytes
}

pub fn pack(journal: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    for page in journal.chunks(PAGE) {
        let used = page.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        match &mut packed[..] {
            [earlier @ .., pages @ 0..=254] if used == 0 && earlier.ends_with(MARK) => *pages += 1,
            _ if used == PAGE => packed.extend(page),
            _ => packed.extend([&page[..used], MARK, &[u8::from(used == 0)]].concat()),
        }
    }
    packed
}
