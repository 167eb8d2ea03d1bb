//! Reads a folder of tables, or the part of it that is asked for.
//!
//! The index tells which row groups are needed. `item` gives their rows one form, `merge` puts
//! those in time order, and `player` makes events of them.

mod definitions;
mod item;
mod layouts;
mod merge;
mod player;

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use definitions::{Definitions, read_table};
use item::Item;
use player::Player;

pub use definitions::Lifetime;

use super::Facts;
use super::cell::Row;
use super::file::{read_group, read_index};
use super::schema::{
    EventRow, FactRow, GroupRow, InferredWaitRow, KEPT_SINCE, LinkRow, ONLY_FILE, StateRow, TABLES,
    VariableRow, counts_by_key,
};
use crate::model::{Catalog, ContainerId, IdVec, Note, Time};
use crate::order::Sink;
use crate::report::Counts;

/// The part of a trace that a reader needs.
#[derive(Clone, Debug)]
pub struct Choice {
    /// In seconds. What touches it is read, and is not cut. A link must start in it.
    pub window: RangeInclusive<f64>,
    /// `None` stands for all. A link is read if either of its ends is on one of them.
    pub containers: Option<Vec<ContainerId>>,
}

impl Default for Choice {
    fn default() -> Self {
        Self { window: f64::MIN..=f64::MAX, containers: None }
    }
}

/// A folder of tables, whose index and definitions have been read.
pub struct Tables {
    folder: PathBuf,
    index: Vec<GroupRow>,
    definitions: Definitions,
    facts: Facts,
}

fn in_file(group: &GroupRow, error: io::Error) -> io::Error {
    let (folder, file) = (group.folder.escape_debug(), group.file.escape_debug());
    io::Error::new(error.kind(), format!("{folder}/{file}: {error}"))
}

impl Tables {
    /// Whether the folder has any of the tables.
    pub fn recognizes(folder: &Path) -> bool {
        TABLES.iter().any(|table| folder.join(table).join(ONLY_FILE).exists())
    }

