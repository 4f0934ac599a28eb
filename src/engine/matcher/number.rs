//! The numbers that expectations compare.

use std::cmp::Ordering;

use num_rational::Ratio;

use crate::model::text::number_and_unit;

/// Exact, unless it is so large or so small that only a float holds it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Exact(Ratio<i128>),
    Float(f64),
}

impl Number {
    /// Reads a number that has no unit.
    pub(super) fn read(text: &str) -> Result<Self, String> {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        match number_and_unit(text) {
            Ok((number, "")) => Ok(Self::Exact(number)),
            Ok(_) => Err(format!("`{text}` is not a plain number")),
            Err(cause) => float().ok_or(cause),
        }
    }

    /// The same as another program's answer would have it.
    pub(super) fn as_answered(self) -> Self {
        if self.is_whole() { self } else { Self::read(&format!("{:.14e}", self.to_float())).unwrap_or(self) }
    }

    pub(super) fn is_whole(self) -> bool {
        match self {
            Self::Exact(number) => number.is_integer(),
            Self::Float(float) => float.fract() == 0.0,
        }
    }

    pub(super) fn to_float(self) -> f64 {
        match self {
            Self::Exact(number) => *number.numer() as f64 / *number.denom() as f64,
            Self::Float(float) => float,
        }
    }
}

impl From<i128> for Number {
    fn from(whole: i128) -> Self {
        Self::Exact(Ratio::from_integer(whole))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(ours), Self::Exact(theirs)) => ours.partial_cmp(theirs),
            _ => self.to_float().partial_cmp(&other.to_float()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}
