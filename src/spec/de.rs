//! The tree as a serde `Deserializer`, which gives every error a place and lets no key go unread.

use std::fmt::Display;

use serde::de::{self, DeserializeSeed, Visitor};

use super::node::Entry;
use super::{Diagnostic, Kind, Node};
use crate::model::Resources;
use crate::model::text::{AS_WRITTEN, decimal_comma, number_and_unit};

/// A struct's field of this name is written in place, as `cpus`, `mem` and so on.
pub(crate) const IN_PLACE: &str = "resources";

type Outcome<T> = Result<T, Diagnostic>;

impl de::Error for Diagnostic {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("key", field, expected)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("value", variant, expected)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("the key `{field}` is missing"))
    }
}

impl Node {
    pub(super) fn boolean(&self) -> Option<bool> {
        match self.text() {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    fn number<T: std::str::FromStr>(&self, wanted: impl Display) -> Outcome<T> {
        let text = self.text();
        let exactly = || number_and_unit(text).ok().filter(|(_, unit)| unit.is_empty())?.0.to_string().parse().ok();
        text.parse().ok().or_else(|| text.replace('_', "").parse().ok()).or_else(exactly).ok_or_else(|| {
            match text.contains(',') && text.starts_with(|c: char| c.is_ascii_digit()) {
                true => self.error(decimal_comma(text)),
                false => self.mismatch(wanted),
            }
        })
    }

    /// Gives an error from a visitor this node's place, and names curly quotes if they are the cause.
    fn placed<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|error| self.place(error))
    }

    #[cold]
    #[inline(never)]
    fn place(&self, error: Diagnostic) -> Diagnostic {
        error.at(&self.span).suggesting(self.text(), [""; 0])
    }

    /// Checks a map's keys against a struct's fields. Gives the entry for its resources, if those are written in place.
    #[inline(never)]
    fn check_fields(&self, fields: &'static [&'static str]) -> Outcome<Option<Entry>> {
        if !fields.contains(&IN_PLACE) || self.get(IN_PLACE).is_some() {
            return self.check_keys(fields).map(|()| None);
        }
        let others = self.entries().unwrap_or_default().iter().filter(|(key, _)| !fields.contains(&key.text()));
        let in_place: Vec<_> = others.collect();
        if let Some((key, _)) = in_place.iter().find(|(key, _)| !Resources::KEYS.contains(&key.text())) {
            return Err(key.unknown_key(fields.iter().filter(|field| **field != IN_PLACE).chain(&Resources::KEYS)));
        }
        Ok(Some((self.with_text(IN_PLACE), self.with_entries(in_place.into_iter().cloned()))))
    }
}

fn whole_number(text: &str) -> Option<i128> {
    let in_base = |prefix, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok().map(i128::from);
    text.parse().ok().or_else(|| in_base("0x", 16)).or_else(|| in_base("0o", 8))
}

