//! Between exact amounts and Hadoop's whole numbers and floats.

use std::collections::BTreeMap;

use num_rational::Ratio;

use crate::model::{Amount, Fraction, Name, Resources};

/// Hadoop's names of resource types, with their amounts.
pub(super) type Amounts = BTreeMap<Name, i64>;

const NAMES: [(&str, &str); 3] = [("mem", "memory-mb"), ("cpus", "vcores"), ("gpus", "yarn.io/gpu")];

fn whole(resources: &Resources, round: fn(&Ratio<i128>) -> Ratio<i128>) -> Amounts {
    let entry = |(name, amount): (&str, Amount)| {
        let name = NAMES.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs);
        (name.into(), round(&amount.ratio()).to_integer() as i64)
    };
    resources.scalars().filter(|(_, amount)| !amount.is_zero()).map(entry).collect()
}

pub(super) fn of_node(total: &Resources) -> Amounts {
    whole(total, Ratio::floor)
}

pub(super) fn of_request(needs: &Resources) -> Amounts {
    whole(needs, Ratio::ceil)
}

/// What a spec calls one of Hadoop's resource types.
pub(super) fn our_name(theirs: &str) -> Name {
    NAMES.iter().find(|(_, known)| *known == theirs).map_or(theirs, |(ours, _)| ours).into()
}

pub(super) fn resources(amounts: &Amounts) -> Resources {
    let mut resources = Resources::default();
    for (name, units) in amounts.iter().filter(|(_, units)| **units != 0) {
        let amount = Amount::from_milli(units.saturating_mul(1000));
        match our_name(name).as_str() {
            "mem" => resources.mem = amount,
            "cpus" => resources.cpus = amount,
            "gpus" => resources.gpus = amount,
            _ => drop(resources.custom.insert(name.clone(), amount)),
        }
    }
    resources
}

pub(super) fn float(share: Fraction) -> f64 {
    share.numerator() as f64 / share.denominator() as f64
}

/// The plain fraction that a 32-bit float stands for, so that `0.70000005` equals 70% and `0.33333334` equals 1/3.
pub(super) fn fraction(share: f64) -> Fraction {
    let is_near = |fraction: &Fraction| (float(*fraction) - share).abs() <= share.abs() * 3e-7;
    let decimals = (0..=5).map(|places| 10_i128.pow(places));
    let mut candidates =
        decimals.chain(3..=4096).map(|below| Fraction::new((share * below as f64).round() as i128, below));
    candidates.find(is_near).unwrap_or_else(|| Fraction::new((share * 1e7).round() as i128, 10_000_000))
}

#[test]
fn a_float_is_read_as_the_plain_fraction_that_it_stands_for() {
    let floats = [0.0, 0.895_f32 * 0.008, 0.700_000_05, 1.0 / 3.0, 2.5, 0.123_456_7].map(f64::from);
    assert_eq!(floats.map(|it| fraction(it).to_string()), ["0", "0.00716", "0.7", "1/3", "2.5", "0.1234567"]);
}
