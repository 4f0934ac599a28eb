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

#[cfg(test)]
mod tests {
    use super::super::{capacity::Capacity, service::Service};
    use crate::MockDriver;

    /// The refusal comes before any write, for which the mock has no expectation.
    #[test]
    fn a_store_that_cannot_be_read_is_refused_and_left_as_it_is() {
        let mut driver = MockDriver::new();
        driver.expect_keys().returning(|prefix| vec![format!("{prefix}1")]);
        driver.expect_load().returning(|_| Some("{\"cut".into()));
        let refusals = [
            (Capacity::start(&Default::default(), &mut driver).err(), "queue/1"),
            (Service::start(&Default::default(), &mut driver).err(), "config/1"),
        ];
        for (refusal, key) in refusals {
            let refusal = refusal.expect("it refuses");
            assert_eq!(refusal.code, "bad-store");
            assert!(refusal.message.starts_with(&format!("cannot read the stored `{key}`")), "{refusal}");
        }
    }
}
