//! Sorts the linked entries, numbers them, and turns them into definitions.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use instr_trace::model::{
    Catalog, Color, Definition, FieldDef, IdVec, LayoutDef, Origin, SiteDef, SiteId, TypeDef,
    TypeId, ValueDef, ValueId,
};
use rustc_hash::FxHashMap;

use super::function_names::distinct_names;
use super::{INSTR_LAYOUTS, INSTR_SITES, INSTR_TYPES, Site, Slot, TypeInfo};

/// What the program declares. The numbering doesn't depend on link order.
pub(crate) struct Registry {
    pub catalog: Catalog,
    /// The module that declares each type.
    pub type_modules: IdVec<TypeId, &'static str>,
    /// The value of each call site that names its state.
    pub site_values: IdVec<SiteId, Option<ValueId>>,
}

impl Registry {
    /// What every journal starts with. The root type and the unknown site are in any catalog already.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = Definition> {
        let catalog = &self.catalog;
        (catalog.types.iter().skip(1).map(|(_, kind)| Definition::Type(kind.clone())))
            .chain(catalog.values.iter().map(|(_, value)| Definition::Value(value.clone())))
            .chain(catalog.sites.iter().skip(1).map(|(_, site)| Definition::Site(site.clone())))
            .chain(catalog.layouts.iter().map(|(_, layout)| Definition::Layout(layout.clone())))
    }

    pub fn get() -> &'static Self {
        static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
            let mut registry = Registry {
                catalog: Catalog::new(),
                type_modules: IdVec::from_iter([""]),
                site_values: IdVec::from_iter([None]),
            };
            let mut values = Values::default();
            registry.add_types(&mut values);
            registry.add_sites(&mut values);
            registry.add_layouts();
            registry
        });
        &REGISTRY
    }

    fn add_types(&mut self, values: &mut Values) {
        let mut types: Vec<&TypeInfo> = INSTR_TYPES.iter().collect();
        // Parents come first, and container types before the types that are on them.
        types
            .sort_by_cached_key(|info| (info.kind, depth(info), info.name, info.module, info.line));
        let mut namesakes: FxHashMap<&str, Vec<&TypeInfo>> = FxHashMap::default();
        for info in &types {
            namesakes.entry(info.name).or_default().push(info);
        }
        for info in types {
            let id = self.catalog.types.push(TypeDef {
                kind: info.kind,
                name: distinct_name(info, &namesakes[info.name]),
                on: info.on.map(|on| on().id()),
                to: info.to.map(|to| to().id()),
                color: info.color.unwrap_or(Color::WHITE),
                origin: if is_built_in(info) { Origin::BuiltIn } else { Origin::Derived },
            });
            info.id.store(id.0, Relaxed);
            self.type_modules.push(info.module);
            for value in info.values {
                values.assign(&mut self.catalog, &value.slot, id, value.name, value.color);
            }
        }
    }

    fn add_sites(&mut self, values: &mut Values) {
        let mut sites: Vec<_> = INSTR_SITES.iter().collect();
        sites.sort_by_key(|site| {
            let name = site.state.as_ref().map(|state| state.name);
            (site.function, site.file, site.line, name, site.inner_path.map(|path| path()))
        });
        let long_names = long_names(&sites);
        for (site, long_name) in sites.into_iter().zip(long_names) {
            let state = site.state.as_ref();
            let id = self.catalog.sites.push(SiteDef {
                function: site.function.into(),
                file: site.file.into(),
                line: site.line,
                is_scope: site.is_scope,
                operation: state
                    .and_then(|state| instr_trace::model::Operation::find(state.operation?)),
                ..SiteDef::default()
            });
            site.id.store(id.0, Relaxed);
            self.site_values.push(state.map(|state| {
                let owner = (state.owner)().id();
                let known = self.catalog.values.len();
                let name = long_name.as_deref().unwrap_or(state.name);
                let value = values.assign(&mut self.catalog, &site.slot, owner, name, state.color);
                if long_name.is_some() {
                    let definition = &mut self.catalog.values[value];
                    (definition.short_name, definition.on_demand) = (Some(state.name.into()), true);
                    return value;
                }
                // A program calls few of MPI's functions, and the others would crowd a legend.
                let on_demand = &mut self.catalog.values[value].on_demand;
                *on_demand = (*on_demand || value.0 as usize == known)
                    && self.catalog.sites[id].is_real_mpi();
                value
            }));
        }
    }

    fn add_layouts(&mut self) {
        let mut layouts: Vec<_> = INSTR_LAYOUTS.iter().collect();
        layouts.sort_by_cached_key(|layout| {
            let fields = Vec::from_iter(layout.fields.iter().map(|field| field.name));
            (layout.name, layout.module, layout.line, fields)
        });
        for layout in layouts {
            let fields = layout.fields.iter();
            let fields = fields.map(|field| FieldDef { name: field.name.into(), kind: field.kind });
            let definition = LayoutDef {
                name: layout.name.into(),
                on_demand: layout.is_action,
                fields: fields.collect(),
            };
            layout.id.store(self.catalog.layouts.push(definition).0, Relaxed);
        }
    }
}

/// For each site, a longer name if its state is named after a function and another has that name.
fn long_names(sites: &[&Site]) -> Vec<Option<String>> {
    let mut by_name: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, site) in sites.iter().enumerate() {
        if let Some(state) = &site.state {
            by_name.entry(((state.owner)().id(), state.name)).or_default().push(index);
        }
    }
    let mut names = vec![None; sites.len()];
    for namesakes in by_name.into_values().filter(|namesakes| namesakes.len() > 1) {
        let function =
            |index: usize| Some((index, (sites[index].inner_path?(), sites[index].line)));
        let (indices, functions): (Vec<_>, Vec<_>) =
            namesakes.into_iter().filter_map(function).unzip();
        for (index, name) in indices.into_iter().zip(distinct_names(&functions)) {
            names[index] = Some(name);
        }
    }
    names
}

/// Gives equal names of one type one value, in the first colour that any of them declares.
#[derive(Default)]
struct Values(FxHashMap<(TypeId, String), (ValueId, Option<Color>)>);

impl Values {
    fn assign(
        &mut self,
        catalog: &mut Catalog,
        slot: &Slot,
        owner: TypeId,
        name: &str,
        color: Option<Color>,
    ) -> ValueId {
        let (id, declared) = self.0.entry((owner, name.into())).or_insert_with(|| {
            let color = Color::for_name(name);
            (
                catalog.values.push(ValueDef {
                    owner,
                    name: name.into(),
                    color,
                    on_demand: false,
                    short_name: None,
                }),
                None,
            )
        });
        *declared = declared.or(color);
        if let Some(color) = *declared {
            catalog.values[*id].color = color;
        }
        slot.fill(*id, catalog.types[owner].on);
        *id
    }
}

fn depth(info: &'static TypeInfo) -> usize {
    // Types that name each other as parent have no containers, but must not hang the start.
    std::iter::successors(Some(info), |info| info.on.map(|on| on())).take(INSTR_TYPES.len()).count()
}

fn is_built_in(info: &TypeInfo) -> bool {
    info.module.starts_with("instr_core::")
}

/// The type's name, with as much of its place as it takes to tell it from its namesakes.
fn distinct_name(info: &TypeInfo, namesakes: &[&TypeInfo]) -> String {
    let TypeInfo { name, module, line, .. } = info;
    if namesakes.len() == 1 || is_built_in(info) {
        (*name).to_owned()
    } else if namesakes.iter().filter(|other| other.module == *module).count() == 1 {
        format!("{module}::{name}")
    } else {
        format!("{module}::{name}:{line}")
    }
}
