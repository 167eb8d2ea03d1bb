//! Joins the two ends of a link into its row.
//!
//! Times are most of what a table's size comes from. So a message refers to the states in which it
//! was posted and received, where those have its times.

use std::io;

use rustc_hash::FxHashMap;

use super::super::cell::{MaybeInteger, Text};
use super::super::schema::LinkRow;
use super::super::{fields, times};
use super::rows::{Rows, Source};
use super::slices::Placed;
use crate::model::{Arrow, Catalog, ContainerId, LinkRecords, TypeId};

/// What one end says.
#[derive(Default)]
pub(super) struct End {
    time: f64,
    order: MaybeInteger,
    bytes: Option<u64>,
    posted: Option<f64>,
    fields: Option<Text>,
}

/// The ends that wait for their other end, by the type and the number of their link.
pub(super) type HalfLinks = FxHashMap<(TypeId, u64), End>;

impl Rows {
    /// `side` is 0 for the start of a link, and 1 for its end.
    pub(super) fn link_end(
        &mut self,
        time: f64,
        side: usize,
        (arrow, records): (&Arrow, Option<&LinkRecords<'_>>),
        catalog: &Catalog,
    ) -> io::Result<()> {
        let describe = |rows: &Self, side: usize, time: f64| {
            let mut fields = rows.fields(records.and_then(|it| it.data[side]), catalog);
            let mut end = End { time, ..End::default() };
            if side == 0 {
                let is_journal = matches!(rows.source, Source::Journal(_));
                let given = arrow.bytes().filter(|_| is_journal);
                end.bytes = given.or_else(|| fields.take(fields::SIZE, fields::count));
                let given = arrow.message.map(|message| rows.seconds(message.posted));
                end.posted = given.or_else(|| fields.take(fields::POSTED, fields::time));
            }
            End { fields: fields.into_json(), ..end }
        };
        // The end of these says all. So a rank can write the messages that it receives.
        let is_whole = arrow.message.is_some() || self.source == Source::Reader;
        let ends = if is_whole {
            if side == 0 {
                return Ok(());
            }
            [describe(self, 0, self.seconds(arrow.times[0])), describe(self, 1, time)]
        } else {
            let order = self.containers.grow_to([arrow.from, arrow.to][side]).take_order();
            let own = End { order: MaybeInteger::new(Some(order)), ..describe(self, side, time) };
            let key = (catalog.values[arrow.value].owner, arrow.number);
            match self.half_links.remove(&key) {
                Some(other) if side == 0 => [own, other],
                Some(other) => [other, own],
                None => {
                    self.half_links.insert(key, own);
                    return Ok(());
                }
            }
        };
        self.add_link(ends, (arrow, records), catalog)
    }

    fn add_link(
        &mut self,
        [start, end]: [End; 2],
        (arrow, records): (&Arrow, Option<&LinkRecords<'_>>),
        catalog: &Catalog,
    ) -> io::Result<()> {
        let ([start_ns, end_ns, posted_ns], exact_seconds) =
            times::store([start.time, end.time, start.posted.unwrap_or(start.time)]);
        let key = records.and_then(|records| records.key);
        let tag = arrow.message.map(|it| it.tag).or_else(|| tag_in(key?, arrow, catalog));
        let key = key.map(Text::from).or_else(|| Some(arrow.key?.to_string().into()));
        let owner = records.map(|it| it.owner).filter(|&owner| owner != ContainerId::ROOT);
        let [r#type, link] = self.definitions.value(arrow.value, catalog);
        let row = LinkRow {
            source: self.definitions.container(arrow.from, catalog),
            target: self.definitions.container(arrow.to, catalog),
            r#type,
            link,
            start_ns,
            duration_ns: MaybeInteger::new(Some(end_ns - start_ns)),
            bytes: MaybeInteger::new(start.bytes),
            tag: MaybeInteger::new(tag),
            posted_after_ns: MaybeInteger::new(start.posted.map(|_| posted_ns - start_ns)),
            posted_order: MaybeInteger::default(),
            key: key.filter(|_| tag.is_none()),
            owner: owner.map(|owner| self.definitions.container(owner, catalog)),
            fields: start.fields,
            end_fields: end.fields,
            start_order: start.order,
            end_order: end.order,
            exact_seconds,
        };
        let span = [start.time.min(end.time), start.time.max(end.time)];
        let placed = Placed { containers: [row.target, row.source], row, span, order: 0 };
        if tag.is_some() && end.order == MaybeInteger::default() && start.time < end.time {
            self.write_arrivals(arrow.to, None, |link| link.span[1] != end.time)?;
            self.containers[arrow.to].arrivals.push((placed, start.posted));
            return Ok(());
        }
        self.links.add(placed, &mut self.files, &self.definitions.names)
    }

    /// Writes the messages that have last arrived at a container, if they are `due`. `pop` is the time
    /// and the order of the end of a state there.
    #[inline]
    pub(super) fn write_arrivals(
        &mut self,
        container: ContainerId,
        pop: Option<(f64, i64)>,
        is_due: impl Fn(&Placed<LinkRow>) -> bool,
    ) -> io::Result<()> {
        let open = self.containers.grow_to(container);
        if !open.arrivals.first().is_some_and(|(link, _)| is_due(link)) {
            return Ok(());
        }
        for (mut link, posted) in open.arrivals.drain(..) {
            if let Some((_, order)) = pop.filter(|&(time, _)| time == link.span[1]) {
                let (row, none) = (&mut link.row, MaybeInteger::default());
                (row.duration_ns, row.end_order) = (none, MaybeInteger::new(Some(order)));
                let posting = open.recent.iter().rfind(|&&(start, _)| Some(start) == posted);
                if let Some(&(_, order)) = posting {
                    (row.posted_after_ns, row.posted_order) =
                        (none, MaybeInteger::new(Some(order)));
                }
            }
            self.links.add(link, &mut self.files, &self.definitions.names)?;
        }
        Ok(())
    }
}

/// The tag in the key of a message: its two ranks, counted from 1, its tag and a serial number.
fn tag_in(key: &str, arrow: &Arrow, catalog: &Catalog) -> Option<i64> {
    let mut numbers = key.split('_').map(|part| part.parse::<i64>().ok());
    for end in [arrow.from, arrow.to] {
        let rank = catalog.containers[end].rank?;
        numbers.next()?.filter(|&number| number == i64::from(rank.0) + 1)?;
    }
    let (tag, _serial) = (numbers.next()??, numbers.next()??);
    numbers.next().is_none().then_some(tag)
}
