//! Numbers from programs that count in floating point.

use std::time::Duration;

use crate::model::{Amount, Lot, Pool, Resources};

/// Far more than any agent has, and far less than what overflows.
const LARGEST_AMOUNT: f64 = 1e12;
const LONGEST_SECONDS: f64 = 1000.0 * 365.0 * 24.0 * 3600.0;

/// Rounds to thousandths, as a master does.
pub(super) fn rounded(value: f64) -> Result<Amount, String> {
    match value.abs() <= LARGEST_AMOUNT {
        true => Ok(Amount::from_milli((value * 1000.0).round() as i64)),
        false => Err(format!("{value:e} is not an amount within the limit of {LARGEST_AMOUNT:e}")),
    }
}

/// Likewise, unless it is a whole number of bytes, so that a program can use all that an agent has.
pub(super) fn rounded_size(value: f64) -> Result<Amount, String> {
    let bytes = value * f64::from(1 << 20);
    rounded(value).map(|rounded| if bytes.fract() == 0.0 { Amount::from_bytes(bytes as i64) } else { rounded })
}

/// The 15 digits that a float is sure to hold, so that 0.1 + 0.2 is 0.3.
pub(super) fn without_noise(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

pub(super) fn pool(lots: Vec<Lot>) -> Result<Pool, String> {
    if let Some(lot) = lots.iter().find(|lot| lot.resources.is_negative()) {
        return Err(format!("{lot} has a negative amount"));
    }
    let total = lots.iter().try_fold(Resources::default(), |total, lot| total.checked_add(&lot.resources));
    total.map(|_| lots.into()).ok_or_else(|| "the sum of the resources is too large".into())
}

/// `None` if it is negative. More than 1,000 years is as good as for ever.
pub(super) fn seconds(value: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(value.clamp(-1.0, LONGEST_SECONDS)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_rounded_to_thousandths_with_halves_away_from_zero() {
        for (value, milli) in [(0.1 + 0.2, 300), (0.0025, 3), (0.0004, 0), (-0.0025, -3), (1e10, 10_000_000_000_000)] {
            assert_eq!(rounded(value), Ok(Amount::from_milli(milli)), "{value}");
        }
        assert!(rounded(1e300).is_err() && rounded(f64::NAN).is_err());
    }

    #[test]
    fn a_sum_that_would_overflow_is_refused() {
        let lot = Lot::from(Resources { cpus: rounded(LARGEST_AMOUNT).unwrap(), ..Resources::default() });
        assert_eq!(pool(vec![lot; 10_000]), Err("the sum of the resources is too large".into()));
    }
}
