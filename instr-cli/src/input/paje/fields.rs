//! The tokens of a record, by what they mean.

use std::borrow::Cow;

use instr_core::__private::tools::{Data, FieldValue};
use smallvec::SmallVec;

use super::header::{Field, Layout};
use super::lines::{Span, Token};
use super::numbers;

/// A line with at least the tokens that its layout needs.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub layout: &'a Layout,
    pub block: &'a [u8],
    pub spans: &'a [Span],
}

impl<'a> Fields<'a> {
    /// A field that the record must have.
    #[inline]
    pub fn get(&self, field: Field) -> Token<'a> {
        Token::at(self.block, self.spans[self.layout.place(field)])
    }

    pub fn optional(&self, field: Field) -> Option<Token<'a>> {
        self.at(Some(self.layout.place(field)).filter(|&place| place > 0)?)
    }

    fn at(&self, place: usize) -> Option<Token<'a>> {
        Some(Token::at(self.block, *self.spans.get(place)?))
    }

    /// The name of what the record defines, and what other records will call it.
    pub fn name_and_alias(&self) -> (Token<'a>, Token<'a>) {
        let name = self.get(Field::Name);
        (
            name,
            self.optional(Field::Alias).filter(|alias| !alias.bytes().is_empty()).unwrap_or(name),
        )
    }

    /// Calls `take` with the fields that the layout adds.
    #[inline]
    pub fn with_extra<R>(&self, take: impl FnOnce(Option<Data<'_>>) -> R) -> R {
        let Some(layout) = self.layout.extra else { return take(None) };
        let places = &self.layout.extra_places;
        let text = |place| self.at(place).map(|token| String::from_utf8_lossy(token.bytes()));
        let mut texts = SmallVec::<[Cow<'_, str>; 16]>::new();
        for &(place, _) in places {
            texts.push(text(place).unwrap_or(Cow::Borrowed("NA")));
        }
        let mut values = SmallVec::<[FieldValue<'_>; 16]>::new();
        for (text, &(_, kind)) in texts.iter().zip(places) {
            values.push(numbers::field(kind, text));
        }
        take(Some(Data { layout, values: &values }))
    }
}
