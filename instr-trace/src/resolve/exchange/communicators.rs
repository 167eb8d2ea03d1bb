//! Gives a communicator the same key and the same number on all of its members.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;

use crate::model::{Catalog, CommunicatorDef, CommunicatorId, IdVec, Time, WorldRank};
use crate::resolve::groups::Groups;
use crate::resolve::step::Step;
use crate::spill::{Words, put};
use crate::transport::Transport;

pub(super) struct Communicators {
    keys: IdVec<CommunicatorId, u64>,
    by_key: FxHashMap<u64, CommunicatorId>,
    /// When a state of this rank first shows each.
    first_shown: BTreeMap<CommunicatorId, Time>,
}

fn key_of(CommunicatorDef { id, members }: &CommunicatorDef) -> u64 {
    let mut checksum = crc32fast::Hasher::new();
    members.iter().for_each(|member| checksum.update(&member.0.to_le_bytes()));
    id ^ u64::from(checksum.finalize()) << 32
}

impl Communicators {
    pub fn new(catalog: &Catalog, groups: &Groups) -> Self {
        let keys = catalog.communicators.map(key_of);
        let usable = keys.iter().filter_map(|(id, &key)| Some((key, groups.find(id.0.into())?.0)));
        Self { by_key: usable.collect(), keys, first_shown: BTreeMap::new() }
    }

    #[inline]
    pub fn key(&self, id: CommunicatorId) -> u64 {
        self.keys[id]
    }

    #[inline]
    pub fn find(&self, key: u64) -> Option<CommunicatorId> {
        self.by_key.get(&key).copied()
    }

    pub fn show(&mut self, step: &Step) {
        if step.communicator != CommunicatorId::WORLD {
            self.first_shown.entry(step.communicator).or_insert(step.began);
        }
    }

    /// They are numbered in the order in which the whole trace shows them.
    pub fn agree_on_numbers(
        &self,
        groups: &mut Groups,
        ranks: &mut dyn Transport,
    ) -> io::Result<()> {
        let mut question = Vec::new();
        self.first_shown
            .iter()
            .for_each(|(&id, time)| put(&mut question, [time.bits(), self.key(id)]));
        let reply = ranks.ask(WorldRank(0), question, |questions| Ok(numbers_for(questions)))?;
        let mut numbers = Words::of(&reply);
        self.first_shown.keys().for_each(|&id| groups.set_number(id, numbers.word() as u32));
        Ok(())
    }
}

fn numbers_for(questions: &[Vec<u8>]) -> Vec<Vec<u8>> {
    fn times_and_keys(question: &[u8]) -> impl Iterator<Item = (u64, u64)> {
        let mut words = Words::of(question);
        std::iter::from_fn(move || (!words.is_empty()).then(|| (words.word(), words.word())))
    }
    let mut all = Vec::from_iter(questions.iter().flat_map(|question| times_and_keys(question)));
    all.sort_unstable();
    let mut numbers = FxHashMap::default();
    for (_, key) in all {
        let next = numbers.len() as u64 + 1;
        numbers.entry(key).or_insert(next);
    }
    let reply = |question: &Vec<u8>| {
        times_and_keys(question).flat_map(|(_, key)| numbers[&key].to_le_bytes()).collect()
    };
    questions.iter().map(reply).collect()
}
