//! The figures that a case records, to be set beside those of other cases.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Measurement {
    /// The filter as it was written, or nothing.
    pub of: String,
    pub figures: Vec<Figure>,
    pub plots: Plots,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figure {
    pub name: String,
    /// A count, seconds, or a share from 0 to 1.
    pub value: Option<f64>,
    pub text: String,
}

/// Times are in seconds.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Plots {
    /// From the first request to the last end. The two series are means over equal parts of it.
    pub span: f64,
    pub waiting: Vec<f32>,
    pub utilization: Vec<(String, Vec<f32>)>,
    /// The wait at each whole percentile, from 0 to 100.
    pub waits: Vec<f64>,
}
