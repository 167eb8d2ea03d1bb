//! An archive's global definitions, with their references followed.

use instr_trace::model::{Operation, WorldRank};
use rustc_hash::FxHashMap;

use super::communicators::Communicator;
use crate::input::dialect::{mpi_function, operation_named};
use crate::otf2::OWN_CREATOR;
use crate::otf2::records::{
    self, CommRef, Definition, Location, LocationRef, RegionRef, StringRef, Ticks, group_type,
    paradigm, region_role,
};

/// EZTrace names no creator, but each of its archives has this region.
pub const EZTRACE_REGION: &str = "EZTrace finalize";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Creator {
    Instr,
    EzTrace,
    /// Score-P, or another that is taken to follow it.
    #[default]
    Other,
}

pub struct Region {
    pub name: String,
    /// If it is a call of MPI, what follows `MPI_` in its name, in small letters.
    pub mpi_function: Option<String>,
    pub operation: Option<&'static Operation>,
    /// Whether it is a barrier of threads.
    pub is_idle: bool,
    /// In instr's own archives, the name of its type.
    pub own_type: Option<String>,
    /// Whether it stands for an event of instr's.
    pub is_instant: bool,
}

#[derive(Default)]
pub struct Definitions {
    pub creator: Creator,
    pub ticks_per_second: u64,
    pub start: Ticks,
    strings: FxHashMap<StringRef, String>,
    pub regions: FxHashMap<RegionRef, Region>,
    /// The locations of one process are next to each other.
    pub locations: Vec<Location>,
    pub process_names: FxHashMap<u32, StringRef>,
    /// The main thread of each rank.
    pub main_threads: Vec<LocationRef>,
    ranks: FxHashMap<LocationRef, WorldRank>,
    pub communicators: FxHashMap<CommRef, Communicator>,
    pub windows: FxHashMap<u32, CommRef>,
    pub attribute_names: FxHashMap<u32, StringRef>,
    /// The names of each metric's values.
    pub metrics: FxHashMap<u32, Vec<StringRef>>,
    pub calling_contexts: FxHashMap<u32, RegionRef>,
}

impl Definitions {
    /// The error says what is wrong with them.
    pub fn new(records: Vec<Definition>, creator: &str) -> Result<Self, &'static str> {
        let mut all = Self::default();
        let (mut regions, mut communicators, mut instances) = (Vec::new(), Vec::new(), Vec::new());
        let (mut groups, mut members) = (FxHashMap::default(), FxHashMap::default());
        for record in records {
            match record {
                Definition::Clock { ticks_per_second, start, .. } => {
                    (all.ticks_per_second, all.start) = (ticks_per_second, start);
                }
                Definition::String(id, text) => _ = all.strings.insert(id, text),
                Definition::Attribute(id, name, _) => _ = all.attribute_names.insert(id, name),
                Definition::Process(id, name) => _ = all.process_names.insert(id, name),
                Definition::Location(location) => all.locations.push(location),
                Definition::Region(id, region) => regions.push((id, region)),
                // EZTrace gives this group the id of another.
                Definition::Group(_, _, group) if group.kind == group_type::LOCATIONS => {
                    if group.paradigm == paradigm::MPI && all.main_threads.is_empty() {
                        all.main_threads = group.members;
                    }
                }
                Definition::Group(id, _, group) => _ = groups.insert(id, group),
                Definition::Communicator(id, name, one, other) => {
                    communicators.push((id, name, one, other));
                }
                Definition::Window(id, communicator) => _ = all.windows.insert(id, communicator),
                Definition::MetricMember(id, name, _) => _ = members.insert(id, name),
                Definition::Metric(id, members) => _ = all.metrics.insert(id, members),
                Definition::MetricInstance(id, class) => instances.push((id, class)),
                Definition::CallingContext(id, region) => {
                    _ = all.calling_contexts.insert(id, region)
                }
                Definition::Paradigm(_) | Definition::Machine(_) => {}
            }
        }
        if all.ticks_per_second == 0 {
            return Err("it doesn't say how fast the clock ticks");
        }
        if creator.starts_with(OWN_CREATOR) {
            all.creator = Creator::Instr;
        } else if regions.iter().any(|(_, region)| all.text(region.name) == EZTRACE_REGION) {
            all.creator = Creator::EzTrace;
        }
        all.regions = regions.into_iter().map(|(id, region)| (id, all.region(region))).collect();
        for member in all.metrics.values_mut().flatten() {
            *member = members.get(member).copied().unwrap_or(records::UNDEFINED);
        }
        for (id, class) in instances {
            all.metrics.insert(id, all.metrics.get(&class).cloned().unwrap_or_default());
        }
        for (id, name, one, other) in communicators {
            let is_world = all.text(name) == "MPI_COMM_WORLD";
            let new = Communicator::of((one, other), &groups, all.main_threads.len(), is_world);
            all.communicators.extend(new.map(|new| (id, new)));
        }
        all.find_ranks();
        Ok(all)
    }

    fn region(&self, region: records::Region) -> Region {
        let (name, is_own) = (self.text(region.name), self.creator == Creator::Instr);
        let is_mpi = region.paradigm == paradigm::MPI;
        // instr gives an operation under a name of the user's own its standard name as well.
        let standard = if is_own { self.text(region.canonical_name) } else { name };
        // EZTrace calls every region the user's. For others, such a name is a wrapper of the user's.
        let may_be_mpi = is_mpi || self.creator == Creator::EzTrace || region.paradigm == 0;
        let function = mpi_function(standard).or(is_mpi.then(String::new)).filter(|_| may_be_mpi);
        let barriers = [region_role::BARRIER, region_role::IMPLICIT_BARRIER];
        Region {
            name: name.into(),
            operation: function.as_ref().and_then(|_| operation_named(standard)),
            is_idle: function.is_none() && barriers.contains(&region.role),
            mpi_function: function,
            own_type: is_own.then(|| self.text(region.description).into()),
            is_instant: is_own && region.role == region_role::ARTIFICIAL,
        }
    }

    /// A rank has its main thread, and the other locations of that thread's process.
    fn find_ranks(&mut self) {
        self.locations.sort_by_key(|location| location.id);
        self.locations.dedup_by_key(|location| location.id);
        self.locations.sort_by_key(|location| location.process);
        self.ranks = self.main_threads.iter().copied().zip((0..).map(WorldRank)).collect();
        for process in self.locations.chunk_by(|one, other| one.process == other.process) {
            if let Some(&rank) = process.iter().find_map(|location| self.ranks.get(&location.id)) {
                process
                    .iter()
                    .for_each(|location| _ = self.ranks.entry(location.id).or_insert(rank));
            }
        }
    }

    /// Empty if there is no such string.
    pub fn text(&self, id: StringRef) -> &str {
        self.strings.get(&id).map_or("", String::as_str)
    }

    pub fn rank_of(&self, location: &Location) -> Option<WorldRank> {
        self.ranks.get(&location.id).copied()
    }
}
