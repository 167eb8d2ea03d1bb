//! Typed indices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index into an [`IdVec`].
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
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
    ContainerId,
    CommunicatorId,
    /// A rank of the world communicator.
    WorldRank,
}

impl TypeId {
    pub const ROOT: Self = Self(0);
}

impl ContainerId {
    pub const ROOT: Self = Self(0);
}

impl SiteId {
    /// Stands for a call site that isn't known.
    pub const UNKNOWN: Self = Self(0);
}

impl CommunicatorId {
    pub const WORLD: Self = Self(0);
}

impl fmt::Display for WorldRank {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A thread or an asynchronous task: a line of execution whose calls nest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Strand(pub u32);

impl Strand {
    pub const NONE: Self = Self(0);
}

/// A vector indexed by one kind of id.
#[derive(Clone, Debug)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::from_index(self.0.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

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

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::from_index)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, item)| (I::from_index(index), item))
    }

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
