//! The keys of links, which must be unique within their type.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Arrow, Catalog, IdVec, TypeId};

/// How many of the program's own keys are remembered.
const MAX_REMEMBERED: usize = 1 << 18;

/// Gives each link its key: the program's own the first time that it is used, and after that with
/// the link's number, as in `9001_7`.
#[derive(Clone, Default)]
pub struct LinkKeys {
    /// No higher key has been used.
    highest: IdVec<TypeId, Option<u64>>,
    used: FxHashSet<(TypeId, u64)>,
    /// For the links that have one end written, whether their keys were new.
    half_written: FxHashMap<(TypeId, u64), bool>,
    text: String,
}

impl LinkKeys {
    /// The key of an arrow. It must be asked for once for each end.
    pub fn of(&mut self, arrow: &Arrow, catalog: &Catalog) -> &str {
        let (kind, mut digits) = (catalog.values[arrow.value].owner, itoa::Buffer::new());
        self.text.clear();
        if let Some(numbers) = message_prefix(arrow, catalog) {
            for number in numbers {
                self.text.extend([digits.format(number), "_"]);
            }
        } else if let Some(key) = arrow.key {
            _ = write!(self.text, "{key}");
            if self.is_new(kind, key, arrow.number) {
                return &self.text;
            }
            self.text.push('_');
        }
        self.text.push_str(digits.format(arrow.number));
        &self.text
    }

    fn is_new(&mut self, kind: TypeId, key: u64, number: u64) -> bool {
        if let Some(is_new) = self.half_written.remove(&(kind, number)) {
            return is_new;
        }
        let highest = self.highest.grow_to(kind);
        let is_unused = self.used.len() < MAX_REMEMBERED && self.used.insert((kind, key));
        let is_new = is_unused || Some(key) > *highest;
        *highest = Some(key).max(*highest);
        self.half_written.insert((kind, number), is_new);
        is_new
    }
}

/// The numbers that the key of a message has before its own, each followed by `_`. As in SimGrid,
/// they are the two ranks, counted from 1, and the tag.
#[inline]
pub(super) fn message_prefix(arrow: &Arrow, catalog: &Catalog) -> Option<[i64; 3]> {
    let rank = |end| catalog.containers[end].rank.map_or(0, |rank| i64::from(rank.0) + 1);
    arrow.message.map(|message| [rank(arrow.from), rank(arrow.to), message.tag])
}
