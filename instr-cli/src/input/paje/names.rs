//! Looks up what a token stands for.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::lines::Token;

/// A table by token, within a scope `S`. Aliases are nearly always short, and then are hashed and
/// compared as one number.
pub(super) struct Names<T, S = ()> {
    short: FxHashMap<(S, u64), T>,
    long: FxHashMap<S, FxHashMap<Box<[u8]>, T>>,
}

impl<T, S> Default for Names<T, S> {
    fn default() -> Self {
        Self { short: FxHashMap::default(), long: FxHashMap::default() }
    }
}

impl<T: Copy, S: Copy + Eq + Hash> Names<T, S> {
    #[inline(always)]
    pub fn get(&self, scope: S, token: Token<'_>) -> Option<T> {
        match token.packed() {
            Some(packed) => self.short.get(&(scope, packed)).copied(),
            None => self.get_long(scope, token.bytes()),
        }
    }

    #[inline(never)]
    fn get_long(&self, scope: S, token: &[u8]) -> Option<T> {
        self.long.get(&scope)?.get(token).copied()
    }

    pub fn insert(&mut self, scope: S, token: Token<'_>, meaning: T) {
        match token.packed() {
            Some(packed) => self.short.insert((scope, packed), meaning),
            None => self.long.entry(scope).or_default().insert(token.bytes().into(), meaning),
        };
    }
}
