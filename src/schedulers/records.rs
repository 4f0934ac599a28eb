//! Typed records in the driver's store, as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Driver, Refusal};

pub(super) fn write(driver: &mut dyn Driver, key: &str, value: &impl Serialize) {
    driver.save(key, serde_json::to_string(value).expect("records have only text as keys"));
}

pub(super) fn read<T: DeserializeOwned>(driver: &dyn Driver, key: &str) -> Result<Option<T>, Refusal> {
    let value = driver.load(key).map(|text| serde_json::from_str(&text)).transpose();
    value.map_err(|cause| Refusal::new("bad-store", format!("cannot read the stored `{key}`: {cause}")))
}
