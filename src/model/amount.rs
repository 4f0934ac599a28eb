//! Exact quantities.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::str::FromStr;

use num_rational::Ratio;
use num_traits::CheckedMul;
use serde::{Serialize, Serializer};
use smol_str::StrExt;

use super::text::{exact, number_and_unit, read_from_text, serialize_exact};

/// A signed quantity that is exact in thousandths, and as a size in MiB, in bytes too. `+` and `-` panic on overflow; they never wrap.
///
/// ```
/// use schedspec::Amount;
///
/// assert_eq!(Amount::from_milli(100) + Amount::from_milli(200), "0.3".parse().unwrap());
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// With the alignment of an `i128`, every record that holds resources would need padding.
#[repr(C, packed(8))]
pub struct Amount(i128);

const STEPS_IN_A_THOUSANDTH: i128 = Amount::STEPS / 1000;
const STEPS_IN_A_BYTE: i128 = Amount::STEPS >> 20;
/// Below so many steps, each amount has a float of its own.
const MOST_STEPS_IN_A_FLOAT: i128 = 1 << 51;

impl Amount {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// The largest amount.
    pub const MAX: Self = Self::from_milli(i64::MAX);
    const MIN: Self = Self::from_milli(i64::MIN);
    /// How many of the smallest steps make a whole cpu, MiB or device.
    pub const STEPS: i128 = 125 << 20;

    /// So many whole cpus, MiB or devices.
    pub const fn whole(units: i32) -> Self {
        Self(units as i128 * Self::STEPS)
    }

    /// So many thousandths.
    pub const fn from_milli(thousandths: i64) -> Self {
        Self(thousandths as i128 * STEPS_IN_A_THOUSANDTH)
    }

    /// A size of so many bytes.
    pub const fn from_bytes(bytes: i64) -> Self {
        Self(bytes as i128 * STEPS_IN_A_BYTE)
    }

    /// So many of the [smallest steps](Self::STEPS), or `None` if that is too large.
    pub fn from_steps(steps: i128) -> Option<Self> {
        (Self::MIN.steps()..=Self::MAX.steps()).contains(&steps).then_some(Self(steps))
    }

    /// The amount in the [smallest steps](Self::STEPS), which is always exact.
    pub const fn steps(self) -> i128 {
        self.0
    }

    /// The amount in thousandths, rounded down.
    pub const fn milli(self) -> i64 {
        // Dividing in 128 bits is a call, and nearly every amount fits in 64.
        match self.0 as i64 {
            small if small as i128 == self.0 => small.div_euclid(STEPS_IN_A_THOUSANDTH as i64),
            _ => self.0.div_euclid(STEPS_IN_A_THOUSANDTH) as i64,
        }
    }

    /// Whether this is nothing.
    pub const fn is_zero(&self) -> bool {
        self.0 == 0
    }

    /// The sum, or `None` on overflow.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        Self::from_steps(self.0 + other.0)
    }

    pub(crate) fn saturating_add(self, other: Self) -> Self {
        Self(self.0 + other.0).clamp(Self::MIN, Self::MAX)
    }

    fn is_in_thousandths(self) -> bool {
        self.0 % STEPS_IN_A_THOUSANDTH == 0
    }

    /// The amount that is written as this float, if one is.
    pub(crate) fn from_float(float: f64) -> Option<Self> {
        let amount = Self((float * Self::STEPS as f64).round() as i128);
        (amount.0.unsigned_abs() < MOST_STEPS_IN_A_FLOAT as u128 && amount.to_float() == float).then_some(amount)
    }

    pub(crate) fn to_float(self) -> f64 {
        i64::try_from(self.0).map_or_else(|_| self.0 as f64, |small| small as f64) / Self::STEPS as f64
    }

    pub(crate) fn ratio(self) -> Ratio<i128> {
        match (self.is_in_thousandths(), self.milli()) {
            (true, milli) if milli % 1000 == 0 => Ratio::from_integer((milli / 1000).into()),
            (true, milli) => Ratio::new(milli.into(), 1000),
            _ => Ratio::new(self.0, Self::STEPS),
        }
    }

    /// Reads a number with a unit, given how many steps each unit stands for.
    fn read(text: &str, per_unit: fn(&str) -> Option<i128>, units: &str) -> Result<Self, String> {
        if let Ok(whole) = text.parse::<i32>() {
            return Ok(Self::whole(whole));
        }
        let (number, unit) = match text.ends_with(|c: char| c.is_ascii_digit()).then(|| text.parse::<Ratio<i128>>()) {
            // An amount with too many digits for a decimal is serialized as a fraction.
            Some(Ok(fraction)) if fraction.numer().unsigned_abs() > u32::MAX.into() => (fraction, ""),
            _ => number_and_unit(text)?,
        };
        let factor = per_unit(&unit.to_ascii_lowercase_smolstr())
            .ok_or_else(|| format!("unknown unit `{unit}` in `{text}`: {units}"))?;
        let too_large = || format!("`{text}` is too large: the limit is {}", Self::MAX);
        let steps = match number.is_integer() {
            true => i128::checked_mul(*number.numer(), factor).map(Ratio::from_integer),
            false => number.checked_mul(&factor.into()),
        };
        match steps.ok_or_else(too_large)? {
            steps if steps.is_integer() => Self::from_steps(*steps.numer()).ok_or_else(too_large),
            // The shortest digits of a float, as JSON has them, may not be all its digits.
            _ => text.parse().ok().and_then(Self::from_float).ok_or_else(|| too_fine(text)),
        }
    }
}

