//! Lengths of virtual time, as specs write them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::text::{decimal_comma, read_from_text};

const LONGEST: Duration = Duration::from_secs(365_250 * 24 * 3600);

/// A duration with a unit, written `500ms`, `30s` or `1h 30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period(pub Duration);

impl Period {
    /// So many seconds.
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Lower case, because humantime reads `1M` as a month.
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) if duration <= LONGEST => Ok(Self(duration)),
            // humantime gives the same error where it would have to round.
            Err(humantime::DurationError::NumberOverflow) if text.contains('.') => {
                Err(format!("`{text}` has too many decimals for its unit: use smaller units, as in 19m 58s 800ms"))
            }
            Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
                Err(format!("`{text}` is too long: the limit is 1000 years"))
            }
            Err(_) if text.contains(',') => Err(decimal_comma(text)),
            Err(_) => Err(format!("`{text}` is not a duration: write it with a unit, as 500ms, 30s or 1h 30m")),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

read_from_text!(Period, "period", "a duration such as 30s");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_m_is_a_minute() {
        assert_eq!("1H 30M".parse(), Ok(Period::seconds(5400)));
    }

    #[test]
    fn a_duration_needs_a_unit() {
        assert!("30".parse::<Period>().unwrap_err().contains("with a unit"));
    }
}
