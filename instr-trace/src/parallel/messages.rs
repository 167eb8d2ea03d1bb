//! What the ranks and the collector tell each other.

use std::path::PathBuf;

use crate::combine::{Part, Shifts};
use crate::formats::parquet::Description;
use crate::journal::{Alignment, ClockId, Member, RunId};
use crate::model::{Caller, Catalog, SiteDef, SiteId, Time, WorldRank};
use crate::os::counter::Reading;
use crate::os::files;
use crate::report::{Counts, Findings, ProblemKind, Unshown};
use crate::spill::{Spilled, Words, put, put_bytes};

fn text(words: &mut Words<'_>) -> String {
    String::from_utf8_lossy(words.bytes()).into_owned()
}

/// What the clocks need to know of a rank's journal.
pub(super) fn of_part(Part { member, alignments, readings, .. }: &Part) -> Vec<u8> {
    let mut bytes = Vec::new();
    put(&mut bytes, [member.run.0, member.rank.0.into(), member.size.into(), member.clock.0]);
    put_bytes(&mut bytes, member.host.as_bytes());
    readings.iter().for_each(|reading| put(&mut bytes, [reading.ticks, reading.nanos]));
    alignments.iter().for_each(|alignment| put(&mut bytes, alignment.to_words()));
    bytes
}

pub(super) fn read_part(bytes: &[u8]) -> Part {
    let words = &mut Words::of(bytes);
    let [run, rank, size, clock] = std::array::from_fn(|_| words.word());
    let (run, rank, clock) = (RunId(run), WorldRank(rank as u32), ClockId(clock));
    let member = Member { run, rank, size: size as u32, clock, host: text(words) };
    let readings = std::array::from_fn(|_| Reading { ticks: words.word(), nanos: words.word() });
    let mut alignments = Vec::new();
    while !words.is_empty() {
        alignments.push(Alignment::from_words(std::array::from_fn(|_| words.word())));
    }
    let (path, lifetime) = (PathBuf::new(), Time::ZERO);
    Part { path, member, alignments, readings, is_finished: true, lifetime }
}

/// What a rank needs to write its part.
pub(super) struct Assignment {
    /// The output, under its temporary name.
    pub folder: PathBuf,
    /// The ticks of its clock at the trace's time 0, and the seconds of a tick.
    pub scale: (u64, f64),
    pub has_several_clocks: bool,
}

impl Assignment {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put(&mut bytes, [self.scale.0, self.scale.1.to_bits(), self.has_several_clocks.into()]);
        put_bytes(&mut bytes, self.folder.as_os_str().as_encoded_bytes());
        bytes
    }

    pub fn read(bytes: &[u8]) -> Self {
        let mut words = Words::of(bytes);
        Self {
            scale: (words.word(), words.float()),
            has_several_clocks: words.word() != 0,
            folder: files::path_from_bytes(words.bytes().into()),
        }
    }
}

/// What a rank has written and found.
pub(super) struct Outcome {
    pub description: Description,
    pub counts: Counts,
    /// How many of the states are no waits.
    pub own_states: u64,
    pub shifts: Shifts,
    /// Each with its call site, its count and its description.
    pub problems: Vec<(ProblemKind, Option<SiteDef>, u64, String)>,
    pub unshown: Unshown,
}

impl Outcome {
    pub fn new(
        (description, counts): (Description, Counts),
        shifts: Shifts,
        findings: Findings,
        catalog: &Catalog,
    ) -> Self {
        let site = |id| catalog.sites.get(id).filter(|_| id != SiteId::UNKNOWN).cloned();
        let problems =
            findings.iter().map(|(kind, id, count, it)| (kind, site(id), count, it.into()));
        Self {
            description,
            counts,
            own_states: counts.states,
            shifts,
            problems: problems.collect(),
            unshown: findings.unshown,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, Self { counts, own_states, shifts, problems, unshown, .. }) =
            (Vec::new(), self);
        Spilled::write(&self.description, &mut bytes);
        put(
            &mut bytes,
            [counts.containers, counts.states, counts.links, counts.variables, counts.events],
        );
        put(&mut bytes, [*own_states]);
        put(&mut bytes, [shifts.count, shifts.largest.to_bits()]);
        put(&mut bytes, [unshown.hidden_waits, unshown.calls.len() as u64]);
        unshown.calls.iter().for_each(|name| put_bytes(&mut bytes, name.as_bytes()));
        for (kind, site, count, description) in problems {
            let SiteDef { function, file, line, caller, .. } = site.clone().unwrap_or_default();
            let caller = if let Caller::Function(name) = caller { name } else { String::new() };
            put(&mut bytes, [*count, site.is_some().into(), line.into()]);
            for text in [kind.name(), description, &function, &file, &caller] {
                put_bytes(&mut bytes, text.as_bytes());
            }
        }
        bytes
    }

    pub fn read(bytes: &[u8]) -> Self {
        let words = &mut Words::of(bytes);
        let description = Description::read(words);
        let [containers, states, links, variables, events] = std::array::from_fn(|_| words.word());
        let counts = Counts { containers, states, links, variables, events, ..Counts::default() };
        let own_states = words.word();
        let shifts = Shifts { count: words.word(), largest: words.float(), ..Shifts::default() };
        let hidden_waits = words.word();
        let unshown =
            Unshown { hidden_waits, calls: (0..words.word()).map(|_| text(words)).collect() };
        let mut problems = Vec::new();
        while !words.is_empty() {
            let [count, has_site, line] = std::array::from_fn(|_| words.word());
            let [kind, description, function, file, caller] = std::array::from_fn(|_| text(words));
            let caller = if caller.is_empty() { Caller::Unknown } else { Caller::Function(caller) };
            let (function, file, line) = (function.into(), file.into(), line as u32);
            let site = (has_site != 0).then(|| SiteDef {
                function,
                file,
                line,
                caller,
                ..SiteDef::default()
            });
            problems.extend(ProblemKind::named(&kind).map(|kind| (kind, site, count, description)));
        }
        Self { description, counts, own_states, shifts, problems, unshown }
    }
}
