//! A strict reader of the wire format, which shares nothing with the writer. It panics on what
//! Perfetto would drop in silence.

use std::collections::HashMap;
use std::path::Path;

use crate::tables::{Sample, Slice, Tables, Track};

#[derive(Clone, Copy)]
enum Wire<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// The fields of a protobuf message, by number.
struct Message<'a>(Vec<(u64, Wire<'a>)>);

fn varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    let digits = bytes.split_off(..length).unwrap();
    digits.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

impl<'a> Message<'a> {
    fn parse(mut bytes: &'a [u8]) -> Self {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = varint(&mut bytes);
            let value = match key & 7 {
                0 => Wire::Number(varint(&mut bytes)),
                1 => Wire::Number(u64::from_le_bytes(
                    bytes.split_off(..8).unwrap().try_into().unwrap(),
                )),
                2 => {
                    let length = varint(&mut bytes) as usize;
                    Wire::Bytes(bytes.split_off(..length).unwrap())
                }
                other => panic!("wire type {other}"),
            };
            fields.push((key >> 3, value));
        }
        Self(fields)
    }

    fn number(&self, field: u64) -> Option<u64> {
        self.0.iter().find_map(|found| match *found {
            (number, Wire::Number(value)) if number == field => Some(value),
            _ => None,
        })
    }

    fn bytes(&self, field: u64) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter_map(move |found| match *found {
            (number, Wire::Bytes(value)) if number == field => Some(value),
            _ => None,
        })
    }

    fn text(&self, field: u64) -> Option<String> {
        self.bytes(field).next().map(|bytes| str::from_utf8(bytes).unwrap().into())
    }

    fn messages(&self, field: u64) -> impl Iterator<Item = Self> {
        self.bytes(field).map(Self::parse)
    }
}

#[derive(Default)]
struct Decoder {
    tables: Tables,
    /// By table and id.
    texts: HashMap<(u64, u64), String>,
    counters: Vec<i64>,
    stacks: HashMap<i64, Vec<i64>>,
    open_flows: HashMap<u64, i64>,
}

pub fn read(path: &Path) -> Tables {
    let (bytes, mut decoder) = (std::fs::read(path).unwrap(), Decoder::default());
    for (index, packet) in Message::parse(&bytes).messages(1).enumerate() {
        let flags = packet.number(13).unwrap_or(0);
        assert_eq!((packet.number(10), flags & 1 == 1), (Some(1), index == 0));
        packet.messages(12).for_each(|texts| decoder.intern(&texts));
        packet.messages(60).for_each(|track| decoder.track(&track));
        for event in packet.messages(11) {
            assert_eq!(flags, 2);
            decoder.event(packet.number(8).unwrap().try_into().unwrap(), &event);
        }
    }
    assert!(decoder.stacks.values().all(Vec::is_empty) && decoder.open_flows.is_empty());
    decoder.tables
}

impl Decoder {
    fn intern(&mut self, texts: &Message<'_>) {
        for table in 1..=3 {
            for entry in texts.messages(table) {
                self.texts.insert((table, entry.number(1).unwrap()), entry.text(2).unwrap());
            }
        }
    }

    fn track(&mut self, track: &Message<'_>) {
        let (id, parent) = (track.number(1).unwrap() as i64, track.number(5).map(|id| id as i64));
        assert!(parent.is_none_or(|parent| self.tables.tracks.contains_key(&parent)));
        assert_eq!((track.number(11), track.number(15)), (Some(3), Some(2)));
        self.counters.extend(track.bytes(8).map(|_| id));
        let (name, rank) = (track.text(2).unwrap(), track.number(12).unwrap() as i64);
        assert!(self.tables.tracks.insert(id, Track { name, parent, rank }).is_none());
    }

    fn event(&mut self, time: i64, event: &Message<'_>) {
        let track = event.number(11).unwrap() as i64;
        assert!(self.tables.tracks.contains_key(&track));
        assert_eq!(self.counters.contains(&track), event.number(9) == Some(4));
        let stack = self.stacks.entry(track).or_default();
        let text = |table, id: Option<u64>| self.texts[&(table, id.unwrap())].clone();
        let id = match event.number(9).unwrap() {
            1 => {
                let (category, name) = match event.text(23) {
                    Some(name) => (String::new(), name),
                    None => (text(1, event.number(3)), text(2, event.number(10))),
                };
                let (id, depth, arguments) =
                    (self.tables.slices.len() as i64, stack.len(), [].into());
                let slice = Slice { track, category, name, start: time, end: -1, depth, arguments };
                self.tables.slices.insert(id, slice);
                stack.push(id);
                id
            }
            2 => stack.pop().unwrap(),
            4 => {
                let value = f64::from_bits(event.number(44).unwrap());
                return self.tables.samples.push(Sample { track, time, value });
            }
            other => panic!("event type {other}"),
        };
        let slice = self.tables.slices.get_mut(&id).unwrap();
        slice.end = time;
        for argument in event.messages(4) {
            let value = (argument.number(3).map(|number| number.to_string()))
                .or(argument.number(4).map(|number| (number as i64).to_string()))
                .or(argument.number(5).map(|bits| f64::from_bits(bits).to_string()))
                .or(argument.text(6));
            assert!(slice.arguments.insert(text(3, argument.number(1)), value.unwrap()).is_none());
        }
        self.open_flows.extend(event.number(47).map(|flow| (flow, id)));
        if let Some(flow) = event.number(48) {
            self.tables.flows.push([self.open_flows.remove(&flow).unwrap(), id]);
        }
    }
}
