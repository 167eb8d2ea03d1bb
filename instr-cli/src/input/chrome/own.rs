//! Reads a file that `instr convert` has written, whose metadata holds the whole model.

use instr_trace::model::{ContainerId, TypeKind};
use rustc_hash::FxHashMap;

use super::event::{TraceEvent, as_fields, text};
use crate::input::builder::{Builder, Place, text_of};
use crate::input::tracks::Side;
use crate::input::{ReadError, RepairKind};

/// The name of the metadata events that carry the model. Such an event starts the file.
pub const OWN_METADATA: &str = "instr";
/// The name of the container that is created.
pub const NAME_FIELD: &str = "INSTR_Name";
/// The number of the parent of the container that is created.
pub const PARENT_FIELD: &str = "INSTR_Parent";
/// The number of the container that a thread shows.
pub const ROW_FIELD: &str = "INSTR_Row";
/// The category of a slice that is only there for a flow to be attached to.
pub const LINK_END_CATEGORY: &str = "INSTR_LINK_END";

pub fn is_own_metadata(event: &TraceEvent) -> bool {
    event.phase() == "M" && event.name() == OWN_METADATA
}

#[derive(Default)]
pub struct OwnFile {
    /// By thread id.
    containers: FxHashMap<Option<u64>, ContainerId>,
}

impl OwnFile {
    pub fn take(
        &mut self,
        event: &TraceEvent,
        builder: &mut Builder<'_, '_>,
    ) -> Result<(), ReadError> {
        let (arguments, thread) = (as_fields(&event.args.0), event.tid.as_u64());
        let (time, name, category) = (event.time as f64 / 1e9, event.name(), event.category());
        if event.phase() == "M" {
            let container = |field| builder.aliased(text_of(&arguments, field)?);
            if let Some(container) = container(ROW_FIELD) {
                self.containers.insert(thread, container);
            } else if let Some(name) = text_of(&arguments, NAME_FIELD) {
                let container = container(PARENT_FIELD).unwrap_or(ContainerId::ROOT);
                builder.create_as_stated(Place { time, container }, name, &arguments)?;
            } else if is_own_metadata(event) {
                builder.statement(&arguments)?;
            }
            return Ok(());
        }
        let Some(&container) = self.containers.get(&thread) else {
            let detail = format_args!("no metadata names its thread; the event is skipped");
            builder.tracks.log.add(RepairKind::Undefined, detail);
            return Ok(());
        };
        let place = Place { time, container };
        match event.phase() {
            "B" => {
                let state = builder.value_named(TypeKind::State, &category, &name);
                builder.push(place, state, &arguments)
            }
            "E" => {
                let state_type = builder.type_named(TypeKind::State, &category);
                builder.pop(place, state_type, &arguments)
            }
            "i" => {
                let value = builder.value_named(TypeKind::Event, &category, &name);
                builder.instant(place, value, &arguments)
            }
            "C" => match event.args.0.first().and_then(|(_, value)| value.number()) {
                Some(value) => builder.set(place, &category, value),
                None => Ok(()),
            },
            phase @ ("s" | "f") => {
                let side = if phase == "s" { Side::Start } else { Side::End };
                let value = builder.value_named(TypeKind::Link, &category, &name);
                builder.link(place, (side, value, &text(&event.id)), &arguments)
            }
            _ if category == LINK_END_CATEGORY => Ok(()),
            _ => {
                let detail = format_args!("instr has not written it; the event is skipped");
                builder.tracks.log.add(RepairKind::BadEvent, detail);
                Ok(())
            }
        }
    }
}
