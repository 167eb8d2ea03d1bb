//! Writes the states that show polls.

use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outlet::Outlet;
use crate::model::{
    Catalog, ContainerId, Data, Event, FieldDef, FieldKind, FieldValue, IdVec, LayoutDef, LayoutId,
    SiteId, TypeId, ValueDef, ValueId, built_in,
};

/// A poll of the states `depth..depth + states` of a lane, and of all that begin there during it.
#[derive(Clone, Copy)]
pub(super) struct Poll {
    /// The first of those states, and the serial of its frame.
    pub value: ValueId,
    pub serial: u64,
    /// A container, and the number of one of its lanes.
    pub lane: (ContainerId, usize),
    pub depth: usize,
    pub states: u32,
}

#[derive(Clone)]
pub(super) struct Polls {
    state_type: TypeId,
    lane_type: TypeId,
    layout: Option<LayoutId>,
    /// For each state of a task, the value that shows its polls.
    values: IdVec<ValueId, Option<ValueId>>,
    /// The polls that are under way on each host, innermost last.
    open: FxHashMap<ContainerId, SmallVec<[Poll; 4]>>,
}

impl Polls {
    pub fn new(catalog: &Catalog) -> Option<Self> {
        Some(Self {
            state_type: catalog.built_in_type(built_in::POLL)?,
            lane_type: catalog.built_in_type(built_in::LANE)?,
            layout: None,
            values: IdVec::default(),
            open: FxHashMap::default(),
        })
    }

    /// Whether the host's innermost poll runs this lane.
    pub fn runs(&self, host: ContainerId, lane: (ContainerId, usize)) -> bool {
        self.open.get(&host).and_then(|polls| polls.last()).is_some_and(|poll| poll.lane == lane)
    }

    pub fn begin(&mut self, out: &mut Outlet<'_>, host: ContainerId, poll: Poll) -> io::Result<()> {
        self.open.entry(host).or_default().push(poll);
        let value = *self.values.grow_to(poll.value).get_or_insert_with(|| {
            let ValueDef { name, color, .. } = &out.catalog.values[poll.value];
            let (owner, name, color) = (self.state_type, format!("poll {name}"), *color);
            out.catalog.values.push(ValueDef {
                owner,
                name,
                short_name: None,
                color,
                on_demand: true,
            })
        });
        let layout = *self.layout.get_or_insert_with(|| {
            let field = |name: &str| FieldDef { name: name.into(), kind: FieldKind::Integer };
            let fields = built_in::POLL_FIELDS.map(field).into();
            out.catalog.layouts.push(LayoutDef { name: "poll".into(), on_demand: true, fields })
        });
        let values = &[poll.lane.1 as u64, poll.depth as u64, poll.states.into()];
        let values = &values.map(FieldValue::Unsigned);
        let data = Some(Data { layout, values });
        out.emit_uncounted(&Event::Push {
            container: host,
            value,
            set: false,
            operation: None,
            data,
        })
    }

    /// Ends the poll of the frame with this serial, and tells whether there was one. Spans may be
    /// left in any order, so the polls inside it are ended too, and begun again.
    pub fn end(
        &mut self,
        out: &mut Outlet<'_>,
        host: ContainerId,
        serial: u64,
    ) -> io::Result<bool> {
        let Some(polls) = self.open.get_mut(&host) else { return Ok(false) };
        let Some(index) = polls.iter().rposition(|poll| poll.serial == serial) else {
            return Ok(false);
        };
        let ended: SmallVec<[Poll; 4]> = polls.drain(index..).collect();
        if index == 0 {
            self.open.remove(&host);
        }
        ended.iter().try_for_each(|_| self.pop(out, host))?;
        ended[1..].iter().try_for_each(|&inner| self.begin(out, host, inner))?;
        Ok(true)
    }

    /// Ends the polls on a container and on its lanes.
    pub fn end_all_in(&mut self, out: &mut Outlet<'_>, container: ContainerId) -> io::Result<()> {
        let is_in = |&host: &ContainerId| {
            let row = &out.catalog.containers[host];
            host == container || row.parent == container && row.kind == self.lane_type
        };
        let mut hosts: Vec<_> = self.open.keys().copied().filter(is_in).collect();
        hosts.sort();
        for host in hosts {
            self.open.remove(&host).iter().flatten().try_for_each(|_| self.pop(out, host))?;
        }
        Ok(())
    }

    fn pop(&self, out: &mut Outlet<'_>, container: ContainerId) -> io::Result<()> {
        let (state_type, site) = (self.state_type, SiteId::UNKNOWN);
        out.emit(&Event::Pop { container, state_type, site, data: None, call: None })
    }
}
