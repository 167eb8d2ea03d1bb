//! The catalog of a kept stretch. Containers and communicators are numbered anew, since most of
//! those that there ever were may be gone, and the marks that carry their own names are defined.

use std::collections::hash_map;

use rustc_hash::FxHashMap;

use crate::journal::format::block::Header;
use crate::journal::format::definition::Outline;
use crate::journal::format::entry::Tag;
use crate::journal::format::entry_frame::{Numbering, entries_in};
use crate::journal::format::record::StampedRecord;
use crate::journal::{Context, Entry, Field, Head, Key, Payload, Value, fields_in};
use crate::model::{
    Color, CommunicatorDef, ContainerDef, ContainerId, Definition, FieldValue, IdVec, TypeId,
    ValueDef, ValueId,
};

pub(super) struct Renumbering {
    /// The new catalog, after the room for a header.
    pub catalog: Vec<u8>,
    numbering: Numbering,
    containers: FxHashMap<ContainerId, ContainerId>,
    communicators: FxHashMap<u64, u64>,
    owners: IdVec<ValueId, TypeId>,
    values: FxHashMap<(TypeId, String), ValueId>,
}

impl Renumbering {
    pub fn new() -> Self {
        Self {
            catalog: vec![0; Header::BYTES],
            numbering: Numbering::default(),
            containers: FxHashMap::from_iter([(ContainerId::ROOT, ContainerId::ROOT)]),
            communicators: FxHashMap::from_iter([(0, 0)]),
            owners: IdVec::default(),
            values: FxHashMap::default(),
        }
    }

    /// Takes entries of the journal's catalog. All must come before the first record.
    pub fn define(&mut self, entries: &[u8]) {
        for entry in entries_in(entries).flatten() {
            let old = entry.number.wrapping_add(1);
            if entry.bytes[0] == Tag::Container as u8 {
                if let Ok(Entry::Definition(Definition::Container(container))) =
                    Entry::decode(entry.bytes, drop)
                {
                    self.add_container(ContainerId(old), container);
                }
                continue;
            } else if entry.bytes[0] == Tag::Communicator as u8 {
                self.communicators.insert(old.into(), self.communicators.len() as u64);
            } else if let Some(Outline::Value { owner, name, .. }) = Outline::of(entry.bytes) {
                self.values.insert((owner, name.into()), self.owners.push(owner));
            }
            self.catalog.extend(self.numbering.frame_encoded(entry.bytes));
        }
    }

    fn add(&mut self, definition: Definition) {
        self.catalog.extend(self.numbering.frame(&Entry::Definition(definition)));
    }

    fn add_container(&mut self, old: ContainerId, container: ContainerDef) -> ContainerId {
        let parent = self.containers.get(&container.parent).copied().unwrap_or(ContainerId::ROOT);
        let new = ContainerId(self.containers.len() as u32);
        if let hash_map::Entry::Vacant(place) = self.containers.entry(old) {
            place.insert(new);
            self.add(Definition::Container(ContainerDef { parent, ..container }));
        }
        new
    }

    pub fn has(&self, container: ContainerId) -> bool {
        self.containers.contains_key(&container)
    }

    /// One that is used long after it was destroyed gets a stand-in, which the catalog reports.
    pub fn container(&mut self, old: ContainerId) -> ContainerId {
        self.containers.get(&old).copied().unwrap_or_else(|| {
            let (name, parent) = (format!("destroyed-container-{}", old.0), ContainerId::ROOT);
            self.add_container(old, ContainerDef { kind: TypeId::ROOT, parent, name, rank: None })
        })
    }

    /// One that was dropped has no members, so that a call on it is only a state.
    fn communicator(&mut self, old: u64) -> u64 {
        let next = self.communicators.len() as u64;
        let new = *self.communicators.entry(old).or_insert(next);
        if new == next {
            self.add(Definition::Communicator(CommunicatorDef { id: u64::MAX, members: vec![] }));
        }
        new
    }

    /// The value of that name in the type of `sibling`.
    fn value(&mut self, sibling: ValueId, name: &str) -> ValueId {
        let has_room = self.owners.len() < Head::ID_LIMIT as usize;
        let Some(&owner) = self.owners.get(sibling).filter(|_| has_room) else { return sibling };
        self.values.get(&(owner, name.into())).copied().unwrap_or_else(|| {
            let (name, color, id) = (name.to_owned(), Color::WHITE, self.owners.push(owner));
            self.values.insert((owner, name.clone()), id);
            let value = ValueDef { owner, name, short_name: None, color, on_demand: true };
            self.add(Definition::Value(value));
            id
        })
    }

    /// Whether `append` would change more than the record's context.
    pub fn changes(record: &StampedRecord<'_>) -> bool {
        let is_id = |it: Field<'_>| {
            matches!(it.key, Key::Container | Key::Comm | Key::NewComm | Key::ValueName)
        };
        fields_in(record.payload).any(is_id)
    }

    /// Appends the record with its new ids, and with its context.
    pub fn append(&mut self, record: &StampedRecord<'_>, out: &mut Vec<u8>) {
        let container = self.container(record.context.container);
        let mut new = StampedRecord { context: Context { container, ..record.context }, ..*record };
        if !Self::changes(record) {
            return new.append_to(out, &[]);
        }
        let mut payload = Payload::default();
        for Field { key, value } in fields_in(record.payload) {
            match (key, value.unsigned(), value) {
                (Key::Container, Some(old), _) => {
                    payload.put_unsigned(key, self.container(ContainerId(old as u32)).0.into());
                }
                (Key::Comm | Key::NewComm, Some(old), _) => {
                    payload.put_unsigned(key, self.communicator(old));
                }
                (Key::ValueName, _, Value::Given(FieldValue::Text(name))) => {
                    new.head = new.head.with_value(self.value(record.head.value(), name));
                }
                _ => payload.put(key, value),
            }
        }
        StampedRecord { payload: payload.bytes(), ..new }.append_to(out, &[]);
    }
}
