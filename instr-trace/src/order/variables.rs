//! The values of the containers' variables.

use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outlet::Outlet;
use crate::journal::{Record, fields_in};
use crate::model::{Change, ContainerId, Event, TypeId};
use crate::report::ProblemKind;

#[derive(Clone, Default)]
pub(super) struct Variables(FxHashMap<ContainerId, SmallVec<[(TypeId, f64); 4]>>);

impl Variables {
    pub fn change(
        &mut self,
        out: &mut Outlet<'_>,
        container: ContainerId,
        record: &Record<'_>,
        change: Change,
    ) -> io::Result<()> {
        let variable = record.head.type_id();
        let amount =
            fields_in(record.payload).find_map(|field| field.value.float()).unwrap_or(f64::NAN);
        if !amount.is_finite() {
            out.findings.add(ProblemKind::NonFiniteValue, record.head.site(), || {
                format!(
                    "`{}` was given {amount}, which is left out",
                    out.catalog.types[variable].name
                )
            });
            return Ok(());
        }
        let values = self.0.entry(container).or_default();
        let known = values.iter().position(|&(kind, _)| kind == variable);
        if known.is_none() && change != Change::Set {
            out.emit(&set(container, variable, 0.0))?;
        }
        let index = known.unwrap_or(values.len());
        values.extend(known.is_none().then_some((variable, 0.0)));
        let (_, value) = &mut values[index];
        *value = match change {
            Change::Set => amount,
            Change::Add => *value + amount,
            Change::Sub => *value - amount,
        };
        out.emit(&Event::Variable { container, variable, change, amount, value: *value })
    }

    /// Gives a container that has migrated the values that it had.
    pub fn carry(
        &mut self,
        out: &mut Outlet<'_>,
        from: ContainerId,
        to: ContainerId,
    ) -> io::Result<()> {
        let Some(values) = self.0.remove(&from) else { return Ok(()) };
        values.iter().try_for_each(|&(variable, value)| {
            out.emit(&set(to, variable, value.clamp(f64::MIN, f64::MAX)))
        })?;
        self.0.insert(to, values);
        Ok(())
    }

    pub fn forget(&mut self, container: ContainerId) {
        self.0.remove(&container);
    }
}

fn set(container: ContainerId, variable: TypeId, value: f64) -> Event<'static> {
    Event::Variable { container, variable, change: Change::Set, amount: value, value }
}
