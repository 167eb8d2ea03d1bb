//! Defines Paje's types and values, and numbers them and the containers.
//!
//! A Paje type belongs to one container type, while one of ours may be found under several: a
//! state that fits any container, or a lane. So each of our types becomes a Paje type in every
//! place where it is used.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::line::{Lines, Token};
use super::schema::RecordKind;
use crate::model::{Catalog, ContainerId, IdVec, Origin, TypeId, TypeKind, ValueId, built_in};

/// One of our types in one place.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Placed(usize);

const ROOT: Placed = Placed(0);

#[derive(Clone, Default)]
struct PajeType {
    alias: Token,
    name: String,
    /// How many zones its containers are, or are in.
    zones: usize,
    /// The types that are defined under it. The root stands for none.
    children: IdVec<TypeId, Placed>,
    values: IdVec<ValueId, Token>,
}

/// Hands out numbers. `pj_dump` looks names and aliases up together, so none equals a name.
#[derive(Clone)]
struct Numbers {
    last: u32,
    names: FxHashSet<u32>,
}

impl Numbers {
    fn avoiding<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        Self { last: 0, names: names.filter_map(|name| name.parse().ok()).collect() }
    }

    /// Avoids `names` too. Returns false if one of them is handed out already.
    fn avoid_too<'a>(&mut self, names: impl Iterator<Item = &'a String>) -> bool {
        let mut numbers = names.filter_map(|name| name.parse().ok());
        numbers.all(|number| !self.names.insert(number) || number == 0 || number > self.last)
    }

    fn next(&mut self) -> Token {
        self.last += 1;
        while self.names.contains(&self.last) {
            self.last += 1;
        }
        Token::new(self.last)
    }
}

#[derive(Clone)]
pub(super) struct Aliases {
    types: Vec<PajeType>,
    links: FxHashMap<(TypeId, [Placed; 3]), Placed>,
    /// The last that was looked up in `links`.
    last_link: Option<((TypeId, [Placed; 3]), Placed)>,
    containers: IdVec<ContainerId, (Token, Placed)>,
    values_of: IdVec<TypeId, Vec<ValueId>>,
    definitions: Numbers,
    container_numbers: Numbers,
}

impl Aliases {
    /// Defines all of the program's types that have a fixed place.
    pub fn define(lines: &mut Lines, catalog: &Catalog) -> Self {
        let type_names = catalog.types.iter().map(|(_, kind)| &kind.name);
        let mut aliases = Self {
            types: vec![PajeType { alias: Token::ZERO, ..PajeType::default() }],
            links: FxHashMap::default(),
            last_link: None,
            containers: IdVec::from_iter([(Token::ZERO, ROOT)]),
            values_of: catalog.types.map(|_| Vec::new()),
            definitions: Numbers::avoiding(
                type_names.chain(catalog.values.iter().map(|(_, value)| &value.name)),
            ),
            container_numbers: Numbers::avoiding(
                catalog.containers.iter().map(|(_, container)| &container.name),
            ),
        };
        for (id, value) in catalog.values.iter().filter(|(_, value)| !value.on_demand) {
            aliases.values_of[value.owner].push(id);
        }
        for (id, kind) in catalog.types.iter().filter(|(_, kind)| kind.origin == Origin::Derived) {
            match (kind.kind, kind.on, kind.to) {
                (TypeKind::Link, Some(from), Some(to)) => {
                    let [from, to] = [from, to].map(|end| aliases.home_of(end, lines, catalog));
                    aliases.link_between(id, [ROOT, from, to], lines, catalog);
                }
                (TypeKind::Link, ..) | (_, None, _) => {}
                _ => _ = aliases.home_of(id, lines, catalog),
            }
        }
        aliases
    }

    /// Makes room for what the catalog has gained. Returns false if a new name equals an alias.
    pub fn extend_to(&mut self, catalog: &Catalog) -> bool {
        catalog.types.ids().next_back().map(|last| self.values_of.grow_to(last));
        let type_names = catalog.types.iter().map(|(_, kind)| &kind.name);
        self.definitions.avoid_too(type_names.chain(catalog.values.iter().map(|it| &it.1.name)))
            && self.container_numbers.avoid_too(catalog.containers.iter().map(|it| &it.1.name))
    }

    /// A type in the place that its declaration gives it.
    fn home_of(&mut self, kind: TypeId, lines: &mut Lines, catalog: &Catalog) -> Placed {
        if kind == TypeId::ROOT {
            return ROOT;
        }
        let parent =
            catalog.types[kind].on.map_or(ROOT, |parent| self.home_of(parent, lines, catalog));
        self.under(parent, kind, lines, catalog)
    }

