//! Values that are written as one scalar and read from its text, so that none passes through a float.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use num_rational::Ratio;
use num_traits::CheckedMul;
use serde::{Serializer, de};

/// Implements `Deserialize` through `FromStr`, and `JsonSchema` with the format that names the unit.
macro_rules! read_from_text {
    ($type:ty, $format:literal, $expecting:literal) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let visitor = $crate::model::text::TextVisitor::new($expecting);
                from.deserialize_newtype_struct($crate::model::text::AS_WRITTEN, visitor)
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                $format.into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": ["number", "string"], "format": $format})
            }
        }
    };
}
pub(crate) use read_from_text;

/// A newtype name that asks the spec's deserializer for a scalar's text. Other formats see through it.
pub(crate) const AS_WRITTEN: &str = "schedspec::AsWritten";

pub(crate) struct TextVisitor<T>(&'static str, PhantomData<T>);

impl<T> TextVisitor<T> {
    pub(crate) fn new(expecting: &'static str) -> Self {
        Self(expecting, PhantomData)
    }
}

impl<'de, T: FromStr<Err = String>> de::Visitor<'de> for TextVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_newtype_struct<D: de::Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(itoa::Buffer::new().format(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(itoa::Buffer::new().format(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<T, A::Error> {
        // Only ports accept a list, and they read it as they read `80, 443`.
        let mut parts = Vec::new();
        while let Some(Word(part)) = items.next_element()? {
            parts.push(part);
        }
        let expecting = self.0;
        format!("[{}]", parts.join(", "))
            .parse()
            .map_err(|cause| de::Error::custom(format!("expected {expecting}: {cause}")))
    }
}

struct Word(String);

impl FromStr for Word {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(text.to_owned()))
    }
}

read_from_text!(Word, "word", "a single value");

/// Splits `4GiB` into the exact number and its unit.
pub(crate) fn number_and_unit(text: &str) -> Result<(Ratio<i128>, &str), String> {
    if let Ok(whole) = text.parse::<i64>() {
        return Ok((Ratio::from_integer(whole.into()), ""));
    }
    let text = text.trim();
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.' | '_');
    let (digits, unit) = text.split_at(text.find(|c| !is_numeric(c)).unwrap_or(text.len()));
    if unit.starts_with(',') && !digits.is_empty() {
        return Err(decimal_comma(text));
    }
    if let Some(whole) = digits.parse::<i64>().ok().filter(|_| digits.len() < 20 && !unit.starts_with(['e', 'E'])) {
        return Ok((Ratio::from_integer(whole.into()), unit.trim()));
    }
    let plain = digits.replace('_', "");
    let (whole, decimals) = plain.split_once('.').unwrap_or((&plain, ""));
    let number = match format!("{whole}{decimals}").parse() {
        _ if plain.matches(|c: char| c.is_ascii_digit()).count() > 29 => {
            return Err(format!("`{text}` has more than 28 digits"));
        }
        Ok(number) if !digits.starts_with('_') && !decimals.starts_with(['+', '-']) => {
            Ratio::new(number, 10i128.pow(decimals.len() as u32))
        }
        _ => return Err(format!("`{text}` is not a number")),
    };
    let after_e = unit.strip_prefix(['e', 'E']).unwrap_or_default();
    let (exponent, rest) = after_e.split_at(after_e.find(|c| !is_numeric(c)).unwrap_or(after_e.len()));
    let Ok(exponent) = exponent.parse::<i32>() else { return Ok((number, unit.trim())) };
    let power = 10i128
        .checked_pow(exponent.unsigned_abs())
        .map(|power| Ratio::<i128>::from_integer(power).pow(exponent.signum()));
    let scaled = power.and_then(|power| number.checked_mul(&power));
    Ok((scaled.ok_or_else(|| format!("`{text}` has more than 28 digits"))?, rest.trim()))
}

pub(crate) fn decimal_comma(text: &str) -> String {
    format!("`{text}` has a comma: write decimals with a point, and thousands with no separator")
}

/// The number as a decimal if it has one, and otherwise as `1/3`.
pub(crate) fn exact(number: Ratio<i128>) -> String {
    let decimal = (0..=20).find_map(|decimals| {
        let power = 10i128.pow(decimals as u32);
        let factor = (power % number.denom() == 0).then(|| power / number.denom())?;
        let digits = format!("{:01$}", i128::checked_mul(*number.numer(), factor)?.unsigned_abs(), decimals + 1);
        let (sign, (whole, rest)) =
            (if *number.numer() < 0 { "-" } else { "" }, digits.split_at(digits.len() - decimals));
        (digits.len() <= 29).then(|| format!("{sign}{whole}{}{rest}", if decimals > 0 { "." } else { "" }))
    });
    decimal.unwrap_or_else(|| number.to_string())
}

/// Writes a number as a number where every reader gets the same digits back, and otherwise as text.
pub(crate) fn serialize_exact<S: Serializer>(number: Ratio<i128>, to: S) -> Result<S::Ok, S::Error> {
    if let (1, Ok(whole)) = (*number.denom(), i64::try_from(*number.numer())) {
        return to.serialize_i64(whole);
    }
    let text = exact(number);
    match text.parse::<f64>() {
        Ok(float) if float.to_string() == text => to.serialize_f64(float),
        _ => to.serialize_str(&text),
    }
}

/// Writes items with commas between them, and counts those past the first few.
pub(crate) fn brief_list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("and {more} more")),
    }
    shown.join(", ")
}
