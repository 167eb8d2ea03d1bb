//! Typed indices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index into an [`IdVec`].
pub trait Id: Copy {
    /// The id of the item at `index`.
    fn from_index(index: usize) -> Self;
    /// The index of this id's item.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A container, state, event, variable or link type.
    TypeId,
    /// A value of a state, event or link type.
    ValueId,
    /// A place in the user's code that records something.
    SiteId,
    /// The fields of an `Extra` or `Action` struct.
    LayoutId,
    /// A container.
    ContainerId,
    /// A communicator.
    CommunicatorId,
    /// A rank of the world communicator.
    WorldRank,
}

impl TypeId {
    /// The type of the root container.
    pub const ROOT: Self = Self(0);
}

impl ContainerId {
    /// The container that holds all others.
    pub const ROOT: Self = Self(0);
}

impl SiteId {
    /// Stands for a call site that isn't known.
    pub const UNKNOWN: Self = Self(0);
}

impl CommunicatorId {
    /// The communicator of all ranks.
    pub const WORLD: Self = Self(0);
}

impl WorldRank {
    /// Every rank is below it. Ranks index tables, and a TI trace has lines for all below the highest.
    pub const LIMIT: u32 = 1 << 24;
}

impl fmt::Display for WorldRank {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A thread or an asynchronous task: a line of execution whose calls nest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TaskId(pub u32);

impl TaskId {
    /// Stands for no task, such as the parent of a thread.
    pub const NONE: Self = Self(0);
    const POLLED: u32 = 1 << 31;

    /// The id for a serial number. `is_polled` marks a future whose polls are recorded.
    #[inline]
    pub fn new(number: u32, is_polled: bool) -> Self {
        Self((number % Self::POLLED).max(1) | if is_polled { Self::POLLED } else { 0 })
    }

    /// Whether it is a future whose polls are recorded.
    #[inline]
    pub fn is_polled(self) -> bool {
        self.0 & Self::POLLED != 0
    }
}

/// A vector indexed by one kind of id.
#[derive(Clone, Debug, PartialEq)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    /// Appends an item, and returns its id.
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::from_index(self.0.len() - 1)
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no item.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The item with this id, if there is one.
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    /// Like [`get`](Self::get), for changing the item.
    #[inline]
    pub(crate) fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.0.get_mut(id.index())
    }

    /// Whether there is an item with this id.
    #[inline]
    pub fn contains(&self, id: I) -> bool {
        id.index() < self.0.len()
    }

    /// The item at `id`, after growing the vector with defaults as far as needed.
    #[inline]
    pub fn grow_to(&mut self, id: I) -> &mut T
    where
        T: Default,
    {
        if !self.contains(id) {
            self.0.resize_with(id.index() + 1, T::default);
        }
        &mut self[id]
    }

    /// All ids, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::from_index)
    }

    /// All items with their ids, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, item)| (I::from_index(index), item))
    }

    /// Whether this is `earlier`, with or without more items.
    pub(crate) fn starts_with(&self, earlier: &Self) -> bool
    where
        T: PartialEq,
    {
        self.0.starts_with(&earlier.0)
    }

    /// Replaces the first items with those of `earlier`, which must not be longer.
    pub(crate) fn take_over(&mut self, earlier: Self) {
        self.0.splice(..earlier.len(), earlier.0);
    }

    /// A vector with the same ids, whose items are converted.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> IdVec<I, U> {
        self.0.iter().map(convert).collect()
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Self(items.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
