//! Reads back a Perfetto file that instr has written.

use std::io::{self, BufReader, Read};

use instr_trace::formats::perfetto::OMISSION_PREFIX;
use instr_trace::formats::perfetto::reader::{Item, Packet, Reader, TrackKind};
use instr_trace::model::{ContainerId, Note, Omission, OmissionKind, TypeId, TypeKind};
use rustc_hash::FxHashMap;

use super::builder::{Builder, Place, text_of};
use super::tracks::{Side, Tracks};
use super::{ReadError, Reading, RepairKind};

struct Track {
    container: ContainerId,
    name: String,
    kind: TrackKind,
    /// The open slices: for a state its type, and `None` for what only looks like one.
    open: Vec<Option<TypeId>>,
}

struct Importer<'a, 'log> {
    builder: Builder<'a, 'log>,
    tracks: FxHashMap<u64, Track>,
}

pub(super) fn read(bytes: impl Read, tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
    let mut reader = Reader::new(BufReader::new(bytes));
    let mut importer = Importer { builder: Builder::new(tracks), tracks: FxHashMap::default() };
    let error = loop {
        match reader.next_packet() {
            Ok(Some(packet)) => importer.take(packet)?,
            Ok(None) => break None,
            Err(error) => break Some(error),
        }
    };
    let Importer { mut builder, tracks } = importer;
    let has_open_slices = tracks.values().any(|track| !track.open.is_empty());
    let fault = match error {
        None => has_open_slices.then(|| "the file ends with slices open".into()),
        Some(error) => match error.kind() {
            io::ErrorKind::UnexpectedEof => Some("the file ends within a packet".into()),
            io::ErrorKind::InvalidData => Some(format!("the file is damaged: {error}")),
            _ => return Err(error.into()),
        },
    };
    if let Some(fault) = fault {
        let detail = format!("at byte {}, {fault}; what came before is kept", reader.offset());
        builder.tracks.log.add(RepairKind::CutShort, format_args!("{detail}"));
    }
    builder.finish()
}

impl Importer<'_, '_> {
    fn take(
        &mut self,
        Packet { nanoseconds, item, arguments }: Packet<'_>,
    ) -> Result<(), ReadError> {
        let (builder, time) = (&mut self.builder, nanoseconds as f64 / 1e9);
        let id = match item {
            Item::Statement => return builder.statement(&arguments),
            Item::Track { id, parent, name, kind } => {
                let above = parent.and_then(|parent| self.tracks.get(&parent));
                let mut container = above.map_or(ContainerId::ROOT, |track| track.container);
                if kind == TrackKind::Container && parent.is_some() {
                    container =
                        builder.create_as_stated(Place { time, container }, name, &arguments)?;
                }
                self.tracks.insert(id, Track { container, name: name.into(), kind, open: vec![] });
                return Ok(());
            }
            Item::Begin { track, .. } | Item::End(track) | Item::Counter(track, _) => track,
        };
        let Some(track) = self.tracks.get_mut(&id) else {
            let detail = format_args!("there is no track {id}; the event is skipped");
            builder.tracks.log.add(RepairKind::Undefined, detail);
            return Ok(());
        };
        let place = Place { time, container: track.container };
        match item {
            Item::Begin { category, name, flow: Some(flow), .. } => {
                track.open.push(None);
                // The first argument is `To` or `From`. Flows that go back in time are reversed.
                let Some(((role, _), rest)) = arguments.split_first() else { return Ok(()) };
                let side = if *role == "To" { Side::Start } else { Side::End };
                let value = builder.value_named(TypeKind::Link, category, name);
                builder.link(place, (side, value, &flow.to_string()), rest)
            }
            Item::Begin { category: "", name, .. } if name.starts_with(OMISSION_PREFIX) => {
                track.open.push(None);
                let kind = OmissionKind::named(&name[OMISSION_PREFIX.len()..]);
                let sentence = text_of(&arguments, "Sentence").unwrap_or_default().into();
                builder.tracks.note(Note::Omission(Omission { kind, sentence }));
                Ok(())
            }
            Item::Begin { category, name, .. } if track.kind == TrackKind::EventRow => {
                track.open.push(None);
                let value = builder.value_named(TypeKind::Event, category, name);
                builder.instant(place, value, &arguments)
            }
            Item::Begin { category, name, .. } => {
                track.open.push(Some(builder.type_named(TypeKind::State, category)));
                let state = builder.value_named(TypeKind::State, category, name);
                builder.push(place, state, &arguments)
            }
            Item::Counter(_, value) => builder.set(place, &track.name, value),
            _ => match track.open.pop() {
                Some(Some(state_type)) => builder.pop(place, state_type, &arguments),
                Some(None) => Ok(()),
                None => {
                    let detail = format_args!("track {id} has no open slice; the end is skipped");
                    builder.tracks.log.add(RepairKind::PopWithoutPush, detail);
                    Ok(())
                }
            },
        }
    }
}
