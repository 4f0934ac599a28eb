//! Exact shares.

use std::fmt;
use std::str::FromStr;

use num_rational::Ratio;
use num_traits::CheckedDiv;
use serde::{Serialize, Serializer};

use super::text::{exact, number_and_unit, read_from_text, serialize_exact};

/// An exact, signed fraction, written `0.25`, `25%` or `1/4`.
///
/// ```
/// use schedspec::Fraction;
///
/// assert_eq!("70%".parse(), Ok(Fraction::new(7, 10)));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fraction(pub(crate) Ratio<i128>);

impl Fraction {
    /// None of it.
    pub const ZERO: Self = Self(Ratio::new_raw(0, 1));
    /// All of it.
    pub const ONE: Self = Self(Ratio::new_raw(1, 1));

    /// The fraction in lowest terms.
    ///
    /// # Panics
    /// If the denominator is 0.
    pub fn new(numerator: i128, denominator: i128) -> Self {
        Self(Ratio::new(numerator, denominator))
    }

    /// The numerator in lowest terms, which carries the sign.
    pub fn numerator(self) -> i128 {
        *self.0.numer()
    }

    /// The denominator in lowest terms, which is positive.
    pub fn denominator(self) -> i128 {
        *self.0.denom()
    }
}

impl FromStr for Fraction {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not a fraction: write 0.25, 25% or 1/4");
        if let Some((above, below)) = text.split_once('/') {
            return match (above.trim().parse(), below.trim().parse()) {
                (Ok(above), Ok(below @ 1..)) if above > i128::MIN => Ok(Self::new(above, below)),
                _ => Err(malformed()),
            };
        }
        match number_and_unit(text)? {
            (number, "") => Ok(Self(number)),
            (number, "%") => number.checked_div(&100.into()).map(Self).ok_or_else(malformed),
            _ => Err(malformed()),
        }
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&exact(self.0))
    }
}

impl fmt::Debug for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Fraction {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        serialize_exact(self.0, to)
    }
}

read_from_text!(Fraction, "fraction", "a fraction such as 0.25 or 25%");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_reads_back_as_it_is_shown() {
        for (fraction, shown) in [(Fraction::new(1, 14), "1/14"), (Fraction::new(-63, 2000), "-0.0315")] {
            assert_eq!(fraction.to_string(), shown);
            assert_eq!(shown.parse(), Ok(fraction));
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["1/0", "1/-2", "half", "5GiB", ".nan", ""] {
            assert!(text.parse::<Fraction>().is_err(), "{text}");
        }
    }
}
