//! Rationals that never overflow, and that cost a few multiplications while they are small.

use std::cmp::Ordering;

use num_rational::BigRational;
use num_traits::ToPrimitive;

use crate::Fraction;

/// An exact number.
#[derive(Clone, Debug)]
pub enum Exact {
    /// A numerator and a positive denominator, not reduced.
    Small(i128, i128),
    Big(Box<BigRational>),
}

impl Exact {
    pub const ZERO: Self = Self::Small(0, 1);
    pub const ONE: Self = Self::Small(1, 1);

    /// Amounts have many twos in common, and without those, products of shares stay small.
    pub fn ratio(above: i128, below: i128) -> Self {
        let twos = (above | below).trailing_zeros();
        Self::Small(above >> twos, below >> twos)
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Small(0, _))
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, |a, b, c, d| termwise(a, b, c, d, i128::checked_add), |x, y| x + y)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, |a, b, c, d| termwise(a, b, c, d, i128::checked_sub), |x, y| x - y)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.combine(other, |a, b, c, d| Some((product(a, c)?, product(b, d)?)), |x, y| x * y)
    }

    /// The quotient by a positive number.
    pub fn over(&self, other: &Self) -> Self {
        self.combine(other, |a, b, c, d| Some((product(a, d)?, product(b, c)?)), |x, y| x / y)
    }

    /// Rounded down to a multiple of `step`; unchanged if that is 0.
    pub fn down(self, step: i128) -> Self {
        if step == 0 { self } else { self.over(&step.into()).whole().times(&step.into()) }
    }

    /// Rounded up to a multiple of `step`; unchanged if that is 0.
    pub fn up(self, step: i128) -> Self {
        Self::ZERO.minus(&Self::ZERO.minus(&self).down(step))
    }

    /// The largest whole number within this bound. Past `i128` that is its maximum, which every amount fits too.
    pub fn floor(&self) -> i128 {
        match self.whole() {
            Self::Small(whole, _) => whole,
            Self::Big(_) => i128::MAX,
        }
    }

    /// `None` if it has more digits than a spec can write.
    pub fn fraction(&self) -> Option<Fraction> {
        match *self {
            Self::Small(above, below) => Some(Fraction::new(above, below)),
            Self::Big(_) => None,
        }
    }

    fn whole(&self) -> Self {
        match self {
            Self::Small(_, 1) => self.clone(),
            Self::Small(above, below) => above.div_euclid(*below).into(),
            Self::Big(big) => big.floor().into(),
        }
    }

    fn combine(
        &self,
        other: &Self,
        small: impl Fn(i128, i128, i128, i128) -> Option<(i128, i128)>,
        big: fn(BigRational, BigRational) -> BigRational,
    ) -> Self {
        if let (&Self::Small(a, b), &Self::Small(c, d)) = (self, other)
            && let Some((above, below)) = small(a, b, c, d)
        {
            return Self::Small(above, below);
        }
        big(self.big(), other.big()).into()
    }

    #[cold]
    fn big(&self) -> BigRational {
        match self {
            &Self::Small(above, below) => BigRational::new(above.into(), below.into()),
            Self::Big(big) => (**big).clone(),
        }
    }
}

/// Checking for overflow costs several times the multiplication, and two halves cannot overflow.
fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// Adds or subtracts a/b and c/d.
fn termwise(a: i128, b: i128, c: i128, d: i128, apply: fn(i128, i128) -> Option<i128>) -> Option<(i128, i128)> {
    if b == d {
        return Some((apply(a, c)?, b));
    }
    Some((apply(product(a, d)?, product(c, b)?)?, product(b, d)?))
}

impl From<i128> for Exact {
    fn from(whole: i128) -> Self {
        Self::Small(whole, 1)
    }
}

impl From<Fraction> for Exact {
    fn from(fraction: Fraction) -> Self {
        Self::Small(fraction.numerator(), fraction.denominator())
    }
}

impl From<BigRational> for Exact {
    fn from(big: BigRational) -> Self {
        match (big.numer().to_i128(), big.denom().to_i128()) {
            (Some(above), Some(below)) => Self::Small(above, below),
            _ => Self::Big(Box::new(big)),
        }
    }
}

impl std::iter::Sum for Exact {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, |sum, term| sum.plus(&term))
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        if let (&Self::Small(a, b), &Self::Small(c, d)) = (self, other) {
            if b == d {
                return a.cmp(&c);
            }
            if let (Some(left), Some(right)) = (product(a, d), product(c, b)) {
                return left.cmp(&right);
            }
        }
        self.big().cmp(&other.big())
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_past_128_bits_stays_exact() {
        let tiny = Exact::Small(1, 10i128.pow(28));
        let product = tiny.times(&tiny).times(&tiny);
        assert!(Exact::ZERO < product && product < tiny);
        assert_eq!(product.fraction(), None);
        assert_eq!(product.over(&tiny).over(&tiny), tiny);
        assert!(product.minus(&product).is_zero());
        assert_eq!(product.up(1024).floor(), 1024);
    }

    #[test]
    fn rounding_is_to_a_multiple_and_only_with_a_step() {
        let number = Exact::Small(4097, 2);
        assert_eq!(number.clone().down(1024).floor(), 2048);
        assert_eq!(number.clone().up(1024).floor(), 3072);
        assert_eq!(Exact::from(2048).up(1024).floor(), 2048);
        assert_eq!(number.clone().up(0), number);
    }
}
