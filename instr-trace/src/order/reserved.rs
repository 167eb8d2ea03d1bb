//! Keeps the ids of what ordering adds to the catalog, such as lanes, the same from flush to flush.
//!
//! The journal's own definitions grow meanwhile, so unused ones fill a gap between the two.

use crate::model::{
    Catalog, Color, ContainerDef, ContainerId, Id, IdVec, LayoutDef, TypeId, ValueDef,
};

#[derive(Default)]
pub(super) struct Additions {
    containers: Added<ContainerDef>,
    values: Added<ValueDef>,
    layouts: Added<LayoutDef>,
}

impl Additions {
    /// Adds them to a catalog that has only the journal's definitions. `None` if a gap is used up.
    pub fn restore(&mut self, catalog: &mut Catalog) -> Option<()> {
        let (kind, parent, name) = (TypeId::ROOT, ContainerId::ROOT, String::new);
        let container = ContainerDef { kind, parent, name: name(), rank: None };
        let (short_name, color, on_demand) = (None, Color::WHITE, true);
        let value = ValueDef { owner: kind, name: name(), short_name, color, on_demand };
        let layout = LayoutDef { name: "".into(), on_demand, fields: Vec::new() };
        self.containers.restore(&mut catalog.containers, &container)?;
        self.values.restore(&mut catalog.values, &value)?;
        self.layouts.restore(&mut catalog.layouts, &layout)
    }

    /// Takes all that follows the gaps.
    pub fn save(&mut self, catalog: &Catalog) {
        self.containers.save(&catalog.containers);
        self.values.save(&catalog.values);
        self.layouts.save(&catalog.layouts);
    }
}

struct Added<T> {
    first_index: usize,
    items: Vec<T>,
}

impl<T> Default for Added<T> {
    fn default() -> Self {
        Self { first_index: 0, items: Vec::new() }
    }
}

impl<T: Clone> Added<T> {
    fn restore(&mut self, all: &mut IdVec<impl Id, T>, unused: &T) -> Option<()> {
        if self.items.is_empty() {
            self.first_index = 2 * all.len() + 64;
        }
        let gap = std::iter::repeat_n(unused, self.first_index.checked_sub(all.len())?);
        gap.chain(&self.items).for_each(|item| _ = all.push(item.clone()));
        Some(())
    }

    fn save(&mut self, all: &IdVec<impl Id, T>) {
        self.items = all.iter().skip(self.first_index).map(|(_, item)| item.clone()).collect();
    }
}