fn too_fine(text: &str) -> String {
    format!("`{text}` is finer than the smallest step: a byte, or 0.001 of a cpu, MiB or device")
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
        Self::from_steps(self.0 - other.0).expect("a difference of resources overflowed")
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
        Self::read(text, |unit| unit.is_empty().then_some(Self::STEPS), "write a plain number")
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
        match self.milli() {
            _ if !self.is_in_thousandths() => match self.0.abs() < MOST_STEPS_IN_A_FLOAT {
                true => to.serialize_f64(self.to_float()),
                false => serialize_exact(self.ratio(), to),
            },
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
        if text.contains('M')
            && let Ok((number, "M")) = number_and_unit(text)
        {
            let [thousandths, millions] =
                [exact(number), exact(number.checked_mul(&1_000_000.into()).unwrap_or_default())];
            return Err(format!(
                "`{text}` is ambiguous: write {thousandths}m for thousandths of a cpu, or {millions} for millions"
            ));
        }
        let per_unit = |unit: &str| match unit {
            "" => Some(Amount::STEPS),
            "m" => Some(STEPS_IN_A_THOUSANDTH),
            _ => None,
        };
        let cpus = Amount::read(text, per_unit, "write cpus as 0.5 or 500m")?;
        if cpus.is_in_thousandths() { Ok(Self(cpus)) } else { Err(too_fine(text)) }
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
            Some(STEPS_IN_A_BYTE << (10 * power))
        };
        check_size_is_unambiguous(text)?;
        Amount::read(text, per_unit, "write a number of MiB, or use KiB, MiB, GiB, TiB or PiB").map(Self)
    }
}

const SIZE_PREFIXES: [&str; 6] = ["", "k", "m", "g", "t", "p"];

/// A bare `G` is a power of 1024 to Java, and of 1000 to Kubernetes, for which `m` is a thousandth of a byte.
fn check_size_is_unambiguous(text: &str) -> Result<(), String> {
    let Some((number, unit)) =
        text.ends_with(|c: char| c.is_alphabetic() && c != 'B').then(|| number_and_unit(text).ok()).flatten()
    else {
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
            _ if !self.0.is_in_thousandths() => write!(f, "{}B", exact(Ratio::new(self.0.steps(), STEPS_IN_A_BYTE))),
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
        let thousandths = [0, 100, -1, 1_000, i64::MAX, i64::MIN, 123_456_789_012_345_678].map(Amount::from_milli);
        let bytes = [1, -1, 1_000_000_000, 16_393_220 << 10, 35_184_372_088_833, i64::MAX].map(Amount::from_bytes);
        let mixed = bytes.map(|bytes| bytes + Amount::from_milli(1));
        for amount in thousandths.into_iter().chain(bytes).chain(mixed) {
            let json = serde_json::to_string(&amount).unwrap();
            assert_eq!(serde_json::from_str::<Amount>(&json).unwrap(), amount, "{json}");
            assert_eq!(serde_json::from_str::<Size>(&json).unwrap(), Size(amount), "{json}");
            assert_eq!(Size(amount).to_string().parse(), Ok(Size(amount)));
        }
    }

    #[test]
    fn a_size_holds_every_byte_and_cpus_do_not() {
        assert_eq!("16393220Ki".parse(), Ok(Size(Amount::from_bytes(16_393_220 << 10))));
        assert_eq!("1B".parse::<Size>().unwrap().to_string(), "1B");
        assert!("0.0625".parse::<Cpus>().unwrap_err().contains("finer"));
    }
}
