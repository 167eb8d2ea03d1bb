//! Times as decimal numbers with a fixed number of decimals.

use std::io::Write;

use super::text::Room;
use crate::model::{FieldValue, Time};

/// A time as it is printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Printed {
    seconds: f64,
    fraction: u64,
}

/// The whole seconds of a time, rendered with the blank before them and the point after them.
#[derive(Clone, Copy)]
struct Whole {
    seconds: f64,
    bytes: [u8; 32],
    length: u8,
    /// How many follow.
    decimals: u8,
}

impl Whole {
    #[cold]
    fn new(seconds: f64, decimals: u8) -> Self {
        let (mut bytes, decimals) = ([b'.'; 32], if seconds < 1e18 { decimals } else { 0 });
        let mut free = &mut bytes[..];
        _ = match seconds < 1e18 {
            true => write!(free, " {}", seconds as u64),
            false => write!(free, " {}", FieldValue::Double(seconds)),
        };
        let length = 32 - free.len() as u8 + u8::from(decimals > 0);
        Self { seconds, bytes, length, decimals }
    }
}

/// Writes the times within one second, with nine decimals.
#[derive(Clone, Copy)]
pub(super) struct Second(Whole);

impl Second {
    /// The nanoseconds of a time, unless it is in another second.
    #[inline(always)]
    pub fn nanos(&self, time: Time) -> Option<u32> {
        let part = time.seconds() - self.0.seconds;
        let scaled = part * 1e9 + 0.5;
        (part >= 0.0 && scaled < 1e9).then_some(scaled as u32)
    }

    /// The time that has these nanoseconds.
    pub fn at(&self, nanos: u32) -> Printed {
        Printed { seconds: self.0.seconds, fraction: nanos.into() }
    }

    #[inline(always)]
    pub fn write(&self, nanos: u32, room: &mut Room<'_>) {
        room.put(&self.0.bytes, self.0.length);
        write_nanos(nanos, room);
    }
}

#[inline(always)]
fn write_nanos(nanos: u32, room: &mut Room<'_>) {
    let (millis, micros) = (nanos / 1_000_000, nanos / 1000);
    room.three_digits(millis);
    room.three_digits(micros - millis * 1000);
    room.three_digits(nanos - micros * 1000);
}

#[derive(Clone)]
pub(super) struct Times {
    pub decimals: u8,
    /// Ten to the power of `decimals`.
    scale: u64,
    /// The same, converted once.
    factor: f64,
    /// The whole seconds of the last time that was written.
    whole: Whole,
}

impl Times {
    pub fn new(decimals: u8) -> Self {
        let scale = 10u64.pow(decimals.into());
        Self { decimals, scale, factor: scale as f64, whole: Whole::new(0.0, decimals) }
    }

    /// The second and the nanoseconds of the last time that was written, if it has nine decimals.
    pub fn second_of(&self, last: Printed) -> Option<(Second, u32)> {
        (self.whole.decimals == 9 && last.seconds == self.whole.seconds)
            .then_some((Second(self.whole), last.fraction as u32))
    }

    #[inline(always)]
    pub fn round(&self, time: Time) -> Printed {
        let seconds = time.seconds();
        let part = seconds - self.whole.seconds;
        let scaled = part * self.factor + 0.5;
        if part >= 0.0 && scaled < self.factor {
            return Printed { seconds: self.whole.seconds, fraction: scaled as i64 as u64 };
        }
        self.round_in_any_second(seconds)
    }

    #[cold]
    fn round_in_any_second(&self, seconds: f64) -> Printed {
        self.carry(seconds.trunc(), (seconds.fract() * self.factor + 0.5) as u64)
    }

    /// A time that readers, who hold floats, take as just later than `time`.
    pub fn after(&self, time: Printed) -> Printed {
        let next = self.carry(time.seconds, time.fraction + 1);
        let read = |time: Printed| time.seconds + time.fraction as f64 / self.factor;
        let distinct = read(time).next_up().next_up();
        if read(next) >= distinct {
            next
        } else {
            self.round(Time::from_seconds(distinct).unwrap_or(Time::MAX))
        }
    }

    #[inline(always)]
    fn carry(&self, seconds: f64, fraction: u64) -> Printed {
        if fraction < self.scale {
            Printed { seconds, fraction }
        } else {
            Printed { seconds: seconds + 1.0, fraction: 0 }
        }
    }

    /// Writes at most 40 bytes.
    #[inline(always)]
    pub fn write(&mut self, Printed { seconds, fraction }: Printed, room: &mut Room<'_>) {
        if seconds.to_bits() != self.whole.seconds.to_bits() {
            self.whole = Whole::new(seconds, self.decimals);
        }
        room.put(&self.whole.bytes, self.whole.length);
        if self.whole.decimals == 9 {
            write_nanos(fraction as u32, room);
        } else {
            room.put(&digits(fraction, self.whole.decimals), self.whole.decimals);
        }
    }
}

/// The last `count` digits of `number`, with zeros in front.
#[inline(never)]
fn digits(mut number: u64, count: u8) -> [u8; 24] {
    let mut digits = [0; 24];
    for digit in digits[..count.into()].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::super::text::Text;
    use super::*;

    fn printed(all_seconds: &[f64], decimals: u8) -> String {
        let (mut times, mut text) = (Times::new(decimals), Text::default());
        for &seconds in all_seconds {
            let time = times.round(Time::from_seconds(seconds).unwrap());
            text.with_room(|room| times.write(time, room));
        }
        String::from_utf8(text.as_bytes().into()).unwrap()
    }

    #[test]
    fn times_are_rounded_to_the_precision() {
        assert_eq!(printed(&[0.25], 9), " 0.250000000");
        assert_eq!(printed(&[1_234.000_056_7], 5), " 1234.00006");
        assert_eq!(printed(&[9.999_999_9], 4), " 10.0000");
        assert_eq!(printed(&[2.5], 0), " 3");
        assert_eq!(printed(&[0.5], 18), " 0.500000000000000000");
    }

    #[test]
    fn a_time_does_not_depend_on_the_one_before() {
        let text = printed(&[7.5, 7.999, 7.25, 8.0, 1e300, 0.001_002_003], 2);
        assert_eq!(text, " 7.50 8.00 7.25 8.00 1e300 0.00");
        assert_eq!(printed(&[f64::MAX, 0.001_002_003], 9), " 1.7976931348623157e308 0.001002003");
    }
}
