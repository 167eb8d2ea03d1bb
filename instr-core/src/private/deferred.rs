//! An operation's fields, kept from the call that makes a future until that future's first poll.
//!
//! The future may outlive the parameters, and only its first poll tells which tracer records it.

use super::{Fields, Key};
use crate::mpi::{Communicator, Peer};

/// It takes what [`Fields`] takes of an operation, by the same names.
pub struct Deferred {
    fields: Vec<(Key, Field)>,
    skipped: bool,
}

enum Field {
    Missing,
    Peer(Peer),
    Tag(Option<i64>),
    Number(Option<u64>),
    Numbers(Vec<Option<u64>>),
    Amount(f64),
    Communicator(Option<Members>),
}

struct Members {
    id: u64,
    world_ranks: Vec<usize>,
}

impl Deferred {
    /// A future that was made before tracing began leaves its state and no message.
    pub const SKIPPED: Self = Self { fields: Vec::new(), skipped: true };

    pub fn gather(&mut self) -> &mut Self {
        self.skipped = false;
        self
    }

    pub fn is_wanted(&self) -> bool {
        !self.skipped
    }

    pub fn when(&mut self, condition: bool) {
        self.skipped |= !condition;
    }

    pub fn missing(&mut self, key: Key) {
        self.fields.push((key, Field::Missing));
    }

    pub fn peer(&mut self, key: Key, peer: Peer) {
        self.fields.push((key, Field::Peer(peer)));
    }

    pub fn tag(&mut self, key: Key, tag: Option<i64>) {
        self.fields.push((key, Field::Tag(tag)));
    }

    pub fn number(&mut self, key: Key, number: Option<u64>) {
        self.fields.push((key, Field::Number(number)));
    }

    pub fn numbers(&mut self, key: Key, numbers: impl AsRef<[Option<u64>]>) {
        self.fields.push((key, Field::Numbers(numbers.as_ref().to_vec())));
    }

    pub fn amount(&mut self, key: Key, amount: f64) {
        self.fields.push((key, Field::Amount(amount)));
    }

    pub fn communicator(&mut self, key: Key, communicator: Option<&dyn Communicator>) {
        let members = communicator.map(|given| Members {
            id: given.id(),
            world_ranks: (0..given.size()).map(|local| given.world_rank(local)).collect(),
        });
        self.fields.push((key, Field::Communicator(members)));
    }

    pub fn give(self, fields: &mut Fields) {
        fields.when(!self.skipped);
        for (key, field) in self.fields {
            match field {
                Field::Missing => fields.missing(key),
                Field::Peer(peer) => fields.peer(key, peer),
                Field::Tag(tag) => fields.tag(key, tag),
                Field::Number(number) => fields.number(key, number),
                Field::Numbers(numbers) => fields.numbers(key, numbers),
                Field::Amount(amount) => fields.amount(key, amount),
                Field::Communicator(members) => {
                    fields.communicator(key, members.as_ref().map(|members| members as _));
                }
            }
        }
    }
}

impl Communicator for Members {
    fn id(&self) -> u64 {
        self.id
    }

    fn size(&self) -> usize {
        self.world_ranks.len()
    }

    fn world_rank(&self, local: usize) -> usize {
        self.world_ranks[local]
    }
}
