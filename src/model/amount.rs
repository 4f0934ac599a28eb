//! Exact quantities, in thousandths as a Mesos master keeps them.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::str::FromStr;

use num_rational::Ratio;
use num_traits::CheckedMul;
use serde::{Serialize, Serializer};

use super::text::{exact, number_and_unit, read_from_text, serialize_exact};

/// A signed quantity with three decimals. `+` and `-` panic on overflow; they never wrap.
///
/// ```
/// use schedspec::Amount;
///
/// assert_eq!(Amount::from_milli(100) + Amount::from_milli(200), "0.3".parse().unwrap());
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(i64);

impl Amount {
    /// Nothing.
    pub const ZERO: Self = Self(0);

    /// So many whole cpus, MiB or devices.
    pub const fn whole(units: i32) -> Self {
        Self(units as i64 * 1000)
    }

    /// So many thousandths.
    pub const fn from_milli(thousandths: i64) -> Self {
        Self(thousandths)
    }

    /// The amount in thousandths.
    pub const fn milli(self) -> i64 {
        self.0
    }

    /// Whether this is nothing.
    pub const fn is_zero(&self) -> bool {
        self.0 == 0
    }

    /// The sum, or `None` on overflow.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub(crate) fn ratio(self) -> Ratio<i128> {
        match self.0 % 1000 {
            0 => Ratio::from_integer((self.0 / 1000).into()),
            _ => Ratio::new(self.0.into(), 1000),
        }
    }

    /// Reads a number with a unit, given how many thousandths each unit stands for.
    fn read(text: &str, per_unit: fn(&str) -> Option<Ratio<i128>>, units: &str) -> Result<Self, String> {
        if let Ok(whole) = text.parse::<i32>() {
            return Ok(Self::whole(whole));
        }
        let (number, unit) = number_and_unit(text)?;
        let factor = per_unit(&unit.to_ascii_lowercase())
            .ok_or_else(|| format!("unknown unit `{unit}` in `{text}`: {units}"))?;
        let too_large = || format!("`{text}` is too large: the limit is {}", Self(i64::MAX));
        let thousandths = number.checked_mul(&factor).ok_or_else(too_large)?;
        if !thousandths.is_integer() {
            return Err(format!("`{text}` is finer than the smallest step, 0.001 of a cpu, MiB or device"));
        }
        i64::try_from(thousandths.to_integer()).map(Self).map_err(|_| too_large())
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.checked_add(other).expect("a sum of resources overflowed")
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.checked_sub(other.0).expect("a difference of resources overflowed"))
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::read(text, |unit| unit.is_empty().then(|| 1000.into()), "write a plain number")
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&exact(self.ratio()))
    }
}

impl fmt::Debug for Amount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            milli if milli % 1000 == 0 => to.serialize_i64(milli / 1000),
            // Up to 15 digits, the nearest float is written with exactly those digits.
            milli if milli.unsigned_abs() < 10u64.pow(15) => to.serialize_f64(milli as f64 / 1000.0),
            _ => serialize_exact(self.ratio(), to),
        }
    }
}

read_from_text!(Amount, "amount", "a number");

/// An amount of cpus, written `0.5` or `500m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cpus(pub Amount);

impl FromStr for Cpus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok((number, "M")) = number_and_unit(text) {
            let [thousandths, millions] =
                [exact(number), exact(number.checked_mul(&1_000_000.into()).unwrap_or_default())];
            return Err(format!(
                "`{text}` is ambiguous: write {thousandths}m for thousandths of a cpu, or {millions} for millions"
            ));
        }
        let per_unit = |unit: &str| match unit {
            "" => Some(1000.into()),
            "m" => Some(1.into()),
            _ => None,
        };
        Amount::read(text, per_unit, "write cpus as 0.5 or 500m").map(Self)
    }
}

read_from_text!(Cpus, "cpus", "cpus such as 0.5 or 500m");

/// An amount of memory or disk in MiB, written `512` or `4GiB`. Every unit is a power of 1024.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Size(pub Amount);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let per_unit = |unit: &str| {
            let prefix = unit.strip_suffix('b').unwrap_or(unit);
            let prefix = prefix.strip_suffix('i').filter(|rest| !rest.is_empty()).unwrap_or(prefix);
            let power = SIZE_PREFIXES.iter().position(|known| *known == prefix)?;
            let power = if unit.is_empty() { 2 } else { power };
            Some(Ratio::new(1000 << (10 * power), 1 << 20))
        };
        check_size_is_unambiguous(text)?;
        Amount::read(text, per_unit, "write a number of MiB, or use KiB, MiB, GiB, TiB or PiB").map(Self)
    }
}

const SIZE_PREFIXES: [&str; 6] = ["", "k", "m", "g", "t", "p"];

/// A bare `G` is a power of 1024 to Java, and of 1000 to Kubernetes, for which `m` is a thousandth of a byte.
fn check_size_is_unambiguous(text: &str) -> Result<(), String> {
    let Some((number, unit)) = text.ends_with(char::is_alphabetic).then(|| number_and_unit(text).ok()).flatten() else {
        return Ok(());
    };
    let Some(power) = SIZE_PREFIXES.iter().position(|prefix| prefix.eq_ignore_ascii_case(unit)) else { return Ok(()) };
    let bytes = number.checked_mul(&1000i128.pow(power as u32).into()).unwrap_or_default();
    let binary = format!("{}{}iB", exact(number), unit.to_ascii_uppercase());
    Err(format!("`{text}` is ambiguous: write {binary} for a power of 1024, or {}B for a power of 1000", exact(bytes)))
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.milli() {
            0 => f.write_str("0"),
            milli if milli % 1_024_000 == 0 => write!(f, "{}GiB", milli / 1_024_000),
            _ => write!(f, "{}MiB", self.0),
        }
    }
}

read_from_text!(Size, "size", "a size such as 512 or 4GiB");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_size_is_a_power_of_1024() {
        for text in
            ["2048", "2GB", "2 gib", "2Gi", "2e0GiB", "2.048E3", "2048.0MiB", "2097152KB", "2147483648B", "2_048"]
        {
            assert_eq!(text.parse(), Ok(Size(Amount::whole(2048))), "{text}");
        }
    }

    #[test]
    fn cpus_take_thousandths() {
        assert_eq!("500m".parse(), Ok(Cpus(Amount::from_milli(500))));
        assert_eq!("-1.25".parse(), Ok(Cpus(Amount::from_milli(-1250))));
    }

    #[test]
    fn nothing_is_rounded_or_wrapped() {
        let cause = |text: &str| text.parse::<Size>().unwrap_err();
        assert!(cause("0.0001").contains("finer"));
        assert!(cause("99999999999PiB").contains("too large"));
        assert!(cause("9999999999999999999999999999PiB").contains("too large"));
        assert!(cause("1,5GiB").contains("comma"));
        assert!(cause("4 gigs").contains("unknown unit `gigs`"));
        assert!(cause("4i").contains("unknown unit"));
        assert!(cause("NaN").contains("not a number"));
    }

    #[test]
    fn json_gives_every_digit_back() {
        for milli in [0, 100, -1, 1_000, i64::MAX, i64::MIN, 123_456_789_012_345_678] {
            let json = serde_json::to_string(&Amount(milli)).unwrap();
            assert_eq!(serde_json::from_str::<Amount>(&json).unwrap(), Amount(milli), "{json}");
        }
    }
}
