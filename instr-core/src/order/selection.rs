//! Leaves out the parts of a trace that options switch off.

use crate::built_in::platform::{
    Actor, Bandwidth, BandwidthUsed, CoreCount, Host, Latency, NetLink, Router, Speed, SpeedUsed,
    Task, Topology, Transfer, Vm, Zone,
};
use crate::built_in::{Rank, type_in};
use crate::model::{Catalog, ContainerId, Event, IdVec, Origin, TypeId};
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
            Event::LinkStart(ref arrow) | Event::LinkEnd(ref arrow) => {
                shows(arrow.from)
                    && shows(arrow.to)
                    && !self.hidden[catalog.values[arrow.value].owner]
            }
            Event::Move(..) => true,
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
        (
            platform,
            &[type_in::<Zone>, type_in::<Host>, type_in::<Router>, type_in::<NetLink>][..]
                as &[fn(&Catalog) -> _],
        ),
        (capacities && !options.disable_power, &[type_in::<Speed>, type_in::<CoreCount>]),
        (capacities && !options.disable_link, &[type_in::<Bandwidth>, type_in::<Latency>]),
        (is_on(options.uncategorized), &[type_in::<SpeedUsed>, type_in::<BandwidthUsed>]),
        (options.topology, &[type_in::<Topology>]),
        (is_on(options.actor), &[type_in::<Actor>]),
        (is_on(options.vm), &[type_in::<Vm>]),
        (options.task, &[type_in::<Task>]),
        (options.volume, &[type_in::<Transfer>]),
        (options.smpi || is_asked(&[options.group]), &[type_in::<Rank>]),
    ] {
        kinds.iter().filter_map(|kind| kind(catalog)).for_each(|kind| hidden[kind] = !shown);
    }
    hidden
}
