//! Gives states and links their roles, and reads the fields that describe an operation.

use instr_trace::model::{
    Catalog, Data, FieldValue, IdVec, LayoutId, OperationFields, Role, ValueId, WorldRank,
};
use rustc_hash::FxHashMap;

use crate::input::dialect::{self, ACTOR_STATE};
use crate::input::infer::CallKind;

/// What was decided when a value was first used.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub role: Role,
    /// Given if its waits have to be inferred.
    pub call_kind: Option<CallKind>,
}

#[derive(Default)]
pub(super) struct Meanings {
    of_value: IdVec<ValueId, Option<Meaning>>,
    /// The roles that the file states, by the names of the type and of the value.
    stated: FxHashMap<(String, String), Role>,
    /// Whether the file states the operations of MPI calls, and so their waits.
    pub has_own_waits: bool,
    /// Where each layout has `Size`, `Comm`, `Root` and `Posted`.
    fields: IdVec<LayoutId, Option<[Option<usize>; 4]>>,
}

impl Meanings {
    pub fn state(&mut self, state_type: String, state: String, role: Role) {
        self.has_own_waits |= matches!(role, Role::Operation(operation) if operation.is_mpi());
        self.stated.insert((state_type, state), role);
    }

    #[inline(always)]
    pub fn of(&mut self, value: ValueId, catalog: &mut Catalog) -> Meaning {
        match self.of_value.get(value) {
            Some(&Some(meaning)) => meaning,
            _ => self.decide(value, catalog),
        }
    }

    #[cold]
    fn decide(&mut self, value: ValueId, catalog: &mut Catalog) -> Meaning {
        let definition = &catalog.values[value];
        let names = (catalog.types[definition.owner].name.clone(), definition.name.clone());
        let role =
            self.stated.get(&names).copied().unwrap_or_else(|| dialect::guess_role(value, catalog));
        let meaning = Meaning { role, call_kind: CallKind::of(role, value, catalog) };
        *catalog.roles.grow_to(value) = role;
        *self.of_value.grow_to(value).insert(meaning)
    }

    /// The kind of each state whose waits have to be inferred.
    ///
    /// Where the file states its waits, a state that is only named like an MPI call is a function
    /// around one, and loses its role.
    pub fn call_kinds(&self, catalog: &mut Catalog) -> IdVec<ValueId, Option<CallKind>> {
        let mut kinds = self.of_value.map(|meaning| meaning.and_then(|meaning| meaning.call_kind));
        for value in kinds.ids().filter(|_| self.has_own_waits) {
            let is_actors = catalog.types[catalog.values[value].owner].name == ACTOR_STATE;
            if !is_actors
                && kinds[value].take().is_some()
                && !dialect::may_be_renamed(value, catalog)
            {
                catalog.roles[value] = Role::Ordinary;
            }
        }
        kinds
    }

    #[inline(always)]
    fn numbers(&mut self, data: Option<Data<'_>>, catalog: &Catalog) -> [Option<Number>; 4] {
        let Some(Data { layout, values }) = data else { return [None; 4] };
        let places = *self.fields.grow_to(layout).get_or_insert_with(|| {
            let find = |name| catalog.layouts[layout].fields.iter().position(|it| it.name == name);
            ["Size", "Comm", "Root", "Posted"].map(find)
        });
        let number = |index: usize| Number::of(*values.get(places[index]?)?);
        [number(0), number(1), number(2), number(3)]
    }

    /// The fields of a collective that names its communicator. SimGrid's don't, and their `Size`
    /// counts elements.
    #[inline]
    pub fn collective(
        &mut self,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) -> Option<OperationFields> {
        let [size, communicator, root, _] = self.numbers(data, catalog);
        let small = |number: Option<Number>| u32::try_from(number?.count?).ok();
        Some(OperationFields {
            communicator: Some(small(communicator)?),
            bytes: size.and_then(|size| size.count),
            root: small(root).map(WorldRank),
        })
    }

    /// A link's size, and the time at which its receive was posted.
    #[inline]
    pub fn message(
        &mut self,
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) -> (Option<u64>, Option<f64>) {
        let [size, _, _, posted] = self.numbers(data, catalog);
        (size.and_then(|size| size.count), posted.map(|posted| posted.float))
    }
}

#[derive(Clone, Copy)]
struct Number {
    float: f64,
    count: Option<u64>,
}

impl Number {
    #[inline]
    fn of(value: FieldValue<'_>) -> Option<Self> {
        let float = match value {
            FieldValue::Unsigned(count) => {
                return Some(Self { float: count as f64, count: Some(count) });
            }
            FieldValue::Double(number) => number,
            FieldValue::Single(number) => number.into(),
            FieldValue::Signed(number) => number as f64,
            FieldValue::Text(text) => text.parse().ok()?,
            _ => return None,
        };
        Some(Self { float, count: (float >= 0.0).then_some(float as u64) })
    }
}
