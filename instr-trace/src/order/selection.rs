//! Leaves out the parts of a trace that options switch off.

use crate::model::{Catalog, ContainerId, Event, IdVec, Note, Origin, TypeId, built_in};
use crate::options::Options;

pub(super) struct Selection {
    hidden: IdVec<TypeId, bool>,
    /// The type of lanes, which are hidden with their containers.
    lane: TypeId,
}

impl Selection {
    /// Moves what is inside hidden containers up to the nearest that is shown. `None` if all is shown.
    pub fn apply(options: &Options, catalog: &mut Catalog, lane: TypeId) -> Option<Self> {
        let selection = Self { hidden: hidden_types(options, catalog), lane };
        for id in catalog.containers.ids() {
            let container = &catalog.containers[id];
            let mut parent = if container.rank.is_some() && options.group == Some(false) {
                ContainerId::ROOT
            } else {
                container.parent
            };
            while selection.hidden[catalog.containers[parent].kind] {
                parent = catalog.containers[parent].parent;
            }
            catalog.containers[id].parent = parent;
        }
        let hides = selection.hidden.iter().any(|(_, &hidden)| hidden);
        hides.then_some(selection)
    }

    pub fn shows(&self, event: &Event<'_>, catalog: &Catalog) -> bool {
        let shows = |id| {
            let container = &catalog.containers[id];
            let owner = if container.kind == self.lane {
                &catalog.containers[container.parent]
            } else {
                container
            };
            !self.hidden[owner.kind]
        };
        match *event {
            Event::Create(container)
            | Event::Destroy(container)
            | Event::Push { container, .. }
            | Event::Pop { container, .. }
            | Event::Instant { container, .. } => shows(container),
            Event::Variable { container, variable, .. } => {
                shows(container) && !self.hidden[variable]
            }
            Event::LinkStart(arrow, _) | Event::LinkEnd(arrow, _) => {
                shows(arrow.from)
                    && shows(arrow.to)
                    && !self.hidden[catalog.values[arrow.value].owner]
            }
            Event::Note(&Note::Measured(container)) => shows(container),
            Event::Note(Note::Overhead(overhead)) => shows(overhead.container),
            Event::Note(Note::Stuck(stuck)) => {
                shows(stuck.container) && stuck.peer.is_none_or(shows)
            }
            Event::Replay(..) | Event::Note(_) | Event::Wait { .. } => true,
        }
    }
}

fn hidden_types(options: &Options, catalog: &Catalog) -> IdVec<TypeId, bool> {
    // As in SimGrid, asking for something that lives on the platform brings the platform in.
    let is_asked = |options: &[Option<bool>]| options.contains(&Some(true));
    let capacities = options.platform || is_asked(&[options.uncategorized, options.categorized]);
    let platform = capacities || is_asked(&[options.actor, options.vm, options.group]);
    let is_on = |option: Option<bool>| option.unwrap_or(true);
    let mut hidden =
        catalog.types.map(|kind| kind.origin == Origin::Category && !is_on(options.categorized));
    for (shown, kinds) in [
        (platform, &[built_in::ZONE, built_in::HOST, built_in::ROUTER, built_in::NET_LINK][..]),
        (capacities && !options.disable_power, &[built_in::SPEED, built_in::CORE_COUNT]),
        (capacities && !options.disable_link, &[built_in::BANDWIDTH, built_in::LATENCY]),
        (is_on(options.uncategorized), &[built_in::SPEED_USED, built_in::BANDWIDTH_USED]),
        (options.topology, &[built_in::TOPOLOGY]),
        (is_on(options.actor), &[built_in::ACTOR]),
        (is_on(options.vm), &[built_in::VM]),
        (options.task, &[built_in::TASK]),
        (options.volume, &[built_in::TRANSFER]),
        (options.smpi || is_asked(&[options.group]), &[built_in::RANK]),
    ] {
        kinds
            .iter()
            .filter_map(|name| catalog.built_in_type(name))
            .for_each(|kind| hidden[kind] = !shown);
    }
    hidden
}
