//! Makes a sound catalog from definitions of which some are lost or make no sense.
//!
//! Ids are places in the catalog, so each gap is filled. The later steps can then rely on every id
//! being defined, and of the kind that its place calls for.

use crate::model::{
    Catalog, Color, CommunicatorDef, ContainerDef, ContainerId, Definition, LayoutDef, Origin,
    SiteDef, TypeDef, TypeId, TypeKind, ValueDef, WorldRank,
};

pub(super) struct StandIns {
    /// How many more gaps are filled. Ids that are far beyond what the file could use are forged.
    budget: u64,
    made: u64,
}

impl StandIns {
    pub fn for_file_of(bytes: u64) -> Self {
        Self { budget: (bytes / 16).max(1 << 17), made: 0 }
    }

    /// Adds the definition that has that `number` among the journal's of its kind.
    pub fn define(&mut self, catalog: &mut Catalog, number: u32, definition: Definition) {
        let (defined, stand_in) = kind_of(&definition, catalog);
        let gap = defined..number as usize;
        let Some(left) = self.budget.checked_sub(gap.len() as u64) else { return };
        (self.budget, self.made) = (left, self.made + gap.len() as u64);
        gap.for_each(|number| _ = catalog.define(stand_in(number)));
        if catalog.define(definition).is_none() {
            catalog.define(stand_in(number as usize));
            self.made += 1;
        }
    }

    /// Redirects what refers to a type of the wrong kind. Returns the number of stand-ins.
    pub fn finish(mut self, catalog: &mut Catalog) -> u64 {
        let kinds = catalog.types.map(|kind| kind.kind);
        let is_container = |id: &TypeId| kinds[*id] == TypeKind::Container;
        for id in catalog.types.ids() {
            let TypeDef { kind, on, to, .. } = &mut catalog.types[id];
            let top = (*kind == TypeKind::Container).then_some(TypeId::ROOT);
            *on = on.and_then(|on| Some(on).filter(is_container).or(top));
            *to = to.filter(is_container);
        }
        let (mut state, mut container) = (None, None);
        for id in catalog.values.ids() {
            if matches!(kinds[catalog.values[id].owner], TypeKind::Container | TypeKind::Variable) {
                catalog.values[id].owner = self.type_of(TypeKind::State, &mut state, catalog);
            }
        }
        for id in catalog.containers.ids().skip(1) {
            let kind = catalog.containers[id].kind;
            if kind == TypeId::ROOT || !is_container(&kind) {
                let kind = self.type_of(TypeKind::Container, &mut container, catalog);
                catalog.containers[id].kind = kind;
            }
            // Each lower rank takes memory too, so only a rank that a tracer could have made counts.
            let ContainerDef { rank, name, .. } = &mut catalog.containers[id];
            let is_forged = |rank: &mut WorldRank| {
                // The container of a capture is rank 0 under another name.
                rank.0 >= WorldRank::LIMIT || (rank.0 > 0 && *name != format!("rank-{rank}"))
            };
            self.made += u64::from(rank.take_if(is_forged).is_some());
        }
        self.made
    }

    fn type_of(&mut self, kind: TypeKind, made: &mut Option<TypeId>, all: &mut Catalog) -> TypeId {
        *made.get_or_insert_with(|| {
            self.made += 1;
            let on = (kind == TypeKind::Container).then_some(TypeId::ROOT);
            all.types.push(TypeDef { on, ..lost_type(kind, format!("Lost{kind:?}")) })
        })
    }
}

fn lost_type(kind: TypeKind, name: String) -> TypeDef {
    TypeDef { kind, name, on: None, to: None, color: Color::WHITE, origin: Origin::RunTime }
}

/// How many of the journal's definitions of that kind the catalog has, and what stands in for one.
/// The root type takes the place of a type that isn't known, until `finish` finds it wrong there.
fn kind_of(definition: &Definition, catalog: &Catalog) -> (usize, fn(usize) -> Definition) {
    match definition {
        // Values and containers show what else a type was, and variables have nothing that does.
        Definition::Type(_) => (catalog.types.len() - 1, |number| {
            Definition::Type(lost_type(TypeKind::Variable, format!("lost-type-{number}")))
        }),
        Definition::Value(_) => (catalog.values.len(), |number| {
            let (name, color) = (format!("lost-value-{number}"), Color::WHITE);
            Definition::Value(ValueDef {
                owner: TypeId::ROOT,
                name,
                color,
                on_demand: true,
                short_name: None,
            })
        }),
        Definition::Site(_) => (catalog.sites.len() - 1, |_| {
            let (function, file) = ("".into(), "lost-file".into());
            Definition::Site(SiteDef { function, file, ..SiteDef::default() })
        }),
        Definition::Layout(_) => (catalog.layouts.len(), |number| {
            let name = format!("lost-layout-{number}");
            Definition::Layout(LayoutDef { name, on_demand: true, fields: Vec::new() })
        }),
        Definition::Container(_) => (catalog.containers.len() - 1, |number| {
            let (name, parent) = (format!("lost-container-{number}"), ContainerId::ROOT);
            Definition::Container(ContainerDef { kind: TypeId::ROOT, parent, name, rank: None })
        }),
        Definition::Communicator(_) => (catalog.communicators.len() - 1, |_| {
            Definition::Communicator(CommunicatorDef { id: u64::MAX, members: Vec::new() })
        }),
    }
}
