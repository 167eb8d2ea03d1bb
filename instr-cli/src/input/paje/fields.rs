//! The tokens of a record, by what they mean.

use std::borrow::Cow;

use instr_trace::model::{Data, FieldValue};
use smallvec::SmallVec;

use super::header::{Field, Layout};
use super::lines::{Span, Token};
use super::numbers;
use crate::input::decode;
use crate::input::repair::Log;

/// A line with at least the tokens that its layout needs.
pub(super) struct Fields<'a> {
    pub layout: &'a Layout,
    pub block: &'a [u8],
    pub spans: &'a [Span],
    /// Where the line starts in the block, unless it had to be repaired.
    pub intact_at: Option<usize>,
}

impl<'a> Fields<'a> {
    /// A field that the record must have.
    #[inline(always)]
    pub fn get(&self, field: Field) -> Token<'a> {
        Token::at(self.block, self.spans[self.layout.place(field)])
    }

    pub fn optional(&self, field: Field) -> Option<Token<'a>> {
        self.at(Some(self.layout.place(field)).filter(|&place| place > 0)?)
    }

    pub fn at(&self, place: usize) -> Option<Token<'a>> {
        Some(Token::at(self.block, *self.spans.get(place)?))
    }

    /// The name of what the record defines, and what other records will call it.
    pub fn name_and_alias(&self, log: &mut Log<'_>) -> (Token<'a>, Token<'a>) {
        let name = self.get(Field::Name);
        log.check_encoding(name);
        (
            name,
            self.optional(Field::Alias).filter(|alias| !alias.bytes().is_empty()).unwrap_or(name),
        )
    }

    /// Calls `take` with the fields that the layout adds.
    #[inline(always)]
    pub fn with_extra<R>(&self, take: impl FnOnce(Option<Data<'_>>) -> R) -> R {
        match self.layout.extra {
            None => take(None),
            Some(layout) => self.with_values(|values| take(Some(Data { layout, values }))),
        }
    }

    #[inline(never)]
    fn with_values<R>(&self, take: impl FnOnce(&[FieldValue<'_>]) -> R) -> R {
        let mut texts = SmallVec::<[(usize, Cow<'_, str>); 4]>::new();
        let mut values = SmallVec::<[FieldValue<'_>; 8]>::new();
        for &(place, kind) in &self.layout.extra_places {
            let token = self.at(place);
            let number = token.map_or(Some(FieldValue::None), |token| numbers::field(kind, token));
            if let (None, Some(token)) = (number, token) {
                texts.push((values.len(), decode(token.bytes())));
            }
            values.push(number.unwrap_or(FieldValue::None));
        }
        for (index, text) in &texts {
            values[*index] = FieldValue::Text(text);
        }
        take(&values)
    }
}
