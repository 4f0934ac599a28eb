//! The layout of the store, and what it holds about the service as a whole.
//!
//! A crash can fall between any two writes. So each key is whole by itself, and is written before any key that
//! refers to it and before the call that it describes.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::config::Config;
use super::validate;
use crate::schedulers::records::{read, write};
use crate::{Driver, Name, Refusal};

pub(super) const PODS: &str = "pod/";
pub(super) const FOOTPRINTS: &str = "footprint/";
const CONFIGS: &str = "config/";
const HEAD: &str = "service";

pub(super) fn key(prefix: &str, name: impl std::fmt::Display) -> Name {
    format_smolstr!("{prefix}{name}")
}

pub(super) fn read_all<T: DeserializeOwned>(driver: &dyn Driver, prefix: &str) -> Result<Vec<T>, Refusal> {
    driver.keys(prefix).iter().filter_map(|key| read(driver, key).transpose()).collect()
}

/// Erases all but the head, so that an uninstalled service stays so.
pub(super) fn wipe(driver: &mut dyn Driver) {
    for prefix in [PODS, FOOTPRINTS, CONFIGS] {
        driver.keys(prefix).iter().for_each(|key| driver.erase(key));
    }
}

/// The flags, and the counter that ids come from.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) deployed: bool,
    pub(super) uninstalling: bool,
    launches: u64,
}

impl Head {
    pub(super) fn load(driver: &dyn Driver) -> Result<Self, Refusal> {
        Ok(read(driver, HEAD)?.unwrap_or_default())
    }

    pub(super) fn save(&self, driver: &mut dyn Driver) {
        write(driver, HEAD, self);
    }

    /// The number in the ids of the next launch.
    pub(super) fn next_launch(&self) -> u64 {
        self.launches + 1
    }

    pub(super) fn count_launch(&mut self, driver: &mut dyn Driver) {
        self.launches += 1;
        self.save(driver);
    }
}

pub(super) type ConfigId = u64;

/// The target configuration, which is the newest, and the older ones that tasks still run under.
pub(super) struct Configs {
    pub(super) target: Config,
    pub(super) target_id: ConfigId,
    older: BTreeMap<ConfigId, Config>,
}

impl Configs {
    /// Makes `given` the target if it may follow the stored one, and otherwise says why not.
    pub(super) fn adopt(given: &Config, driver: &mut dyn Driver) -> Result<(Self, Vec<Refusal>), Refusal> {
        validate::check(given)?;
        let mut older: BTreeMap<ConfigId, Config> = read_all(driver, CONFIGS)?.into_iter().collect();
        let stored = older.pop_last();
        let mut objections = validate::objections(stored.as_ref().map(|(_, config)| config), given);
        let (target_id, target) = match stored {
            None if !objections.is_empty() => return Err(objections.swap_remove(0)),
            Some(stored) if !objections.is_empty() => stored,
            // Maps are equal in any order, and the order that counts is the given one.
            Some((id, config)) if config == *given => (id, given.clone()),
            stored => {
                let id = stored.as_ref().map_or(1, |(id, _)| id + 1);
                older.extend(stored);
                write(driver, &key(CONFIGS, id), &(id, given));
                (id, given.clone())
            }
        };
        Ok((Self { target, target_id, older }, objections))
    }

    pub(super) fn get(&self, id: ConfigId) -> &Config {
        self.older.get(&id).unwrap_or(&self.target)
    }

    pub(super) fn count(&self) -> usize {
        self.older.len() + 1
    }

    pub(super) fn forget_all_but(&mut self, used: &BTreeSet<ConfigId>, driver: &mut dyn Driver) {
        for (id, _) in self.older.extract_if(.., |id, _| !used.contains(id)) {
            driver.erase(&key(CONFIGS, id));
        }
    }
}