    #[inline(always)]
    fn under(
        &mut self,
        parent: Placed,
        kind: TypeId,
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Placed {
        match self.types[parent.0].children.get(kind) {
            Some(&placed) if placed != ROOT => placed,
            _ => {
                let placed = self.define_type(kind, &[parent], lines, catalog);
                *self.types[parent.0].children.grow_to(kind) = placed;
                placed
            }
        }
    }

    fn link_between(
        &mut self,
        kind: TypeId,
        places: [Placed; 3],
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Placed {
        self.links.get(&(kind, places)).copied().unwrap_or_else(|| {
            let placed = self.define_type(kind, &places, lines, catalog);
            self.links.insert((kind, places), placed);
            placed
        })
    }

    #[cold]
    fn define_type(
        &mut self,
        kind: TypeId,
        related: &[Placed],
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Placed {
        let (definition, alias) = (&catalog.types[kind], self.definitions.next());
        let record = match definition.kind {
            TypeKind::Container => RecordKind::DefineContainerType,
            TypeKind::State => RecordKind::DefineStateType,
            TypeKind::Event => RecordKind::DefineEventType,
            TypeKind::Variable => RecordKind::DefineVariableType,
            TypeKind::Link => RecordKind::DefineLinkType,
        };
        lines.start(record as u32).token(&alias);
        related.iter().for_each(|&other| _ = lines.token(self.alias(other)));
        let is_zone = Some(kind) == catalog.built_in_type(built_in::ZONE);
        let zones = self.types[related[0].0].zones;
        let name = match related {
            _ if is_zone => format!("L{zones}"),
            // SimGrid names these after their owner, and the types at their ends.
            [_, from, to] if Some(kind) == catalog.built_in_type(built_in::TOPOLOGY) => {
                let [from, to] = [from, to].map(|end| &self.types[end.0]);
                format!("0-{}{}-{}{}", from.name, from.alias.digits(), to.name, to.alias.digits())
            }
            _ => definition.name.clone(),
        };
        lines.name(&name);
        if definition.kind == TypeKind::Variable {
            lines.color(definition.color);
        }
        lines.end();
        let placed = Placed(self.types.len());
        self.types.push(PajeType {
            alias,
            name,
            zones: zones + usize::from(is_zone),
            ..PajeType::default()
        });
        for value in self.values_of[kind].clone() {
            self.define_value(placed, value, lines, catalog);
        }
        placed
    }

    #[cold]
    fn define_value(
        &mut self,
        owner: Placed,
        value: ValueId,
        lines: &mut Lines,
        catalog: &Catalog,
    ) {
        let (definition, alias) = (&catalog.values[value], self.definitions.next());
        lines.start(RecordKind::DefineEntityValue as u32).token(&alias).token(self.alias(owner));
        lines.name(&definition.name).color(definition.color).end();
        *self.types[owner.0].values.grow_to(value) = alias;
    }

    #[inline]
    pub fn alias(&self, placed: Placed) -> &Token {
        &self.types[placed.0].alias
    }

    /// Defines `value` under `owner`, unless it is already.
    #[inline(always)]
    pub fn need_value(
        &mut self,
        owner: Placed,
        value: ValueId,
        lines: &mut Lines,
        catalog: &Catalog,
    ) {
        if self.types[owner.0].values.get(value).is_none_or(Token::is_unset) {
            self.define_value(owner, value, lines, catalog);
        }
    }

    #[inline]
    pub fn value(&self, owner: Placed, value: ValueId) -> &Token {
        &self.types[owner.0].values[value]
    }

    /// Whether a container has been created.
    #[inline]
    pub fn has(&self, container: ContainerId) -> bool {
        self.containers.get(container).is_some_and(|(alias, _)| !alias.is_unset())
    }

    #[inline]
    pub fn container(&self, container: ContainerId) -> &Token {
        &self.containers[container].0
    }

    pub fn type_of(&self, container: ContainerId) -> &Token {
        self.alias(self.containers[container].1)
    }

    pub fn add_container(&mut self, container: ContainerId, lines: &mut Lines, catalog: &Catalog) {
        let definition = &catalog.containers[container];
        let placed = self.on(definition.parent, definition.kind, lines, catalog);
        *self.containers.grow_to(container) = (self.container_numbers.next(), placed);
    }

    /// A type as `container` has it.
    #[inline(always)]
    pub fn on(
        &mut self,
        container: ContainerId,
        kind: TypeId,
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Placed {
        self.under(self.containers[container].1, kind, lines, catalog)
    }

    /// A link type as the first container owns it, and as it joins the other two. The root owns all
    /// our own links: it outlives both ends, wherever they are.
    #[inline]
    pub fn link(
        &mut self,
        kind: TypeId,
        [owner, from, to]: [ContainerId; 3],
        lines: &mut Lines,
        catalog: &Catalog,
    ) -> Placed {
        let mut place = |container| match self.has(container) {
            true => self.containers[container].1,
            false => self.place_of(container, lines, catalog),
        };
        let places = [place(owner), place(from), place(to)];
        match self.last_link {
            Some((key, placed)) if key == (kind, places) => placed,
            _ => {
                let placed = self.link_between(kind, places, lines, catalog);
                self.last_link = Some(((kind, places), placed));
                placed
            }
        }
    }

    /// A container's type, also if it is still to be created.
    #[cold]
    fn place_of(&mut self, container: ContainerId, lines: &mut Lines, catalog: &Catalog) -> Placed {
        let (mut ancestor, mut kinds) = (container, SmallVec::<[TypeId; 4]>::new());
        while !self.has(ancestor) {
            kinds.push(catalog.containers[ancestor].kind);
            ancestor = catalog.containers[ancestor].parent;
        }
        let known = self.containers[ancestor].1;
        kinds.into_iter().rfold(known, |parent, kind| self.under(parent, kind, lines, catalog))
    }
}