    /// Fails, and names the file, if the index or a definition is damaged.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let index = read_index(folder).map_err(|error| {
            let (folder, file) = (GroupRow::TABLE.into(), ONLY_FILE.into());
            in_file(&GroupRow { folder, file, ..GroupRow::default() }, error)
        })?;
        let (mut definitions, mut facts) = (Definitions::read(folder, &index)?, Facts::new());
        read_table(folder, &index, |FactRow { key, value }| {
            facts.insert(key.into(), value.into());
            Some(())
        })?;
        let kept_since = facts.get(KEPT_SINCE).and_then(|text| text.parse::<f64>().ok());
        let kept_since = kept_since.filter(|seconds| seconds.is_finite()).map(Time::from_finite);
        definitions.notes.extend(kept_since.map(Note::KeptSince));
        Ok(Self { folder: folder.into(), index, definitions, facts })
    }

    /// All definitions but the layouts of extra data, which only the rows show.
    pub fn catalog(&self) -> &Catalog {
        &self.definitions.catalog
    }

    /// When each container exists.
    pub fn lifetimes(&self) -> &IdVec<ContainerId, Lifetime> {
        &self.definitions.lifetimes
    }

    /// The roles of values, the omissions, and all other notes.
    pub fn notes(&self) -> &[Note] {
        &self.definitions.notes
    }

    /// What the table `trace` says.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// How much the whole trace has.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for (key, count) in counts_by_key(&mut counts) {
            *count = self
                .facts
                .get(key)
                .and_then(|it| it.parse::<u64>().ok())
                .map_or(0, |it| it.min(u64::MAX / 8));
        }
        counts
    }

    /// Sends the chosen states, links, variables, events and inferred waits to `sink`, in time order.
    /// Extra data is as a Paje file has it, every pop has its call, and a variable has no `amount`.
    /// A link comes as one `LinkEnd` with its records. If the tables say where its ends stand among
    /// the events of their containers, these come before that too, without records.
    ///
    /// Returns a sentence for each row group that had to be left out. Only the errors of `sink` and of
    /// temporary files are errors.
    pub fn read(&self, choice: &Choice, sink: &mut dyn Sink) -> io::Result<Vec<String>> {
        let filter = Filter::new(choice, &self.definitions);
        let groups = self.index.iter().filter(|group| filter.may_need(group)).collect();
        let (mut catalog, mut losses) = (self.catalog().clone(), Vec::new());
        let mut player = Player::new(&mut catalog, sink);
        merge::in_time_order(
            groups,
            |group| self.load(group, &filter),
            |group, error| {
                losses.push(format!("{}; {} rows are left out", in_file(group, error), group.rows))
            },
            |item| player.begin(item),
        )?;
        player.end_all()?;
        self.end_messages(&mut player).map(|()| losses)
    }

    /// Looks for the states that end the messages which are still under way. They lie after the
    /// window, or on other containers.
    fn end_messages(&self, player: &mut Player<'_>) -> io::Result<()> {
        let Some(mut choice) = player.messages_under_way() else { return Ok(()) };
        let mut groups =
            Vec::from_iter(self.index.iter().filter(|it| *it.folder == *StateRow::TABLE));
        groups.sort_by_key(|group| merge::start_of(group));
        let mut groups = groups.into_iter();
        loop {
            let filter = Filter::new(&choice, &self.definitions);
            let Some(group) = groups.find(|group| filter.may_need(group)) else { return Ok(()) };
            // Damage is for the readers of that part to report.
            let states = self.load(group, &filter).unwrap_or_default();
            states.iter().try_for_each(|state| player.end_messages(state))?;
            let Some(rest) = player.messages_under_way() else { return Ok(()) };
            choice = rest;
        }
    }

    fn load(&self, group: &GroupRow, filter: &Filter<'_>) -> io::Result<Vec<Item>> {
        match &*group.folder {
            StateRow::TABLE => self.load_as(group, filter, Definitions::state),
            LinkRow::TABLE => self.load_as(group, filter, Definitions::link),
            VariableRow::TABLE => self.load_as(group, filter, Definitions::variable),
            EventRow::TABLE => self.load_as(group, filter, Definitions::event),
            InferredWaitRow::TABLE => self.load_as(group, filter, Definitions::inferred_wait),
            // A later release has added the table.
            _ => Ok(Vec::new()),
        }
    }

    fn load_as<R: Row>(
        &self,
        group: &GroupRow,
        filter: &Filter<'_>,
        convert: impl Fn(&Definitions, R) -> Option<Item>,
    ) -> io::Result<Vec<Item>> {
        let (mut items, [start, end]) = (Vec::new(), self.span());
        items.reserve(group.rows.clamp(0, 1 << 16) as usize);
        read_group(&self.folder, group, &self.definitions.names, |row| {
            let item = convert(&self.definitions, row).filter(|it| {
                start <= it.times[0].min(it.times[1]) && it.times[0].max(it.times[1]) <= end
            })?;
            if filter.needs(&item) {
                items.push(item);
            }
            Some(())
        })?;
        items.sort_by_cached_key(Item::key);
        items.shrink_to_fit();
        Ok(items)
    }

    /// The first and the last time of the trace.
    pub fn span(&self) -> [f64; 2] {
        let root = self.lifetimes()[ContainerId::ROOT];
        [root.start, root.end]
    }
}

struct Filter<'a> {
    window: &'a RangeInclusive<f64>,
    /// Whether each container is chosen, and the sorted labels of those that are.
    containers: Option<(IdVec<ContainerId, bool>, Vec<&'a str>)>,
}

impl<'a> Filter<'a> {
    fn new(choice: &'a Choice, definitions: &'a Definitions) -> Self {
        let containers = choice.containers.as_ref().map(|chosen| {
            let (mut is_chosen, mut labels) = (definitions.labels.map(|_| false), Vec::new());
            for &id in chosen.iter().filter(|&&id| definitions.labels.contains(id)) {
                is_chosen[id] = true;
                labels.push(definitions.names.text(definitions.labels[id]));
            }
            labels.sort_unstable();
            (is_chosen, labels)
        });
        Self { window: &choice.window, containers }
    }

    fn touches(&self, [start, end]: [f64; 2]) -> bool {
        start <= *self.window.end() && end >= *self.window.start()
    }

    fn may_need(&self, group: &GroupRow) -> bool {
        let Some(span) = group.start_seconds.zip(group.end_seconds) else { return false };
        let range = group.first_container.as_deref().zip(group.last_container.as_deref());
        self.touches(span.into())
            && self.containers.as_ref().zip(range).is_none_or(|((_, labels), (first, last))| {
                labels.get(labels.partition_point(|&it| it < first)).is_some_and(|&it| it <= last)
            })
    }

    fn needs(&self, item: &Item) -> bool {
        self.touches(item.span())
            && self.containers.as_ref().is_none_or(|(is_chosen, _)| {
                is_chosen[item.container] || item.is_link() && is_chosen[item.other]
            })
    }
}
