//! Checks a program's answer against its type, so that a misspelt or missing field never reads as zero.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::calls::Amounts;
use crate::adapters::child::excerpt;
use crate::adapters::numbers::{rounded, rounded_size, seconds, without_noise};
use crate::engine::matcher::{Shape, Unit};
use crate::model::{Fraction, Period, Ports, Resources};
use crate::spec::IN_PLACE;

/// The answer as the matcher reads it. A field that is absent is null, which only `null` matches.
pub(super) fn conform(shape: &Shape, answer: &Json) -> Result<Json, String> {
    let wrong = |wanted: &str| format!("expected {wanted}, found {}", excerpt(answer.to_string().as_bytes()));
    let number = || answer.as_f64().ok_or_else(|| wrong("a number"));
    let entries = || answer.as_object().ok_or_else(|| wrong("an object"));
    let entry = |key: &str, shape: &Shape, value: &Json| match value {
        Json::Null => Ok((key.to_owned(), Json::Null)),
        _ => conform(shape, value).map(|value| (key.to_owned(), value)).map_err(|cause| format!("{key}: {cause}")),
    };
    let unchanged = |fits: bool, wanted: &str| if fits { Ok(answer.clone()) } else { Err(wrong(wanted)) };
    match shape {
        Shape::Any | Shape::Tuple(_) => Ok(answer.clone()),
        Shape::Bool => unchanged(answer.is_boolean(), "true or false"),
        Shape::Text => unchanged(answer.is_string(), "a string"),
        Shape::Choice(choices) => {
            unchanged(choices.iter().any(|choice| *answer == choice.as_str()), &choices.join(" or "))
        }
        Shape::Ports => unchanged(Ports::deserialize(answer).is_ok(), "ports"),
        Shape::Number(Unit::Count | Unit::Integer) => unchanged(number()?.fract() == 0.0, "a whole number"),
        Shape::Number(Unit::Fraction | Unit::Ratio | Unit::Share) if !answer.is_f64() => {
            unchanged(Fraction::deserialize(answer).is_ok(), "a fraction")
        }
        Shape::Number(Unit::Period) => Ok(json!(Period(seconds(number()?).ok_or_else(|| wrong("seconds"))?))),
        Shape::Number(Unit::Size) => Ok(json!(rounded_size(number()?)?)),
        Shape::Number(Unit::Cpus | Unit::Devices) => Ok(json!(rounded(number()?)?)),
        Shape::Number(Unit::Plain | Unit::Single) if answer.is_f64() => Ok(json!(without_noise(number()?))),
        Shape::Number(_) => unchanged(answer.is_number(), "a number"),
        Shape::Resources => {
            Ok(json!(Resources::from(Amounts::deserialize(answer).map_err(|error| error.to_string())?)))
        }
        Shape::List(item) => {
            answer.as_array().ok_or_else(|| wrong("a list"))?.iter().map(|each| conform(item, each)).collect()
        }
        Shape::Map(shape) => entries()?.iter().map(|(key, value)| entry(key, shape, value)).collect(),
        Shape::Fields(fields) => {
            let has_resources = fields.iter().any(|field| field.in_place);
            if has_resources && answer[IN_PLACE].is_null() {
                return Err(wrong("an object with `resources`"));
            }
            let known = |(key, value): (&String, &Json)| match fields.iter().find(|it| it.name == key && !it.in_place) {
                Some(field) => entry(key, &field.shape, value),
                None if has_resources && key == IN_PLACE => entry(key, &Shape::Resources, value),
                None => Err(format!("unknown field `{key}`")),
            };
            entries()?.iter().map(known).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_loses_only_the_noise_of_floating_point() {
        for (given, read) in
            [(json!(0.0504), json!(0.0504)), (json!(0.1 + 0.2), json!(0.3)), (json!(u64::MAX), json!(u64::MAX))]
        {
            assert_eq!(conform(&Shape::Number(Unit::Plain), &given), Ok(read));
        }
        assert!(conform(&Shape::Number(Unit::Plain), &json!("1")).is_err());
    }
}