/// Rust reads YAML's floats, but for the names of those that are not finite.
fn float(text: &str) -> Option<f64> {
    match text.trim_start_matches(['+', '-']) {
        ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        digits if digits.starts_with(char::is_alphabetic) => None,
        _ => text.parse().ok(),
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            let number = self.number(format_args!("a whole number from {} to {}", <$type>::MIN, <$type>::MAX))?;
            self.placed(visitor.$visit(number))
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &Node {
    type Error = Diagnostic;

    /// With no type to go by, a scalar has the type that YAML 1.2 gives it.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let text = match &self.kind {
            Kind::Empty => return Err(self.mismatch(&visitor as &dyn de::Expected)),
            Kind::List(_) => return self.deserialize_seq(visitor),
            Kind::Map(_) => return self.deserialize_map(visitor),
            Kind::Quoted(text) => return self.placed(visitor.visit_str(text)),
            Kind::Plain(text) => text,
        };
        let whole = whole_number(text);
        self.placed(if self.is_null() {
            visitor.visit_unit()
        } else if let Some(boolean) = self.boolean() {
            visitor.visit_bool(boolean)
        } else if let Some(whole) = whole.and_then(|whole| whole.try_into().ok()) {
            visitor.visit_u64(whole)
        } else if let Some(whole) = whole.and_then(|whole| whole.try_into().ok()) {
            visitor.visit_i64(whole)
        } else if let Some(float) = float(text) {
            match float.is_finite() {
                true => visitor.visit_f64(float),
                false => Err(self.mismatch("a finite number").with_help("put it in quotes if it is text")),
            }
        } else {
            visitor.visit_str(text)
        })
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.placed(visitor.visit_bool(self.boolean().ok_or_else(|| self.mismatch("`true` or `false`"))?))
    }

    integers!(
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128
    );

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let number: f64 = self.number("a number")?;
        if number.is_finite() { self.placed(visitor.visit_f64(number)) } else { Err(self.mismatch("a finite number")) }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let text = self.expect_scalar("a single value")?;
        if matches!(self.kind, Kind::Plain(_))
            && text.starts_with(['\u{201c}', '\u{2018}'])
            && text.ends_with(['\u{201d}', '\u{2019}'])
        {
            return self.placed(Err(Diagnostic::new(format!("{text} is in curly quotes"))));
        }
        self.placed(visitor.visit_str(text))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.placed(visitor.visit_str(self.text()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.placed(if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if !self.is_null() {
            self.expect_entries("no value")?;
            self.check_keys([""; 0])?;
        }
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Outcome<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Outcome<V::Value> {
        match self.scalar() {
            Some(text) if name == AS_WRITTEN => self.placed(visitor.visit_str(text)),
            _ => self.placed(visitor.visit_newtype_struct(self)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let mut items = Items(self.expect_items("a list")?.iter());
        let value = self.placed(visitor.visit_seq(&mut items))?;
        items.0.next().map_or(Ok(value), |extra| Err(extra.error("the list has too many items")))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &'static str, _: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.placed(visitor.visit_map(Entries {
            rest: self.expect_entries("a map")?.iter(),
            own: None,
            last: None,
            value: None,
        }))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let (entries, gathered) = (self.expect_entries("a map")?, self.check_fields(fields)?);
        let own = if gathered.is_some() { Some(fields) } else { None };
        self.placed(visitor.visit_map(Entries { rest: entries.iter(), own, last: gathered.as_ref(), value: None }))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let (name, value) = match self.entries() {
            Some([(name, value)]) => (name, Some(value)),
            _ => (self, None),
        };
        let written = name.expect_scalar("one of the choices")?;
        let mut candidates = variants.iter().filter(|known| known.eq_ignore_ascii_case(written));
        let known = candidates.clone().find(|known| *known == written).or_else(|| candidates.next());
        name.placed(visitor.visit_enum(Variant { name: known.map_or(written.as_str(), |known| known), value }))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! { bytes byte_buf }
}

struct Items<'a>(std::slice::Iter<'a, Node>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Diagnostic;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        self.0.next().map(|item| item.placed(seed.deserialize(item))).transpose()
    }
}

struct Entries<'a> {
    rest: std::slice::Iter<'a, Entry>,
    /// If resources are written in place: the struct's fields, and the entry that stands for those resources.
    own: Option<&'static [&'static str]>,
    last: Option<&'a Entry>,
    value: Option<&'a Node>,
}

impl<'a> Entries<'a> {
    #[inline(never)]
    fn next_key(&mut self) -> Option<&'a Node> {
        let own = self.own;
        let (key, value) = self
            .rest
            .find(|(key, _)| own.is_none_or(|own| !is_in_place(key.text(), own)))
            .or_else(|| self.last.take())?;
        self.value = Some(value);
        Some(key)
    }
}

fn is_in_place(key: &str, fields: &[&str]) -> bool {
    Resources::KEYS.contains(&key) && !fields.contains(&key)
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Diagnostic;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Outcome<Option<K::Value>> {
        let Some(key) = Entries::next_key(self) else { return Ok(None) };
        key.placed(seed.deserialize(key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Outcome<V::Value> {
        let value = self.value.take().ok_or_else(|| Diagnostic::new("a value was read before its key"))?;
        value.placed(seed.deserialize(value))
    }
}

struct Variant<'a> {
    name: &'a str,
    value: Option<&'a Node>,
}

impl<'a> Variant<'a> {
    fn value(&self) -> Outcome<&'a Node> {
        self.value.ok_or_else(|| Diagnostic::new(format!("`{}` needs a value", self.name)))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Diagnostic;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Outcome<(V::Value, Self)> {
        Ok((seed.deserialize(de::value::StrDeserializer::<Diagnostic>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Diagnostic;

    fn unit_variant(self) -> Outcome<()> {
        self.value.map_or(Ok(()), Node::parse)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<T::Value> {
        let value = self.value()?;
        value.placed(seed.deserialize(value))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        de::Deserializer::deserialize_seq(self.value()?, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Outcome<V::Value> {
        de::Deserializer::deserialize_struct(self.value()?, "", fields, visitor)
    }
}
