//! A whole state, link, instant or stretch of a variable, and its bytes while it is sorted.

use instr_core::__private::tools::{ContainerId, TypeId, ValueId};

use crate::input::LinkId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Piece<'a> {
    /// For a link, where it starts.
    pub container: ContainerId,
    pub times: [f64; 2],
    pub shape: Shape<'a>,
    /// The packed extra data of its start and of its end.
    pub extras: [&'a [u8]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape<'a> {
    State { value: ValueId, depth: u32 },
    Instant { value: ValueId },
    Variable { variable: TypeId, value: f64 },
    Link { value: ValueId, to: ContainerId, owner: ContainerId, id: LinkId, key: &'a str },
}

/// Indexes what a piece has two of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edge {
    Start,
    End,
}

impl<'a> Piece<'a> {
    /// Encodes the piece as it is met at `edge`.
    pub fn encode(&self, edge: Edge, bytes: &mut Vec<u8>) {
        let (tag, first) = match self.shape {
            Shape::State { value, .. } => (0, value.0),
            Shape::Instant { value } => (1, value.0),
            Shape::Variable { variable, .. } => (2, variable.0),
            Shape::Link { value, .. } => (3, value.0),
        };
        bytes.extend([tag, edge as u8]);
        bytes.extend(first.to_le_bytes());
        bytes.extend(self.container.0.to_le_bytes());
        self.times.iter().for_each(|time| bytes.extend(time.to_le_bytes()));
        match self.shape {
            Shape::State { depth, .. } => bytes.extend(depth.to_le_bytes()),
            Shape::Instant { .. } => {}
            Shape::Variable { value, .. } => bytes.extend(value.to_le_bytes()),
            Shape::Link { to, owner, id, key, .. } => {
                bytes.extend([to.0, owner.0].map(u32::to_le_bytes).as_flattened());
                bytes.extend(id.0.to_le_bytes());
                bytes.extend((key.len() as u32).to_le_bytes());
                bytes.extend(key.as_bytes());
            }
        }
        bytes.extend((self.extras[0].len() as u32).to_le_bytes());
        self.extras.iter().for_each(|extra| bytes.extend(*extra));
    }

    pub fn decode(bytes: &'a [u8]) -> (Edge, Self) {
        let mut bytes = Bytes(bytes);
        let ([tag, edge], first) = (bytes.array(), bytes.u32());
        let (container, times) = (ContainerId(bytes.u32()), [bytes.f64(), bytes.f64()]);
        let shape = match tag {
            0 => Shape::State { value: ValueId(first), depth: bytes.u32() },
            1 => Shape::Instant { value: ValueId(first) },
            2 => Shape::Variable { variable: TypeId(first), value: bytes.f64() },
            _ => {
                let [to, owner] = [bytes.u32(), bytes.u32()].map(ContainerId);
                let (id, length) = (LinkId(bytes.u64()), bytes.u32());
                let key = bytes.text(length as usize);
                Shape::Link { value: ValueId(first), to, owner, id, key }
            }
        };
        let length = bytes.u32() as usize;
        let edge = if edge == Edge::Start as u8 { Edge::Start } else { Edge::End };
        (edge, Self { container, times, shape, extras: bytes.0.split_at(length).into() })
    }
}

/// Reads back what this process has encoded, so nothing can be missing.
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("it was encoded");
        self.0 = rest;
        *first
    }

    pub fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    fn f64(&mut self) -> f64 {
        f64::from_le_bytes(self.array())
    }

    pub fn text(&mut self, length: usize) -> &'a str {
        let (text, rest) = self.0.split_at(length);
        self.0 = rest;
        str::from_utf8(text).expect("it was text")
    }
}
