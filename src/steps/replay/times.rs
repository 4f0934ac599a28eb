//! The times of a table's rows: durations, or timestamps in any one of the usual forms.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

use crate::model::Period;

/// The forms of a date that ISO 8601 does not cover. No one table has two of them.
const DATES: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"];
const SHORT_DATES: [&str; 3] = ["%m/%d/%y", "%d/%m/%y", "%d.%m.%y"];
const CLOCKS: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Duration,
    /// ISO 8601 with an offset.
    Zoned,
    Iso,
    Date(&'static str),
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.strip_suffix('s');
    if let Some(whole) = seconds.and_then(|seconds| seconds.parse::<u32>().ok()) {
        return Ok(Duration::from_secs(whole.into()));
    }
    match seconds.and_then(|seconds| seconds.parse::<f64>().ok()) {
        // Most tables give seconds, some with an exponent or with more decimals than nanoseconds have.
        Some(seconds @ 0.0..=3e10) if seconds.fract() == 0.0 => Ok(Duration::from_secs(seconds as u64)),
        Some(seconds @ 0.0..=3e10) => Ok(text.parse().map_or(Duration::from_secs_f64(seconds), |it: Period| it.0)),
        _ if text.starts_with('-') => Err(format!("`{text}` is negative")),
        _ => text.parse().map(|it: Period| it.0),
    }
}

impl Form {
    /// The forms that a text can be read in.
    pub(super) fn all_for(text: &str) -> Vec<Self> {
        let dates = DATES.into_iter().chain(SHORT_DATES).map(Self::Date);
        let forms = [Self::Duration, Self::Zoned, Self::Iso].into_iter().chain(dates);
        forms.filter(|form| form.read(text).is_some()).collect()
    }

    /// The time since some fixed moment.
    pub(super) fn read(self, text: &str) -> Option<SignedDuration> {
        let since_1970 = |time: DateTime| {
            Some(time.duration_since(jiff::civil::date(1970, 1, 1).into())).filter(|_| time.year() >= 1000)
        };
        match self {
            Self::Duration => duration(text).ok()?.try_into().ok(),
            // ISO 8601 also takes bare digits, and those are more likely seconds with no unit.
            _ if !text.contains(['-', '/', '.']) => None,
            Self::Zoned => Some(
                text.replace(" UTC", "Z")
                    .replace(" +", "+")
                    .replace(" -", "-")
                    .parse::<Timestamp>()
                    .ok()?
                    .as_duration(),
            ),
            Self::Iso => since_1970(text.parse().ok().filter(|_| Self::Zoned.read(text).is_none())?),
            Self::Date(date) => {
                since_1970(CLOCKS.iter().find_map(|clock| DateTime::strptime(format!("{date}{clock}"), text).ok())?)
            }
        }
    }
}

pub(super) fn unreadable(text: &str) -> String {
    match duration(text) {
        _ if !Form::all_for(text).is_empty() => format!("`{text}` is not in the form of the times before it"),
        _ if text.parse::<f64>().is_ok() => {
            format!("`{text}` has no unit: write one after the column, as in `<time>s`")
        }
        Err(cause) if text.ends_with(['s', 'm', 'h']) => cause,
        _ => format!("`{text}` is neither a duration such as 30s nor a timestamp such as 2024-03-01 12:00:00"),
    }
}

#[test]
fn the_usual_timestamps_mean_the_same() {
    let texts = [
        "2024-03-13T14:05:00Z",
        "2024-03-13 15:05:00+01:00",
        "2024-03-13 09:05:00 -0500",
        "2024-03-13 14:05:00 UTC",
        "2024-03-13 14:05",
        "2024-03-13T14:05:00.000",
        "2024/03/13 14:05:00",
        "3/13/2024 2:05 PM",
        "3/13/24 14:05",
        "13/03/2024 14:05:00",
        "13.03.2024 14:05",
        "1710338700s",
        "1.7103387e9s",
    ];
    for text in texts {
        let times: Vec<_> =
            Form::all_for(text).into_iter().map(|form| form.read(text).map(|it| it.as_secs())).collect();
        assert!(!times.is_empty() && times.iter().all(|time| *time == Some(1_710_338_700)), "{text}: {times:?}");
    }
    assert!(["1710338700", "20240313", "-5s", "yesterday"].iter().all(|text| Form::all_for(text).is_empty()));
}
